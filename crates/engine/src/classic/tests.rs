//! The report's worked examples that look inside the tree, and the tree's bound on memory.

#[path = "../../tests/support/mod.rs"]
mod support;

use slalom_model::Predicate::{Equal, Greater, Less, NotEqual};
use slalom_model::ValueType::{I32, U8};
use slalom_model::{Program, Termination};

use self::support::*;
use super::*;
use crate::tree::Label;
use crate::{Activation, Aim, Config, Host, HostError, Pace, Progress, Strategy};

/// Runs `test` on a probe whose tree is empty. The program gets a branch that is never covered.
fn with_probe(mut program: Program, main: Main, test: impl FnOnce(&mut Probe<'_>)) {
    program.sites.push(branch());
    let (mut fast, mut witness) = (Script::new(&program, main), Script::new(&program, main));
    let (config, mut log) = (config(1_000_000), Log::default());
    test(&mut Probe::new(&program, &config, &mut fast, &mut witness, &mut log));
}

fn path(probe: &mut Probe<'_>, node: NodeId) -> Path {
    Path::towards(probe, node).unwrap().unwrap()
}

/// The sensitive bytes of each node on the way to `node`.
fn sensitivity(probe: &mut Probe<'_>, node: NodeId) -> Vec<Vec<u32>> {
    let mut analysis = Sensitivity::new(path(probe, node));
    while !analysis.advance(probe).unwrap() {}
    let tree = &probe.known.tree;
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
    with_probe(program.clone(), main, |probe| {
        probe.map(&[0, 0, 0]).unwrap();
        let mut analysis = Sensitivity::new(path(probe, 0));
        assert!(analysis.advance(probe).unwrap());
        // The input is mapped and run again; then each byte has 8 flips and 2 extremes.
        assert_eq!(probe.executions, 2 + 3 * (8 + 2));
    });
    with_probe(program, main, |probe| {
        probe.map(&[0, 1, 0]).unwrap();
        assert_eq!(sensitivity(probe, 1), [[1], [1]]);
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
    with_probe(program([read(U8), compare(Equal), compare(Equal)]), main, |probe| {
        probe.map(&[]).unwrap();
        assert_eq!(sensitivity(probe, 1), [[0], [1]]);
    });
}

/// Descends on the root from `start` alone, and returns the input that flips it.
fn descend_from(main: Main, start: u8) -> Option<u8> {
    let mut result = None;
    with_probe(program([read(U8), after_xor(Equal)]), main, |probe| {
        probe.map(&[start]).unwrap();
        probe.known.tree.add_sensitive_bytes(0, std::iter::once(0..1).collect());
        let path = path(probe, 0);
        let mut objective = Objective::new(probe, path);
        assert!(TypedDescent::new(probe, &objective).is_none(), "an xor rules it out");
        let mut descent = BinaryDescent::starting_at(probe, &mut objective, vec![start]);
        result = loop {
            match descent.advance(probe, &mut objective) {
                Ok(()) => {}
                Err(Halt::Flipped(input)) => break Some(input[0]),
                Err(_) => break None,
            }
        };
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

fn with_two_comparisons(test: impl FnOnce(&mut Probe<'_>)) {
    with_probe(program([read(U8), compare(Less), compare(Less)]), two_comparisons, test);
}

#[test]
fn labels_only_rise() {
    with_two_comparisons(|probe| {
        let labels = [2, 1, 2, 0, 1].map(|ending| {
            probe.map(&[0, 0, ending]).unwrap();
            probe.known.tree[0].labels
        });
        let (crash, normal, visited) = (Label::EndExceptional, Label::EndNormal, Label::Visited);
        let expected = [crash, normal, normal, visited, visited];
        assert_eq!(labels, expected.map(|label| [Label::NotVisited, label]));
    });
}

#[test]
fn a_node_keeps_the_input_whose_whole_path_weighs_least() {
    with_two_comparisons(|probe| {
        // The weights at the second node are 10² + 10², 50² + 1² and 12² + 2².
        let kept = [[90, 90, 0], [50, 99, 0], [88, 98, 0]].map(|input| {
            probe.map(&input).unwrap();
            [0, 1].map(|node| probe.known.tree[node].input[0])
        });
        assert_eq!(kept, [[90, 90], [90, 90], [90, 88]]);
        assert_eq!(probe.known.tree[1].distance, 2.0);
    });
}

#[test]
fn nodes_close_from_the_leaves_up_and_open_for_a_new_child() {
    with_two_comparisons(|probe| {
        probe.map(&[0, 0, 0]).unwrap();
        let tree = &mut probe.known.tree;
        tree[0].sensitivity_done = true;
        tree.close_upwards(0);
        assert!(!tree[0].is_open() && !tree[0].closed, "its child is open");

        tree.add_sensitive_bytes(1, std::iter::once(1..2).collect());
        (tree[1].sensitivity_done, tree[1].bitshare_done) = (true, true);
        assert!(tree[1].is_open());
        tree[1].descent_done = true;
        tree.close_upwards(1);
        assert!(tree[0].closed && tree[1].closed);

        probe.map(&[200, 0, 0]).unwrap();
        let tree = &probe.known.tree;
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
    with_probe(program([read(U8), compare(Less), compare(Less), compare(Less)]), main, |probe| {
        [0, 1, 2, 3].into_iter().for_each(|x| probe.map(&[x]).unwrap());
        assert_eq!((probe.known.tree.len(), probe.known.tree.children(0, true).count()), (3, 2));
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
    with_probe(
        program([read(I32), compare(Equal), compare(Equal), error(), compare(Less)]),
        main,
        |probe| {
            let most_nodes = 100;
            probe.known.tree =
                Tree::new(probe.program, most_nodes * size_of::<crate::tree::Node>());
            probe.start([]).unwrap();
            let (mut classic, mut replantings) = (Classic::default(), 0);
            while !probe.known.keeper.error_reached {
                let before = probe.known.tree.len();
                assert!(classic.advance(probe).unwrap());
                replantings += usize::from(probe.known.tree.len() < before);
                assert!(
                    probe.known.tree.len() as usize <= most_nodes + 25,
                    "one trace past it at most"
                );
            }
            assert!(replantings > 1, "{replantings}");
        },
    );
}
