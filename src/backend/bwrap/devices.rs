//! What bwrap's fresh `/dev` and `/proc` hold.

pub const FRESH_FOLDERS: [&str; 2] = ["/dev", "/proc"];

/// What is mounted, with devices closed, over a hidden file. Whoever watches that file hears of each
/// write to this device, and nothing is ever written to it.
pub const MASK: &str = "/dev/full";

/// The names in a fresh `/dev` that are there to be written.
pub const WRITABLE_DEVICES: [&str; 9] = [
    "/dev/shm",
    "/dev/pts",
    "/dev/ptmx",
    "/dev/tty",
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];
