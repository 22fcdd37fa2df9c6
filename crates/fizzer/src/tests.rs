//! The report's worked examples that look inside the tree, and the tree's bound on memory.

#[path = "../tests/support/script.rs"]
mod script;

use std::ops::ControlFlow;

use slalom_model::Predicate::{Equal, Greater, Less, NotEqual};
use slalom_model::ValueType::{I32, U8};
use slalom_model::search::{Activation, Config, Halt, Part, Stop};
use slalom_model::{
    Batch, Difference, Event, Executor, Limits, Program, Run, SiteKind, Termination,
};

use self::script::*;
use crate::fuzzer::Analyses;
use crate::objective::Objective;
use crate::path::Path;
use crate::runner::{Runner, Spent, State, TreeRunner};
use crate::tree::{Label, NodeId, Tree};
use crate::typed_descent::TypedDescent;
use crate::{binary_descent, sensitivity};

/// Runs a script with no budget. Its finds are the runs that call `reach_error`.
struct Engine<'a> {
    program: &'a Program,
    config: &'a Config,
    script: Script<'a>,
    errors: u64,
}

impl<'a> Runner<'a> for Engine<'a> {
    fn program(&self) -> &'a Program {
        self.program
    }

    fn config(&self) -> &'a Config {
        self.config
    }

    fn limits(&self) -> Limits {
        self.config.limits
    }

    fn spent(&self) -> Spent {
        Spent { executions: self.script.runs, finds: self.errors }
    }

    fn check(&mut self) -> Result<(), Stop> {
        assert!(self.script.runs < 1_000_000, "the search does not end");
        Ok(())
    }

    fn is_wrapping_up(&self) -> bool {
        false
    }

    fn has_all_branches(&self) -> bool {
        false
    }

    fn run_against(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        each: &mut dyn FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        let mut difference = Difference::default();
        Ok(self.script.run(batch, &mut |index, run| {
            let is_error = |outcome| self.program.site(outcome).kind == SiteKind::Error;
            self.errors += u64::from(run.last.is_some_and(is_error));
            difference.compute(run.events, reference);
            each(index, run, &difference)
        })?)
    }

    fn begin(&mut self, _: Part) {}

    fn book(&mut self, _: Activation) -> Result<(), Stop> {
        Ok(())
    }

    fn mapped(&mut self, _: &[Event]) {}

    fn imported(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        Ok(None)
    }
}

/// Runs `test` on a runner whose tree is empty.
fn with_runner(program: Program, main: Main, test: impl FnOnce(&mut TreeRunner<'_, '_>)) {
    let (program, config) = (&program, &config(1_000_000));
    let mut engine = Engine { program, config, script: Script::new(program, main), errors: 0 };
    test(&mut TreeRunner::new(&mut engine, &mut State::new(program, config.seed)));
}

fn path(runner: &mut TreeRunner<'_, '_>, node: NodeId) -> Path {
    Path::towards(runner, node).unwrap().unwrap()
}

/// The sensitive bytes of each node on the way to `node`.
fn sensitivity(runner: &mut TreeRunner<'_, '_>, node: NodeId) -> Vec<Vec<u32>> {
    let path = path(runner, node);
    sensitivity::run(runner, &path).unwrap();
    let tree = &runner.state.tree;
    let bytes = |node: NodeId| tree[node].sensitive_bytes.iter().cloned().flatten().collect();
    tree.path(node).into_iter().map(bytes).collect()
}

/// §5.1, with a byte on each side that nothing depends on. From 1, the second comparison is
/// reached only by 7, two bits away: no single flip shows it, but the extreme of all ones does.
#[test]
fn sensitivity_finds_the_byte_of_the_reports_example() {
    let main: Main = |m| {
        let [_, c, _] = [m.read(0)?, m.read(0)? & 7, m.read(0)?];
        if m.compare(1, (c ^ 7) * (c ^ 1), 0)? {
            return Ok(());
        }
        m.compare(2, c, 2).map(drop)
    };
    let program = program([read(U8), compare(NotEqual), compare(Greater)]);
    with_runner(program.clone(), main, |runner| {
        runner.map(&[0, 0, 0]).unwrap();
        sensitivity(runner, 0);
        // The input is mapped and run again; then each byte has 8 flips and 2 extremes.
        assert_eq!(runner.executions(), 2 + 3 * (8 + 2));
    });
    with_runner(program, main, |runner| {
        runner.map(&[0, 1, 0]).unwrap();
        assert_eq!(sensitivity(runner, 1), [[1], [1]]);
    });
}

#[test]
fn a_distance_that_changes_by_itself_is_not_laid_to_later_bytes() {
    let main: Main = |m| {
        m.read(0)?;
        m.compare(1, m.earlier_runs as i64, -1)?;
        let x = m.read(0)?;
        m.compare(2, x, 1000).map(drop)
    };
    with_runner(program([read(U8), compare(Equal), compare(Equal)]), main, |runner| {
        runner.map(&[]).unwrap();
        assert_eq!(sensitivity(runner, 1), [[0], [1]]);
    });
}

/// Descends on the root from `start` alone, and returns the input that flips it.
fn descend_from(main: Main, start: u8) -> Option<u8> {
    let mut result = None;
    with_runner(program([read(U8), after_xor(Equal)]), main, |runner| {
        runner.map(&[start]).unwrap();
        runner.state.tree.add_sensitive_bytes(0, std::iter::once(0..1).collect());
        let path = path(runner, 0);
        let mut objective = Objective::new(runner, path);
        assert!(TypedDescent::new(runner, &objective).is_none(), "an xor rules it out");
        if let Err(Halt::Flipped(input)) =
            binary_descent::descend(runner, &mut objective, vec![start])
        {
            result = Some(input[0]);
        }
    });
    result
}

