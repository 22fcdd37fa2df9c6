//! An output folder that a run has locked: its suite grows, and is reduced at the end.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use slalom_model::{Entry, Goal, Outcome, Termination, Test};

use super::aside::{Aside, AsideCounts};
use super::goals::{GoalSet, GoalTable};
use super::hash::Hash;
use super::layout::{self, Folder, write_whole};
use super::names::{SUMMARY, test_name, test_number};
use super::reduce::{self, Candidate};
use super::repair::repair;
use super::store::{Outdated, Store};
use super::survey::{claim, survey};
use super::xml::{self, Metadata};
use super::{Extras, OutputError, TestEnding, corpus};
use crate::formats::limits::TEST_BYTES;
use crate::formats::{Property, ReadError, TestFile, read_test};

/// What to do with the results that a folder already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// Refuse the folder.
    New,
    /// Keep them, and add to them.
    Resume,
    /// Replace them, once this run has something to write. If its build fails, they stay.
    Force,
}

/// A test that was added in this run.
#[derive(Debug)]
struct Added {
    number: u64,
    /// How many tests were added before it.
    order: usize,
    goals: GoalSet,
    length: usize,
    ends_well: bool,
    /// Whether its file is an earlier run's.
    is_earlier: bool,
}

/// A test of the suite, and the outcomes for which it is the best example.
#[derive(Debug)]
pub struct Showing {
    /// How many calls of [`Output::add`] came before this test's.
    pub order: usize,
    /// Its file.
    pub path: PathBuf,
    /// The outcomes for which [`Output::file_showing`] names it.
    pub outcomes: Vec<Outcome>,
}

/// An output folder, locked for one run.
#[derive(Debug)]
pub struct Output {
    folder: Folder,
    _lock: File,
    property: Property,
    table: GoalTable,
    /// The goals for which no test is kept.
    needless: GoalSet,
    added: Vec<Added>,
    next_number: u64,
    /// The tests of earlier runs that have not come back through `add`.
    earlier: BTreeSet<u64>,
    /// The same tests, by the hash of their `<testcase>`.
    reusable: HashMap<Hash, (u64, Option<TestEnding>)>,
    /// The tests of earlier runs that reduction must leave.
    spared: BTreeSet<u64>,
    /// The user's own XML files in a resumed suite.
    others: Vec<PathBuf>,
    aside: Aside,
    /// The names of the files that were damaged when the folder was opened.
    damaged: Vec<String>,
    extras: Extras,
    entry: Entry,
}

impl Output {
    /// Locks `dir`, making it if need be, and leaves a valid suite in it.
    pub fn open(dir: &Path, opening: Opening, metadata: &Metadata) -> Result<Self, OutputError> {
        Self::start(dir, opening, metadata).map_err(OutputError::while_opening)
    }

    fn start(dir: &Path, opening: Opening, metadata: &Metadata) -> Result<Self, OutputError> {
        let new_metadata = metadata.render()?;
        let folder = Folder::new(dir);
        let lock = folder.lock()?;
        let mut contents = survey(&folder)?;
        let store = Store::load(&folder)?;
        let has_results = contents.has_summary || !contents.tests.is_empty() || store.has_results();
        if has_results && opening == Opening::New {
            return Err(OutputError::HoldsResults(dir.to_owned()));
        }
        let damaged = folder.damaged();
        claim(&folder)?;
        let mut output = Self {
            extras: Extras::of_run(&folder, store),
            entry: Entry::default(),
            folder,
            _lock: lock,
            property: metadata.property,
            table: GoalTable::default(),
            needless: GoalSet::default(),
            added: Vec::new(),
            next_number: 1,
            earlier: BTreeSet::new(),
            reusable: HashMap::new(),
            spared: BTreeSet::new(),
            others: Vec::new(),
            aside: Aside::default(),
            damaged,
        };
        if has_results && opening == Opening::Force {
            output.extras.store().outdated = Some(Outdated { tests: contents.tests, new_metadata });
            return Ok(output);
        }
        if !output.damaged.is_empty() {
            repair(&output.folder, &mut output.extras.store())?;
            contents = survey(&output.folder)?;
        }
        output.folder.write_metadata(&new_metadata)?;
        if opening == Opening::Resume {
            output.aside = Aside::load(&output.folder, &output.extras.store())?;
            output.others = contents.others;
            contents.tests.into_iter().try_for_each(|number| output.adopt(number))?;
        }
        Ok(output)
    }

