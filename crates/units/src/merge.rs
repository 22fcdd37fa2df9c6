//! Joins tests that take a long way to the same state, so that the way is written once.

use slalom_model::ExecError;

use crate::cover::Tally;
use crate::pool::Pool;
use crate::runner::Runner;
use crate::simplify::{attempt, confirmed};
use crate::stored::join;
use crate::test::Test;

/// The lines that joining two tests must save, and the most that the result may have.
const LEAST_SAVING: usize = 9;
const MAX_LINES: usize = 64;
/// The most calls at the end of one test that are put into another.
const MAX_MOVED: usize = 3;

/// Joins some of the `added` tests, while the budget lasts.
pub fn all(
    runner: &mut Runner<'_>,
    pool: &mut Pool,
    fixed: &[usize],
    added: &mut Vec<usize>,
) -> Result<(), ExecError> {
    let mut tally = Tally::new(&pool.tests, fixed.iter().chain(&*added));
    added.sort_by_key(|&index| pool.tests[index].lines);
    for guest in (0..added.len()).rev() {
        for host in (0..added.len()).rev().filter(|&host| host != guest) {
            let pair = [added[host], added[guest]].map(|index| &pool.tests[index]);
            let Some(test) = merged(runner, &tally, pair)? else { continue };
            pair.into_iter().for_each(|old| tally.remove(old));
            tally.add(&test);
            added[host] = pool.add(test);
            added.remove(guest);
            break;
        }
    }
    Ok(())
}

/// The host's calls with the guest's last ones among them, if that does the job of both.
fn merged(
    runner: &mut Runner<'_>,
    tally: &Tally,
    [host, guest]: [&Test; 2],
) -> Result<Option<Test>, ExecError> {
    let is_long = guest.calls.len() > 1 && guest.lines > LEAST_SAVING + 3;
    let is_alike =
        is_long && host.calls.iter().any(|call| call.id == guest.calls[guest.calls.len() - 2].id);
    if !is_alike || !host.has_assertions() || !guest.has_assertions() || !runner.has_budget(1.0) {
        return Ok(None);
    }
    let mut needed = tally.only_in(&[host, guest]);
    let lines = (host.lines + guest.lines - LEAST_SAVING).min(MAX_LINES);
    let counts = 1..guest.calls.len().min(MAX_MOVED + 1);
    let ways =
        counts.flat_map(|count| (1..=host.calls.len()).rev().map(move |place| (count, place)));
    for (count, place) in ways {
        let (before, after) = host.calls.split_at(place);
        let bytes =
            join(&[before, &guest.calls[guest.calls.len() - count..], after].concat(), true);
        if let Some(test) = attempt(runner, (&bytes, host.steps + guest.steps), lines, &mut needed)?
        {
            return confirmed(runner, test, &mut needed);
        }
    }
    Ok(None)
}
