//! What a run has refused, for the person: a short summary, and the statements that would allow it.
//! Nothing here depends on the system.

mod folders;
mod group;
mod learn;
mod lesson_file;
mod offer;
mod presets;
mod probes;
mod remedy;
mod summary;
#[cfg(test)]
mod tests;

pub use self::learn::Lesson;
pub use self::lesson_file::LessonFile;
pub use self::offer::offer;
use crate::host::{Layout, SHARED_IN_HOME};
use crate::journal::Journal;
use crate::policy::{HostsMode, Profile};

/// What it takes to put one run's refusals into words.
#[derive(Clone)]
pub struct Narrator {
    layout: Layout,
    /// The presets that the policy uses already.
    presets: Vec<&'static str>,
    /// The policy says `hosts { mode none }`, under which no allow counts.
    has_no_hosts: bool,
}

impl Narrator {
    pub fn new(layout: &Layout, profile: &Profile) -> Self {
        let hosts_mode = profile.stated(|settings| &settings.hosts_mode);
        Self {
            layout: layout.clone(),
            presets: profile.all(|block| &block.presets).copied().collect(),
            has_no_hosts: hosts_mode.is_some_and(|mode| mode.value == HostsMode::None),
        }
    }

    /// A few lines; none if all went well.
    pub fn summary(&self, journal: &Journal, with_remedies: bool) -> Vec<String> {
        let mut lines = summary::short(&self.groups(journal), &self.layout, with_remedies);
        let failure = journal.log_failure();
        lines.extend(failure.map(|why| format!("the log is incomplete: {why}")));
        lines
    }

    /// A line for each group, however many there are.
    pub fn every_line(&self, journal: &Journal) -> Vec<String> {
        summary::every_line(&self.groups(journal), &self.layout, true)
    }

    pub fn lesson(&self, journal: &Journal) -> Lesson {
        Lesson::of(&self.groups(journal), &self.layout, self.has_no_hosts)
    }

    fn groups(&self, journal: &Journal) -> Vec<group::Group> {
        group::gather(journal.entries(), &self.layout, &self.presets)
    }
}

/// A program that fails to make `~/.cache` never says which folder it wanted in there.
pub fn make_shared_folders(layout: &Layout) {
    if std::path::Path::new(layout.home.as_str()).is_dir() {
        for folder in SHARED_IN_HOME {
            // Without it, less is learnt.
            let _ = std::fs::create_dir_all(layout.home.join(folder));
        }
    }
}
