//! Paths for Read, Edit, Write, Grep and Glob. Here any deny beats any allow.
//!
//! So a deny with something open inside it, like `mode strict`, cannot be a deny rule. It holds by
//! omission instead: nothing allows what it covers, and nobody is asked.

mod allowed;
mod allows;
mod denial;
mod denies;
mod folders;
mod limits;
mod omitted;

use self::allowed::Allowed;
use super::settings::Settings;
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::pattern::Glob;
use crate::policy::Prompts;

/// Returns the folders and the Edit allows, all of which Bash takes for writable too.
pub fn lower<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    settings: &mut Settings,
) -> Vec<Glob> {
    let omitted = denies::lower(cx, places, &mut settings.permissions.deny);
    let mut allowed = Allowed::new(cx);
    match cx.bound.prompts {
        Prompts::Never => allows::everything(cx, places, &omitted, &mut allowed),
        Prompts::Keep => {
            folders::hold_tools(cx, places, &omitted, settings, &mut allowed);
            allows::written(cx, places, &omitted, &mut allowed);
        }
    }
    limits::report(cx, places, &omitted, &allowed);
    settings.permissions.allow.extend(allowed.rules);
    [allowed.folders, allowed.edits].concat()
}
