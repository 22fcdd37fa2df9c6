//! The stages. To add one, write its file and give it a row in [`all`].

mod counters;
mod descent;
mod domains;
mod fields;
mod guards;
mod havoc;
mod hints;
mod indirect;
mod inspection;
mod library;
mod mutation;
mod plain;
mod raised_limits;
mod replacement;
mod saturation;
mod solver;
mod tree;
mod walks;

use std::ops::ControlFlow;

use slalom_model::{Batch, Program, SiteId};

use super::agenda::{Agenda, Turn};
use super::bytes::Diet;
use super::relevance::Relevance;
use super::solve::{Question, answer};
use crate::probe::{Halt, Probe, Stop, unseen_steps};
use crate::{Part, Verdict};

/// One way of making inputs.
pub(crate) trait Stage {
    /// Does a short piece of work, of about a millisecond where the program allows. A stage that
    /// runs nothing has nothing to do, and is asked again later.
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop>;

    /// Whether it is to have the next turn, outside its share. This is asked before every turn.
    fn is_owed(&mut self, _probe: &Probe<'_>) -> bool {
        false
    }
}

/// What the scheduler tells a stage.
pub(crate) struct Context<'a> {
    /// The part that its work is counted under.
    pub part: Part,
    pub relevance: &'a Relevance,
    /// The steps that the stage has had.
    pub spent: u64,
}

/// A stage as the scheduler knows it.
pub(crate) struct Slot {
    pub part: Part,
    /// Its share of the steps while nothing is known of what pays.
    pub weight: f64,
    pub stage: Box<dyn Stage>,
}

/// Every stage that suits a program, in the order of their first turns.
pub(crate) fn all(program: &Program) -> Vec<Slot> {
    fn row<S: Stage + Default + 'static>(part: Part, weights: [f64; 3]) -> [Slot; 3] {
        weights.map(|weight| Slot { part, weight, stage: Box::new(S::default()) })
    }
    // The weights for typed values, for both, and for bytes.
    let rows = [
        row::<domains::Domains>(Part::Domains, [1.0, 1.0, 0.0]),
        row::<hints::Hints>(Part::Hints, [0.5, 0.5, 0.0]),
        row::<havoc::ByteMutation>(Part::Havoc, [0.0, 8.0, 20.0]),
        row::<replacement::Replacement>(Part::Replacement, [0.0, 1.5, 3.0]),
        row::<fields::Fields>(Part::Fields, [0.0, 1.0, 2.0]),
        row::<library::Library>(Part::Library, [1.0, 0.5, 0.2]),
        row::<descent::Descent>(Part::Descent, [2.0, 2.0, 0.3]),
        row::<walks::Walks>(Part::Walks, [3.0, 2.0, 0.0]),
        row::<mutation::Mutation>(Part::Mutation, [4.0, 4.0, 0.0]),
        row::<guards::Guards>(Part::Guards, [0.7, 0.7, 0.3]),
        row::<indirect::Indirect>(Part::Indirect, [1.0, 1.0, 0.3]),
        row::<counters::Counters>(Part::Counters, [0.5, 0.5, 0.0]),
        row::<saturation::Saturation>(Part::Saturation, [1.0, 0.0, 0.0]),
        row::<raised_limits::RaisedLimits>(Part::RaisedLimits, [1.0, 1.0, 0.3]),
        row::<tree::Tree>(
            Part::Tree,
            [0.5, if program.lengths.is_empty() { 0.5 } else { 0.0 }, 0.0],
        ),
        row::<plain::Plain>(Part::Plain, [0.2, 0.2, 0.1]),
        row::<solver::Solving>(Part::Solver, [24.0, 12.0, 2.0]),
        row::<inspection::Inspection>(Part::Sanitizer, [4.0, 6.0, 8.0]),
    ];
    let diet = Diet::of(program);
    let slots = rows.into_iter().map(|[values, mixed, bytes]| match diet {
        Diet::Values => values,
        Diet::Mixed => mixed,
        Diet::Bytes => bytes,
    });
    slots.filter(|slot| slot.weight > 0.0).collect()
}

/// Gives the next target of an agenda to `work`, as one activation. Its question allows
/// `executions` at first, and more at later turns.
fn work_on_target(
    probe: &mut Probe<'_>,
    context: &Context<'_>,
    turn: Option<Turn>,
    executions: u64,
    work: impl FnOnce(&mut Probe<'_>, Question) -> Result<(), Halt>,
) -> Result<(), Stop> {
    let Some(turn) = turn else { return Ok(()) };
    let executions = executions << (turn.tries + 1).trailing_zeros().min(5);
    // A long run gets fewer executions, so that no turn holds up the others for long.
    let executions = executions.min(64 + (executions << 13) / (turn.entry.steps as u64 + 1));
    probe.activate(context.part, Some(turn.wanted.site()), |probe| {
        if let Some(question) = Question::of_turn(probe, &turn, executions)?
            && let Some(input) = answer(work(probe, question))?
        {
            // The runs of a question end soon after it. See what lies beyond.
            probe.trace(&input, super::batch_for(probe, 2 * turn.entry.steps + 4_000).limits)?;
        }
        let flipped = probe.known.corpus.novelty.has_seen(turn.wanted);
        Ok(if flipped { Verdict::Flipped } else { Verdict::Failed })
    })?;
    Ok(())
}

/// Runs a batch as one activation. Slow runs end it early, at a few times the `steps` planned.
fn run_in_bulk(
    probe: &mut Probe<'_>,
    context: &Context<'_>,
    site: Option<SiteId>,
    batch: &Batch,
    steps: usize,
) -> Result<(), Stop> {
    let mut allowance = 8 * steps as u64;
    let work = |probe: &mut Probe<'_>| {
        probe.run(batch, &[], |_, run, _| {
            allowance = allowance.saturating_sub(unseen_steps(run));
            if allowance == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(Verdict::Finished)
    };
    probe.activate(context.part, site, work).map(drop)
}

impl Context<'_> {
    /// The stage's next turn on its agenda.
    fn next_target(&self, probe: &mut Probe<'_>, agenda: &mut Agenda) -> Option<Turn> {
        agenda.next(probe, self.relevance, self.spent, |_| true)
    }
}
