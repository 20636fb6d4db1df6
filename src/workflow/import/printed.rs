//! A draft as policy text, with the place of each entry in it.

use std::ops::Range;

use super::block::Block;
use super::entry::Entry;
use crate::policy::{Section, Word};

#[derive(Default)]
pub struct Printed {
    pub text: String,
    entries: Vec<PrintedEntry>,
}

pub struct PrintedEntry {
    /// None at the top level.
    pub agent: Option<String>,
    pub entry: Entry,
    bytes: Range<usize>,
}

impl Printed {
    pub fn entry_at(&self, offset: usize) -> Option<&PrintedEntry> {
        self.entries
            .iter()
            .find(|entry| entry.bytes.contains(&offset))
    }

    pub fn add_top_level(&mut self, block: &Block) {
        self.add_block(None, block);
    }

    pub fn add_agent(&mut self, name: &str, id: Option<&str>, block: &Block) {
        self.text += &match id {
            Some(id) => format!("\nagent {name} id \"{id}\" {{\n"),
            None => format!("\nagent {name} {{\n"),
        };
        self.add_block(Some(name), block);
        self.text += "}\n";
    }

    fn add_block(&mut self, agent: Option<&str>, block: &Block) {
        self.text += &block.settings.join("\n");
        for &section in Section::ALL {
            self.add_section(agent, block, section);
        }
        self.text += "\n";
    }

    fn add_section(&mut self, agent: Option<&str>, block: &Block, section: Section) {
        let settings: Vec<_> = block
            .section_settings
            .iter()
            .filter(|(own, _)| *own == section)
            .collect();
        let entries: Vec<_> = block
            .entries
            .iter()
            .filter(|entry| entry.section == section)
            .collect();
        if settings.is_empty() && entries.is_empty() {
            return;
        }
        self.text += &format!("\n\n{section} {{\n");
        for (_, setting) in settings {
            self.text += &format!("{setting}\n");
        }
        for statement in entries.chunk_by(|a, b| a.shares_statement_with(b)) {
            self.add_statement(agent, statement);
        }
        self.text += "}";
    }

    fn add_statement(&mut self, agent: Option<&str>, entries: &[&Entry]) {
        let Some(first) = entries.first() else { return };
        self.text += first.keyword.word();
        let mut separator = " ";
        for &entry in entries {
            self.text += separator;
            separator = ", ";
            let start = self.text.len();
            self.text += &entry.to_string();
            self.entries.push(PrintedEntry {
                agent: agent.map(str::to_owned),
                entry: entry.clone(),
                bytes: start..self.text.len(),
            });
        }
        if let Some(why) = first.because {
            self.text += &format!(" because \"{why}\"");
        }
        self.text += "\n";
    }
}
