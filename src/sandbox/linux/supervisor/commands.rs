//! Refuses to start a denied command. The kernel reads the arguments anew, so a program that means to
//! can change them in between; a guard rail promises no more.

use rustix::io::{Errno, Result};

use super::calls::Name;
use super::desk::Desk;
use super::report::Report;

/// A rule is about first arguments, and a linker may have thousands.
const MOST_ARGUMENTS: u64 = 256;
const POINTER: usize = size_of::<u64>();

impl Desk<'_> {
    pub fn refuse_denied_command(&self, name: Name, arguments: u64) -> Result<()> {
        let Some(denied) = &self.office.plan.commands else {
            return Ok(());
        };
        let mut command = self.arguments(arguments);
        let mut rails = denied.on_command(&command);
        // The first argument is the program's name only by custom.
        if let (Some(first), Ok(program)) = (command.first_mut(), self.caller.text(name.address)) {
            *first = String::from_utf8_lossy(&program).into_owned();
            rails.extend(denied.on_command(&command));
        }
        let Some(rail) = rails.first() else {
            return Ok(());
        };
        let mut all = denied.commands.iter();
        if let Some(rule) = all.position(|own| own.origin.id == rail.origin.id) {
            self.report(Report::Command { rule });
        }
        // After "permission denied", a search of the PATH would go on.
        Err(Errno::PERM)
    }

    /// One that is too long for a path is left empty, since no rule names it.
    fn arguments(&self, list: u64) -> Vec<String> {
        let mut words = Vec::new();
        for index in 0..MOST_ARGUMENTS {
            let slot = list.wrapping_add(index * POINTER as u64);
            let bytes = self.caller.bytes(slot, POINTER).unwrap_or_default();
            let Ok(address @ 1..) = bytes.try_into().map(u64::from_ne_bytes) else {
                break;
            };
            let word = self.caller.text(address).unwrap_or_default();
            words.push(String::from_utf8_lossy(&word).into_owned());
        }
        words
    }
}
