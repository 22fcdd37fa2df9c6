//! `--changed`: what a search aims at, and which changed code its tests miss.

mod git;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;
use slalom_model::{Location, Outcome, Program};

use self::git::Comparison;
use crate::Error;
use crate::paths::folder_of;
use crate::summary::Share;

/// The difference between a program's sources and a revision.
pub struct Changes {
    revision: String,
    comparison: Comparison,
    /// The changed lines that have code, each with its file's index, once the program is built.
    lines: OnceLock<BTreeSet<(u32, u32)>>,
}

/// What a suite covers of the changes.
#[derive(Serialize)]
pub struct Changed {
    /// The revision, as the user named it.
    pub revision: String,
    /// The changed lines that have code.
    pub lines: Share,
    /// The branches on them.
    pub branches: Share,
    /// The lines that no test runs, and the branches that none takes.
    pub missed: Vec<Missed>,
}

/// A changed line or branch that no test has.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Missed {
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// A branch's column.
    pub column: Option<u32>,
    /// A branch's direction.
    pub direction: Option<bool>,
}

impl Changes {
    /// Looks for the repository in the working folder, and else where the `main_file` is.
    pub fn find(revision: &str, main_file: &Path) -> Result<Self, Error> {
        let comparison = Comparison::new(revision, &[Path::new("."), folder_of(main_file)])?;
        Ok(Self { revision: revision.into(), comparison, lines: OnceLock::new() })
    }

    /// Marks the outcomes that a search aims at. Gives a warning if there are none.
    pub fn aim(&self, program: &mut Program) -> Result<Option<String>, Error> {
        let code = program.segments.iter().flat_map(|segment| &segment.lines);
        let code: BTreeSet<_> =
            code.copied().filter(|&(file, _)| !program.is_excluded(file)).collect();
        let starts: BTreeSet<_> =
            program.functions.iter().map(|it| (it.location.file, it.location.line)).collect();
        let (mut lines, mut aims) = (BTreeSet::<(u32, u32)>::new(), BTreeSet::<(u32, u32)>::new());
        for (file, name) in (0..).zip(&program.files) {
            for range in self.comparison.lines(name.as_ref())? {
                let (first, last) = ((file, *range.start()), (file, *range.end()));
                lines.extend(code.range(first..=last));
                // A declaration or a part of a statement has no code, but the next line may use it.
                let next = code.range(first..=(file, u32::MAX)).next();
                aims.extend(next.filter(|line| !starts.contains(line)));
            }
        }
        aims.extend(&lines);
        let segments =
            program.segments.iter().filter(|it| it.lines.iter().any(|it| aims.contains(it)));
        let outcomes = segments.flat_map(|segment| &segment.guards).copied();
        program.changed =
            Vec::from_iter(BTreeSet::from_iter(outcomes.chain(branches(program, &lines))));
        self.lines.get_or_init(|| lines);
        Ok(program.changed.is_empty().then(|| {
            format!(
                "no code that the program can reach differs from {}, so the search is not aimed",
                self.revision
            )
        }))
    }

    /// The figures of a suite that `reaches` these outcomes and `enters` these segments.
    pub fn measure(
        &self,
        program: &Program,
        reaches: impl Fn(Outcome) -> bool,
        enters: impl Fn(usize) -> bool,
    ) -> Changed {
        let lines = self.lines.get_or_init(BTreeSet::new);
        let entered = program.segments.iter().enumerate().filter(|&(index, _)| enters(index));
        let run: BTreeSet<_> =
            entered.flat_map(|(_, segment)| segment.lines.iter().copied()).collect();
        let name = |file: u32| program.files[file as usize].clone();
        let line = |&(file, line): &(u32, u32)| Missed {
            file: name(file),
            line,
            column: None,
            direction: None,
        };
        let branch = |outcome: Outcome| {
            let Location { file, line, column } = program.site(outcome).location;
            Missed {
                file: name(file),
                line,
                column: Some(column),
                direction: Some(outcome.direction()),
            }
        };
        let mut missed: Vec<_> = lines.difference(&run).map(line).collect();
        let (unrun, total) = (missed.len(), branches(program, lines).count());
        missed.extend(branches(program, lines).filter(|&outcome| !reaches(outcome)).map(branch));
        let branches = Share { covered: total - (missed.len() - unrun), total };
        missed.sort();
        let lines = Share { covered: lines.len() - unrun, total: lines.len() };
        Changed { revision: self.revision.clone(), lines, branches, missed }
    }
}

/// The branch edges on some lines.
fn branches<'a>(
    program: &'a Program,
    lines: &'a BTreeSet<(u32, u32)>,
) -> impl Iterator<Item = Outcome> + 'a {
    (0..program.outcomes() as u32).map(Outcome).filter(|&outcome| {
        let Location { file, line, .. } = program.site(outcome).location;
        program.is_branch(outcome) && lines.contains(&(file, line))
    })
}
