//! The findings of a run: how they get into the output folder, and what becomes of earlier ones.

mod describe;
mod earlier;
mod known;
mod store;

use std::path::Path;

use slalom_compile::Sanitizers;
use slalom_output::Extras;
use slalom_triage::{Case, Finding};

pub use self::describe::{Describer, MAX_INPUT_BYTES, Precondition, replay_limits};
pub use self::earlier::Renamed;
use self::earlier::{Record, Verdict};
pub use self::known::KnownList;
use self::store::{Store, test_name};
use crate::Error;
use crate::triage::Triage;

/// Keeps the findings of one run in its output folder.
pub struct Findings<'a> {
    describer: Describer<'a>,
    known: &'a KnownList,
    out: &'a Path,
    store: Store<'a>,
}

/// What has come of checking the findings of earlier runs.
#[derive(Default)]
pub struct Earlier {
    /// Those whose inputs have not shown them in this run.
    unseen: Vec<Record>,
    pub renamed: Vec<Renamed>,
    /// The id and the encoded literals of each that could not be checked.
    pub unchecked: Vec<(String, Vec<u8>)>,
}

impl<'a> Findings<'a> {
    pub fn new(
        describer: Describer<'a>,
        known: &'a KnownList,
        out: &'a Path,
        extras: Extras,
    ) -> Self {
        Self { store: Store::new(extras, describer.entry), describer, known, out }
    }

    /// Writes a finding that is new, or that has a better input.
    pub fn save(&self, case: &Case) {
        self.store.save(self.finding(case), &case.values);
    }

    fn finding(&self, case: &Case) -> Finding {
        let (bug, test) = (&case.bug, test_name(&case.bug.id));
        let (file, known) =
            (self.out.join(&test), self.known.has(&bug.id) || self.known.has(&bug.twin_id));
        Finding { known, ..self.describer.finding(case, test, &file) }
    }

    /// Runs the output folder's findings again.
    pub fn recheck(
        &self,
        triage: &mut Triage<'_>,
        sanitizers: Sanitizers,
    ) -> Result<Earlier, Error> {
        let mut earlier = Earlier::default();
        for (mut record, literals) in self.store.load()? {
            let shown = literals.as_ref().map_or(Ok(None), |literals| triage.recheck(literals))?;
            match shown.map_or(Verdict::Unchecked, |shown| record.judge(&shown, sanitizers)) {
                Verdict::Shows(id) if id == record.finding.id => {}
                Verdict::Shows(new) => {
                    earlier.renamed.push(Renamed { old: record.finding.id, new })
                }
                Verdict::NotReproduced => {
                    record.shows = false;
                    self.store.mark_not_reproduced(&record.finding.id);
                    earlier.unseen.push(record);
                }
                Verdict::Unchecked => {
                    earlier.unchecked.extend(literals.map(|it| (record.finding.id.clone(), it)));
                    earlier.unseen.push(record);
                }
            }
        }
        earlier.renamed.iter().for_each(|Renamed { old, new }| self.store.rename(old, new));
        Ok(earlier)
    }

    /// Two lists for a search that has ended. The first has the findings that showed and the
    /// earlier ones that could not be checked, with the known ones last. The second has the earlier
    /// ones that no longer show.
    pub fn finish(
        &self,
        cases: &[Case],
        earlier: &Earlier,
        warnings: &mut Vec<String>,
    ) -> Result<(Vec<Finding>, Vec<Finding>), Error> {
        let bugs: Vec<_> = cases.iter().map(|case| &case.bug).collect();
        warnings.extend(bugs.iter().find_map(|bug| bug.doubt.as_ref()).map(|cause| {
            format!(
                "findings are told apart by their lines alone, so their ids may differ from other \
                 runs': {cause}"
            )
        }));
        let accepted = self.known.review(&bugs, warnings);
        let judged =
            |case: &Case| Finding { known: accepted.contains(&case.bug.id), ..self.finding(case) };
        let mut findings: Vec<_> = cases.iter().map(judged).collect();
        let (mut unchecked, mut not_reproduced) = (Vec::new(), Vec::new());
        for Record { mut finding, shows } in earlier.unseen.iter().cloned() {
            if findings.iter().any(|found| found.id == finding.id) {
                continue;
            }
            finding.known = self.known.has(&finding.id);
            if finding.command.is_empty() {
                let test = self.out.join(&finding.test);
                finding.command = self.describer.options.replay_command(&test, &[]);
            }
            if shows { &mut unchecked } else { &mut not_reproduced }.push(finding);
        }
        if !unchecked.is_empty() {
            let ids: Vec<_> = unchecked.iter().map(|finding| finding.id.as_str()).collect();
            warnings.push(format!(
                "these earlier findings are kept unchecked, since checking them needs the \
                 sanitizer that found them, and time to run: {}",
                ids.join(", ")
            ));
        }
        findings.append(&mut unchecked);
        findings.sort_by_key(|finding| finding.known);
        self.store.close(warnings)?;
        Ok((findings, not_reproduced))
    }
}
