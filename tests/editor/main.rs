//! The formatter, the language server, the grammars and the output for review. The modules named
//! `under_…` hand them to real editors and validators, which `tests/run` installs.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/manual.rs"]
mod manual;

mod client;
mod diagnostics;
mod formatter;
mod keywords;
mod navigation;
mod protocol;
mod review;
mod suggestions;
mod under_editor_tools;
mod untidy;

use std::path::Path;

use self::common::World;
use self::manual::blocks;

fn with_fencec(mut world: World) -> World {
    let programs = Path::new(env!("CARGO_BIN_EXE_fencec")).parent().unwrap();
    world.set(
        "PATH",
        &format!("{}:{}", programs.display(), world.env["PATH"]),
    );
    world
}

fn from_book(page: &str, tag: &str, start: &str) -> String {
    let mut blocks = blocks().into_iter();
    blocks
        .find(|block| {
            block.place.contains(page) && block.tag == tag && block.text.starts_with(start)
        })
        .unwrap()
        .text
}
