//! The owner's `audit` log. Each run has a file of its own, so users share a folder and nothing else.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;

use nix::unistd::{Uid, User};
use serde_json::json;

use crate::diagnostic::{Failure, Result, digest};
use crate::host::PRIVATE_FILE;
use crate::journal::{Journal, run_id};
use crate::sandbox::{Ending, NOT_STARTED};
use crate::session::{BoundAgent, Session};

/// Has the journal write there too, and logs the start. An error must keep the command from starting.
pub fn start(
    session: &Session,
    agent: &BoundAgent,
    words: &[OsString],
    journal: &Journal,
) -> Result<()> {
    let audit = session.policy().audit.as_ref();
    let Some(folder) = audit.and_then(|audit| agent.layout().anchor(&audit.value)) else {
        return Ok(());
    };
    let (folder, uid) = (folder.base(), Uid::current());
    let cannot = |error| {
        Failure::cannot(
            format_args!("write the owner's audit log in {folder}"),
            &error,
        )
    };
    fs::create_dir_all(folder).map_err(cannot)?;
    let mut options = File::options();
    options.append(true).create_new(true).mode(PRIVATE_FILE);
    let file = options.open(folder.join(&format!("{uid}-{}.jsonl", run_id())));
    let user = User::from_uid(uid).ok().flatten();
    let details = json!({
        "user": user.map_or(uid.to_string(), |user| user.name),
        "workspace": agent.layout().workspace.as_str(),
        "agent": agent.profile.name(),
        "command": Vec::from_iter(words.iter().map(|word| word.to_string_lossy())),
        "policy": digest(json!([session.texts, session.setup.with]).to_string()),
        "version": env!("CARGO_PKG_VERSION"),
    });
    journal
        .start_audit(file.map_err(cannot)?, details)
        .map_err(cannot)
}

pub fn end(journal: &Journal, ending: Option<Ending>) {
    journal.end_audit(ending.map_or(NOT_STARTED, Ending::status));
}
