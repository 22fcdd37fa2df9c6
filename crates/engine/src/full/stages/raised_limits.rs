//! Raised limits: reruns inputs that hit a limit while they were still making progress, as long
//! fills and deep recursions do.

use std::ops::{ControlFlow, Range};

use rand::Rng;
use rand::seq::IteratorRandom;
use rustc_hash::FxHashMap;
use slalom_model::{Event, Outcome, SiteId, Tail, Termination};

use super::{Context, Stage};
use crate::Verdict;
use crate::distance::Gauge;
use crate::full::batch_for;
use crate::input::{Field, Number};
use crate::probe::{Probe, Stop};

/// A run is given this many times the steps that its nearest target needs, for what follows that.
const ALLOWANCE: f64 = 12.0;
/// The powers of two of counts that are large, and yet can be counted to.
const LARGE_COUNTS: Range<f64> = 12.0..20.0;

#[derive(Default)]
pub(super) struct RaisedLimits {
    /// For each site at which runs were ended, how many were rerun.
    tries: FxHashMap<SiteId, u32>,
    /// Inputs whose long run ended by itself or found something, and its steps. The branches
    /// behind a long fill depend on what it was filled with, so they get other tails.
    long_runs: Vec<(Vec<u8>, usize)>,
}

impl Stage for RaisedLimits {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let reads = probe.known.read_input;
        if reads
            && !self.long_runs.is_empty()
            && (probe.known.overruns.is_empty() || probe.rng.random())
        {
            let (input, steps) = self.long_runs.remove(0);
            probe.activate(context.part, None, |probe| self.rerun(probe, input, steps, true))?;
            return Ok(());
        }
        let tries = |site: &SiteId| self.tries.get(site).copied().unwrap_or(0);
        let Some(site) = probe.known.overruns.keys().copied().min_by_key(tries) else {
            return Ok(());
        };
        let (mut input, tries) =
            (probe.known.overruns.remove(&site).unwrap_or_default(), tries(&site));
        if !reads && tries > 0 {
            return Ok(());
        }
        self.tries.insert(site, tries + 1);
        probe.activate(context.part, Some(site), |probe| {
            let mut trace = probe.trace(&input, probe.limits())?;
            if tries % 2 == 1 && shrink_a_count(probe, &trace.input.fields, &mut input) {
                trace = probe.trace(&input, probe.limits())?;
            }
            // That run has put the input back. Leave the place to another, if there can be one.
            if !trace.input.fields.is_empty() {
                probe.known.overruns.remove(&site);
            }
            let most = probe.config.limits.steps as f64;
            let blind = (trace.events.len() as f64 + 100.0)
                * f64::from(4 << (2 * (tries + 1).trailing_zeros().min(5)));
            // A loop whose exit is covered may still end otherwise after many rounds, by overflow
            // say. That is less sure to pay, so it gets only what the stage has earned.
            let earned = (context.spent as f64 / 4.0 + 1e6).min(most);
            let to_target =
                steps_to_flip(probe, &trace.events, |outcome| probe.known.keeper.lacks(outcome));
            let steps = match (to_target, steps_to_flip(probe, &trace.events, |_| true)) {
                _ if trace.input.fields.is_empty() => most,
                (Some(needed), _) if needed < most => (needed * ALLOWANCE).max(blind),
                (_, Some(needed)) if needed < earned => (needed * 2.0).max(blind),
                _ => blind,
            };
            self.rerun(probe, input, steps.min(most) as usize, tries > 0)
        })?;
        Ok(())
    }
}

impl RaisedLimits {
    fn rerun(
        &mut self,
        probe: &mut Probe<'_>,
        input: Vec<u8>,
        steps: usize,
        vary: bool,
    ) -> Result<Verdict, Stop> {
        let mut batch = batch_for(probe, steps);
        let variety = [1, 1, 2, 16][probe.rng.random_range(0..4)];
        batch.domains = probe.known.corpus.readers.new_table(variety, None, &mut probe.rng);
        batch.push(&input, if vary { Tail::Draw(probe.rng.random()) } else { probe.fill() });
        let (tests, mut ended, mut length) = (probe.known.keeper.progress.tests, false, 0);
        probe.run(&batch, &[], |_, run, _| {
            (ended, length) =
                (!matches!(run.ending.termination, Termination::Limit(_)), run.steps as usize);
            ControlFlow::Continue(())
        })?;
        let paid = probe.known.keeper.progress.tests > tests;
        if paid || (ended && probe.rng.random_ratio(3, 4)) {
            let steps = if ended { steps.max(2 * length) } else { steps.saturating_mul(8) };
            let copies = if paid { 3 } else { 1 };
            self.long_runs.extend(
                std::iter::repeat_n((input, steps), copies).take(16 - self.long_runs.len()),
            );
        }
        Ok(Verdict::Finished)
    }
}

/// Gives a huge value, which may be a count that no run can finish, a size that one can.
/// Returns whether there was such a value.
fn shrink_a_count(probe: &mut Probe<'_>, fields: &[Field], input: &mut [u8]) -> bool {
    let is_huge = |field: &&Field| {
        !field.ty.is_float()
            && field.range().end <= input.len()
            && field.number(input).as_f64() > LARGE_COUNTS.end.exp2()
    };
    let Some(field) = fields.iter().take(8).filter(is_huge).choose(&mut probe.rng) else {
        return false;
    };
    field.set_number(input, Number::Float(probe.rng.random_range(LARGE_COUNTS).exp2()));
    true
}

/// The steps after which the first `sought` outcome comes, if its distance goes on shrinking as it
/// has in the second half of a run.
fn steps_to_flip(
    probe: &Probe<'_>,
    events: &[Event],
    sought: impl Fn(Outcome) -> bool,
) -> Option<f64> {
    let mut visits: FxHashMap<Outcome, (usize, usize)> = FxHashMap::default();
    for (index, event) in events.iter().enumerate().skip(events.len() / 2) {
        if sought(event.outcome.opposite()) {
            visits.entry(event.outcome).or_insert((index, index)).1 = index;
        }
    }
    let one_way = visits.iter().filter(|(outcome, _)| !visits.contains_key(&outcome.opposite()));
    let estimates = one_way.map(|(&outcome, &(first, last))| {
        let distance =
            |at: usize| Gauge::of(probe.program.site(outcome)).distance(&events[at]).abs();
        let speed = distance(first).minus(distance(last)) / (last - first) as f64;
        if speed > 0.0 { last as f64 + distance(last).value() / speed } else { f64::NAN }
    });
    estimates.filter(|steps| steps.is_finite()).min_by(f64::total_cmp)
}
