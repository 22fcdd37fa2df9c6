//! Whole searches: what they solve, what they keep, and when they stop.

mod support;

use slalom_engine::*;
use slalom_model::Predicate::{Equal, Greater, Less};
use slalom_model::ValueType::{F64, I32, I64, U8};
use slalom_model::{Goal, Limit, Outcome, Program, Termination, Test};
use support::*;

fn run_with(
    program: &Program,
    [fast, replay]: [Main; 2],
    config: &Config,
    log: &mut Log,
) -> Report {
    let (mut fast, mut replay) = (Script::new(program, fast), Script::new(program, replay));
    let report = search(program, config, [], &mut fast, &mut replay, log, Default::default())
        .expect("no fault");
    assert_eq!(report.progress.executions, fast.runs);
    assert_eq!(report.progress.tests, log.tests.len());
    report
}

fn run(program: &Program, main: Main, config: &Config) -> (Report, Log) {
    let mut log = Log::default();
    (run_with(program, [main; 2], config, &mut log), log)
}

fn numbers(test: &Test) -> Vec<i128> {
    test.values.iter().map(|value| value.integer()).collect()
}

fn reaching(log: &Log, site: u32, direction: bool) -> Vec<&Test> {
    let goal = Goal::Reach(Outcome::new(site, direction));
    log.tests.iter().filter(|test| test.goals.contains(&goal)).collect()
}

/// §2: two tests cover both comparisons, but it takes four to cover the branches on their results.
#[test]
fn inputs_that_add_only_a_branch_on_stored_booleans_are_kept() {
    let program = program([read(I32), stored(Equal), stored(Equal), branch(), branch(), branch()]);
    let main: Main = |m| {
        let (x, y) = (m.read(0)?, m.read(0)?);
        let (b1, b2) = (m.compare(1, x, 1)?, m.compare(2, y, 1)?);
        let inner = if m.branch(3, b1)? { 4 } else { 5 };
        m.branch(inner, b2).map(drop)
    };
    let (report, _) =
        run(&program, main, &Config { disabled: vec![Part::Recovery], ..config(10_000) });
    assert_eq!((report.progress.booleans, report.progress.branches), (4, 5));
    // A restart goes on to the nodes whose comparisons are already covered.
    let (report, log) = run(&program, main, &config(10_000));
    assert_eq!((report.progress.booleans, report.progress.branches), (4, 6));
    assert_eq!((report.stop_reason, log.tests.len()), (StopReason::Covered, 4));
}

/// §3: `foo` is covered by its first call, and only the context shows that the second is not.
#[test]
fn a_comparison_is_covered_in_each_calling_context() {
    fn main<const SECOND: u32>(m: &mut Machine<'_>) -> Result<(), Termination> {
        let (x, y) = (m.read(0)?, m.read(0)?);
        for (context, value) in [(1, x), (SECOND, y)] {
            m.context = context;
            if !m.compare(1, value, 123_456)? {
                return Ok(());
            }
        }
        m.error(2)
    }
    let program = program([read(I32), compare(Equal), error(), branch()]);
    let config = Config { disabled: vec![Part::Recovery], ..config(10_000) };
    assert!(run(&program, main::<2>, &config).0.error_reached);
    assert!(!run(&program, main::<1>, &config).0.error_reached);
}

/// §4.1.
#[test]
fn the_one_char_above_254_is_found() {
    let program = program([read(U8), compare(Greater)]);
    let main: Main = |m| {
        let x = m.read(0)?;
        m.compare(1, x, 254).map(drop)
    };
    // Sensitivity's extremes would hit it; the descent must cross the boundary by itself too.
    for disabled in [vec![], vec![Part::Sensitivity]] {
        let (_, log) = run(&program, main, &Config { disabled, ..config(60) });
        assert_eq!(log.tests.iter().map(numbers).collect::<Vec<_>>(), [[0], [255]]);
    }
}

#[test]
fn descent_solves_64_bit_and_floating_point_comparisons() {
    let program =
        program([read(I64), read(F64), compare(Equal), compare_floats(Less), compare(Equal)]);
    let main: Main = |m| {
        let (x, y) = (m.read(0)?, m.read_float(1)?);
        m.compare(2, x, 0x1234_5678_9abc_def1)?;
        m.compare_floats(3, (3.0 * y - 1234.5).abs(), 1e-6)?;
        let (a, b) = (m.read(0)? as i32, m.read(0)? as i32);
        m.compare(4, 1000 * i64::from(a) + i64::from(b), 987_654_321).map(drop)
    };
    for seed in 0..5 {
        let (report, _) = run(&program, main, &Config { seed, ..config(5_000) });
        assert_eq!(report.stop_reason, StopReason::Covered, "seed {seed}");
    }
}

