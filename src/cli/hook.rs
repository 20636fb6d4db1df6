//! `fencec hook`

use std::io;

use super::flags::word;
use super::terminal::{Status, succeed};
use crate::backend::Target;
use crate::diagnostic::{Failure, Result};

#[derive(clap::Args)]
pub struct Args {
    #[arg(short, long, value_parser = word::<Target>())]
    target: Target,
    /// Such as "deny run git push"
    #[arg(value_name = "RULE")]
    rules: Vec<String>,
}

pub fn run(args: &Args) -> Result<Status> {
    let call = io::read_to_string(io::stdin());
    let call = call.map_err(|error| Failure::cannot("read the call", &error))?;
    let answer = args.target.backend().answer_hook(&args.rules, &call);
    succeed(&answer.map_err(Failure)?)
}
