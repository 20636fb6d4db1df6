//! A POSIX shell script that carries the profile: the policy as a few functions, then `runtime.sh`.

use super::preparation::{Inherited, Preparation, Variable};
use crate::backend::lowering::{Lowering, comment};
use crate::backend::shell::write::{
    Line, USAGE, described, function, name_test, quote, verdict_lines,
};

/// Text in single quotes is meant to stay as it is, and a script need not call every function.
const START: &str = "#!/bin/sh\n# shellcheck disable=SC2016,SC2317,SC2329\n";

/// There is no `preparation` under `sandbox none`.
pub fn print(cx: &Lowering, profile: &str, preparation: Option<&Preparation>) -> String {
    let header = START.to_owned() + &cx.header("#", USAGE);
    let Some(preparation) = preparation else {
        return header + "exec \"$@\"\n";
    };
    let profile = Line::bare(format!("use_profile {}", quote(&format!("\n{profile}"))));
    let env = &preparation.rules.env;
    let may_see: Vec<_> = env.list().iter().chain([env.fallback()]).collect();
    let parts = [
        header,
        function("profile", vec![profile]),
        described(
            "What is made if it is missing.",
            &function("folders", folder_lines(preparation)),
        ),
        described(
            "The variables that are passed on. The first rule that matches decides.",
            &function("may_see", verdict_lines(&may_see, name_test)),
        ),
        function("variables", variable_lines(preparation)),
        include_str!("runtime.sh").to_owned(),
    ];
    parts.join("\n")
}

fn folder_lines(preparation: &Preparation) -> Vec<Line> {
    let ordinary = preparation
        .folders
        .iter()
        .map(|folder| ("make_folder", folder));
    let private = preparation
        .temp_folder
        .iter()
        .map(|folder| ("make_private_folder", folder));
    let all = ordinary.chain(private);
    all.map(|(verb, folder)| Line::bare(format!("{verb} {}", quote(folder.as_str()))))
        .collect()
}

fn variable_lines(preparation: &Preparation) -> Vec<Line> {
    let mut lines = Vec::new();
    for set in &preparation.rules.sets {
        lines.push(Line {
            command: format!("assign {} {}", quote(&set.name), quote(&set.value)),
            comment: comment(&set.origin),
        });
    }
    for Variable {
        name,
        value,
        inherited,
        reason,
    } in &preparation.variables
    {
        let verb = match inherited {
            Inherited::IsReplaced => "assign",
            Inherited::Stays => "assign_if_unset",
            Inherited::Follows => "prepend",
        };
        lines.push(Line {
            command: format!("{verb} {} {}", quote(name), quote(value)),
            comment: (*reason).to_owned(),
        });
    }
    lines
}
