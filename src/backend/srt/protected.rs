//! The names that srt keeps read-only by itself, as a limit of the baseline.

use crate::backend::lists::{Tool, missing, paths};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss};
use crate::host::{Kind, Os};
use crate::pattern::{CharSet, Glob, Segment, Token, Wildcard};
use crate::region::Region;

pub fn report(cx: &mut Lowering, tool: &Tool) {
    let (text, globs) = match cx.layout.os {
        Os::Linux => (
            "srt keeps its own list of names read-only, in the folder in which it starts and two \
             levels below; its placeholders for them make `git add -A` fail",
            [at_the_top(cx, tool), found_below(cx, tool)].concat(),
        ),
        Os::Macos => (
            "srt keeps its own list of names read-only, at any depth of the folder in which it \
             starts",
            named_under(cx, tool, &[Segment::AnyDepth], |name| {
                Segment::Name(name.to_owned())
            }),
        ),
    };
    cx.limit(
        Direction::Narrower,
        text,
        Loss::write(Region::any_of(&globs)),
    );
}

fn at_the_top(cx: &Lowering, tool: &Tool) -> Vec<Glob> {
    let git = cx.layout.workspace.join(".git");
    let git_file = (cx.machine.kind(&git) == Some(Kind::File)).then_some(git);
    paths::protected_paths(cx, tool)
        .map(|path| missing::first_missing_folder(cx, &path).unwrap_or(path))
        .chain(git_file)
        .map(|path| cx.layout.plain(path))
        .collect()
}

/// srt searches for these, in any letter case. A portable machine has none.
fn found_below(cx: &Lowering, tool: &Tool) -> Vec<Glob> {
    if cx.layout.is_portable {
        return Vec::new();
    }
    let mut globs = Vec::new();
    for depth in 0..=2 {
        let folders = vec![Segment::Wild(Wildcard::any()); depth];
        globs.extend(named_under(cx, tool, &folders, in_any_case));
    }
    globs
}

fn named_under(
    cx: &Lowering,
    tool: &Tool,
    folders: &[Segment],
    segment_of: fn(&str) -> Segment,
) -> Vec<Glob> {
    let mut globs = Vec::new();
    for name in tool.protected_names() {
        let mut segments = folders.to_vec();
        segments.extend(name.split('/').map(segment_of));
        globs.push(Glob::new(&cx.layout.workspace, &segments, cx.layout.case()));
    }
    globs
}

fn in_any_case(name: &str) -> Segment {
    Segment::new(Wildcard::new(name.chars().map(in_either_case)))
}

fn in_either_case(letter: char) -> Token {
    Token::Among(CharSet::new(|c| c.eq_ignore_ascii_case(&letter), false))
}
