//! Which of git's settings name a file or a program, after git-config(1).

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// More settings.
    Include,
    /// The folder of hooks.
    Hooks,
    /// A folder whose hooks each new repository gets.
    Template,
    /// A line for the shell.
    Command,
    /// A file that git only reads. Keys and cookies are left out, since they are secrets.
    Data,
}

/// Each as its section and its name, whatever subsection stands between.
const DATA: [(&str, &str); 12] = [
    ("blame", "ignorerevsfile"),
    ("commit", "template"),
    ("core", "attributesfile"),
    ("core", "excludesfile"),
    ("diff", "orderfile"),
    ("format", "signaturefile"),
    ("fsck", "skiplist"),
    ("gpg", "allowedsignersfile"),
    ("gpg", "revocationfile"),
    ("http", "sslcainfo"),
    ("http", "sslcapath"),
    ("mailmap", "file"),
];

/// In any section.
const COMMANDS: [&str; 30] = [
    "alternaterefscommand",
    "askpass",
    "browser",
    "cccmd",
    "clean",
    "cmd",
    "command",
    "defaultkeycommand",
    "difffilter",
    "driver",
    "editor",
    "external",
    "fsmonitor",
    "gitproxy",
    "headercmd",
    "helper",
    "httpd",
    "packobjectshook",
    "pager",
    "process",
    "program",
    "receivepack",
    "recentobjectshook",
    "sendmailcmd",
    "smudge",
    "sshcommand",
    "textconv",
    "tocmd",
    "tunnel",
    "uploadpack",
];

/// The names that nearly every file has, with a dot or a slash in their values.
const ADDRESSES: [&str; 8] = [
    "email",
    "fetch",
    "insteadof",
    "merge",
    "name",
    "pushurl",
    "url",
    "vscode-merge-base",
];

/// `key` is as git lists it.
pub fn meaning(key: &str, value: &str) -> Option<Meaning> {
    let (section, _) = key.split_once('.')?;
    let (_, name) = key.rsplit_once('.')?;
    Some(match (section, name) {
        ("include" | "includeif", "path") => Meaning::Include,
        ("core", "hookspath") => Meaning::Hooks,
        ("init", "templatedir") => Meaning::Template,
        ("alias", _) | ("submodule", "update") if value.starts_with('!') => Meaning::Command,
        ("alias", _) => return None,
        ("pager", _)
        | ("browser" | "difftool" | "man" | "mergetool", "path")
        | ("sendemail", "smtpserver") => Meaning::Command,
        _ if COMMANDS.contains(&name) => Meaning::Command,
        _ if DATA.contains(&(section, name)) => Meaning::Data,
        _ => return None,
    })
}

/// False if no setting in this text can name a file. That spares most runs a question to git.
pub fn may_name_a_file(text: &str) -> bool {
    text.to_ascii_lowercase().lines().any(|line| {
        let Some((name, value)) = line.split_once('=') else {
            return false;
        };
        let name = name.trim();
        let is_path_key = ["path", "file", "template"]
            .iter()
            .any(|part| name != "filemode" && name.contains(part));
        let may_be_path = value.contains(['/', '.', '~', '\\']) || value.contains("sh ");
        // Git looks on the PATH for a credential helper that is one word.
        let is_on_the_path =
            name == "helper" && !value.trim().contains(['/', '!', ' ', '\t', '\\']);
        !name.starts_with(['#', ';'])
            && !is_on_the_path
            && !ADDRESSES.contains(&name)
            && (is_path_key || may_be_path || name.starts_with('['))
    })
}

/// False if the text has only such settings as `git clone` writes.
pub fn may_run_a_program(text: &str) -> bool {
    const HARMLESS: [&str; 11] = [
        "bare",
        "filemode",
        "ignorecase",
        "logallrefupdates",
        "objectformat",
        "precomposeunicode",
        "refstorage",
        "remote",
        "repositoryformatversion",
        "tagopt",
        "worktree",
    ];
    let text = text.to_ascii_lowercase();
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    settings.any(|(name, _)| !HARMLESS.contains(&name.trim()) && !ADDRESSES.contains(&name.trim()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_credential_helper_names_a_file_unless_it_is_one_word() {
        let may_name = |value| super::may_name_a_file(&format!("[credential]\nhelper = {value}"));
        assert!(!may_name("cloud.sh"));
        assert!(["./cloud.sh", "!cloud.sh", "store --file a.txt"].map(may_name) == [true; 3]);
    }
}
