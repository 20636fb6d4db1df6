//! `fencec completions` and `fencec man`

use std::io::Write;

use clap::Command;
use clap_mangen::Man;

use super::terminal::{Status, succeed};
use crate::diagnostic::{Failure, Result, cause};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn completions(args: &Args, mut program: Command) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "fencec", &mut script);
    succeed(&String::from_utf8_lossy(&script))
}

pub fn man(program: &Command) -> Result<Status> {
    succeed(&page(program).map_err(|error| Failure(cause(&error)))?)
}

/// One page for all commands, where clap would refer to a page for each.
fn page(program: &Command) -> std::io::Result<String> {
    let (whole, mut page) = (Man::new(program.clone()), Vec::new());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for command in program.get_subcommands() {
        let mut command = command
            .clone()
            .bin_name(format!("fencec {}", command.get_name()))
            .disable_help_flag(true);
        // Clap's own synopsis leaves out the `--` of `run`.
        let usage = command
            .render_usage()
            .to_string()
            .replace("Usage: ", "")
            .replace('-', r"\-");
        let (own, mut part) = (Man::new(command), Vec::new());
        own.render_description_section(&mut part)?;
        own.render_options_section(&mut part)?;
        own.render_extra_section(&mut part)?;
        writeln!(page, ".SS {usage}")?;
        for line in String::from_utf8_lossy(&part).lines() {
            writeln!(
                page,
                "{}",
                if line.starts_with(".SH") { ".PP" } else { line }
            )?;
        }
    }
    whole.render_extra_section(&mut page)?;
    Ok(String::from_utf8_lossy(&page).replace("\n.SH EXTRA\n", "\n.SH NOTES\n"))
}
