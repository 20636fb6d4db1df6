//! Starts two agents under one policy, each with a block of its own.
//!
//! `cargo run --example two_agents -- 'touch notes' 'curl -sI https://example.com'`

use std::error::Error;
use std::io::{self, Write};

use fencec::Session;

const POLICY: &str = r#"
    agent writer { hosts { allow "example.com" } }
    agent reviewer { writes { deny "." } }
"#;

fn main() -> Result<(), Box<dyn Error>> {
    // With this, no `fencec` program has to be installed.
    fencec::supervise_if_asked();

    let scripts: Vec<String> = std::env::args().skip(1).collect();
    let [for_writer, for_reviewer] = scripts.as_slice() else {
        return Err("usage: two_agents WRITER_SCRIPT REVIEWER_SCRIPT".into());
    };

    let mut children = Vec::new();
    for (agent, script) in [("writer", for_writer), ("reviewer", for_reviewer)] {
        let session = Session::builder().policy_text(POLICY).agent(agent).open()?;
        let child = session.command("sh").args(["-c", script]).spawn()?;
        children.push((agent, child));
    }

    let mut out = io::stdout();
    for (agent, child) in children {
        let exit = child.wait()?;
        writeln!(out, "{agent}: {}", exit.status)?;
        for refusal in &exit.refusals {
            writeln!(out, "  refused {}: {}", refusal.subject, refusal.rule)?;
        }
    }
    Ok(())
}
