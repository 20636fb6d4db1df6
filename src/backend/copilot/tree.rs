//! The entries of the three path lists, and what Copilot makes of them.

use std::collections::BTreeMap;

use crate::backend::{Access, Loss};
use crate::host::Layout;
use crate::pattern::{AbsPath, Glob};
use crate::region::{self, Region};

/// The shell reads these unless an entry says otherwise. The file tools do not.
pub const SYSTEM: [&str; 14] = [
    "/bin",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/sbin",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/sbin",
    "/usr/share",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Listed,
    /// Listed, but the shell goes without it until the path exists.
    Missing,
    /// Copilot adds it by itself.
    Implied,
}

#[derive(Default)]
pub struct Tree {
    pub entries: BTreeMap<AbsPath, (Access, Source)>,
}

/// What one actor gets.
pub struct Reach {
    pub reads: Region<Glob>,
    pub writes: Region<Glob>,
}

pub struct Given {
    pub shell: Reach,
    pub tools: Reach,
}

impl Tree {
    pub fn insert(&mut self, path: AbsPath, access: Access, source: Source) {
        self.entries.insert(path, (access, source));
    }

    /// The entry at `path`, or the nearest above it.
    pub fn nearest(&self, path: &AbsPath) -> Option<(&AbsPath, Access)> {
        let (before, (access, _)) = self.entries.range(..=path).next_back()?;
        if path.is_within(before) {
            return Some((before, *access));
        }
        // An entry above `path` would come earlier still, and so lie above that one too.
        self.nearest(&path.ancestors().find(|above| before.is_within(above))?)
    }

    pub fn given(&self, layout: &Layout) -> Given {
        // Backwards, each entry comes before the folders above it.
        let all = self.entries.iter().rev();
        let all =
            all.map(|(path, (access, source))| (layout.plain(path.clone()), *access, *source));
        let mut for_tools = Vec::from_iter(all);

        let mut for_shell = for_tools.clone();
        for_shell.retain(|(.., source)| *source != Source::Missing);
        let system = SYSTEM.map(|folder| layout.plain(AbsPath::new(folder)));
        for_shell.extend(system.map(|folder| (folder, Access::Read, Source::Implied)));

        // For the tools a deny beats every grant.
        for_tools.sort_by_key(|(_, access, _)| *access != Access::Hidden);
        Given {
            shell: Reach::of(&for_shell),
            tools: Reach::of(&for_tools),
        }
    }
}

impl Reach {
    fn of(entries: &[(Glob, Access, Source)]) -> Self {
        let reads = entries.iter();
        let reads =
            reads.map(|(path, access, _)| region::Entry::new(path, &[], *access >= Access::Read));
        let reads = Region::first_match(reads.collect(), false);
        let writes = entries
            .iter()
            .map(|(_, access, _)| Some(*access == Access::Write));
        Self {
            writes: reads.with_answers(writes, false),
            reads,
        }
    }
}

impl Given {
    /// What stays open of `paths`, where the policy gives only `wanted`.
    pub fn beyond(&self, paths: &Region<Glob>, wanted: Access) -> Loss {
        self.for_both(|reach| {
            let writes = Loss::write(paths.and(&reach.writes));
            match wanted {
                Access::Hidden => Loss::read(paths.and(&reach.reads)).and(writes),
                Access::Read | Access::Write => writes,
            }
        })
    }

    /// What stays closed of `paths`.
    pub fn short_of(&self, paths: &Region<Glob>) -> Loss {
        self.for_both(|reach| reach.short_of(paths))
    }

    fn for_both(&self, lose: impl Fn(&Reach) -> Loss) -> Loss {
        lose(&self.shell).and(lose(&self.tools).for_tools())
    }
}

impl Reach {
    pub fn short_of(&self, paths: &Region<Glob>) -> Loss {
        Loss::read(paths.minus(&self.reads)).and(Loss::write(paths.minus(&self.writes)))
    }
}
