//! The calls that make no name. The mounts decide on them, and the supervisor looks on in order to
//! name what is refused. A command that changes its path meanwhile only spoils that report.

use rustix::fs::FileType;

use super::calls::Name;
use super::desk::{Answer, Desk, Reply};
use super::lookup::{Destination, Route, Spot};
use super::report::Report;
use crate::pattern::AbsPath;

impl Desk<'_> {
    /// What stands at the end of a route that is to be written.
    fn to_be_written(&self, route: &Route, follows: bool) -> Option<Spot> {
        let path = match route.follow(&self.caller, follows).ok()? {
            Destination::Spot(spot) if spot.found.is_some() => return Some(spot),
            Destination::Spot(Spot { path, .. }) | Destination::Blocked { path, .. } => path,
            Destination::Descriptor(_) | Destination::Nameless => return None,
        };
        self.report_if_hidden(&path, Some(path.clone()), false);
        None
    }

    fn let_through_unless_denied(&self, spot: &Spot) -> Answer {
        match self.office.judge.on_writing(&spot.path) {
            Some(denial) => Err(self.refuse(&denial, spot, spot.is(FileType::Directory))),
            None => Ok(Reply::LetThrough),
        }
    }

    pub fn open_to_write(&self, spot: &Spot) -> Answer {
        match spot.kind() {
            Some(FileType::RegularFile | FileType::CharacterDevice) => {
                self.let_through_unless_denied(spot)
            }
            // No mount keeps a FIFO from being written, and the rest fail for other reasons.
            _ => Ok(Reply::LetThrough),
        }
    }

    pub fn write(&self, route: &Route, follows: bool) -> Answer {
        let spot = self.to_be_written(route, follows);
        spot.map_or(Ok(Reply::LetThrough), |spot| self.open_to_write(&spot))
    }

    pub fn change(&self, name: Name, follows: bool) -> Answer {
        let route = self.route(name).ok();
        let spot = route.and_then(|route| self.to_be_written(&route, follows));
        spot.map_or(Ok(Reply::LetThrough), |spot| {
            self.let_through_unless_denied(&spot)
        })
    }

    /// Whole trees are removed name by name, each from its open folder.
    fn is_plainly_allowed(&self, name: Name) -> Option<bool> {
        let text = self.caller.text(name.address).ok()?;
        let text = str::from_utf8(&text)
            .ok()
            .filter(|text| !text.contains('/'))?;
        let path = self.caller.glance(name.folder)?.join(text);
        Some(self.office.judge.on_writing(&path).is_none())
    }

    pub fn remove(&self, name: Name) -> Answer {
        if self.is_plainly_allowed(name) == Some(true) {
            return Ok(Reply::LetThrough);
        }
        let route = self.route(name).ok();
        match route.and_then(|route| self.to_be_written(&route, false)) {
            Some(spot) if self.goes_with_its_worktree(&spot.path) => Ok(Reply::Done),
            Some(spot) => self.let_through_unless_denied(&spot),
            None => Ok(Reply::LetThrough),
        }
    }

    fn goes_with_its_worktree(&self, path: &AbsPath) -> bool {
        let mut worktrees = self.office.plan.worktrees.iter();
        let Some(folder) = worktrees.find(|folder| path.is_beneath(folder)) else {
            return false;
        };
        self.office.judge.on_writing(path).is_some() && {
            self.report(Report::RemoveWorktree(folder.to_string()));
            self.office.run.receive().unwrap_or(false)
        }
    }

    /// With `opens`, a hidden path counts even where something shows in its place.
    pub fn read(&self, route: &Route, follows: bool, opens: bool) -> Answer {
        let Some(reads) = self.office.reads else {
            return Ok(Reply::LetThrough);
        };
        match route.follow(&self.caller, follows) {
            Ok(Destination::Spot(spot)) if spot.found.is_some() && !opens => {}
            Ok(Destination::Spot(Spot { path, .. }) | Destination::Blocked { path, .. })
                if reads.decide(&path).denies() =>
            {
                self.report(Report::Read(path.to_string()));
            }
            _ => {}
        }
        Ok(Reply::LetThrough)
    }

    pub fn look(&self, name: Name, follows: bool) -> Answer {
        let route = self.route(name);
        route.map_or(Ok(Reply::LetThrough), |route| {
            self.read(&route, follows, false)
        })
    }

    pub fn start(&self, name: Name) -> Answer {
        if self.office.reads.is_some()
            && let Ok(route) = self.route(name)
            && let Ok(Destination::Spot(Spot { path, .. }) | Destination::Blocked { path, .. }) =
                route.follow(&self.caller, true)
        {
            self.report(Report::Start(path.to_string()));
        }
        Ok(Reply::LetThrough)
    }
}
