//! What only the owner may do. Authority comes from how a file was loaded, never from what it says.

use std::sync::Arc;

use super::error::ResolveError;
use super::reader::unknown;
use crate::diagnostic::{FileId, Report};
use crate::pattern::Pattern;
use crate::policy::{Class, Mask, Origin, Pick, Policy, Profile, Side};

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
    let mut reports = Vec::new();
    for (name, origin) in delegated {
        if let Err(unknown) = authority.class(name, origin) {
            reports.push(*unknown);
        }
    }
    for profile in &policy.profiles {
        reports.extend(authority.refused_grants(profile));
        reports.extend(authority.refused_masks(profile));
        reports.extend(loosened(profile, |settings| &settings.mode));
        reports.extend(loosened(profile, |settings| &settings.hosts_mode));
        reports.extend(loosened(profile, |settings| &settings.default_hosts));
        reports.extend(loosened(profile, |settings| &settings.env_mode));
    }
    reports
}

impl Authority<'_> {
    fn refused_grants(&self, profile: &Profile) -> Vec<Report> {
        let mut reports = Vec::new();
        for grant in profile.all(|block| &block.grants) {
            match self.class(&grant.class, &grant.origin) {
                Ok(class) => {
                    let what = format!("grant `{}`", class.name);
                    reports.extend(self.refusal(class, &grant.origin, grant.file, what));
                }
                Err(unknown) => reports.push(*unknown),
            }
        }
        reports
    }

    /// A mask lets a command use a variable, so it takes the same authority as a grant.
    fn refused_masks(&self, profile: &Profile) -> Vec<Report> {
        let mut reports = Vec::new();
        for mask in profile.all(|block| &block.masks) {
            for class in &self.policy.classes {
                if is_closed_member(mask, class, profile) {
                    let what = format!("mask a member of `{}`", class.name);
                    reports.extend(self.refusal(class, &mask.origin, mask.file, what));
                }
            }
        }
        reports
    }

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
        let is_delegated =
            file == self.main && self.delegated.iter().any(|(name, _)| *name == class.name);
        if origin.has_authority || is_delegated {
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

fn is_closed_member(mask: &Mask, class: &Class, profile: &Profile) -> bool {
    let is_member = class
        .members
        .env
        .iter()
        .any(|member| member.matches(&mask.name) && !member.origin.is_added_later);
    is_member
        && !profile.grants_of(class).any(|grant| {
            let mut names = grant.only.iter().flat_map(|entry| &entry.names);
            grant.only.is_empty() || names.any(|name| name.matches(&mask.name))
        })
}

fn loosened<T: Ord>(profile: &Profile, pick: Pick<T>) -> Option<Report> {
    let owners = profile.stated_by_owner(pick)?;
    let latest = profile.stated(pick)?;
    if latest.value <= owners.value {
        return None;
    }
    Some(latest.origin.report(ResolveError::Loosens {
        stated: owners.origin.text.clone(),
        owners: owners.origin.span,
    }))
}
