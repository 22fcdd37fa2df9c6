//! Makes a small suite of unit tests of the tests that a search has kept for a generated harness.
//!
//! | Module | Job |
//! |---|---|
//! | `runner` | Runs an input, as the program or as a mutant |
//! | `test`, `pool` | One test with its assertions; all of them, and which mutants each catches |
//! | `search`, `edits` | Looks for inputs that catch the mutants which are left |
//! | `cover`, `simplify`, `merge` | Chooses few tests, makes them plain, and joins those with one set-up |
//! | `stored` | Keeps tests from one run to the next |
//!
//! Like the engine, it has no I/O and starts no process.

#![forbid(unsafe_code)]

mod cover;
mod edits;
mod merge;
mod pool;
mod runner;
mod search;
mod simplify;
mod stored;
mod test;

use std::collections::BTreeSet;

use slalom_model::{ExecError, UnitTest};

use crate::pool::Pool;
use crate::runner::Runner;
pub use crate::runner::{Host, Setup};
pub use crate::stored::Stored;

/// How much of the budget may be spent when each step ends.
const FIRST_LOOK: f64 = 0.6;
const OTHERS: f64 = 0.4;
const SEARCH: f64 = 0.5;
const SECOND_LOOK: f64 = 0.6;

/// What has become of a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// A chosen test fails with it.
    Caught,
    /// Tests run its line, and none fails.
    Survived,
    /// No test runs its line.
    Unreached,
    /// The budget was spent before it was run.
    Untried,
}

/// The chosen tests.
#[derive(Default)]
pub struct Suite {
    /// Those of an earlier run come first, in their order.
    pub tests: Vec<UnitTest>,
    /// The definitions that they need, each after those that it needs.
    pub support: Vec<String>,
    /// What the next run needs to have the same tests. Some may not run now.
    pub stored: Vec<Stored>,
    /// The fate of each of the program's mutants, or nothing if there is no mutants build.
    pub fates: Vec<Fate>,
}

/// Chooses among the inputs of a search's tests, the `others` that it has kept, and variants of those.
/// The `earlier` ones are all kept.
pub fn choose(
    setup: Setup<'_>,
    [candidates, others]: [&[Vec<u8>]; 2],
    earlier: Vec<Stored>,
) -> Result<Suite, ExecError> {
    let runner = &mut Runner::new(setup);
    let mut pool = Pool::new(runner);
    let mut kept = Vec::new();
    for stored in &earlier {
        let bytes = stored::fit(runner, &stored.calls)?;
        let index = pool.admit(runner, &bytes)?;
        index.inspect(|&index| pool.tests[index].add_assertions(stored.assertions.iter().cloned()));
        kept.push(index);
    }
    for bytes in candidates {
        pool.admit(runner, bytes)?;
    }
    runner.allow_only_vectors_seen();
    let fixed: Vec<_> = kept.iter().flatten().copied().collect();
    pool.look_for_kills(runner, &fixed, FIRST_LOOK)?;
    search::among(runner, &mut pool, others, OTHERS)?;
    search::for_survivors(runner, &mut pool, SEARCH)?;
    pool.complete(runner, SECOND_LOOK)?;
    let mut added = cover::choose(&pool.tests, &fixed);
    simplify::all(runner, &mut pool, &fixed, &mut added)?;
    merge::all(runner, &mut pool, &fixed, &mut added)?;
    added.sort_by_cached_key(|&index| pool.tests[index].rank());
    let chosen = [fixed, added.clone()].concat();
    cover::add_assertions(&mut pool.tests, &chosen);

    let mut suite = Suite { fates: pool.fates(&chosen), ..Suite::default() };
    let mut names: BTreeSet<_> = earlier.iter().map(|it| it.name.clone()).collect();
    let new = added.iter().map(|&index| (pool.tests[index].name(&mut names), Some(index), None));
    let old = earlier.into_iter().zip(kept).map(|(it, index)| (it.name.clone(), index, Some(it)));
    for (name, index, before) in old.chain(new) {
        let Some(test) = index.map(|index| &pool.tests[index]) else {
            suite.stored.extend(before);
            continue;
        };
        suite.stored.push(test.stored(&name));
        suite.tests.push(UnitTest { name, statements: test.statements() });
        for text in &test.recording.support {
            suite.support.extend((!suite.support.contains(text)).then(|| text.clone()));
        }
    }
    Ok(suite)
}
