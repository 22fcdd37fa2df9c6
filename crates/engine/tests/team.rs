//! A search as one of a team, whose other members the tests play.

#![cfg(test)]

mod support;

use std::collections::VecDeque;

use slalom_engine::*;
use slalom_model::Predicate::Equal;
use slalom_model::ValueType::I32;
use slalom_model::{Fuel, Program};
use support::*;

#[derive(Default)]
struct Others {
    share: Share,
    arrivals: VecDeque<Arrival>,
    /// What comes in only once the search is over.
    last_words: Option<Arrival>,
}

impl Team for Others {
    fn next(&mut self) -> Result<Option<Arrival>, HostError> {
        Ok(self.arrivals.pop_front())
    }

    fn share(&self) -> Share {
        self.share
    }

    fn close(&mut self, _: StopReason) {
        self.arrivals.extend(self.last_words.take());
    }
}

/// The full strategy with no stage but one.
fn only(stage: Part, max_executions: u64) -> Config {
    let disabled = Part::ALL.iter().copied().filter(|&part| part != stage).collect();
    Config { strategy: Strategy::Full, disabled, ..config(max_executions) }
}

fn run(program: &Program, main: Main, config: &Config, team: &mut Others) -> (Report, Log) {
    let (mut fast, mut replay) = (Script::new(program, main), Script::new(program, main));
    let (mut log, services) =
        (Log::default(), Services { team: Some(team), ..Services::default() });
    (search(program, config, [], &mut fast, &mut replay, &mut log, services).unwrap(), log)
}

#[test]
fn a_search_works_on_its_own_targets_first_and_then_on_the_others() {
    let program = program([read(I32)].into_iter().chain((0..8).map(|_| compare(Equal))));
    let main: Main = |m| {
        let value = m.read(0)?;
        (1..=8).try_for_each(|site| m.compare(site, value, 12_345 * i64::from(site)).map(drop))
    };
    for index in 0..2 {
        let share = Share { index, others: 1 };
        let mut team = Others { share, ..Others::default() };
        let (report, log) = run(&program, main, &only(Part::Descent, 10_000), &mut team);
        let sites = log.activations.iter().filter_map(|activation| activation.site);
        let is_own: Vec<_> = sites.map(|site| share.has(site)).collect();
        assert!(is_own[0] && is_own.contains(&false) && is_own.is_sorted_by(|a, b| a >= b));
        assert_eq!(report.stop_reason, StopReason::Covered);
    }
}

#[test]
fn anothers_test_counts_even_after_the_end_and_is_not_kept_twice() {
    let program = program([read(I32), compare(Equal), error()]);
    let main: Main = |m| {
        let value = m.read(0)?;
        if m.compare(1, value, 123_456_789)? { m.error(2) } else { Ok(()) }
    };
    let config = Config { aim: Aim::Error, ..only(Part::Mutation, 10) };
    let mut executor = Script::new(&program, main);
    let mut replay = Replayer::new(&program, &mut executor, config.limits);
    let test = replay.confirm(&123_456_789_i32.to_le_bytes(), Fuel(3)).unwrap();
    let mut team = Others { last_words: Some(Arrival::Test(test)), ..Others::default() };
    let (report, log) = run(&program, main, &config, &mut team);
    assert_eq!((report.stop_reason, report.progress.branches), (StopReason::ErrorReached, 2));
    assert_eq!(log.tests.len(), 1);
}
