//! Deny globs on Linux. They hide regular files only, so each folder and link that matches is an exception.
//! Codex searches as a command starts, so only the files that it finds then stay hidden.

use std::collections::HashSet;
use std::sync::Arc;

use super::glob::FileGlob;
use super::remarks::Remarks;
use crate::host::{Kind, Machine};
use crate::pattern::{AbsPath, Case, Glob, Index, Pattern, Segment, Wildcard};
use crate::policy::{Origin, Rule, Verdict};

/// No path has so many names.
const UNREACHABLE_DEPTH: usize = 2048;

/// One choice of a glob, as Codex searches for it.
#[derive(Clone)]
struct Scan {
    pattern: Glob,
    /// It ended in `/**`, so all files inside a matching folder match too.
    takes_contents: bool,
    /// All that lies deeper than Codex looks.
    too_deep: Option<Glob>,
    origin: Arc<Origin>,
}

pub fn rules(
    globs: Vec<(FileGlob, Arc<Origin>)>,
    scan_depth: Option<usize>,
    machine: &dyn Machine,
    remarks: &mut Remarks,
) -> Vec<Rule<Glob>> {
    let layout = machine.layout();
    let scan_depth = scan_depth.filter(|depth| *depth < UNREACHABLE_DEPTH);
    let mut scans = Vec::new();
    for (glob, origin) in globs {
        let folder = layout.plain(machine.resolve(&glob.folder).0);
        for mut segments in glob.choices {
            let limit = scan_depth
                .filter(|depth| segments.len() > *depth || segments.contains(&Segment::AnyDepth));
            if let Some(depth) = limit {
                remarks.note(
                    &origin.field,
                    format!("matches deeper than `glob_scan_max_depth`, {depth}, stay open"),
                );
            }
            let too_deep = limit.map(|depth| folder.with_tail(&vec![any_name(); depth + 1]));
            let takes_contents = segments.pop_if(|last| *last == Segment::AnyDepth).is_some();
            if takes_contents {
                segments.push(any_name());
            }
            scans.push(Scan {
                pattern: folder.with_tail(&segments),
                takes_contents,
                too_deep,
                origin: origin.clone(),
            });
        }
    }
    let mut rules = Vec::new();
    let mut seen = HashSet::new();
    while !scans.is_empty() {
        scans = search(&scans, machine, &mut rules, remarks);
        // Several `**` reach one folder in many ways.
        scans.retain(|scan| seen.insert((scan.pattern.clone(), scan.too_deep.clone())));
    }
    rules
}

fn any_name() -> Segment {
    Segment::Wild(Wildcard::any())
}

/// Adds a rule for each scan, and returns the scans that go on inside the folders that matched.
fn search(
    scans: &[Scan],
    machine: &dyn Machine,
    rules: &mut Vec<Rule<Glob>>,
    remarks: &mut Remarks,
) -> Vec<Scan> {
    let layout = machine.layout();
    let case = layout.case();
    let sought: Vec<Glob> = scans.iter().map(Scan::sought).collect();
    let wildcards: Vec<&Glob> = sought.iter().filter(|glob| !glob.is_plain()).collect();
    let found = machine.search(&wildcards);
    let index = Index::of(scans.iter().map(|scan| &scan.pattern));

    // An escaped name, such as `[[]id[]]`, leaves nothing to search for.
    let named = scans.iter().filter_map(|scan| scan.pattern.as_plain());
    let mut paths: Vec<&AbsPath> = found
        .matches
        .iter()
        .chain(&found.links)
        .chain(named)
        .collect();
    paths.sort();
    paths.dedup();

    let mut exceptions: Vec<Vec<Glob>> = scans
        .iter()
        .map(|scan| scan.too_deep.iter().cloned().collect())
        .collect();
    let mut inner = Vec::new();
    let mut hidden = Vec::new();
    for path in paths {
        for at in index.near(&Glob::route_of(path)).all_around(|_| true) {
            let (Some(scan), Some(except)) = (scans.get(at), exceptions.get_mut(at)) else {
                continue;
            };
            if !scan.pattern.matches(path) {
                continue;
            }
            match machine.kind(path) {
                Some(Kind::Link(_)) if scan.takes_contents || scan.pattern.starts_at(path) => {
                    except.push(layout.plain(path.clone()));
                }
                Some(Kind::Folder) if !scan.takes_contents && scan.pattern.starts_at(path) => {
                    except.push(layout.plain(path.clone()));
                    inner.extend(scan.inside(path, case));
                }
                Some(Kind::File) if scan.hides(path) => {
                    hidden.push(Rule::new(
                        Verdict::Deny,
                        layout.plain(path.clone()),
                        &scan.origin,
                    ));
                }
                _ => {}
            }
        }
    }
    for folder in &found.unsearched {
        let reaching = index
            .near(&Glob::route_of(folder))
            .first_around(|at| folder.is_within(scans[at].pattern.base()));
        if let Some(scan) = reaching.and_then(|at| scans.get(at)) {
            remarks.fatal(&scan.origin, &format!("Codex cannot search {folder}"));
        }
    }
    for (scan, except) in scans.iter().zip(exceptions) {
        rules.push(Rule {
            except: except.into_iter().collect(),
            ..Rule::new(
                Verdict::Deny,
                scan.pattern.clone(),
                &scan.origin.only_at_launch(),
            )
        });
    }
    rules.extend(hidden);
    inner
}

impl Scan {
    /// Whether the search finds `file`, which the pattern covers.
    fn hides(&self, file: &AbsPath) -> bool {
        (self.takes_contents || self.pattern.starts_at(file))
            && !self.too_deep.iter().any(|deep| deep.matches(file))
    }

    /// Where all contents match, only the links among them matter, and a search lists those even
    /// when it seeks a name that no file has.
    fn sought(&self) -> Glob {
        if !self.takes_contents {
            return self.pattern.clone();
        }
        let no_file = [Segment::AnyDepth, Segment::Name(String::new())];
        self.pattern
            .with_tail(&[self.pattern.tail(), &no_file].concat())
    }

    /// What is left of the pattern inside `folder`, for each way in which it can reach the folder.
    fn inside(&self, folder: &AbsPath, case: Case) -> Vec<Self> {
        let tail = self.pattern.tail();
        let Some(first) = tail
            .iter()
            .position(|segment| *segment == Segment::AnyDepth)
        else {
            return Vec::new();
        };
        (first + 1..tail.len())
            .filter(|split| self.ends_at(*split, folder))
            .filter_map(|split| rest_after(tail, split))
            .map(|rest| Self {
                pattern: Glob::new(folder, rest, case),
                ..self.clone()
            })
            .collect()
    }

    /// Whether the first `length` segments of the pattern's tail lead exactly to `folder`.
    fn ends_at(&self, length: usize, folder: &AbsPath) -> bool {
        // A pattern covers all beneath it, so a last name that no file has pins its end to the
        // folder.
        const END: &str = "\0";
        let mut head: Vec<Segment> = self.pattern.tail().iter().take(length).cloned().collect();
        head.push(Segment::Name(END.to_owned()));
        self.pattern.with_tail(&head).matches(&folder.join(END))
    }
}

/// What is still to match after the first `length` segments. A `**` at their end can match more;
/// one that comes next is left to the next length.
fn rest_after(tail: &[Segment], length: usize) -> Option<&[Segment]> {
    match tail.get(length - 1..)? {
        rest @ [Segment::AnyDepth, ..] => Some(rest),
        [_, Segment::AnyDepth, ..] => None,
        rest => rest.get(1..),
    }
}
