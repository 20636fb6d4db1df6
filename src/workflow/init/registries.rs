//! Where each package manager fetches from. fencec knows of no registry itself, so a company's mirror
//! is no special case.

use serde_json::Value;
use url::Url;

use super::inquiry::{Inquiry, read, urls};
use crate::diagnostic::Result;
use crate::host::{Git, Kind};

pub const PRE_COMMIT: &str = ".pre-commit-config.yaml";
/// Files of the project, each with what marks a line that says where to fetch from.
const SOURCES: [(&str, &[&str]); 12] = [
    ("package-lock.json", &["\"resolved\":"]),
    ("yarn.lock", &["  resolved \""]),
    ("pnpm-lock.yaml", &["tarball:"]),
    (".npmrc", &["registry=", "registry ="]),
    (".yarnrc.yml", &["npmRegistryServer:"]),
    ("uv.lock", &["url = ", "registry = ", "git = "]),
    ("poetry.lock", &["url = "]),
    ("Pipfile", &["url = "]),
    ("requirements.txt", &["index-url", "-i ", "git+", " @ "]),
    ("Cargo.lock", &["source = \"sparse+", "source = \"git+"]),
    ("build.gradle", &["url ", "url="]),
    ("build.gradle.kts", &["url ", "url=", "maven("]),
];

const PIP_TRIAL: &str = "-m pip install --dry-run --quiet --report - --no-deps --ignore-installed \
                         --retries 0 --only-binary :all: --disable-pip-version-check pip";
const MAVEN_SOURCES: [&str; 3] = ["mirror", "repository", "pluginRepository"];

pub fn lock_files(inquiry: &mut Inquiry) {
    for file in inquiry.files {
        if let Some((name, marks)) = SOURCES.iter().find(|(name, _)| *name == file.name()) {
            inquiry.note_lines(&read(file), marks, &format!("named in {name}"));
        }
    }
}

pub fn npm(inquiry: &mut Inquiry) {
    let registry = inquiry.ask("npm", "config get registry");
    inquiry.note(&registry, "npm's registry");
    let has_own_file = inquiry
        .machine
        .kind(&inquiry.machine.layout().home.join(".npmrc"))
        .is_some();
    if has_own_file && registry != inquiry.ask("npm", "config get registry --userconfig=/dev/null")
    {
        inquiry.found.npm_mirror = urls(&registry).next().and_then(fit_for_a_policy);
    }
}

/// Without a login, and with nothing that a policy's string would have to escape.
fn fit_for_a_policy(mut url: Url) -> Option<Url> {
    url.set_username("").ok()?;
    url.set_password(None).ok()?;
    url.set_query(None);
    (!url.as_str().contains(['"', '\\'])).then_some(url)
}

pub fn pip(inquiry: &mut Inquiry) {
    let help: String = inquiry
        .ask("python3", "-m pip install --help")
        .split_whitespace()
        .collect();
    inquiry.note(default_index(&help).unwrap_or(""), "pip's index");
    inquiry.note_lines(
        &inquiry.ask("python3", "-m pip config list"),
        &["index-url"],
        "pip's index",
    );
    // An index may keep its files on another host, which only a trial shows.
    let report: Value =
        serde_json::from_str(&inquiry.ask("python3", PIP_TRIAL)).unwrap_or_default();
    let download = report["install"][0]["download_info"]["url"].as_str();
    inquiry.note(download.unwrap_or(""), "pip's downloads");
}

/// From pip's help, without its white space.
fn default_index(help: &str) -> Option<&str> {
    let (_, about_index) = help.split_once("--index-url<url>")?;
    let (_, default) = about_index.split_once("(default")?;
    default.split(')').next()
}

/// Cargo names a folder after each index that it has used, and keeps there where that index has its files.
pub fn cargo(inquiry: &mut Inquiry) {
    let (machine, layout) = (inquiry.machine, inquiry.machine.layout());
    let cargo_home = layout
        .variable("CARGO_HOME")
        .unwrap_or_else(|| layout.home.join(".cargo"));
    let indexes = cargo_home.join("registry/index");
    if machine.children(&indexes).is_empty() {
        inquiry.ask("cargo", "info --quiet cfg-if");
    }
    for index in machine.children(&indexes) {
        let config: Value =
            serde_json::from_str(&read(&index.join("config.json"))).unwrap_or_default();
        let Some(downloads) = config["dl"].as_str() else {
            continue;
        };
        let host = index.name().rsplit_once('-').map_or("", |(host, _)| host);
        if !urls(downloads).any(|url| url.host_str() == Some(host)) {
            inquiry.note(&format!("https://{host}"), "cargo's index");
        }
        inquiry.note(downloads, "cargo's downloads");
    }
}

pub fn go(inquiry: &mut Inquiry) {
    inquiry.note(&inquiry.ask("go", "env GOPROXY"), "Go's module proxy");
    let sums = inquiry.ask("go", "env GOSUMDB");
    if let Some(host) = sums
        .split(['+', ' ', '\n'])
        .next()
        .filter(|host| host.contains('.'))
    {
        inquiry.note(&format!("https://{host}"), "Go's checksums");
    }
}

pub fn maven(inquiry: &mut Inquiry) {
    // Offline, Maven fails with the address at which it would have sought a plugin.
    let refusal = inquiry.ask("mvn", "--batch-mode --offline --quiet example:none:0:none");
    inquiry.note_lines(&refusal, &["in offline mode"], "Maven's default repository");
    let settings = inquiry.machine.layout().home.join(".m2/settings.xml");
    for file in inquiry
        .files
        .iter()
        .filter(|file| file.name() == "pom.xml")
        .chain([&settings])
    {
        let text = read(file);
        let options = roxmltree::ParsingOptions {
            allow_dtd: true,
            ..Default::default()
        };
        let Ok(document) = roxmltree::Document::parse_with_options(&text, options) else {
            continue;
        };
        let sources = document
            .descendants()
            .filter(|node| MAVEN_SOURCES.contains(&node.tag_name().name()));
        for url in sources
            .flat_map(|source| source.children())
            .filter(|node| node.tag_name().name() == "url")
        {
            inquiry.note(url.text().unwrap_or(""), "a Maven repository");
        }
    }
}

pub fn git_remotes(inquiry: &mut Inquiry) -> Result<()> {
    let machine = inquiry.machine;
    let config = machine.layout().workspace.join(".git/config");
    if machine.kind(&config) != Some(Kind::File) || machine.program("git").is_none() {
        return Ok(());
    }
    let query = [
        "--file",
        config.as_str(),
        "--get-regexp",
        r"^remote\..*\.url$",
    ];
    for row in Git::as_the_user(machine, "/".as_ref())?.settings(&query)? {
        let place = row.split_once('\n').map_or("", |(_key, value)| value);
        match place.split_once(':') {
            // As in `git@example.com:team/project`.
            Some((host, path)) if !path.starts_with("//") && !host.contains('/') => {
                inquiry.note(&format!("ssh://{host}"), "a git remote");
            }
            _ => inquiry.note(place, "a git remote"),
        }
    }
    Ok(())
}

/// It clones each repository of hooks into its cache.
pub fn pre_commit(inquiry: &mut Inquiry) {
    for file in inquiry
        .files
        .iter()
        .filter(|file| file.name() == PRE_COMMIT)
    {
        inquiry.note_lines(&read(file), &["repo:"], "pre-commit's hooks");
    }
}
