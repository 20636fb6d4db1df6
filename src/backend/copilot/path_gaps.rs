//! What the path lists lose of the rules on paths and sockets.

use super::gap_kinds::READ_ONLY;
use super::tree::{Given, Source, Tree};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, is_fresh};
use crate::backend::{Access, Direction, GapKind, Loss, Scope};
use crate::host::{Layout, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;
use crate::region::Region;

/// Why a place does not get what the policy gives it.
pub enum Flaw {
    MissingDeny,
    MissingReadOnly,
    MissingGrant,
    Placeholder,
    ManagedReadOnly,
    ManagedGrant,
}

pub fn report(cx: &mut Lowering, tree: &Tree, flaws: &[(Flaw, Place)], places: &[Place]) {
    let given = &tree.given(cx.layout);
    cx.report_mount_gaps();
    cx.report_closed_devices();
    for (flaw, place) in flaws {
        report_flaw(cx, given, flaw, place);
    }
    report_unlisted(cx, tree, given);
    report_wildcards(cx, given);
    report_unnameable(cx);
    report_sockets(cx, given);
    for place in places {
        report_place(cx, tree, given, place);
    }
}

fn report_flaw(cx: &mut Lowering, given: &Given, flaw: &Flaw, place: &Place) {
    let paths = &Region::of(&cx.layout.plain(place.path.clone()));
    let origin = &place.cause.origin;
    match flaw {
        Flaw::MissingDeny => {
            let detail = "Copilot would make a folder in the place of a missing path, so it is \
                          hidden only if it existed when the settings were emitted";
            let loss = given.beyond(paths, Access::Hidden);
            cx.at_launch(GapKind::MISSING_PATH, origin, detail, loss);
        }
        Flaw::MissingReadOnly => {
            let detail = "a command can make a read-only path while it is missing";
            let loss = given.beyond(paths, Access::Read);
            cx.at_launch(GapKind::MISSING_PATH, origin, detail, loss);
        }
        Flaw::MissingGrant if place.access == Access::Write => {
            let detail = "Copilot ignores a writable path that is missing; make it first";
            cx.narrower(GapKind::MISSING_PATH, origin, detail, given.short_of(paths));
        }
        Flaw::MissingGrant => {
            let text = "a readable path that is missing is shown once it exists";
            cx.limit(Direction::Narrower, text, given.short_of(paths));
        }
        Flaw::Placeholder => {
            let detail = "where a denied path is missing, Copilot makes an empty, hidden folder of \
                          that name, which stays";
            cx.at_launch(GapKind::PLACEHOLDER, origin, detail, Loss::side_effect());
            if place.access != Access::Hidden {
                cx.always_narrower(GapKind::PLACEHOLDER, origin, detail, given.short_of(paths));
            }
        }
        Flaw::ManagedReadOnly => {
            let detail = "a managed file cannot make a path read-only; the user scope can";
            cx.wider(READ_ONLY, origin, detail, given.beyond(paths, Access::Read));
        }
        Flaw::ManagedGrant => {
            let detail = "a managed file cannot grant a path; the user scope can";
            cx.narrower(GapKind::SHARED_PATH, origin, detail, given.short_of(paths));
        }
    }
}

fn report_unlisted(cx: &mut Lowering, tree: &Tree, given: &Given) {
    let layout = cx.layout;
    let is_granted = |(_, (access, source)): &(_, &(Access, Source))| {
        *access != Access::Hidden && *source != Source::Missing
    };
    let granted = tree.entries.iter().filter(is_granted);
    let granted = Vec::from_iter(granted.map(|(path, _)| layout.plain(path.clone())));
    cx.limit(
        Direction::Narrower,
        "only what is listed is shown: not /run, nor what appears later at the top of the disk or \
         beside a hidden folder that holds the workspace",
        given.short_of(&Region::any_of(&granted).inverted()),
    );
    let fresh = ["/dev", "/proc"].map(|folder| layout.plain(AbsPath::new(folder)));
    cx.limit(
        Direction::Wider,
        "the shell gets a /dev and a /proc of its own",
        Loss::access(Region::any_of(&fresh)),
    );
}

fn report_place(cx: &mut Lowering, tree: &Tree, given: &Given, place: &Place) {
    let path = &place.path;
    let is_denied = |own: &AbsPath| matches!(tree.entries.get(own), Some((Access::Hidden, _)));
    if place.access == Access::Hidden {
        let is_linked_to = ["bin", "sbin", "lib", "lib32", "lib64"]
            .iter()
            .map(|name| AbsPath::new("/usr").join(name))
            .any(|folder| path.is_within(&folder) || folder.is_within(path));
        if is_linked_to && is_denied(path) && cx.layout.os == Os::Linux {
            let detail =
                "where /bin and /lib are links into /usr, the shell sees all that they hold";
            cx.wider(
                GapKind::LINK,
                &place.cause.origin,
                detail,
                Loss::side_effect(),
            );
        }
    } else if place.outer == Access::Hidden
        && let Some(folder) = path.ancestors().find(is_denied)
    {
        // An exception is opened by a default that nobody wrote, so the gap goes to the deny.
        let origin = match &place.cause.origin {
            own if own.is_written => own,
            _ => &cx.bound.reads.decide(&folder).origin,
        };
        let paths = Region::of(&cx.layout.plain(path.clone()));
        cx.narrower(
            GapKind::READ_IN_DENY,
            origin,
            "the file tools open nothing inside a hidden folder, though the shell does",
            given.tools.short_of(&paths).for_tools(),
        );
    }
}

fn report_wildcards(cx: &mut Lowering, given: &Given) {
    const LISTED: &str = "Copilot knows no wildcards, so this covers the matches that existed when \
                          the settings were emitted";
    const UNLISTED: &str = "Copilot knows no wildcards, and a managed file cannot list the matches";
    let is_managed = cx.options.scope == Scope::Managed;
    let hiding = cx.read_denies().map(|rule| (rule, Access::Hidden));
    let denies = hiding.chain(cx.write_denies().map(|rule| (rule, Access::Read)));
    for (rule, wanted) in denies.filter(|(rule, _)| is_wild(&rule.pattern)) {
        let paths = Region::from(rule).and(&cx.not_yet_there(&rule.pattern));
        let loss = given.beyond(&paths, wanted);
        if is_managed {
            cx.wider(GapKind::GLOB, &rule.origin, UNLISTED, loss);
        } else {
            cx.at_launch(GapKind::GLOB, &rule.origin, LISTED, loss);
        }
    }
    for rule in cx.path_rules() {
        for opening in openings(rule).filter(|glob| is_wild(glob)) {
            let paths = Region::of(&rule.pattern).and(&cx.not_yet_there(opening));
            let loss = given.short_of(&paths);
            if is_managed {
                cx.narrower(GapKind::GLOB, &rule.origin, UNLISTED, loss);
            } else {
                cx.at_launch(GapKind::GLOB, &rule.origin, LISTED, loss.closing());
            }
        }
    }
}

fn is_wild(glob: &Glob) -> bool {
    !glob.is_plain() && !is_fresh(glob.base()) && !glob.base().is_within(&Layout::unnameable())
}

fn openings(rule: &Rule<Glob>) -> impl Iterator<Item = &Glob> {
    let own = rule.allows().then_some(&rule.pattern);
    own.into_iter().chain(rule.except.iter())
}

/// What such a deny covers is hidden all the same, unless a user grants it.
fn report_unnameable(cx: &mut Lowering) {
    let unnameable = Layout::unnameable();
    for rule in cx.path_rules() {
        if rule.allows() && rule.pattern.base().is_within(&unnameable) {
            let detail = "a managed file cannot grant a path; the user scope can";
            let loss = Loss::access(rule).for_commands_and_tools();
            cx.narrower(GapKind::SHARED_PATH, &rule.origin, detail, loss);
        }
    }
}

fn report_sockets(cx: &mut Lowering, given: &Given) {
    const VISIBLE: &str = "a command can use every Unix socket that it can see";
    let shown = &given.shell.reads;
    cx.limit(
        Direction::Wider,
        VISIBLE,
        Loss::socket(Region::everything()),
    );
    for rule in cx.bound.sockets.list() {
        let paths = Region::from(rule);
        if rule.allows() {
            let detail = "a socket is reachable only where a rule on reading shows it";
            let loss = Loss::socket(paths.minus(shown));
            cx.narrower(GapKind::SOCKET, &rule.origin, detail, loss);
        } else if rule.origin.is_written {
            let loss = Loss::socket(paths.and(shown));
            cx.wider(GapKind::SOCKET, &rule.origin, VISIBLE, loss);
        }
    }
}