    /// Takes over an earlier run's test.
    fn adopt(&mut self, number: u64) -> Result<(), OutputError> {
        let path = self.folder.test(number);
        let failed = |error| OutputError::io(&path, error);
        if let Some((ending, body)) = xml::own_body(&path, &test_name(number)).map_err(failed)? {
            self.reusable.entry(Hash::of_reader(body).map_err(failed)?).or_insert((number, ending));
            self.earlier.insert(number);
        }
        self.next_number = self.next_number.max(number + 1);
        Ok(())
    }

    /// Whether the folder still holds results that [`Opening::Force`] is to replace.
    pub fn holds_results(&self) -> bool {
        self.extras.store().outdated.is_some()
    }

    /// The names of the files that were damaged when the folder was opened. Each is moved to
    /// [`DAMAGED`](super::DAMAGED) before it is written anew.
    pub fn damaged(&self) -> &[String] {
        &self.damaged
    }

    /// The tests that a resumed folder holds, to be replayed as seeds: Slalom's own in the suite,
    /// the user's, and then those that are kept aside.
    pub fn earlier_tests(&self) -> Result<Vec<TestFile>, ReadError> {
        // What Slalom wrote it reads again, at any size.
        let own = self.earlier.iter().map(|&number| read_test(&self.folder.test(number), u64::MAX));
        // The user's files need not be tests, and stay whether they are replayed or not.
        let others = self.others.iter().map(|path| read_test(path, TEST_BYTES));
        let aside = self.aside.read(&self.folder).map(Ok);
        own.chain(others.filter(Result::is_ok)).chain(aside).collect()
    }

    /// Writes a test, whole or not at all. An earlier run's file that holds the same is reused.
    pub fn add(&mut self, test: &Test) -> Result<(), OutputError> {
        let extras = self.extras();
        let mut store = extras.store();
        if let Some(path) = corpus::names(&self.entry, 0).find_map(|name| store.obstacle(&name)) {
            return Err(OutputError::Foreign(path));
        }
        store.clear_outdated()?;
        let covers_error = test.reaches_error && self.property == Property::Error;
        let reused = self.reuse(test, covers_error);
        let (number, recorded) = reused.unwrap_or_else(|| (self.free_number(), None));
        let ending = Some(test.into());
        if recorded != ending {
            write_whole(self.folder.root(), &self.folder.test(number), |out| {
                xml::write_head(out, &test_name(number), ending)?;
                xml::write_body(out, &test.values, covers_error)
            })?;
        }
        self.added.push(Added {
            number,
            order: self.added.len(),
            goals: self.table.intern(test),
            length: test.values.len(),
            ends_well: !matches!(
                test.termination,
                Termination::Signal(_) | Termination::Limit(_) | Termination::Declined
            ),
            is_earlier: reused.is_some(),
        });
        if test.termination == Termination::Declined {
            return corpus::remove(&mut store, number, &Entry::default());
        }
        if reused.is_some() {
            corpus::remove(&mut store, number, &self.entry)?;
        }
        corpus::write(&mut store, &self.entry, number, &test.values)
    }

    /// The earlier test that has the same values, and the ending that its file records.
    fn reuse(&mut self, test: &Test, covers_error: bool) -> Option<(u64, Option<TestEnding>)> {
        if self.reusable.is_empty() {
            return None;
        }
        let hash = Hash::of(|out| xml::write_body(out, &test.values, covers_error)).ok()?;
        self.reusable.remove(&hash).filter(|(number, _)| self.earlier.remove(number))
    }

    /// The next number whose files would be in nothing's way.
    fn free_number(&mut self) -> u64 {
        loop {
            let number = self.next_number;
            self.next_number += 1;
            let raw = corpus::names(&self.entry, number).map(|name| self.folder.path(&name));
            if !raw.chain([self.folder.test(number)]).any(|path| layout::exists(&path)) {
                return number;
            }
        }
    }

    /// Keeps the earlier test called `name` through reduction, since not all its goals are known.
    pub fn spare(&mut self, name: &str) {
        self.spared.extend(test_number(name));
    }

    /// Lets reduction lose the outcomes that are `needless`.
    pub fn disregard(&mut self, needless: impl Fn(Outcome) -> bool) {
        self.needless = self.table.outcomes(needless);
    }

