//! What only the owner may do. Authority comes from how a file was loaded, never from what it says.

use std::sync::Arc;

use super::error::ResolveError;
use super::reader::unknown;
use crate::diagnostic::{FileId, Report};
use crate::pattern::Pattern;
use crate::policy::{Class, Origin, Pick, Policy, Profile, Side};

const WHO_OWNS: &str =
    "the owner is the owner file where one is loaded, else the policy file; never an included file";

pub fn owner_only(what: &str) -> ResolveError {
    ResolveError::OwnerOnly {
        what: what.to_owned(),
        declared: None,
        help: WHO_OWNS.to_owned(),
    }
}

struct Authority<'a> {
    policy: &'a Policy,
    delegated: &'a [(String, Arc<Origin>)],
    main: FileId,
}

pub fn check(policy: &Policy, delegated: &[(String, Arc<Origin>)], main: FileId) -> Vec<Report> {
    let authority = Authority {
        policy,
        delegated,
        main,
    };
    let mut reports: Vec<Report> = delegated
        .iter()
        .filter_map(|(name, origin)| authority.class(name, origin).err())
        .map(|report| *report)
        .collect();
    for profile in &policy.profiles {
        for grant in profile.all(|block| &block.grants) {
            reports.extend(match authority.class(&grant.class, &grant.origin) {
                Ok(class) => authority.refusal(
                    class,
                    &grant.origin,
                    grant.file,
                    format!("grant `{}`", class.name),
                ),
                Err(unknown) => Some(*unknown),
            });
        }
        for mask in profile.all(|block| &block.masks) {
            let holds = |class: &&Class| {
                class
                    .members
                    .env
                    .iter()
                    .any(|member| member.matches(&mask.name))
            };
            let is_closed = |class: &&Class| {
                let mut grants = profile
                    .all(|block| &block.grants)
                    .filter(|grant| grant.class == class.name);
                !grants.any(|grant| {
                    grant.only.is_empty()
                        || grant
                            .only
                            .iter()
                            .flat_map(|entry| &entry.names)
                            .any(|name| name.matches(&mask.name))
                })
            };
            reports.extend(
                policy
                    .classes
                    .iter()
                    .filter(holds)
                    .filter(is_closed)
                    .filter_map(|class| {
                        authority.refusal(
                            class,
                            &mask.origin,
                            mask.file,
                            format!("mask a member of `{}`", class.name),
                        )
                    }),
            );
        }
        reports.extend(loosened(profile, |settings| &settings.mode));
        reports.extend(loosened(profile, |settings| &settings.hosts_mode));
        reports.extend(loosened(profile, |settings| &settings.default_hosts));
        reports.extend(loosened(profile, |settings| &settings.env_mode));
    }
    reports
}

impl Authority<'_> {
    /// The owner file must compile alone, so it does not see the policy's classes.
    fn class(&self, name: &str, origin: &Origin) -> Result<&Class, Box<Report>> {
        let visible = self
            .policy
            .classes
            .iter()
            .filter(|class| origin.side != Side::Owner || class.origin.side != Side::Policy);
        visible
            .clone()
            .find(|class| class.name == name)
            .ok_or_else(|| {
                let known: Vec<&str> = visible.map(|class| class.name.as_str()).collect();
                Box::new(unknown("class", name, origin.span, &known).in_field(&origin.field))
            })
    }

    fn refusal(
        &self,
        class: &Class,
        origin: &Origin,
        file: FileId,
        what: String,
    ) -> Option<Report> {
        if origin.has_authority
            || (file == self.main && self.delegated.iter().any(|(name, _)| *name == class.name))
        {
            return None;
        }
        let opens_the_host =
            !class.members.sockets.is_empty() || !class.members.services.is_empty();
        let help = if class.owner_only && file != class.file {
            format!(
                "{WHO_OWNS}; an owner file can hand the class to the policy with `delegate {}`",
                class.name
            )
        } else if opens_the_host && class.origin.is_written && !class.origin.has_authority {
            "the class holds a socket or a service, and only the owner may allow those".to_owned()
        } else {
            return None;
        };
        Some(origin.report(ResolveError::OwnerOnly {
            what,
            declared: class.origin.span,
            help,
        }))
    }
}

fn loosened<T: Ord>(profile: &Profile, pick: Pick<T>) -> Option<Report> {
    let (owners, latest) = (profile.stated_by_owner(pick)?, profile.stated(pick)?);
    let error = || ResolveError::Loosens {
        stated: owners.origin.text.clone(),
        owners: owners.origin.span,
    };
    (latest.value > owners.value).then(|| latest.origin.report(error()))
}
