//! The heading of an import lists what no policy could take from the file. So whoever applies it to
//! that file unchanged has consented to what stays open.

use super::settings::Settings;
use crate::diagnostic::Result;
use crate::host::{Layout, Portable};
use crate::session::Session;
use crate::workflow::import::is_import_of;

/// Never beside an owner file or `--with`, of which the heading knew nothing.
pub fn is_own_import(session: &Session, settings: &Settings, here: &Layout) -> Result<bool> {
    let setup = &session.setup;
    if setup.owner_file()?.is_some() || !setup.with_documents().is_empty() {
        return Ok(false);
    }
    let policy = session.resolved.sources.text(session.resolved.main);
    let target = settings.target;
    let gives_policy = |text: &str, scope| {
        let mut machines = layouts(text, here).into_iter().map(Portable::new);
        machines.any(|machine| is_import_of(policy, target, text, scope, &machine))
    };
    // A copy may have been imported, whose name suggested another scope.
    let mut scopes = target.backend().scopes().iter();
    if let Some(original) = settings.original()?
        && scopes.any(|scope| gives_policy(&original, *scope))
    {
        return Ok(true);
    }
    let with_our_part = settings
        .current
        .as_deref()
        .filter(|_| settings.has_our_part());
    Ok(with_our_part.is_some_and(|text| gives_policy(text, settings.artifact_scope())))
}

/// `import` suggests `--home` and `--workspace` for a file that spells them out.
fn layouts(text: &str, here: &Layout) -> Vec<Layout> {
    let mut layouts = vec![Layout::portable(here.os, None, None)];
    if text.contains(here.home.as_str()) || text.contains(here.workspace.as_str()) {
        for workspace in [None, Some(here.workspace.clone())] {
            layouts.push(Layout::portable(
                here.os,
                Some(here.home.clone()),
                workspace,
            ));
        }
    }
    layouts
}
