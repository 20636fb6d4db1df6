//! What the plain entries of the lists leave open. A wildcard can be lost only against that.

use super::entries::Lists;
use super::missing::is_known_missing;
use super::tool::Tool;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::host::Layout;
use crate::pattern::Glob;
use crate::region::{Entry, Region};

pub struct Open {
    pub to_read: Region<Glob>,
    pub to_write: Region<Glob>,
    /// A path that is missing at launch is not shown when it appears.
    to_read_later: Region<Glob>,
}

impl Open {
    pub fn under(cx: &Lowering, tool: &Tool, lists: &Lists) -> Self {
        let layout = cx.layout;
        let hidden = named(layout, tool, &lists.deny_read);
        let mut writable = named(layout, tool, &lists.allow_write);
        let by_default = tool.writable_by_default.iter();
        writable.extend(by_default.map(|path| layout.plain(path.clone())));
        let protecting: &[Glob] = if tool.hiding_protects { &hidden } else { &[] };
        let shown = named(layout, tool, &lists.allow_read);
        let mut present = shown.clone();
        present.retain(|glob| !is_known_missing(cx, glob.base()));
        Self {
            to_read: by_depth(&shown, &hidden, true),
            to_read_later: by_depth(&present, &hidden, true),
            to_write: by_depth(&writable, protecting, false).minus(&Region::any_of(&named(
                layout,
                tool,
                &lists.deny_write,
            ))),
        }
    }

    /// The reading and writing that stay open in `paths`.
    pub fn within(&self, paths: &Region<Glob>) -> Loss {
        Loss::read(paths.and(&self.to_read)).and(Loss::write(paths.and(&self.to_write)))
    }

    /// The same for what appears after the command has started.
    pub fn later_within(&self, paths: &Region<Glob>) -> Loss {
        let reading = Loss::read(paths.and(&self.to_read_later));
        reading.and(Loss::write(paths.and(&self.to_write))).later()
    }
}

/// The plain paths among `globs` that the artifact can name.
fn named(layout: &Layout, tool: &Tool, globs: &[Glob]) -> Vec<Glob> {
    let unnameable = Layout::unnameable();
    let paths = globs.iter().filter_map(Glob::as_plain);
    paths
        .filter(|path| !path.is_within(&unnameable) && !(tool.is_personal)(layout, path))
        .map(|path| layout.plain(path.clone()))
        .collect()
}

/// The deepest entry decides, and between equals the one that opens.
fn by_depth(opened: &[Glob], closed: &[Glob], otherwise: bool) -> Region<Glob> {
    let mut all: Vec<(&Glob, bool)> = opened.iter().map(|glob| (glob, true)).collect();
    all.extend(closed.iter().map(|glob| (glob, false)));
    all.sort_by_key(|(glob, _)| std::cmp::Reverse(glob.base().as_str().len()));
    let entries = all
        .into_iter()
        .map(|(glob, is_open)| Entry::new(glob, &[], is_open));
    Region::first_match(entries.collect(), otherwise)
}
