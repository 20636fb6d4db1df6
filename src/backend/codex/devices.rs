//! /dev and /proc get no entries. Codex decides what is in them.

use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss};
use crate::host::Os;
use crate::pattern::{AbsPath, Glob};
use crate::region::Region;

/// In the /dev that Codex makes on Linux.
const USUAL: [&str; 13] = [
    "null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm", "fd", "stdin",
    "stdout", "stderr",
];

pub fn report(cx: &mut Lowering) {
    const TEXT: &str = "whatever the policy says of /dev and /proc, commands can write /dev/null, \
                        on Linux the other usual devices too, and nothing else there";
    cx.report_closed_devices();
    let both = Region::any_of(&[plain(cx, "/dev"), plain(cx, "/proc")]);
    let writable: Vec<Glob> = match cx.layout.os {
        Os::Linux => USUAL.map(|name| plain(cx, &format!("/dev/{name}"))).into(),
        Os::Macos => vec![plain(cx, "/dev/null")],
    };
    let writable = Region::any_of(&writable);
    cx.limit(
        Direction::Narrower,
        TEXT,
        Loss::write(both.minus(&writable)),
    );
    cx.limit(
        Direction::Wider,
        TEXT,
        Loss::write(writable).and(Loss::read(both)),
    );
}

fn plain(cx: &Lowering, path: &str) -> Glob {
    cx.layout.plain(AbsPath::new(path))
}
