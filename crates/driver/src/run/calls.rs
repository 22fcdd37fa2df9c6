//! What a run of call sequences leaves beside its suite: the functions that it could not get to succeed,
//! and the contracts.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use slalom_harness::{CONTRACTS_HEADING, Contract, Contracts, Library, Rule, Transcript};
use slalom_model::Test;
use slalom_output::{Extras, OutputError};
use slalom_triage::{Case, Precondition};

use crate::Error;
use crate::paths::is_same_file;
use crate::subject::Subject;
use crate::summary::{Functions, Uncalled};

/// The name in the output folder of the contracts.
pub const CONTRACTS: &str = "contracts.txt";

/// Takes note of the calls of each test.
pub struct CallLog {
    library: Arc<Library>,
    /// For each function that was called, whether it has ever succeeded.
    outcomes: BTreeMap<u32, bool>,
}

impl CallLog {
    pub fn new(library: Arc<Library>) -> Self {
        Self { library, outcomes: BTreeMap::new() }
    }

    /// Takes a test, and gives its calls as text.
    pub fn keep(&mut self, test: &Test) -> String {
        let transcript = Transcript::read(&test.notes);
        for call in transcript.made() {
            *self.outcomes.entry(call.id).or_default() |= call.is_success == Some(true);
        }
        self.library.record(&transcript).listing().join("\n")
    }

    /// Which functions have succeeded, and why the others have not.
    pub fn functions(&self, cases: &[Case], preconditions: &[Precondition]) -> Functions {
        let library = &self.library;
        let reason = |name: &str| {
            let broken = preconditions.iter().find(|it| it.contract.function == name);
            let finding =
                cases.iter().find(|case| case.bug.stack.iter().any(|frame| frame.function == name));
            match (self.outcomes.get(&library.id(name)?), finding, broken, &library.needs(name)[..])
            {
                (Some(true), ..) => None,
                (Some(false), ..) => Some("it has reported a failure in every test".into()),
                (_, Some(case), ..) => {
                    Some(format!("its calls run into the finding {}", case.bug.id))
                }
                (_, _, Some(broken), _) => {
                    Some(format!("its calls broke a precondition: {}", broken.contract))
                }
                (.., []) => Some("no call of it has returned".into()),
                (.., types) => Some(format!(
                    "no sequence has given it a `{}` that it can take",
                    types.join("` and a `")
                )),
            }
        };
        let failed = library.targets().filter_map(|name| Some((name.to_owned(), reason(name)?)));
        let all = failed.chain(library.skipped().iter().cloned());
        let never_succeeded: Vec<_> = all.map(|(name, reason)| Uncalled { name, reason }).collect();
        Functions { total: library.targets().count() + library.skipped().len(), never_succeeded }
    }

    /// Writes the contracts: the given ones, then the learnt, then the inferred. A run that `resumes`
    /// keeps what the earlier one has learnt. It gives a warning if the user's file is in the way.
    pub fn save_contracts(
        &self,
        subject: &Subject,
        learnt: &[Precondition],
        resumes: bool,
        extras: &Extras,
    ) -> Result<Option<String>, Error> {
        let (given, path) = (&subject.contracts, extras.dir().join(CONTRACTS));
        // Other lines would change what the values of this run's tests mean.
        if subject.options.contracts.as_ref().is_some_and(|it| is_same_file(it, &path)) {
            let text =
                "is in use, so it lacks what this run has learnt; give --contracts a copy of it";
            return Ok((!learnt.is_empty()).then(|| format!("{} {text}", path.display())));
        }
        let earlier = if resumes { extras.read(CONTRACTS)? } else { None }.unwrap_or_default();
        let earlier = Contracts::parse(&String::from_utf8_lossy(&earlier)).unwrap_or_default().0;
        let inferred = self.library.contracts();
        let mut chosen = Vec::<&Contract>::new();
        // Only a guess can be too small, and no size is a better one than the size that it has.
        let is_news =
            |it: &&Contract| !matches!(it.rule, Rule::Size(slalom_harness::Stated::Unknown));
        let learnt = learnt.iter().map(|it| &it.contract).chain(&earlier);
        let (stated, rest): (Vec<_>, Vec<_>) =
            given.0.iter().partition(|it| !inferred.contains(it));
        for contract in stated
            .into_iter()
            .chain(learnt.clone().filter(is_news))
            .chain(rest)
            .chain(&inferred)
            .chain(learnt)
        {
            chosen.extend(
                (!chosen.iter().any(|other| other.competes_with(contract))).then_some(contract),
            );
        }
        chosen.sort_by_key(|it| (&it.function, &it.parameter));
        let mut text = format!("{CONTRACTS_HEADING}\n");
        chosen.iter().for_each(|contract| _ = writeln!(text, "{contract}"));
        match extras.write(CONTRACTS, text.as_bytes()) {
            Err(OutputError::Foreign(path)) => Ok(Some(format!(
                "{} has your changes, so it is kept, and lacks what this run has learnt; a run uses it only with --contracts",
                path.display()
            ))),
            result => Ok(result.map(|_| None)?),
        }
    }
}
