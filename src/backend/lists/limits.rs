//! What the lists lose under every policy.

use super::entries::Lists;
use super::missing::is_known_missing;
use super::open::Open;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss};
use crate::host::Os;
use crate::pattern::{AbsPath, Glob};
use crate::region::Region;

const USUAL_DEVICES: [&str; 6] = [
    "/dev/fd",
    "/dev/null",
    "/dev/random",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
];

pub fn report(cx: &mut Lowering, lists: &Lists, open: &Open) {
    report_devices(cx, open);
    if cx.layout.os == Os::Linux && !cx.layout.is_portable {
        report_missing(cx, lists);
    }
}

fn report_devices(cx: &mut Lowering, open: &Open) {
    const TEXT: &str = "whatever the policy says of /dev and /proc, commands get the usual \
        devices, such as /dev/null and /dev/tty, and on Linux no others and a read-only /proc";
    let usual = region_of(cx, &USUAL_DEVICES);
    let others = region_of(cx, &["/dev", "/proc"]).minus(&usual);
    let mut opened = Loss::access(usual);
    let closed = match cx.layout.os {
        Os::Linux => {
            let processes = region_of(cx, &["/proc"]);
            opened = opened.and(Loss::read(processes.clone()));
            Loss::read(others.minus(&processes)).and(Loss::write(others))
        }
        Os::Macos => {
            Loss::read(others.minus(&open.to_read)).and(Loss::write(others.minus(&open.to_write)))
        }
    };
    cx.limit(Direction::Wider, TEXT, opened);
    cx.limit(Direction::Narrower, TEXT, closed);
}

fn region_of(cx: &Lowering, paths: &[&str]) -> Region<Glob> {
    let globs = paths.iter().map(|path| cx.layout.plain(AbsPath::new(path)));
    Region::any_of(&Vec::from_iter(globs))
}

/// Only what exists can be mounted over.
fn report_missing(cx: &mut Lowering, lists: &Lists) {
    const TEXT: &str = "a path that is missing when a command starts is neither hidden from it \
        nor shown to it, should it appear while the command runs";
    let hidden = Loss::read(missing(cx, &lists.deny_read)).later();
    let shown = Loss::read(missing(cx, &lists.allow_read)).later();
    cx.limit(Direction::AtLaunch, TEXT, hidden);
    cx.limit(Direction::AtLaunch, TEXT, shown.closing());
}

fn missing(cx: &Lowering, entries: &[Glob]) -> Region<Glob> {
    let plain = entries.iter().filter(|glob| glob.is_plain());
    Region::any_of(plain.filter(|glob| is_known_missing(cx, glob.base())))
}