    /// Removes the tests whose goals the others reach, and returns how many of Slalom's are left.
    ///
    /// Earlier runs' tests all stay unless `earlier_replayed`, which promises that the added tests
    /// have all of their goals. Those that leave the suite are kept aside.
    pub fn reduce(&mut self, earlier_replayed: bool) -> Result<usize, OutputError> {
        let mut store = self.extras.store();
        store.clear_outdated()?;
        let mut goals: Vec<_> = self.added.iter().map(|test| Cow::Borrowed(&test.goals)).collect();
        if !self.needless.is_clear() {
            goals.iter_mut().for_each(|goals| goals.to_mut().difference_with(&self.needless));
        }
        let candidates = self.added.iter().zip(&goals).map(|(test, goals)| Candidate {
            goals,
            length: test.length,
            ends_well: test.ends_well,
            pinned: test.is_earlier && (!earlier_replayed || self.spared.contains(&test.number)),
        });
        let keep = reduce::choose(&candidates.collect::<Vec<_>>(), &self.table.crashes());
        let mut keep = keep.into_iter();
        let dropped = self.added.extract_if(.., |_| keep.next() == Some(false));
        let mut needless: Vec<_> = dropped.map(|test| (test.number, test.is_earlier)).collect();
        if earlier_replayed && !self.added.is_empty() {
            needless.extend(self.earlier.difference(&self.spared).map(|&number| (number, true)));
            self.earlier.retain(|number| self.spared.contains(number));
        }
        for (number, is_earlier) in needless {
            if is_earlier {
                self.aside.put(&self.folder, &mut store, number)?;
            }
            corpus::remove(&mut store, number, &Entry::default())?;
            layout::remove(&self.folder.test(number))?;
        }
        self.aside.trim(&self.folder, &mut store, self.added.iter().map(|test| test.number))?;
        Ok(self.added.len() + self.earlier.len())
    }

    /// What is kept aside, once the suite has been reduced.
    pub fn aside(&self) -> AsideCounts {
        self.aside.counts()
    }

    /// A test of the suite that has `goal`: if possible one that ends by itself, and a short one.
    pub fn file_showing(&self, goal: Goal) -> Option<PathBuf> {
        let goal = self.table.number(goal)?;
        let tests = self.added.iter().filter(|test| test.goals.contains(goal));
        Some(self.folder.test(tests.min_by_key(|test| (!test.ends_well, test.length))?.number))
    }

    /// The [`Showing::order`] of every test that was added and is still in the suite.
    pub fn orders(&self) -> impl Iterator<Item = usize> {
        self.added.iter().map(|test| test.order)
    }

    /// The same, each with its file's name up to the dot.
    pub fn stems(&self) -> impl Iterator<Item = (usize, String)> {
        self.added.iter().map(|test| (test.order, test_name(test.number).replace(".xml", "")))
    }

    /// What [`Output::file_showing`] says of every outcome, in one pass over the tests.
    pub fn files_showing(&self) -> Vec<Showing> {
        let mut tests: Vec<_> = self.added.iter().collect();
        tests.sort_by_key(|test| (!test.ends_well, test.length));
        let mut seen = GoalSet::default();
        let showing = tests.into_iter().map(|test| {
            let new = test.goals.difference(&seen);
            let outcomes = new.filter_map(|goal| self.table.outcome(goal)).collect();
            seen.union_with(&test.goals);
            Showing { order: test.order, path: self.folder.test(test.number), outcomes }
        });
        showing.filter(|test| !test.outcomes.is_empty()).collect()
    }

    /// Writes `summary.json`, whole or not at all. It must have a `format_version`.
    pub fn write_summary(&self, summary: &impl Serialize) -> Result<(), OutputError> {
        let mut store = self.extras.store();
        store.clear_outdated()?;
        write_whole(self.folder.root(), &self.folder.path(SUMMARY), |out| {
            serde_json::to_writer_pretty(&mut *out, summary)?;
            writeln!(out)
        })?;
        store.tidy()
    }

    /// The means to read and write further files.
    pub fn extras(&self) -> Extras {
        self.extras.clone()
    }

    /// Says how the program gets its input, before any test is added. If it has streams, each test
    /// is written to `corpus/` too.
    pub fn set_entry(&mut self, entry: &Entry) {
        self.entry.clone_from(entry);
    }

    /// The folder that holds the tests and `metadata.xml`.
    pub fn suite_dir(&self) -> &Path {
        self.folder.suite_dir()
    }
}
