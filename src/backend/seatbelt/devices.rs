//! The devices: closed, but for a few that every program needs and those that the policy names.

use super::files::Lose;
use super::filter::Filter;
use super::profile::Profile;
use super::system::raw;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss, beneath, exactly};
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob, Segment, Token, Wildcard};
use crate::policy::Rule;
use crate::policy::Verdict::Allow;
use crate::region::Region;

const LIMIT: &str = "of the devices, only null, zero, random, the command's own descriptors and \
                     its own terminals are open";

const ALL_DEVICES: &str = "(regex \"^/dev/.\")";
const TERMINALS: &str = "(regex \"^/dev/ttys[0-9]+$\")";

/// These are names in `/dev`.
const RANDOM: &[&str] = &["random", "urandom"];
const STREAMS: &[&str] = &["null", "zero", "stdin", "stdout", "stderr"];
const DESCRIPTORS: &str = "fd";
const OWN_TERMINAL: &[&str] = &["tty", "ptmx"];

/// After the policy's rules, so that no allow of `/` opens a disk or someone else's terminal.
pub fn rules(cx: &mut Lowering, profile: &mut Profile) {
    let (bound, writable) = (cx.bound, [STREAMS, OWN_TERMINAL].concat());
    report_limits(cx, &bound.reads, &[&writable, RANDOM].concat(), Loss::read);
    report_limits(cx, &bound.writes, &writable, Loss::write);

    let dev = AbsPath::new("/dev");
    profile.heading("Devices and terminals");
    for (operation, rules) in [
        ("file-read*", &cx.bound.reads),
        ("file-write*", &cx.bound.writes),
    ] {
        let named = allowed_beneath(&dev, rules).cloned().map(Filter::Tree);
        profile.deny(
            "Closed, but for those that the policy names",
            operation,
            [Filter::raw(ALL_DEVICES).excepting(named)],
        );
    }
    profile.allow("Randomness", "file-read*", literals(cx, RANDOM));
    let mut streams = literals(cx, STREAMS);
    streams.push(Filter::Tree(device(cx, DESCRIPTORS)));
    profile.allow("Redirection", "file-read* file-write*", streams);
    terminals(cx, profile);
    // The policy's denies come again, so that they beat the allows above.
    for rule in cx.read_denies() {
        if rule.pattern.base().is_within(&dev) {
            profile.deny(
                &rule.origin,
                "file-read* file-write*",
                [where_it_wins(rule, &cx.bound.reads)],
            );
        }
    }
    for rule in cx.write_denies() {
        if rule.pattern.base().is_within(&dev) {
            profile.deny(
                &rule.origin,
                "file-write*",
                [where_it_wins(rule, &cx.bound.writes)],
            );
        }
    }
}

fn allowed_beneath<'a>(folder: &AbsPath, rules: &'a Rules<Glob>) -> impl Iterator<Item = &'a Glob> {
    rules
        .list()
        .iter()
        .filter(|rule| rule.allows() && rule.pattern.base().is_beneath(folder))
        .map(|rule| &rule.pattern)
}

/// What `deny` covers, less its exceptions and its overriders.
fn where_it_wins(deny: &Rule<Glob>, rules: &Rules<Glob>) -> Filter {
    let allows = rules.overriders(deny).map(|allow| &allow.pattern);
    let openings = deny.except.iter().chain(allows).cloned();
    Filter::Tree(deny.pattern.clone()).excepting(openings.map(Filter::Tree))
}

fn terminals(cx: &Lowering, profile: &mut Profile) {
    let own = "The controlling terminal, and terminals that are made inside";
    profile.unfiltered(own, Allow, "pseudo-tty");
    let made_inside = Filter::All(raw([TERMINALS, "(extension \"com.apple.sandbox.pty\")"]).into());
    profile.allow(
        own,
        "file-read* file-write* file-ioctl",
        literals(cx, OWN_TERMINAL).into_iter().chain([made_inside]),
    );
    profile.allow(
        "The inherited terminal's modes and size; no other can be opened",
        "file-ioctl",
        raw([TERMINALS]),
    );
    profile.deny(
        "No typing into a terminal (TIOCSTI)",
        "file-ioctl",
        raw(["(ioctl-command #x80017472)"]),
    );
}

fn device(cx: &Lowering, name: &str) -> Glob {
    cx.layout.plain(AbsPath::new("/dev").join(name))
}

fn literals(cx: &Lowering, names: &[&str]) -> Vec<Filter> {
    let devices = names.iter().map(|name| device(cx, name));
    devices.map(Filter::Exactly).collect()
}

/// `names` are the single devices that are open for the action of `rules`.
fn report_limits(cx: &mut Lowering, rules: &Rules<Glob>, names: &[&str], lose: Lose) {
    let dev = cx.layout.plain(AbsPath::new("/dev"));
    let mut open: Vec<_> = names
        .iter()
        .map(|name| exactly(&device(cx, name)))
        .collect();
    open.push(Region::of(&device(cx, DESCRIPTORS)));
    let open = Region::union(&open);

    let closed = Region::of(&beneath(&dev))
        .minus(&open)
        .minus(&Region::any_of(allowed_beneath(dev.base(), rules)));
    cx.limit(Direction::Narrower, LIMIT, lose(closed));

    let terminal = Wildcard::new("ttys".chars().map(Token::Char).chain([Token::Many]));
    let terminals = exactly(&dev.with_tail(&[Segment::Wild(terminal)]));
    let mut opened = open.or(&terminals);
    let is_repeated =
        |rule: &Rule<Glob>| rule.denies() && rule.pattern.base().is_within(dev.base());
    if rules.list().iter().any(is_repeated) {
        opened = opened.minus(&rules.decided_by(is_repeated));
    }
    cx.limit(Direction::Wider, LIMIT, lose(opened));
}
