//! Compares two versions of git's settings.
//!
//! Nothing rests on reading the syntax as git does. A line is either harmless, in the one form that
//! git writes and that every parser reads alike, or it must stay: byte for byte, in its order and
//! under its heading.

use std::collections::HashSet;

use crate::pattern::AbsPath;

/// Where a new remote is.
#[derive(Debug, PartialEq)]
pub enum Address {
    /// A host and a port.
    Server(String, u16),
    Folder(AbsPath),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Heading<'a> {
    Branch(&'a str),
    Remote(&'a str),
    /// The whole line.
    Other(&'a str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Line<'a> {
    heading: Heading<'a>,
    text: &'a str,
}

/// The keys of a branch that may come, go and move. The last two only move, with their branch.
const OF_A_BRANCH: [&str; 6] = [
    "remote",
    "pushRemote",
    "merge",
    "rebase",
    "description",
    "vscode-merge-base",
];
/// Those of a remote. Its `url` can only be added, once: without it git takes the remote's name for
/// a folder, which the command could have made.
const OF_A_REMOTE: [&str; 2] = ["fetch", "tagOpt"];

/// The addresses that `new` adds, or why it cannot be taken.
pub fn judge(old: &str, new: &str) -> Result<Vec<Address>, String> {
    let (old, new) = (lines(old)?, lines(new)?);
    let old_remotes = remotes(&old);
    let may_change = |line: &Line| match (line.heading, line.key()) {
        (Heading::Branch(_), key) => OF_A_BRANCH.contains(&key),
        (Heading::Remote(name), "url") => !old_remotes.contains(name),
        (Heading::Remote(_), key) => OF_A_REMOTE.contains(&key),
        (Heading::Other(_), _) => false,
    };
    let (old_free, old_fixed): (Vec<Line>, Vec<Line>) = old.iter().copied().partition(may_change);
    let (new_free, new_fixed): (Vec<Line>, Vec<Line>) = new.iter().copied().partition(may_change);
    if old_fixed != new_fixed {
        return Err("only tracking branches and new remotes can be recorded there".to_owned());
    }

    let known: HashSet<_> = old_free.iter().map(Line::wherever_it_moves).collect();
    let remotes = remotes(&new);
    let mut addresses = Vec::new();
    for line in new_free
        .iter()
        .filter(|line| !known.contains(&line.wherever_it_moves()))
    {
        let refused = || format!("the value of `{}` is not known to be harmless", line.key());
        let value = line.value().ok_or_else(refused)?;
        match line.key() {
            "remote" | "pushRemote" if value == "." || remotes.contains(value) => {}
            "remote" | "pushRemote" | "url" => addresses.push(address(value).ok_or_else(refused)?),
            "merge" if is_ref(value, "refs/") => {}
            "rebase" if ["true", "false", "merges"].contains(&value) => {}
            "fetch" if is_tracking(value) => {}
            "tagOpt" if ["--tags", "--no-tags"].contains(&value) => {}
            _ => return Err(refused()),
        }
    }
    Ok(addresses)
}

/// Without blank lines, and without the headings of branches and remotes.
fn lines(text: &str) -> Result<Vec<Line<'_>>, String> {
    let mut heading = Heading::Other("");
    let mut lines = Vec::new();
    for text in text.split('\n').filter(|line| !line.is_empty()) {
        if text.trim_end().ends_with('\\') {
            return Err("one of its lines goes on in the next".to_owned());
        }
        if text.trim_start().starts_with('[') {
            heading = heading_of(text);
            if !matches!(heading, Heading::Other(_)) {
                continue;
            }
        }
        lines.push(Line { heading, text });
    }
    Ok(lines)
}

fn heading_of(line: &str) -> Heading<'_> {
    let name_after = |start| {
        let name: &str = line.strip_prefix(start)?.strip_suffix("\"]")?;
        is_plain(name).then_some(name)
    };
    let branch = name_after("[branch \"").map(Heading::Branch);
    let remote = || {
        name_after("[remote \"")
            .filter(|name| is_word(name))
            .map(Heading::Remote)
    };
    branch.or_else(remote).unwrap_or(Heading::Other(line))
}

/// Those with an address, however that line is spelt.
fn remotes<'a>(lines: &[Line<'a>]) -> HashSet<&'a str> {
    let named = lines.iter().filter_map(|line| match line.heading {
        Heading::Remote(name)
            if line
                .text
                .trim_start()
                .to_ascii_lowercase()
                .starts_with("url") =>
        {
            Some(name)
        }
        _ => None,
    });
    named.collect()
}

impl<'a> Line<'a> {
    /// Empty unless the line is as git writes it.
    fn key(&self) -> &'a str {
        let parts = self
            .text
            .strip_prefix('\t')
            .and_then(|rest| rest.split_once(" = "));
        parts.map_or("", |(key, _)| key)
    }

    fn value(&self) -> Option<&'a str> {
        let (_, value) = self.text.split_once(" = ")?;
        let quoted = value
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let value = quoted.or_else(|| (!value.contains(['#', ';'])).then_some(value))?;
        (is_plain(value) && value.trim() == value && !value.contains("  ")).then_some(value)
    }

    /// A branch's line is the same under any branch.
    fn wherever_it_moves(&self) -> Self {
        match self.heading {
            Heading::Branch(_) => Self {
                heading: Heading::Branch(""),
                ..*self
            },
            _ => *self,
        }
    }
}

fn is_plain(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_control() || c == '"' || c == '\\')
}

/// Nothing that a shell or a program's options could mistake.
fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn is_ref(text: &str, start: &str) -> bool {
    text.starts_with(start) && !text.contains([' ', ':']) && !text.contains("..")
}

/// A fetch then changes no branch and no tag of the user's.
fn is_tracking(refspec: &str) -> bool {
    let sides = refspec.trim_start_matches('+').split_once(':');
    sides.is_some_and(|(from, to)| is_ref(from, "refs/") && is_ref(to, "refs/remotes/"))
}

/// None for what would start a helper, as `ext::` does, and for a relative path.
fn address(text: &str) -> Option<Address> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "._-/~+@:".contains(c);
    if text.starts_with('/') {
        let folder = AbsPath::new(text);
        return (folder.as_str() == text.trim_end_matches('/')).then_some(Address::Folder(folder));
    }
    if !text.chars().all(is_safe) || text.contains("::") {
        return None;
    }
    let (usual_port, (authority, path)) = match text.split_once("://") {
        Some(("https", rest)) => (443, rest.split_once('/')?),
        Some(("http", rest)) => (80, rest.split_once('/')?),
        Some(("ssh", rest)) => (22, rest.split_once('/')?),
        Some(("git", rest)) => (9418, rest.split_once('/')?),
        Some(_) => return None,
        None => (22, text.split_once(':')?),
    };
    let (login, server) = authority.split_once('@').unwrap_or(("git", authority));
    let (host, port) = match server.split_once(':') {
        Some((host, port)) => (host, port.parse().ok()?),
        None => (server, usual_port),
    };
    let is_sound = login.split(':').all(is_word) && is_word(host) && !path.starts_with('-');
    is_sound.then(|| Address::Server(host.to_owned(), port))
}
