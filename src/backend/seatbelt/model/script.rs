//! A script's text as its profile, and what it does before it starts `sandbox-exec`.

use crate::backend::seatbelt::preparation::{Inherited, Preparation, Variable};
use crate::backend::shell::functions::{
    bodies, each, name_test, none_left, take_body, unknown, verdicts,
};
use crate::backend::shell::words::Word::{Bare, Quoted};
use crate::backend::shell::words::{Command, commands, path};
use crate::bind::Bound;
use crate::pattern::{Case, Wildcard};
use crate::policy::{Origin, Role, Verdict};

const FIXED_PART: &str = include_str!("../runtime.sh");
const UNCONFINED: &str = "(version 1) (begin (allow default))";

/// None if the text is no script.
pub fn read(text: &str) -> Result<Option<(String, Preparation)>, String> {
    let Some(text) = text.strip_prefix("#!/bin/sh\n") else {
        return Ok(None);
    };
    let origin = Origin::built_in(Role::Default, "the script");
    let mut preparation = Preparation {
        rules: Bound::uniform(Verdict::Allow, &origin, Case::Ignored),
        has_proxy: false,
        folders: Vec::new(),
        temp_folder: None,
        variables: Vec::new(),
    };
    let Some(generated) = text.strip_suffix(FIXED_PART) else {
        return match commands(text).as_deref() {
            Ok([only]) if only.text == "exec \"$@\"" => {
                Ok(Some((UNCONFINED.to_owned(), preparation)))
            }
            _ => Err("its fixed part is not the known one".to_owned()),
        };
    };
    let commands = commands(generated)?;
    let mut bodies = bodies(&commands)?;
    let profile = profile(take_body(&mut bodies, "profile")?)?;
    add_folders(take_body(&mut bodies, "folders")?, &mut preparation)?;
    preparation.rules.env = verdicts(
        take_body(&mut bodies, "may_see")?,
        name_test,
        Wildcard::any(),
    )?;
    preparation.variables = each(take_body(&mut bodies, "variables")?, variable)?;
    none_left(&bodies)?;
    Ok(Some((profile, preparation)))
}

fn profile(body: &[Command]) -> Result<String, String> {
    match body {
        [only] if let [Bare("use_profile"), Quoted(text)] = &only.words[..] => Ok(text.clone()),
        _ => Err("it does not hold just one profile".to_owned()),
    }
}

fn add_folders(body: &[Command], preparation: &mut Preparation) -> Result<(), String> {
    for command in body {
        let [Bare(verb), Quoted(text)] = &command.words[..] else {
            return Err(unknown(command));
        };
        match (*verb, path(text)) {
            ("make_folder", Some(folder)) => preparation.folders.push(folder),
            ("make_private_folder", Some(folder)) if preparation.temp_folder.is_none() => {
                preparation.temp_folder = Some(folder);
            }
            _ => return Err(unknown(command)),
        }
    }
    Ok(())
}

fn variable(command: &Command) -> Option<Variable> {
    let [Bare(verb), Quoted(name), Quoted(value)] = &command.words[..] else {
        return None;
    };
    let inherited = match *verb {
        "assign" => Inherited::IsReplaced,
        "assign_if_unset" => Inherited::Stays,
        "prepend" => Inherited::Follows,
        _ => return None,
    };
    Some(Variable {
        name: Wildcard::variable(name).ok()?.as_literal()?,
        value: value.clone(),
        inherited,
        reason: "",
    })
}
