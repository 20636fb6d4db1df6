//! Keeps one user's calls of `apply` apart. The system lets go of the lock when its holder dies.

use std::fs::File;
use std::io::ErrorKind;

use crate::diagnostic::{Failure, Result};
use crate::host::{Layout, make_private_folder};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Nothing is written, not even the lock's file.
    Look,
    Change,
}

pub struct Lock {
    _held: Option<File>,
}

impl Lock {
    /// Waits for its turn.
    pub fn take(layout: &Layout, purpose: Purpose) -> Result<Self> {
        let folder = layout.records();
        let path = folder.join("apply.lock");
        let held = match purpose {
            Purpose::Look => File::open(&path).and_then(|file| file.lock_shared().map(|()| file)),
            Purpose::Change => {
                make_private_folder(folder.as_ref())?;
                File::create(&path).and_then(|file| file.lock().map(|()| file))
            }
        };
        match held {
            Ok(file) => Ok(Self { _held: Some(file) }),
            Err(error) if error.kind() == ErrorKind::NotFound && purpose == Purpose::Look => {
                Ok(Self { _held: None })
            }
            Err(error) => Err(Failure::cannot(format_args!("lock {path}"), &error)),
        }
    }
}
