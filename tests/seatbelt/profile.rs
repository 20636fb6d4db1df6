//! A profile's rules, and the order in which the system tries them.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::filter::{Context, Filter};
use crate::operations::{OPEN, lineage, named};
use crate::reader::{Form, read};
use crate::request::Object;

#[derive(Default)]
pub struct Profile {
    filtered: BTreeMap<&'static str, Vec<(bool, Rc<Filter>)>>,
    /// The verdict of each operation's rule without filters.
    fallbacks: BTreeMap<&'static str, bool>,
    /// What loads, but is dead or has never been observed.
    flaws: Vec<String>,
}

impl Profile {
    /// Takes a flawed profile too, as the system does.
    pub fn load(text: &str) -> Result<Self, String> {
        let forms = read(text)?;
        let (version, rules) = forms.split_first().ok_or("no version")?;
        if !matches!(version.call()?, ("version", [Form::Word(number)]) if number == "1") {
            return Err("no version".to_owned());
        }
        let mut profile = Self::default();
        rules.iter().try_for_each(|rule| profile.add(rule))?;
        profile.find_shadows();
        Ok(profile)
    }

    /// Takes only a profile whose meaning is known.
    pub fn sound(text: &str) -> Result<Self, String> {
        Self::load(text).and_then(|profile| {
            if profile.flaws.is_empty() {
                Ok(profile)
            } else {
                Err(profile.flaws.join("; "))
            }
        })
    }

    fn add(&mut self, form: &Form) -> Result<(), String> {
        let (allows, rest) = match form.call()? {
            ("begin", rules) => return rules.iter().try_for_each(|rule| self.add(rule)),
            ("allow", rest @ [Form::Word(_), ..]) => (true, rest),
            ("deny", rest @ [Form::Word(_), ..]) => (false, rest),
            _ => return Err(format!("not a rule: {form:?}")),
        };
        let (words, filters) =
            rest.split_at(rest.iter().take_while(|form| form.word().is_ok()).count());
        let operations = words
            .iter()
            .map(|word| named(word.word()?))
            .collect::<Result<Vec<_>, _>>()?;
        let mut context = Context {
            allows,
            operations: &operations,
            flaws: &mut self.flaws,
        };
        let filter = Rc::new(Filter::Any(context.filters(filters)?));
        for operation in operations {
            if !filters.is_empty() {
                self.filtered
                    .entry(operation)
                    .or_default()
                    .push((allows, Rc::clone(&filter)));
            } else if self.fallbacks.insert(operation, allows) == Some(!allows) {
                self.flaws
                    .push(format!("opposed rules without filters on {operation}"));
            }
        }
        Ok(())
    }

    fn find_shadows(&mut self) {
        for (operation, fallback) in &self.fallbacks {
            let mut wider = lineage(operation)
                .into_iter()
                .skip(1)
                .filter_map(|parent| self.filtered.get(parent))
                .flatten();
            if wider.any(|(allows, _)| allows != fallback) {
                self.flaws.push(format!(
                    "a rule without filters on {operation} may shadow a wider operation's"
                ));
            }
        }
    }

    /// The narrowest operation that has an answer gives it: by its last matching rule, else its
    /// fallback.
    pub fn allows(&self, operation: &'static str, object: &Object) -> bool {
        let answer = lineage(operation)
            .into_iter()
            .find_map(|each| self.own_answer(each, object));
        answer.unwrap_or_else(|| panic!("nothing decides {operation}"))
    }

    fn own_answer(&self, operation: &'static str, object: &Object) -> Option<bool> {
        let mut rules = self.filtered.get(operation).into_iter().flatten();
        if let Some((allows, _)) = rules.rfind(|(_, filter)| filter.matches(object)) {
            return Some(*allows);
        }
        match self.fallbacks.get(operation) {
            None if OPEN.contains(&operation) => Some(true),
            fallback => fallback.copied(),
        }
    }
}
