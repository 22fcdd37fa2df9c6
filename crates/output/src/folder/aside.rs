//! The tests of earlier runs that add nothing to the program as it now is.
//!
//! A forgotten flag or source makes another program, so such a test is kept, and every resumed run
//! tries it again.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};
use std::path::Path;

use super::hash::Hash;
use super::layout::{Folder, exists};
use super::names::{ASIDE, test_name, test_number};
use super::store::Store;
use super::{OutputError, xml};
use crate::formats::{TestFile, read_test};

/// The most tests that are kept aside.
pub const MAX_ASIDE_TESTS: usize = 10_000;
/// The most bytes that their values take as XML.
pub const MAX_ASIDE_BYTES: u64 = 256 << 20;

/// What reduction did with the tests of earlier runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct AsideCounts {
    /// How many are kept aside now.
    pub kept: usize,
    /// How many this run moved there.
    pub moved: usize,
    /// How many it removed to stay within the bounds.
    pub removed: usize,
}

/// The tests in [`ASIDE`]. Their numbers rise in the order in which they came there.
#[derive(Debug, Default)]
pub struct Aside {
    /// The hash and the size of each `<testcase>`.
    tests: BTreeMap<u64, (Hash, u64)>,
    hashes: HashSet<Hash>,
    moved: usize,
    removed: usize,
}

fn name(number: u64) -> String {
    format!("{ASIDE}/{}", test_name(number))
}

/// The `<testcase>` of the test that Slalom wrote at `path` as `name`.
fn body(path: &Path, name: &str) -> Result<Option<Vec<u8>>, OutputError> {
    let read = || -> io::Result<_> {
        let Some((_, mut reader)) = xml::own_body(path, name)? else { return Ok(None) };
        let mut body = Vec::new();
        reader.read_to_end(&mut body).map(|_| Some(body))
    };
    read().map_err(|error| OutputError::io(path, error))
}

impl Aside {
    pub fn load(folder: &Folder, store: &Store) -> Result<Self, OutputError> {
        let mut aside = Self::default();
        let number = |name: &str| test_number(name.strip_prefix(ASIDE)?.strip_prefix('/')?);
        for number in store.names().filter_map(number) {
            let name = name(number);
            if let Some(body) = body(&folder.path(&name), &name)? {
                aside.insert(number, &body);
            }
        }
        Ok(aside)
    }

    fn insert(&mut self, number: u64, body: &[u8]) {
        let hash = Hash::of_bytes(body);
        self.tests.insert(number, (hash, body.len() as u64));
        self.hashes.insert(hash);
    }

    fn remove(&mut self, store: &mut Store, number: u64) -> Result<(), OutputError> {
        if let Some((hash, _)) = self.tests.remove(&number) {
            self.hashes.remove(&hash);
        }
        store.remove(&name(number))
    }

    /// The tests that can be read, the latest first.
    pub fn read<'a>(&'a self, folder: &'a Folder) -> impl Iterator<Item = TestFile> + 'a {
        self.tests.keys().rev().filter_map(|&number| {
            let name = name(number);
            let values = read_test(&folder.path(&name), u64::MAX).ok()?.values;
            Some(TestFile { name, values })
        })
    }

    /// Copies a test of the suite here, unless one with its values is here already.
    pub fn put(
        &mut self,
        folder: &Folder,
        store: &mut Store,
        test: u64,
    ) -> Result<(), OutputError> {
        let Some(body) = body(&folder.test(test), &test_name(test))? else { return Ok(()) };
        self.moved += 1;
        if self.hashes.contains(&Hash::of_bytes(&body)) {
            return Ok(());
        }
        let mut number = self.tests.last_key_value().map_or(1, |(last, _)| last + 1);
        while exists(&folder.path(&name(number))) {
            number += 1;
        }
        let name = name(number);
        store.write(&name, &[xml::head(&name).as_bytes(), &body].concat())?;
        self.insert(number, &body);
        Ok(())
    }

    /// Removes the tests that are back in the suite, and then the oldest of those past the bounds.
    pub fn trim(
        &mut self,
        folder: &Folder,
        store: &mut Store,
        suite: impl Iterator<Item = u64>,
    ) -> Result<(), OutputError> {
        let mut back = HashSet::new();
        for test in suite.filter(|_| !self.tests.is_empty()) {
            back.extend(body(&folder.test(test), &test_name(test))?.as_deref().map(Hash::of_bytes));
        }
        let (mut kept, mut bytes) = (0, 0);
        for (number, (hash, size)) in self.tests.clone().into_iter().rev() {
            if back.contains(&hash) {
                self.remove(store, number)?;
            } else if kept == MAX_ASIDE_TESTS || bytes + size > MAX_ASIDE_BYTES {
                self.remove(store, number)?;
                self.removed += 1;
            } else {
                (kept, bytes) = (kept + 1, bytes + size);
            }
        }
        Ok(())
    }

    pub fn counts(&self) -> AsideCounts {
        AsideCounts { kept: self.tests.len(), moved: self.moved, removed: self.removed }
    }
}
