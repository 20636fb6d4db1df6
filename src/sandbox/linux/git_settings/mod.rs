//! Takes a new version of `.git/config` from the command, if it differs only in harmless settings.
//!
//! The new text is read once, and that copy is judged and written. It is written in place, since a
//! rename would take away the mount that protects the file.

mod changes;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};

use nix::libc;

use self::changes::Address;
use crate::diagnostic::cause;
use crate::pattern::{AbsPath, Endpoint};
use crate::sandbox::job::Job;

const LARGEST: u64 = 1 << 20;

/// Returns whether the file now holds what its lock did, and the lock is gone.
pub fn amend(file: &AbsPath, job: &Job) -> bool {
    let amended = try_to_amend(file, job);
    if let Err(error) = &amended {
        let name = job.machine.layout().abbreviate(file);
        (job.warn)(&format!("{name} stays as it is: {}", cause(error)));
    }
    amended.is_ok()
}

fn try_to_amend(path: &AbsPath, job: &Job) -> io::Result<()> {
    let lock = format!("{path}.lock");
    let new = text(&open(&lock, false)?)?;
    let file = open(path.as_str(), true)?;
    let old = text(&file)?;
    let addresses = changes::judge(&old, &new).map_err(io::Error::other)?;
    let mut remarks = Vec::new();
    for address in addresses {
        match address {
            Address::Folder(folder) if !is_shut(&folder, job) => {
                let why = format!("the command could put hooks into the remote {folder}");
                return Err(io::Error::other(why));
            }
            Address::Server(host, port) if !is_allowed(&host, port, job) => remarks.push(format!(
                "git now has a remote at {host}, which the policy does not allow; look before you push"
            )),
            _ => {}
        }
    }
    // Blank lines cover the rest of a longer text, so that no reader meets half of a line.
    let padding = "\n".repeat(old.len().saturating_sub(new.len()));
    file.write_all_at([new.as_str(), &padding].concat().as_bytes(), 0)?;
    file.set_len(new.len() as u64)?;
    remarks.iter().for_each(|remark| (job.warn)(remark));
    fs::remove_file(lock)
}

/// The command chooses what stands at the lock's name.
fn open(path: &str, writes: bool) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
    File::options()
        .read(true)
        .write(writes)
        .custom_flags(flags)
        .open(path)
}

fn text(file: &File) -> io::Result<String> {
    let mut text = String::new();
    if !file.metadata()?.is_file()
        || file.take(LARGEST).read_to_string(&mut text)? as u64 == LARGEST
    {
        return Err(io::Error::other("it is no small file"));
    }
    Ok(text)
}

/// A push to a folder runs the hooks there. Git also tries the name with `/.git` and with `.git`.
fn is_shut(folder: &AbsPath, job: &Job) -> bool {
    let inside = ["hooks", "config", "commondir", ".git"].map(|name| folder.join(name));
    let beside = AbsPath::new(&format!("{folder}.git"));
    let mut paths = inside.iter().chain([&beside]);
    // An earlier command may have made a repository, hooks and all, that is protected only now.
    let mut allows = job
        .bound
        .writes
        .candidates(folder)
        .filter(|rule| rule.allows());
    let may_be_made = allows.any(|allow| {
        !allow.origin.is_written_statement() || allow.pattern.as_plain() != Some(folder)
    });
    // A link in /proc leads wherever its reader is.
    !may_be_made
        && !folder.is_within(&AbsPath::new("/proc"))
        && paths.all(|path| job.machine.is_real(path) && job.bound.writes.decide(path).denies())
}

fn is_allowed(host: &str, port: u16, job: &Job) -> bool {
    Endpoint::parse_with_port(host, port).is_ok_and(|to| job.bound.hosts.decide(&to).allows())
}
