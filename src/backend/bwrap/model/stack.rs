//! Mounts, one over another, as first-match lists.

use std::sync::Arc;

use crate::backend::Access;
use crate::bind::{Bound, Rules};
use crate::host::Layout;
use crate::pattern::{AbsPath, Case, Glob, HostPattern};
use crate::policy::{Origin, Role, Rule, Verdict};

/// The mounts from the topmost, which is what a command meets, to the lowest.
pub struct Stack<'a> {
    layout: &'a Layout,
    reads: Vec<Rule<Glob>>,
    writes: Vec<Rule<Glob>>,
}

impl<'a> Stack<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    pub fn put_under(&mut self, path: &AbsPath, access: Access, origin: &Arc<Origin>) {
        let glob = self.layout.plain(path.clone());
        let (read, write) = match access {
            Access::Hidden => (Verdict::Deny, Verdict::Deny),
            Access::Read => (Verdict::Allow, Verdict::Deny),
            Access::Write => (Verdict::Allow, Verdict::Allow),
        };
        self.reads.push(Rule::new(read, glob.clone(), origin));
        self.writes.push(Rule::new(write, glob, origin));
    }

    pub fn finish(self, shares_network: bool) -> Bound {
        let nothing = Origin::built_in(Role::Default, "nothing is mounted there");
        let empty = Bound::uniform(Verdict::Deny, &nothing, Case::Sensitive);
        let (verdict, reason) = if shares_network {
            (Verdict::Allow, "--share-net")
        } else {
            (Verdict::Deny, "--unshare-all leaves no network")
        };
        let network = Origin::built_in(Role::Default, reason);
        let any_host = Rule::new(verdict, HostPattern::ANY, &network);
        Bound {
            reads: Rules::new(self.reads, empty.reads.fallback().clone(), Case::Sensitive),
            writes: Rules::new(
                self.writes,
                empty.writes.fallback().clone(),
                Case::Sensitive,
            ),
            hosts: Rules::new(Vec::new(), any_host, Case::Sensitive),
            ..empty
        }
    }
}

pub fn unconfined() -> Bound {
    let origin = Origin::built_in(Role::Default, "the command runs as it is");
    Bound::uniform(Verdict::Allow, &origin, Case::Sensitive)
}
