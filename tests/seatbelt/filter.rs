//! Filters: what each matches, and which are dead or cannot be relied on.

use crate::reader::Form;
use crate::regex::Regex;
use crate::request::{DATA_USERS, LINKS, Object, fold, is_within};

pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    /// The name of a fact, and its test.
    Fact(String, Box<dyn Fn(&str) -> bool>),
}

/// The rule in which filters stand.
pub struct Context<'a> {
    pub allows: bool,
    pub operations: &'a [&'static str],
    pub flaws: &'a mut Vec<String>,
}

impl Filter {
    pub fn matches(&self, object: &Object) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.matches(object)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(object)),
            Self::Not(filter) => !filter.matches(object),
            Self::Fact(name, test) => object.has(name, test),
        }
    }
}

fn on(fact: &str, test: impl Fn(&str) -> bool + 'static) -> Filter {
    Filter::Fact(fact.to_owned(), Box::new(test))
}

impl Context<'_> {
    pub fn filters(&mut self, forms: &[Form]) -> Result<Vec<Filter>, String> {
        forms.iter().map(|form| self.filter(form)).collect()
    }

    fn filter(&mut self, form: &Form) -> Result<Filter, String> {
        let (name, arguments) = form.call()?;
        Ok(match (name, arguments) {
            ("require-all", [_, ..]) => Filter::All(self.filters(arguments)?),
            ("require-any", [_, ..]) => Filter::Any(self.filters(arguments)?),
            ("require-not", [inner]) => {
                let inner = Context {
                    allows: !self.allows,
                    operations: self.operations,
                    flaws: self.flaws,
                }
                .filter(inner);
                Filter::Not(Box::new(inner?))
            }
            ("literal" | "subpath", [path]) => self.path(name, fold(&path.text()?)),
            ("regex", [pattern]) => self.regex("path", &fold(&pattern.text()?))?,
            ("global-name-regex", [pattern]) => self.regex("global-name", &pattern.text()?)?,
            (
                "global-name"
                | "sysctl-name"
                | "ipc-posix-name"
                | "extension"
                | "preference-domain"
                | "iokit-user-client-class",
                [wanted],
            ) => {
                let wanted = wanted.text()?;
                on(name, move |value| value == wanted)
            }
            (
                "global-name-prefix"
                | "sysctl-name-prefix"
                | "xpc-service-name-prefix"
                | "ipc-posix-name-prefix",
                [start],
            ) => {
                let start = start.text()?;
                on(name.trim_end_matches("-prefix"), move |value| {
                    value.starts_with(&start)
                })
            }
            (
                "vnode-type" | "target" | "socket-domain" | "fcntl-command" | "ioctl-command",
                [_, ..],
            ) => {
                let words = arguments.iter().map(|word| word.word().map(str::to_owned));
                let words = words.collect::<Result<Vec<_>, _>>()?;
                on(name, move |value| words.iter().any(|word| word == value))
            }
            ("remote" | "local", [Form::Word(ip)]) if ip == "ip" => self.address(name, "*:*")?,
            ("remote" | "local", [Form::Word(ip), address]) if ip == "ip" => {
                self.address(name, &address.text()?)?
            }
            _ => return Err(format!("unknown filter {form:?}")),
        })
    }

    fn path(&mut self, name: &str, path: String) -> Filter {
        let is_tidy = path == "/"
            || path
                .strip_prefix('/')
                .is_some_and(|rest| rest.split('/').all(|name| !["", ".", ".."].contains(&name)));
        let is_link_itself = name == "literal"
            && LINKS.contains(&&*path)
            && self.operations == ["file-read-metadata"];
        if !is_tidy || (is_unresolved(&path) && !is_link_itself) {
            self.flaws.push(format!("dead path {path}"));
        }
        match name {
            "literal" => on("path", move |value| value == path),
            _ => on("path", move |value| is_within(value, &path)),
        }
    }

    fn regex(&mut self, fact: &str, pattern: &str) -> Result<Filter, String> {
        // Such a group compiles, and never matches. An escaped parenthesis is no group.
        if pattern
            .replace("\\\\", "")
            .replace("\\(", "")
            .contains("(?:")
        {
            self.flaws.push(format!("dead group in {pattern}"));
            return Ok(on(fact, |_| false));
        }
        let start = pattern
            .strip_prefix('^')
            .and_then(|rest| rest.split(['(', '$']).next());
        if start.is_some_and(|start| is_unresolved(start) || start.contains("//")) {
            self.flaws.push(format!("dead path {pattern}"));
        }
        let regex = Regex::new(pattern)?;
        Ok(on(fact, move |value| regex.is_match(value)))
    }

    fn address(&mut self, side: &str, address: &str) -> Result<Filter, String> {
        let parts = address
            .rsplit_once(':')
            .filter(|(host, port)| ["localhost", "*"].contains(host) && is_port(port));
        let (host, port) = parts.ok_or_else(|| format!("bad address {address}"))?;
        if !self.allows {
            self.flaws
                .push("an IP deny holds for some ports only".to_owned());
        }
        if side == "local"
            && self
                .operations
                .iter()
                .any(|name| ["network-outbound", "network*"].contains(name))
        {
            self.flaws
                .push("a local address on outbound opens every host".to_owned());
        }
        let host = host.to_owned();
        let port = port.to_owned();
        Ok(on(side, move |value| {
            value
                .rsplit_once(':')
                .is_some_and(|(h, p)| (host == "*" || host == h) && (port == "*" || port == p))
        }))
    }
}

fn is_unresolved(folded: &str) -> bool {
    LINKS.iter().any(|link| is_within(folded, link)) || is_within(folded, &fold(DATA_USERS))
}

fn is_port(text: &str) -> bool {
    text == "*" || text.parse::<u16>().is_ok_and(|number| number > 0)
}
