//! Whether Seatbelt can make a sandbox here.

use super::finding::{Finding, Health, ask};
use crate::pattern::AbsPath;

pub fn examine() -> Vec<Finding> {
    let trial = ["-p", "(version 1) (allow default)", "/usr/bin/true"];
    vec![match ask(&AbsPath::new("/usr/bin/sandbox-exec"), &trial) {
        Ok(_) => Health::Ok.of("seatbelt", "sandbox-exec starts"),
        Err(why) => Health::Fault
            .of("seatbelt", format!("sandbox-exec does not start: {why}"))
            .mended_by("start fencec on macOS, and outside any other sandbox"),
    }]
}
