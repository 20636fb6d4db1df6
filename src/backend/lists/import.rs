//! What an import takes from the lists, and what it leaves behind.

use serde_json::Value;

use super::model::syntax::{self, Syntax};
use crate::backend::keys::{at, other_keys};
use crate::backend::{Import, MeantDeny, Remark, RemarkKind};
use crate::bind::Rules;
use crate::diagnostic::indexed;
use crate::host::Layout;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Section, Verdict};

/// The keys of sandbox-runtime, and of Claude Code's `sandbox`, whose meaning the comparison
/// carries.
const CARRIED: &[&str] = &[
    "enabled",
    "failIfUnavailable",
    "allowUnsandboxedCommands",
    "autoAllowBashIfSandboxed",
    "filesystem.allow",
    "filesystem.ask",
    "filesystem.deny",
    "network.allow",
    "network.ask",
    "network.deny",
    "filesystem.denyRead",
    "filesystem.denyWrite",
    "filesystem.allowRead",
    "filesystem.allowWrite",
    "network.allowedDomains",
    "network.deniedDomains",
    "network.strictAllowlist",
    "credentials.files",
    "credentials.envVars",
];

/// `prefix` leads to the block of `file` that holds the lists. `misplaces_relative` says that the
/// tool starts a relative path elsewhere than in the workspace.
pub fn prepare(
    file: &Value,
    prefix: &str,
    misplaces_relative: bool,
    layout: &Layout,
    import: &mut Import,
) {
    let block = prefix
        .strip_suffix('.')
        .map_or(Some(file), |key| at(file, key));
    let others = other_keys(prefix, block.unwrap_or(&Value::Null), CARRIED).into_iter();
    let says_something = |key: &String| !at(file, key).is_some_and(is_off);
    import.uncarried.extend(others.filter(says_something));

    for (list, section) in [
        ("filesystem.denyRead", Section::Reads),
        ("credentials.files", Section::Reads),
        ("filesystem.denyWrite", Section::Writes),
    ] {
        for (key, text) in entries(file, &format!("{prefix}{list}")) {
            let pattern = meant_path(text, Syntax::List, layout);
            let is_dropped =
                !pattern.is_plain() && (section == Section::Writes || pattern.base().is_root());
            let is_relative = !text.starts_with(['/', '~']);
            if is_dropped
                || in_home_by_variable(text).is_some()
                || (is_relative && misplaces_relative)
            {
                import.meant_denies.push(MeantDeny {
                    key,
                    section,
                    pattern,
                });
            }
        }
    }
    open_temp(layout, import);
}

fn is_off(value: &Value) -> bool {
    *value == false || value.as_array().is_some_and(Vec::is_empty)
}

/// The key and text of each entry of a list, but for those that are marked as literal or start with
/// a variable that could be anything.
pub fn entries<'a>(file: &'a Value, list: &str) -> Vec<(String, &'a str)> {
    let items = at(file, list)
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let mut entries = Vec::new();
    for (index, item) in items.enumerate() {
        if let Some(text) = item.get("path").unwrap_or(item).as_str()
            && item.get("literal").is_none()
            && can_be_placed(text)
        {
            entries.push((indexed(list, index), text));
        }
    }
    entries
}

pub fn can_be_placed(path: &str) -> bool {
    !path.is_empty() && (!path.starts_with(['$', '!']) || in_home_by_variable(path).is_some())
}

pub fn in_home_by_variable(path: &str) -> Option<&str> {
    path.strip_prefix("$HOME/")
        .or(path.strip_prefix("${HOME}/"))
}

/// A path as anyone would read it: from the root, from home, or else from the workspace.
pub fn meant_path(text: &str, syntax: Syntax, layout: &Layout) -> Glob {
    let in_home = text.strip_prefix("~/").or(in_home_by_variable(text));
    let (start, rest) = match in_home {
        Some(rest) => (layout.home.clone(), rest),
        None if text == "~" => (layout.home.clone(), ""),
        None if text.starts_with('/') => (AbsPath::root(), text),
        None => (layout.workspace.clone(), text),
    };
    let rest = rest.trim_end_matches('/').trim_end_matches("/**");
    let glob = Glob::new(&start, &syntax::segments(rest, syntax), layout.case());
    glob.with_base(Layout::spelling(layout.os, glob.base().clone()))
}

/// The tool gives commands a temp folder of its own, so nobody thinks of listing the usual one.
fn open_temp(layout: &Layout, import: &mut Import) {
    let writes = &import.model.commands.writes;
    let is_unlisted = std::ptr::eq(writes.decide(&layout.temp()), writes.fallback());
    if !is_unlisted || writes.fallback().allows() || writes.decide(&layout.workspace).denies() {
        return;
    }
    let origin = Origin::built_in(Role::Default, "the temp folder");
    let mut rules = writes.list().to_vec();
    rules.push(Rule::new(
        Verdict::Allow,
        layout.plain(layout.temp()),
        &origin,
    ));
    import.model.commands.writes = Rules::new(rules, writes.fallback().clone(), writes.case());
    import.model.remarks.push(Remark {
        key: "/tmp".to_owned(),
        text: "it is writable here, in place of the tool's own temp folder".to_owned(),
        kind: RemarkKind::Note,
    });
}
