//! The entries of the four path lists, before a tool spells them.

use crate::pattern::Glob;

#[derive(Default)]
pub struct Lists {
    pub deny_read: Vec<Glob>,
    pub allow_read: Vec<Glob>,
    pub allow_write: Vec<Glob>,
    pub deny_write: Vec<Glob>,
}
