//! Mounts that put other files at a place, and leave its access as the plan has it.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::diagnostic::digest;
use crate::host::write_private_file;
use crate::pattern::AbsPath;
use crate::sandbox::job::Job;

const SSH_INCLUDES: &str = "/etc/ssh/ssh_config.d";

/// For bwrap, after the plan's own.
pub fn arguments(job: &Job) -> Vec<String> {
    let mut words = Vec::new();
    for (own, place) in &job.private.places {
        words.extend(["--bind", own.as_str(), place.as_str()]);
    }
    if let Some(stores) = &job.private.stores {
        words.extend(["--tmpfs", stores.as_str(), "--remount-ro", stores.as_str()]);
    }
    let copies = copies_for_ssh(job);
    for (copy, file) in &copies {
        words.extend(["--ro-bind", copy.as_str(), file.as_str()]);
    }
    words.into_iter().map(str::to_owned).collect()
}

/// ssh refuses an included file unless root or the user owns it, and inside, root's files are
/// nobody's. So it gets copies that are the user's.
fn copies_for_ssh(job: &Job) -> Vec<(AbsPath, AbsPath)> {
    let (machine, bound) = (job.machine, job.bound);
    if machine.is_root() {
        return Vec::new();
    }
    let mut copies = Vec::new();
    for include in machine.children(&AbsPath::new(SSH_INCLUDES)) {
        let file = machine.resolve(&include).0;
        let is_shown = bound.reads.decide(&file).allows() && !file.is_within(&AbsPath::new("/run"));
        let is_roots = fs::metadata(&file).is_ok_and(|found| found.is_file() && found.uid() == 0);
        if !is_shown || !is_roots || bound.writes.decide(&file).allows() {
            continue;
        }
        let Ok(text) = fs::read_to_string(&file) else {
            continue;
        };
        let copy = machine.layout().records().join("ssh").join(&digest(&text));
        // Without the copy, ssh names the file itself.
        if fs::exists(&copy).is_ok_and(|exists| exists)
            || write_private_file(copy.as_ref(), &text).is_ok()
        {
            copies.push((copy, file));
        }
    }
    copies
}
