//! A sandbox inside Claude Code's own. It takes a user namespace, against which no deny in a
//! writable folder holds.

use std::sync::Arc;

use crate::backend::lowering::{Form, Lowering};
use crate::backend::places::Place;
use crate::backend::{Access, GapKind, Loss, Scope};
use crate::bind::Provision;
use crate::host::Os;
use crate::pattern::Glob;
use crate::policy::Origin;
use crate::region::Region;

/// Reports the gap of either answer. `writable` is what the permission rules open to Bash.
pub fn is_allowed(
    cx: &mut Lowering,
    grant: &Arc<Origin>,
    places: &[Place],
    mut writable: Vec<Glob>,
) -> bool {
    let refused = Loss::provisions([Provision::NestedSandbox]);
    if cx.layout.os == Os::Macos || cx.options.scope == Scope::Project {
        let detail = "on macOS, and from a project's settings, Claude Code lets no other sandbox \
            start inside its own";
        cx.narrower(GapKind::NESTED_SANDBOX, grant, detail, refused);
        return false;
    }
    writable.push(cx.layout.plain(cx.layout.workspace.clone()));
    for place in places.iter().filter(|place| place.access == Access::Write) {
        writable.push(cx.layout.plain(place.path.clone()));
    }
    let narrower = Form {
        detail: "Claude Code's file denies do not hold against a user namespace, so commands get \
            none",
        loss: refused,
    };
    let wider = Form {
        detail: "a command with a user namespace of its own can shed the denies in the folders \
            that it may write",
        loss: Loss::access(Region::any_of(&writable)),
    };
    cx.widens(GapKind::NESTED_SANDBOX, &[grant], narrower, wider)
}
