//! What a script does when it starts.

use super::arguments::{Arguments, hide_replaced_variables, set_nesting};
use super::parse::Functions;
use super::searches::{Searches, with_launch_layer};
use super::stack::{Stack, in_mounting_order, sockets_at_launch, unconfined};
use crate::backend::bwrap::runtime::fixed_part;
use crate::backend::shell::words::commands;
use crate::bind::Bound;
use crate::host::Machine;

pub fn of_script(text: &str, machine: &dyn Machine) -> Result<Bound, String> {
    let text = text
        .strip_prefix("#!/bin/sh\n")
        .ok_or("it is no script for /bin/sh")?;
    for allows_nesting in [false, true] {
        if let Some(generated) = text.strip_suffix(&fixed_part(allows_nesting)) {
            let mut bound = of_functions(Functions::parse(&commands(generated)?)?, machine)?;
            set_nesting(&mut bound, allows_nesting);
            return Ok(bound);
        }
    }
    match commands(text).as_deref() {
        Ok([only]) if only.text == "exec \"$@\"" => Ok(unconfined()),
        _ => Err("its seccomp program or its fixed part is not the known one".to_owned()),
    }
}

fn of_functions(script: Functions, machine: &dyn Machine) -> Result<Bound, String> {
    let arguments = Arguments::parse_without_mounts(&script.options)?;
    let (mut actual, mut if_all_exist) = (Stack::new(machine), Stack::new(machine));
    for step in in_mounting_order(&script.steps) {
        actual.take(step);
        if_all_exist.assume(step);
    }
    let replaces_tmpdir = actual.loses_tmpdir();
    let (actual, if_all_exist) = (actual.finish(), if_all_exist.finish());

    // Only what is there can be read. A path that is missing can be written all the same.
    let searches = Searches::new(&script.searches);
    let reads = searches.over(&if_all_exist.reads, &script.may_read);
    let writes = searches.over(&actual.writes, &script.may_write);
    let mut bound = Bound {
        reads: with_launch_layer(reads, &actual.reads),
        writes: with_launch_layer(writes, &actual.writes),
        sockets: sockets_at_launch(&script.may_connect),
        env: script.may_see,
        links: script.links,
        ..actual
    };
    arguments.apply_to(&mut bound);
    hide_replaced_variables(&mut bound, replaces_tmpdir);
    Ok(bound)
}
