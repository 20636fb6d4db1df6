//! Which agent of the old policy is held against which of the new.

use crate::policy::Profile;

/// What one name or id selects on each side. A tool's file has no profiles.
pub struct Pair<'a> {
    /// None for the top level.
    pub agent: Option<String>,
    pub old: Option<&'a Profile>,
    pub new: Option<&'a Profile>,
}

impl<'a> Pair<'a> {
    /// Without a block that `is_selected`, the top level applies.
    fn select(
        agent: Option<&str>,
        old: &'a [Profile],
        new: &'a [Profile],
        is_selected: impl Fn(&Profile) -> bool,
    ) -> Self {
        Self {
            agent: agent.map(str::to_owned),
            old: old
                .iter()
                .find(|profile| is_selected(profile))
                .or(old.first()),
            new: new
                .iter()
                .find(|profile| is_selected(profile))
                .or(new.first()),
        }
    }

    pub fn top_level(old: &'a [Profile], new: &'a [Profile]) -> Self {
        Self {
            agent: None,
            old: old.first(),
            new: new.first(),
        }
    }

    fn names(&self) -> [Option<&'a str>; 2] {
        [self.old, self.new].map(|profile| profile?.name())
    }
}

/// The top level and every agent. A tool's file is for one agent, so it meets the top level alone.
pub fn all<'a>(old: &'a [Profile], new: &'a [Profile]) -> Vec<Pair<'a>> {
    let mut pairs = vec![Pair::top_level(old, new)];
    if !old.is_empty() && !new.is_empty() {
        pairs.extend(of_agents(old, new, |_| true));
    }
    pairs
}

/// The agents with this name or id.
pub fn named<'a>(old: &'a [Profile], new: &'a [Profile], wanted: &str) -> Vec<Pair<'a>> {
    of_agents(old, new, |profile| {
        profile.name() == Some(wanted) || profile.has_id(wanted)
    })
}

/// A name and an id may select different blocks on the other side, so each makes a pair.
fn of_agents<'a>(
    old: &'a [Profile],
    new: &'a [Profile],
    is_wanted: impl Fn(&Profile) -> bool,
) -> Vec<Pair<'a>> {
    let mut pairs: Vec<Pair> = Vec::new();
    let wanted = new.iter().chain(old).filter(|profile| is_wanted(profile));
    for agent in wanted.filter_map(|profile| profile.agent.as_ref()) {
        let name = Some(agent.name.as_str());
        let by_name = Pair::select(name, old, new, |profile| profile.name() == name);
        let by_id = agent
            .id
            .as_ref()
            .map(|id| Pair::select(name, old, new, |profile| profile.has_id(id)));
        for pair in [by_name].into_iter().chain(by_id) {
            if pairs.iter().all(|known| known.names() != pair.names()) {
                pairs.push(pair);
            }
        }
    }
    pairs
}
