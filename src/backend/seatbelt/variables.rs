//! The environment, of which a profile can say nothing.

use super::network::Reach;
use super::preparation::Inherited::{Follows, IsReplaced, Stays};
use super::preparation::{Inherited, Variable};
use super::services::{KEYCHAIN, TRUST};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, JAVA_OPTIONS, Loss, ProxyAddress};
use crate::bind::{Provision, Topic};
use crate::pattern::{AbsPath, Wildcard};
use crate::region::Region;

const LIMIT: &str = "variables are set for the temp folder, the certificates, Java's sockets and \
                     git's credential helpers; a `set` of the policy beats each";

/// The gaps of a profile by itself. The denies include one for each `set` and `mask`, on the
/// inherited value.
pub fn report_unfiltered(cx: &mut Lowering) {
    let env = &cx.bound.env;
    let rules = env.list().iter().chain([env.fallback()]);
    for rule in rules.filter(|rule| rule.denies()) {
        cx.wider(
            GapKind::ENV_FILTER,
            &rule.origin,
            "a profile cannot drop or set variables; `--format script` can",
            Loss::see(env.scope_of(rule)),
        );
    }
    let mut values = cx.bound.provisions();
    values.retain(|provision| matches!(provision.topic(), Topic::Set | Topic::Mask));
    if !values.is_empty() {
        cx.limit(
            Direction::Narrower,
            "a `set` or a `mask` gives no value, unless whatever starts `sandbox-exec` does",
            Loss::provisions(values),
        );
    }
}

/// What programs need in this sandbox, beside what the policy sets.
pub fn needed(cx: &mut Lowering, temp_folder: Option<&AbsPath>, reach: Reach) -> Vec<Variable> {
    // The launcher adds its own proxy, whose port and password it alone knows.
    let proxy = match reach {
        Reach::ProxyAt(port) => Some(ProxyAddress {
            port,
            password: None,
        }),
        _ => None,
    };
    let mut variables = Vec::from_iter(temp_folder.into_iter().flat_map(for_temp_folder));
    for (name, value) in proxy.iter().flat_map(ProxyAddress::variables) {
        variables.push(variable("The proxy", IsReplaced, &name, &value));
    }
    variables.push(for_java(temp_folder, proxy));
    variables.extend(for_certificates(cx));
    variables.extend(for_git(cx));
    let sets = &cx.bound.sets;
    variables.retain(|variable| !sets.iter().any(|set| set.name == variable.name));
    report(cx, &variables);
    variables
}

fn variable(reason: &'static str, inherited: Inherited, name: &str, value: &str) -> Variable {
    Variable {
        name: name.to_owned(),
        value: value.to_owned(),
        inherited,
        reason,
    }
}

fn for_temp_folder(folder: &AbsPath) -> [Variable; 4] {
    let reason = "The private temp folder, also for xcrun, zsh and Claude Code";
    [
        // With a last slash, as macOS gives it.
        ("TMPDIR", "/"),
        ("xcrun_db", "/xcrun_db"),
        ("TMPPREFIX", "/zsh"),
        ("CLAUDE_CODE_TMPDIR", ""),
    ]
    .map(|(name, rest)| variable(reason, IsReplaced, name, &format!("{folder}{rest}")))
}

fn for_java(temp_folder: Option<&AbsPath>, proxy: Option<ProxyAddress>) -> Variable {
    let mut options = vec![
        "-Djava.net.preferIPv4Stack=true".to_owned(),
        "-Djava.rmi.server.hostname=localhost".to_owned(),
    ];
    options.extend(temp_folder.map(|folder| format!("-Djava.io.tmpdir={folder}")));
    options.extend(proxy.map(|proxy| proxy.java_properties()));
    let reason = "Java reads none of the usual variables, and `localhost` misses its IPv6 sockets";
    variable(reason, Follows, JAVA_OPTIONS, &options.join(" "))
}

fn for_certificates(cx: &Lowering) -> Vec<Variable> {
    let reason = "The roots in the keychain are out of reach";
    let mut variables = vec![variable(
        reason,
        Stays,
        "SSL_CERT_FILE",
        "/private/etc/ssl/cert.pem",
    )];
    if cx.bound.services.decide(TRUST).denies() {
        variables.push(variable(
            reason,
            Stays,
            "GODEBUG",
            "x509sslcertoverrideplatform=1",
        ));
    }
    variables
}

/// The only way to turn one helper off drops them all, so this is for where none has a secret.
fn for_git(cx: &Lowering) -> Vec<Variable> {
    let bound = cx.bound;
    let files = [".git-credentials", ".config/git/credentials", ".config/gh"];
    let has_a_secret = bound.services.decide(KEYCHAIN).allows()
        || !bound.masks.is_empty()
        || ["GH_TOKEN", "GITHUB_TOKEN"]
            .iter()
            .any(|name| bound.env.decide(name).allows())
        || files
            .iter()
            .any(|file| bound.reads.decide(&cx.layout.home.join(file)).allows());
    let mut sets = bound.sets.iter().map(|set| set.name.as_str());
    if has_a_secret || sets.any(|name| name.starts_with("GIT_CONFIG_") || name.ends_with("_TOKEN"))
    {
        return Vec::new();
    }
    let reason = "git's helper would complain of the closed keychain";
    let settings = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "credential.helper"),
        ("GIT_CONFIG_VALUE_0", ""),
    ];
    settings
        .map(|(name, value)| variable(reason, Stays, name, value))
        .into()
}

fn report(cx: &mut Lowering, variables: &[Variable]) {
    let values = variables.iter().map(|variable| Provision::Set {
        name: variable.name.clone(),
        value: variable.value.clone(),
    });
    cx.limit(Direction::Wider, LIMIT, Loss::provisions(values));
    let replaced = variables
        .iter()
        .filter(|variable| variable.inherited == IsReplaced);
    let replaced: Vec<_> = replaced
        .map(|variable| Wildcard::literal(&variable.name))
        .collect();
    cx.limit(
        Direction::Narrower,
        LIMIT,
        Loss::see(Region::any_of(&replaced)),
    );
}
