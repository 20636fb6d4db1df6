//! Paths for Read, Edit, Write, Grep and Glob. Here any deny beats any allow.
//!
//! So a deny with something open inside it, like `mode strict`, cannot be a deny rule. It holds by
//! omission instead: nothing allows what it covers, and nobody is asked.

mod allows;
mod denies;
mod folders;
mod omitted;

use super::settings::Settings;
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::policy::Prompts;

pub fn lower<'a>(cx: &mut Lowering<'a>, places: &[Place<'a>], settings: &mut Settings) {
    let omitted = denies::lower(cx, places, &mut settings.permissions.deny);
    let allows = &mut settings.permissions.allow;
    match cx.bound.prompts {
        Prompts::Never => allows::everything(cx, places, &omitted, allows),
        Prompts::Keep => {
            allows::written(cx, places, &omitted, allows);
            folders::hold_tools(cx, places, &omitted, settings);
        }
    }
}
