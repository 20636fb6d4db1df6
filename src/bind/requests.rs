//! The rules on HTTP requests, which narrow what the rules on hosts allow.

use std::sync::Arc;

use super::decide::Rules;
use crate::pattern::{Case, Endpoint, HostPattern, Pattern, Request, RequestPattern};
use crate::policy::{Origin, Profile, Role, Rule, Verdict};

impl Rules<RequestPattern> {
    pub fn narrowed_by(list: Vec<Rule<RequestPattern>>) -> Self {
        let origin = Origin::built_in(Role::Default, "no rule on requests speaks of it");
        let every_request = RequestPattern::to(HostPattern::ANY);
        let fallback = Rule::new(Verdict::Allow, every_request, &origin);
        Self::new(list, fallback, Case::Sensitive)
    }

    /// Many servers ignore letter case, so a deny does too. Its exceptions do not, as others heed it.
    pub(super) fn of(profile: &Profile) -> Self {
        let written = profile.all(|block| &block.rules.requests);
        let denies = written.map(|rule| {
            Rule::new(rule.verdict, rule.pattern.in_any_case(), &rule.origin)
                .excepting(rule.except.iter())
        });
        Self::narrowed_by(denies.collect())
    }

    /// The first rule about this host. With one, only HTTP and HTTPS reach the host.
    pub fn first_about(&self, to: &Endpoint) -> Option<&Arc<Origin>> {
        let rule = self.list().iter().find(|own| own.pattern.hosts.matches(to));
        rule.map(|rule| &rule.origin)
    }

    /// A deny that holds for some path, with this request's method and host.
    pub fn deny_of_some_path(&self, Request { method, to, .. }: &Request) -> Option<&Arc<Origin>> {
        let spares_all = |own: &RequestPattern| own.concerns(method, to) && own.has_every_path();
        let mut denies = self.list().iter().filter(|rule| rule.denies());
        let deny = denies
            .find(|own| own.pattern.concerns(method, to) && !own.except.iter().any(spares_all));
        deny.map(|rule| &rule.origin)
    }

    /// What gets through both these rules and those on `hosts`.
    pub fn within(&self, hosts: &Rules<HostPattern>) -> Self {
        // Only a model has allows here, each for one host on every port.
        let counts = |rule: &&Rule<RequestPattern>| {
            let first = hosts.touching(&rule.pattern.hosts).next();
            rule.denies() || first.unwrap_or(hosts.fallback()).allows()
        };
        let own = self.list().iter().filter(counts);
        let hosts = hosts.for_requests();
        let list = own.chain(hosts.list()).cloned().collect();
        Self::new(list, hosts.fallback().clone(), Case::Sensitive)
    }
}

impl Rules<HostPattern> {
    /// Each rule, for every request to its hosts.
    pub fn for_requests(&self) -> Rules<RequestPattern> {
        let list = self.list().iter().map(for_requests).collect();
        Rules::new(list, for_requests(self.fallback()), Case::Sensitive)
    }
}

fn for_requests(rule: &Rule<HostPattern>) -> Rule<RequestPattern> {
    let pattern = RequestPattern::to(rule.pattern.clone());
    Rule {
        except: rule
            .except
            .iter()
            .cloned()
            .map(RequestPattern::to)
            .collect(),
        ..Rule::new(rule.verdict, pattern, &rule.origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_host_that_a_rule_names_is_screened() {
        let origin = Origin::built_in(Role::Statement, "the rule");
        let pattern = RequestPattern::parse("POST a.test/x").unwrap().remove(0);
        let rules = Rules::narrowed_by(vec![Rule::new(Verdict::Deny, pattern, &origin)]);
        let about = |host| rules.first_about(&Endpoint::parse(host).unwrap());
        assert_eq!(about("a.test:443").unwrap().text, "the rule");
        assert!(about("b.test:443").is_none());
    }
}
