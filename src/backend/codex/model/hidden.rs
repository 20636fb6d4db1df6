//! Deny globs. They hide regular files only, so each folder and link that matches is an exception.

use std::collections::HashSet;
use std::sync::Arc;

use super::glob::FileGlob;
use super::section::Remarks;
use crate::host::{Kind, Machine, Os};
use crate::pattern::{AbsPath, Case, Glob, Pattern, PrefixIndex, Segment, Wildcard};
use crate::policy::{Origin, Rule, Verdict};

/// No path has so many names.
const UNREACHABLE_DEPTH: usize = 2048;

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
    // On macOS nothing is searched: a glob becomes a rule of the kernel's.
    let scan_depth =
        scan_depth.filter(|depth| *depth < UNREACHABLE_DEPTH && layout.os == Os::Linux);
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
            segments.extend(takes_contents.then(any_name));
            scans.push(Scan {
                pattern: folder.with_tail(&segments),
                takes_contents,
                too_deep,
                origin: origin.clone(),
            });
        }
    }
    let (mut rules, mut seen) = (Vec::new(), HashSet::new());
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
    let (layout, case) = (machine.layout(), machine.layout().case());
    let sought: Vec<Glob> = scans.iter().map(Scan::sought).collect();
    let found = machine.search(
        &sought
            .iter()
            .filter(|glob| !glob.is_plain())
            .collect::<Vec<_>>(),
    );
    let index = PrefixIndex::new(scans.iter().map(|scan| &scan.pattern));
    let above = |path: &AbsPath| {
        index
            .above(&Glob::key(path, case))
            .iter()
            .copied()
            .filter_map(|at| Some((at, scans.get(at)?)))
    };

    // An escaped name, such as `[[]id[]]`, leaves nothing to search for.
    let named = scans.iter().filter_map(|scan| scan.pattern.as_plain());
    let mut met: Vec<&AbsPath> = found
        .matches
        .iter()
        .chain(&found.links)
        .chain(named)
        .collect();
    met.sort();
    met.dedup();
    let mut spared: Vec<Vec<Glob>> = scans
        .iter()
        .map(|scan| scan.too_deep.iter().cloned().collect())
        .collect();
    let mut inner = Vec::new();
    for path in met {
        for (at, scan) in above(path).filter(|(_, scan)| scan.pattern.matches(path)) {
            let is_spared = match machine.kind(path) {
                Some(Kind::Link(_)) => scan.takes_contents || scan.pattern.starts_at(path),
                Some(Kind::Folder) if !scan.takes_contents && scan.pattern.starts_at(path) => {
                    inner.extend(scan.inside(path, case));
                    true
                }
                _ => false,
            };
            spared
                .get_mut(at)
                .filter(|_| is_spared)
                .into_iter()
                .for_each(|list| list.push(layout.plain(path.clone())));
        }
    }
    for folder in found.unsearched.iter().filter(|_| layout.os == Os::Linux) {
        if let Some((_, scan)) = above(folder).next() {
            remarks.fatal(&scan.origin, &format!("Codex cannot search {folder}"));
        }
    }
    rules.extend(scans.iter().zip(spared).map(|(scan, except)| Rule {
        except: except.into_iter().collect(),
        ..Rule::new(Verdict::Deny, scan.pattern.clone(), &scan.origin)
    }));
    inner
}

impl Scan {
    /// Where all contents match, only the links among them matter, and a search lists those even
    /// when it seeks a name that no file has.
    fn sought(&self) -> Glob {
        if !self.takes_contents {
            return self.pattern.clone();
        }
        self.pattern.with_tail(
            &[
                self.pattern.tail(),
                &[Segment::AnyDepth, Segment::Name(String::new())],
            ]
            .concat(),
        )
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
        let reaches = |split: &usize| {
            // A pattern covers all beneath it, so a last name that no file has pins its end to the folder.
            const END: &str = "\0";
            let head = tail
                .iter()
                .take(*split)
                .cloned()
                .chain([Segment::Name(END.to_owned())]);
            self.pattern
                .with_tail(&head.collect::<Vec<_>>())
                .matches(&folder.join(END))
        };
        let rest = |split: usize| match tail.get(split - 1..)? {
            rest @ [Segment::AnyDepth, ..] => Some(rest),
            [_, Segment::AnyDepth, ..] => None,
            rest => rest.get(1..),
        };
        let rests = (first + 1..tail.len()).filter(reaches).filter_map(rest);
        rests
            .map(|rest| Self {
                pattern: Glob::new(folder, rest, case),
                ..self.clone()
            })
            .collect()
    }
}
