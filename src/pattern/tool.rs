//! An MCP server, or some of its tools.

use std::fmt;

use super::{Pattern, PatternError, Wildcard};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToolPattern {
    pub server: String,
    /// `*` for the whole server.
    pub tool: String,
}

impl ToolPattern {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        if let Some(rule) = text.strip_prefix("mcp__") {
            return Err(PatternError::BadTool {
                fixed: rule.replacen("__", "/", 1),
            });
        }
        let (server, tool) = text.split_once('/').unwrap_or((text, "*"));
        Wildcard::name(server, "server")?;
        Wildcard::name(tool, "tool")?;
        // Claude Code joins the two with `__`.
        let joined = without_dots(server) + "_";
        if joined.contains("__") || !text.is_ascii() {
            let fixed = String::new();
            return Err(PatternError::BadTool { fixed });
        }
        Ok(Self {
            server: server.to_owned(),
            tool: tool.to_owned(),
        })
    }

    /// A star in `other` is plain text, and so stands for a name that no rule spells out.
    pub fn matches(&self, other: &Self) -> bool {
        name_matches(&self.server, &other.server) && name_matches(&self.tool, &other.tool)
    }

    pub fn is_whole_server(&self) -> bool {
        self.tool == "*"
    }
}

/// Claude Code spells a dot as `_`, so here the two are alike.
fn without_dots(name: &str) -> String {
    name.replace('.', "_")
}

fn name_matches(pattern: &str, name: &str) -> bool {
    Wildcard::name(&without_dots(pattern), "tool")
        .is_ok_and(|pattern| pattern.matches(&without_dots(name)))
}

impl fmt::Display for ToolPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_whole_server() {
            f.write_str(&self.server)
        } else {
            write!(f, "{}/{}", self.server, self.tool)
        }
    }
}
