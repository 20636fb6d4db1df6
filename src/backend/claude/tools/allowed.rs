//! What the file tools are let into.

use crate::backend::claude::settings::List;
use crate::backend::lowering::Lowering;
use crate::pattern::Glob;
use crate::region::Region;

pub struct Allowed {
    pub rules: List,
    /// The paths of the `Read(…)` rules.
    pub reads: Vec<Glob>,
    /// The paths of the `Edit(…)` rules.
    pub edits: Vec<Glob>,
    /// The workspace and the additional folders, which are read without a rule.
    pub folders: Vec<Glob>,
}

impl Allowed {
    pub fn new(cx: &Lowering) -> Self {
        Self {
            rules: List::new(),
            reads: Vec::new(),
            edits: Vec::new(),
            folders: vec![cx.layout.plain(cx.layout.workspace.clone())],
        }
    }

    pub fn readable(&self) -> Region<Glob> {
        Region::any_of(self.folders.iter().chain(&self.reads))
    }

    pub fn writable(&self) -> Region<Glob> {
        Region::any_of(&self.edits)
    }
}