/// §5.4: no single flip takes 3 closer to 4. The four bits that do not matter are carried along.
#[test]
fn a_carry_leaves_a_local_minimum() {
    let main: Main = |m| {
        let x = m.read(0)? & 15;
        m.compare(1, x, 4).map(drop)
    };
    assert_eq!(descend_from(main, 0b0011).map(|x| x & 15), Some(0b0100));
}

/// §5.4: with two bits swapped, the carry must follow their measured importance.
#[test]
fn a_carry_follows_the_importance_of_bits() {
    let main: Main = |m| {
        let x = m.read(0)? & 15;
        m.compare(1, (x & 1) << 3 | x & 6 | (x & 8) >> 3, 4).map(drop)
    };
    assert_eq!(descend_from(main, 0b1010).map(|x| x & 15), Some(0b0100));
}

/// Reads three bytes. The third says how the run goes on after the first comparison.
fn two_comparisons(m: &mut Machine<'_>) -> Result<(), Termination> {
    let [x, y, ending] = [m.read(0)?, m.read(0)?, m.read(0)?];
    m.compare(1, x, 100)?;
    match ending {
        0 => m.compare(2, y, 100).map(drop),
        1 => Ok(()),
        _ => Err(Termination::Aborted),
    }
}

fn with_two_comparisons(test: impl FnOnce(&mut TreeRunner<'_, '_>)) {
    with_runner(program([read(U8), compare(Less), compare(Less)]), two_comparisons, test);
}

#[test]
fn labels_only_rise() {
    with_two_comparisons(|runner| {
        let labels = [2, 1, 2, 0, 1].map(|ending| {
            runner.map(&[0, 0, ending]).unwrap();
            runner.state.tree[0].labels
        });
        let (crash, normal, visited) = (Label::EndExceptional, Label::EndNormal, Label::Visited);
        let expected = [crash, normal, normal, visited, visited];
        assert_eq!(labels, expected.map(|label| [Label::NotVisited, label]));
    });
}

#[test]
fn a_node_keeps_the_input_whose_whole_path_weighs_least() {
    with_two_comparisons(|runner| {
        // The weights at the second node are 10² + 10², 50² + 1² and 12² + 2².
        let kept = [[90, 90, 0], [50, 99, 0], [88, 98, 0]].map(|input| {
            runner.map(&input).unwrap();
            [0, 1].map(|node| runner.state.tree[node].input[0])
        });
        assert_eq!(kept, [[90, 90], [90, 90], [90, 88]]);
        assert_eq!(runner.state.tree[1].distance, 2.0);
    });
}

#[test]
fn nodes_close_from_the_leaves_up_and_open_for_a_new_child() {
    with_two_comparisons(|runner| {
        runner.map(&[0, 0, 0]).unwrap();
        let tree = &mut runner.state.tree;
        tree[0].sensitivity_done = true;
        tree.close_upwards(0);
        assert!(!tree[0].is_open() && !tree[0].closed, "its child is open");

        tree.add_sensitive_bytes(1, std::iter::once(1..2).collect());
        (tree[1].sensitivity_done, tree[1].bitshare_done) = (true, true);
        assert!(tree[1].is_open());
        tree[1].descent_done = true;
        tree.close_upwards(1);
        assert!(tree[0].closed && tree[1].closed);

        runner.map(&[200, 0, 0]).unwrap();
        let tree = &runner.state.tree;
        assert_eq!([0, 1, 2].map(|node| tree[node].closed), [false, true, false]);
        assert_eq!([0, 1, 2].map(|node| tree[node].height), [1, 1, 1]);
    });
}

#[test]
fn one_direction_can_lead_to_several_ids() {
    let main: Main = |m| {
        let x = m.read(0)?;
        m.compare(1, x, 100)?;
        m.compare(2 + (x & 1) as u32, x, 100).map(drop)
    };
    with_runner(program([read(U8), compare(Less), compare(Less), compare(Less)]), main, |runner| {
        [0, 1, 2, 3].into_iter().for_each(|x| runner.map(&[x]).unwrap());
        assert_eq!((runner.state.tree.len(), runner.state.tree.children(0, true).count()), (3, 2));
    });
}

#[test]
fn a_full_tree_is_replanted_and_keeps_its_progress() {
    let main: Main = |m| {
        let mut hits = 0;
        let mut round = 0;
        while m.compare(4, round, 10)? {
            let x = m.read(0)?;
            hits += i64::from(m.compare(1, x, 1000 + 37 * round)?);
            round += 1;
        }
        if m.compare(2, hits, 10)? { m.error(3) } else { Ok(()) }
    };
    with_runner(
        program([read(I32), compare(Equal), compare(Equal), error(), compare(Less)]),
        main,
        |runner| {
            let most_nodes = 100;
            runner.state.tree =
                Tree::new(runner.program, most_nodes * size_of::<crate::tree::Node>());
            runner.map(&[]).unwrap();
            let (mut analyses, mut replantings) = (Analyses::default(), 0);
            while runner.engine.spent().finds == 0 {
                let before = runner.state.tree.len();
                assert!(analyses.run_next(runner).unwrap());
                replantings += usize::from(runner.state.tree.len() < before);
                assert!(
                    runner.state.tree.len() as usize <= most_nodes + 25,
                    "one trace past it at most"
                );
            }
            assert!(replantings > 1, "{replantings}");
        },
    );
}