#[test]
fn a_flip_that_ends_in_a_crash_is_booked_as_a_flip() {
    let program = program([read(I32), compare(Equal), error(), branch()]);
    let main: Main = |m| {
        let x = m.read(0)?;
        if m.compare(1, x, 123_456)? { m.error(2) } else { Ok(()) }
    };
    let (_, log) = run(&program, main, &config(10_000));
    let descent = log.activations.iter().find(|one| one.part == Part::TypedDescent).unwrap();
    assert_eq!((descent.site, descent.finds, descent.verdict), (Some(1), 1, Verdict::Flipped));
}

#[test]
fn only_what_the_replay_build_reaches_counts() {
    let program = program([read(I32), compare(Equal), error()]);
    let fast: Main = |m| {
        let x = m.read(0)?;
        if m.compare(1, x, 77)? { m.error(2) } else { Ok(()) }
    };
    let replay: Main = |m| {
        m.read(0)?;
        m.compare(1, 0, 77).map(drop)
    };
    let mut log = Log::default();
    let report = run_with(&program, [fast, replay], &config(10_000), &mut log);
    assert_eq!((report.progress.branches, report.unconfirmed_branches), (1, 1));
    assert!(!report.error_reached && report.crashes.is_empty());
    assert_eq!(log.tests.len(), 1);
}

#[test]
fn the_search_goes_on_after_a_branch_that_only_the_replay_build_takes() {
    let program = program([read(I32), compare(Greater)]);
    let zeroed: Main = |m| m.read(0).and_then(|_| m.compare(1, 0, 0)).map(drop);
    let real: Main = |m| m.read(0).and_then(|x| m.compare(1, x, 0)).map(drop);
    let config = Config { strategy: Strategy::Full, ..config(300_000) };
    let reasons = [zeroed, real].map(|fast| {
        let (mut fast, mut real) = (Script::new(&program, fast), Script::new(&program, real));
        let (log, services) = (&mut Log::default(), Services::default());
        let report = search(&program, &config, [], &mut fast, &mut real, log, services).unwrap();
        assert_eq!(report.progress.branches, 2);
        report.stop_reason
    });
    assert_eq!(reasons, [StopReason::Executions, StopReason::Covered]);
}

#[test]
fn a_clean_test_is_added_for_what_only_a_crash_had_reached() {
    let program = program([read(I32), compare(Less), compare(Equal), branch()]);
    let main: Main = |m| {
        let (x, y) = (m.read(0)?, m.read(0)?);
        m.compare(1, x, 1000)?;
        if m.compare(2, y, 0)? { Err(Termination::Signal(8)) } else { Ok(()) }
    };
    let (report, log) = run(&program, main, &config(10_000));
    let endings: Vec<_> = reaching(&log, 1, true).iter().map(|test| test.termination).collect();
    assert_eq!(endings, [Termination::Signal(8), Termination::Returned]);
    assert_eq!(report.crashes.len(), 1);
}

#[test]
fn a_test_is_cut_short_before_a_crash_that_its_goal_does_not_need() {
    let program = program([read(I32), compare(Equal)]);
    let main: Main = |m| {
        let x = m.read(0)?;
        if m.compare(1, x, 77)? { m.read(0).and(Err(Termination::Signal(11))) } else { Ok(()) }
    };
    let (_, log) = run(&program, main, &config(10_000));
    let tests: Vec<_> =
        reaching(&log, 1, true).iter().map(|test| (numbers(test), test.termination)).collect();
    assert_eq!(
        tests,
        [(vec![77], Termination::InputEnded), (vec![77, 0], Termination::Signal(11))]
    );
}

