//! Unix sockets and, on macOS, services.

use super::file::File;
use super::paths;
use crate::pattern::{AbsPath, Case, Wildcard};
use crate::policy::{Bound, Origin, Os, Role, Rule, Rules, Verdict};

const ALL_SOCKETS: &str = "sandbox.network.allowAllUnixSockets";

pub fn lift(file: &File, bound: &mut Bound) {
    let site = file.site;
    let closed = Origin::built_in(Role::Default, "Claude Code's sandbox, which refuses what is not listed");
    let everywhere = site.plain(AbsPath::root());
    let fallback = if file.is_on(ALL_SOCKETS) {
        Rule::new(Verdict::Allow, everywhere, &file.origin(ALL_SOCKETS))
    } else {
        Rule::new(Verdict::Deny, everywhere, &closed)
    };
    let mut sockets = Vec::new();
    for entry in file.list("sandbox.network.allowUnixSockets") {
        match site.os {
            Os::Linux => file.remark(&entry.origin.field, "on Linux this is ignored: all sockets are open, or none"),
            Os::Macos => sockets.extend(
                paths::of_list(file, &entry)
                    .map(|path| Rule::new(Verdict::Allow, site.plain(path.literal(site)), &entry.origin)),
            ),
        }
    }
    bound.sockets = Rules::new(sockets, fallback, site.case());

    let mut services = Vec::new();
    for entry in file.list("sandbox.network.allowMachLookup").filter(|_| site.os == Os::Macos) {
        match Wildcard::service(entry.text) {
            Ok(name) => services.push(Rule::new(Verdict::Allow, name, &entry.origin)),
            Err(error) => file.remark(&entry.origin.field, format!("this matches nothing: {error}")),
        }
    }
    bound.services = Rules::new(services, Rule::new(Verdict::Deny, Wildcard::any(), &closed), Case::Sensitive);
}
