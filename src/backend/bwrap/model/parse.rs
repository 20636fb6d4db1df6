//! What the functions of a script for bwrap say.

use crate::backend::Access;
use crate::backend::bwrap::step::{Effect, IfMissing, Step};
use crate::backend::shell::functions::{
    ARGUMENT, bodies, each, name_test, none_left, origin, take_body, unknown, verdicts,
};
use crate::backend::shell::words::Word::{Bare, Quoted};
use crate::backend::shell::words::{Command, Word, path, path_pattern};
use crate::bind::Rules;
use crate::host::Link;
use crate::pattern::{AbsPath, Case, Glob, Wildcard};

pub struct Search {
    pub glob: Glob,
    /// Otherwise it takes access away.
    pub opens: bool,
}

pub struct Functions<'a> {
    pub steps: Vec<Step>,
    pub links: Vec<Link>,
    pub searches: Vec<Search>,
    pub may_read: Rules<Glob>,
    pub may_write: Rules<Glob>,
    pub may_connect: Rules<Glob>,
    pub may_see: Rules<Wildcard>,
    /// For bwrap.
    pub options: Vec<&'a str>,
}

impl<'a> Functions<'a> {
    pub fn parse(commands: &'a [Command]) -> Result<Self, String> {
        let mut bodies = bodies(commands)?;
        let root = Glob::plain(AbsPath::root(), Case::Sensitive);
        let (steps, links) = places(take_body(&mut bodies, "places")?)?;
        let functions = Self {
            steps,
            links,
            searches: each(take_body(&mut bodies, "searches")?, search)?,
            may_read: verdicts(take_body(&mut bodies, "may_read")?, path_test, root.clone())?,
            may_write: verdicts(
                take_body(&mut bodies, "may_write")?,
                path_test,
                root.clone(),
            )?,
            may_connect: verdicts(take_body(&mut bodies, "may_connect")?, path_test, root)?,
            may_see: verdicts(
                take_body(&mut bodies, "may_see")?,
                name_test,
                Wildcard::any(),
            )?,
            options: each(take_body(&mut bodies, "options")?, added)?.concat(),
        };
        none_left(&bodies)?;
        Ok(functions)
    }
}

fn places(body: &[Command]) -> Result<(Vec<Step>, Vec<Link>), String> {
    let (mut steps, mut links) = (Vec::new(), Vec::new());
    for command in body {
        match &command.words[..] {
            [Bare("relink"), Quoted(path), Quoted(target)] => links.push(Link {
                path: AbsPath::new(path),
                target: AbsPath::new(target),
            }),
            // It only puts one more path to `may_connect`.
            [Bare("socket"), Quoted(_)] => {}
            _ => steps.push(step(command).ok_or_else(|| unknown(command))?),
        }
    }
    Ok((steps, links))
}

fn step(command: &Command) -> Option<Step> {
    let [Bare(verb), Bare(kind), Quoted(text), rest @ ..] = &command.words[..] else {
        return None;
    };
    let effect = match (*verb, *kind) {
        ("open", "read") => Effect::Open(Access::Read),
        ("open", "write") => Effect::Open(Access::Write),
        ("close", "read") => Effect::Close(Access::Read),
        ("close", "hide") => Effect::Close(Access::Hidden),
        ("record", "private") => Effect::Private,
        ("record", "device") => Effect::Device,
        _ => return None,
    };
    let if_missing = match (*verb, rest) {
        (_, []) => IfMissing::Skip,
        ("open", [Bare("make")]) => IfMissing::Make,
        ("close", [Bare("hold")]) => IfMissing::Hold,
        ("close", [Bare("hold-in-folder")]) => IfMissing::HoldInFolder,
        _ => return None,
    };
    Some(Step {
        path: path(text)?,
        effect,
        if_missing,
        origin: origin(command),
    })
}

fn search(command: &Command) -> Option<Search> {
    match &command.words[..] {
        [
            Bare("search"),
            Bare(kind @ ("open" | "read" | "hide")),
            Quoted(base),
            Quoted(steps),
            Quoted(_rule),
        ] => Some(Search {
            glob: path_pattern(base, steps)?,
            opens: *kind == "open",
        }),
        _ => None,
    }
}

fn added<'a>(command: &'a Command) -> Option<Vec<&'a str>> {
    let [Bare("add"), words @ ..] = &command.words[..] else {
        return None;
    };
    let texts = words.iter().map(|word| match word {
        Bare(text) => is_plain_word(text).then_some(*text),
        Quoted(text) => Some(text.as_str()),
    });
    texts.collect()
}

fn is_plain_word(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
}

fn path_test(words: &[Word]) -> Option<Glob> {
    match words {
        [Bare("covers"), Quoted(base), Quoted(steps), Bare(ARGUMENT)] => path_pattern(base, steps),
        _ => None,
    }
}
