//! The file of `--learn=FILE`. It is written after the command has had its turn, so it follows no
//! link that the command may have put in its way.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use super::learn::Lesson;
use crate::diagnostic::{Failure, Result};

pub struct LessonFile {
    /// In a folder that had no link on its way before the run.
    path: PathBuf,
}

impl LessonFile {
    /// For before the run.
    pub fn choose(named: &Path) -> Result<Self> {
        let chosen = in_real_folder(named).map(|path| Self { path });
        chosen.map_err(|error| cannot_write(named, &error))
    }

    pub fn write(&self, lesson: &Lesson) -> Result<()> {
        let written = self.replace(&lesson.text());
        written.map_err(|error| cannot_write(&self.path, &error))
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        if self.path.starts_with("/dev") && !self.path.starts_with("/dev/shm") {
            let mut device = File::options().append(true).open(&self.path)?;
            return device.write_all(text.as_bytes());
        }
        if in_real_folder(&self.path)? != self.path {
            return Err(io::Error::other("a link has taken its folder's place"));
        }
        let folder = self.path.parent().unwrap_or(&self.path);
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(&self.path)?;
        Ok(())
    }
}

fn in_real_folder(named: &Path) -> io::Result<PathBuf> {
    let whole = path::absolute(named)?;
    match (whole.parent(), whole.file_name()) {
        (Some(folder), Some(name)) => Ok(fs::canonicalize(folder)?.join(name)),
        _ => Err(io::ErrorKind::IsADirectory.into()),
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::cannot(format_args!("write {}", path.display()), error)
}
