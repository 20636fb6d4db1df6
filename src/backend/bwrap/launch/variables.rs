//! The sandbox replaces `/tmp` and `/run`. What the variables and the `PATH` name there must be
//! found all the same.

use crate::backend::bwrap::mounts::{Mount, Mounts};
use crate::backend::bwrap::plan::Plan;
use crate::backend::bwrap::step::{Effect, IfMissing, Step};
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Direction, Loss};
use crate::bind::Bound;
use crate::host::{Link, Machine, paths_in_variables, program_folders};
use crate::pattern::AbsPath;
use crate::policy::{Origin, Role, Rule};

pub const RUNTIME_VARIABLE: &str = "XDG_RUNTIME_DIR";
pub const RUNTIME_FOLDER: &str = "/tmp/.runtime";
const SHOWN: &str = "what a variable names in the machine's /tmp shows there, read-only";

/// Shows those paths read-only where the policy lets them be read, and makes the links to them.
pub fn show_named_paths(cx: &mut Lowering, plan: &mut Plan) {
    if cx.layout.is_portable {
        return;
    }
    let passes = |name: &str| cx.bound.env.decide(name).allows();
    let mut paths = paths_in_variables(cx.layout, passes);
    paths.extend(program_folders(cx.layout).filter(|_| passes("PATH")));
    for path in paths {
        let (real, links) = cx.machine.resolve(&path);
        if cx.machine.kind(&real).is_none()
            || cx.access(&real) == Access::Hidden
            || links.iter().any(|link| may_be_planted(cx, plan, link))
        {
            continue;
        }
        plan.links.extend(links);
        if !is_replaced(cx, plan, &real) || plan.steps.iter().any(|step| step.path == real) {
            continue;
        }
        if cx.access(&real) == Access::Write {
            cx.limit(
                Direction::Narrower,
                SHOWN,
                Loss::write(&cx.layout.plain(real.clone())),
            );
        }
        let position = plan.steps.partition_point(|step| step.path < real);
        let step = Step {
            path: real,
            effect: Effect::Open(Access::Read),
            if_missing: IfMissing::Skip,
            origin: Origin::built_in(Role::Default, "a variable names it"),
        };
        plan.steps.insert(position, step);
    }
    plan.links.sort();
    plan.links.dedup();
}

/// Whether the nearest mount above `path` is the sandbox's own `/tmp` or `/run`.
fn is_replaced(cx: &Lowering, plan: &Plan, path: &AbsPath) -> bool {
    let around = plan.steps.iter().rfind(|step| path.is_beneath(&step.path));
    around.is_some_and(|step| match step.effect {
        Effect::Private => true,
        Effect::Close(Access::Hidden) => cx.access(&step.path) != Access::Hidden,
        _ => false,
    })
}

fn may_be_planted(cx: &Lowering, plan: &Plan, link: &Link) -> bool {
    let folder = link.path.parent().unwrap_or_else(AbsPath::root);
    // What is read-only now may have been open in an earlier run.
    cx.bound.writes.candidates(&folder).any(Rule::allows) && !is_replaced(cx, plan, &link.path)
}

/// The arguments that make a runtime folder in the private `/tmp`, unless the machine's can be
/// written. What shows of the machine's, such as an allowed socket, has a link there.
pub fn private_runtime_folder(
    machine: &dyn Machine,
    mounts: &Mounts,
    rules: &Bound,
) -> Vec<String> {
    let layout = machine.layout();
    let Some(outer) = layout.variable(RUNTIME_VARIABLE) else {
        return Vec::new();
    };
    let outer = machine.resolve(&outer).0;
    let has_private_temp = mounts.tree.get(&layout.temp()) == Some(&Mount::Private);
    if !has_private_temp
        || mounts.is_writable(&outer)
        || rules.env.decide(RUNTIME_VARIABLE).denies()
    {
        return Vec::new();
    }
    let mut words = Vec::from(["--perms", "0700", "--dir", RUNTIME_FOLDER].map(str::to_owned));
    let shown = mounts
        .tree
        .iter()
        .filter(|(_, mount)| !mount.starts_empty());
    let inside = shown.filter_map(|(path, _)| path.relative_to(&outer)?.split('/').next());
    let mut names = Vec::from_iter(inside.filter(|name| !name.is_empty()));
    names.dedup();
    for name in names {
        let link = format!("{RUNTIME_FOLDER}/{name}");
        words.extend(["--symlink".to_owned(), outer.join(name).to_string(), link]);
    }
    words
}