#[test]
fn a_test_that_there_is_no_time_to_write_is_neither_kept_nor_counted() {
    let program = program([read(I32), compare(Equal), compare(Equal)]);
    let main: Main = |m| {
        let x = m.read(0)?;
        if m.compare(1, x, 77)? {
            (0..400).try_for_each(|_| m.read(0).map(drop))?;
            m.compare(2, x, 77)?;
        }
        Ok(())
    };
    let mut log = Log { most_values: Some(100), ..Log::default() };
    let report = run_with(&program, [main; 2], &config(2_000), &mut log);
    assert!(log.tests.iter().all(|test| test.values.len() <= 100));
    assert_eq!((report.progress.booleans, report.progress.tests), (1, 1));
    assert_eq!(run(&program, main, &config(2_000)).0.progress.booleans, 3);
}

/// A program whose tree has no end, and whose last comparison is never true.
fn endless() -> (Program, Main) {
    let main: Main = |m| {
        let mut sum = 0;
        loop {
            let x = m.read(0)?;
            if !m.compare(1, x, 1000)? {
                return m.compare(3, sum, -1).map(drop);
            }
            sum += i64::from(m.compare(2, x % 1000, 345)?);
        }
    };
    (program([read(I32), compare(Greater), compare(Equal), compare(Equal)]), main)
}

#[test]
fn the_budget_is_kept_exactly_and_all_of_it_is_booked() {
    let (program, main) = endless();
    for budget in [1, 2, 37, 500, 4_321] {
        let (report, _) = run(&program, main, &config(budget));
        assert_eq!(report.stop_reason, StopReason::Executions);
        assert_eq!(report.progress.executions, budget);
        let booked: u64 = report.accounts.values().map(|account| account.executions).sum();
        assert_eq!(booked, budget - 1, "all but the empty input");
    }
}

#[test]
fn the_seed_decides_the_search() {
    let (program, main) = endless();
    let with = |seed| run(&program, main, &Config { seed, ..config(20_000) });
    assert_eq!(with(7), with(7));
    assert_ne!(with(7).1, with(8).1);
}

#[test]
fn the_search_for_an_error_stops_at_it() {
    let program = program([read(I32), compare(Equal), error(), branch()]);
    let main: Main = |m| {
        let x = m.read(0)?;
        if m.compare(1, x, 4)? { m.error(2) } else { Ok(()) }
    };
    let (report, log) = run(&program, main, &Config { aim: Aim::Error, ..config(10_000) });
    assert_eq!(report.stop_reason, StopReason::ErrorReached);
    assert_eq!(log.tests.last().map(numbers), Some(vec![4]));
}

#[test]
fn a_search_with_nothing_left_to_try_ends_by_itself() {
    let program = program([read(U8), compare(Equal)]);
    let main: Main = |m| {
        let x = m.read(0)?;
        m.compare(1, x * x, 2).map(drop)
    };
    let (report, _) = run(&program, main, &config(u64::MAX));
    assert_eq!((report.stop_reason, report.progress.branches), (StopReason::Exhausted, 1));
}

#[test]
fn the_optimizer_runs_before_the_time_or_the_executions_end() {
    let (mut program, _) = endless();
    program.sites.extend([compare(Less), error()]);
    let main: Main = |m| {
        let x = m.read(0)?;
        if !m.compare(2, x, 0)? {
            return endless().1(m);
        }
        (0..=2_000).try_for_each(|step| m.compare(4, step, 2_000).map(drop))?;
        m.error(5)
    };
    for (budget, deadlines) in [(5_000, None), (u64::MAX, Some((4_000, 5_000)))] {
        let mut config = config(budget);
        config.limits.trace = 500;
        let mut log = Log { deadlines, ..Log::default() };
        let report = run_with(&program, [main; 2], &config, &mut log);
        assert!(report.limits_hit.contains_key(&Limit::Trace));
        assert!(report.accounts.contains_key(&Part::Optimizer) && report.error_reached);
    }
}

#[test]
fn a_program_that_is_not_deterministic_is_searched_as_far_as_it_is() {
    let program = program([read(I32), compare(Equal), compare(Equal), compare(Equal)]);
    let main: Main = |m| {
        let x = m.read(0)?;
        m.compare(1, x, 123_456)?;
        m.compare(2, m.earlier_runs as i64, 0)?;
        m.compare(3, 0, 1).map(drop)
    };
    let config = Config { disabled: vec![Part::Recovery], ..config(10_000) };
    let (report, log) = run(&program, main, &config);
    assert!(report.nondeterministic);
    assert_eq!(reaching(&log, 1, true).len(), 1);
}
