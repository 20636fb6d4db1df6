//! The folders that the launcher makes.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};

use nix::unistd::geteuid;
use tempfile::TempDir;

use crate::backend::parameters::{CLIENT_FOLDER_PARENT, CLIENT_FOLDER_PREFIX};
use crate::backend::preparation::Preparation;
use crate::diagnostic::{Failure, Result};
use crate::pattern::AbsPath;
use crate::proxy::{Proxy, RELAY_FILE};
use crate::sandbox::context::Context;
use crate::sandbox::job::Job;

const PRIVATE: u32 = 0o700;

pub fn make(preparation: &Preparation, job: &Job) -> Result<()> {
    for folder in &preparation.folders {
        if job.machine.kind(folder).is_some() {
            continue;
        }
        let made = fs::create_dir_all(job.machine.on_disk(folder));
        if let Err(failure) = made.context(format_args!("make {folder}")) {
            (job.warn)(&format!("{failure}; it stays missing"));
        }
    }
    preparation.temp_folder.iter().try_for_each(make_private)
}

/// Anyone can have taken the name in `/tmp`.
fn make_private(folder: &AbsPath) -> Result<()> {
    let made = DirBuilder::new().mode(PRIVATE).create(folder);
    let found = fs::symlink_metadata(folder).map_err(|missing| made.err().unwrap_or(missing));
    let found = found.context(format_args!("make {folder}"))?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o777 == PRIVATE {
        Ok(())
    } else {
        Err(Failure(format!(
            "{folder} is not a folder of yours alone; remove it"
        )))
    }
}

/// With the files that lead programs to the proxy.
pub fn for_clients(proxy: &Proxy, job: &Job) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix(CLIENT_FOLDER_PREFIX)
        .tempdir_in(job.machine.on_disk(&AbsPath::new(CLIENT_FOLDER_PARENT)))?;
    for file in proxy.client_files() {
        fs::write(folder.path().join(file.name), file.text)?;
    }
    fs::copy(std::env::current_exe()?, folder.path().join(RELAY_FILE))?;
    Ok(folder)
}
