//! What the kernel knows about the object of an operation.

use unicode_normalization::UnicodeNormalization;

/// The links at the root that lead into `/private`.
pub const LINKS: [&str; 3] = ["/tmp", "/var", "/etc"];
/// The long spelling of the user's files, which the kernel shortens.
pub const DATA_USERS: &str = "/System/Volumes/Data/Users";

/// Facts, each under the name of the filter that tests it.
#[derive(Clone, Default)]
pub struct Object(Vec<(&'static str, String)>);

impl Object {
    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.0.push((name, value.to_owned()));
        self
    }

    pub fn has(&self, name: &str, fits: impl Fn(&str) -> bool) -> bool {
        self.0
            .iter()
            .any(|(own, value)| *own == name && fits(value))
    }
}

pub fn fact(name: &'static str, value: &str) -> Object {
    Object::default().with(name, value)
}

pub fn file(path: &str) -> Object {
    fact("path", &fold(&resolve(path))).with("vnode-type", "REGULAR-FILE")
}

pub fn folder(path: &str) -> Object {
    fact("path", &fold(&resolve(path))).with("vnode-type", "DIRECTORY")
}

pub fn link(path: &str) -> Object {
    fact("path", &fold(&resolve(path))).with("vnode-type", "SYMLINK")
}

/// A connection from a socket that is not yet bound, which `(local ip ...)` takes for localhost.
pub fn remote(host: &str, port: u16) -> Object {
    fact("remote", &endpoint(host, port)).with("local", "localhost:0")
}

pub fn local(host: &str, port: u16) -> Object {
    fact("local", &endpoint(host, port))
}

fn endpoint(host: &str, port: u16) -> String {
    format!(
        "{}:{port}",
        if ["127.0.0.1", "::1", "0.0.0.0"].contains(&host) {
            "localhost"
        } else {
            host
        }
    )
}

/// The path of an access is resolved, and that of a rule never.
fn resolve(path: &str) -> String {
    match path.strip_prefix(DATA_USERS) {
        Some(rest) => format!("/Users{rest}"),
        None if LINKS.iter().any(|link| is_within(path, link)) => format!("/private{path}"),
        None => path.to_owned(),
    }
}

/// Paths match whatever their letter case and normal form.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.chars().flat_map(char::to_lowercase).nfc().collect()
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder == "/"
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
