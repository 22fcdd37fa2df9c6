//! One event that should go the other way, and what other inputs make of it.

use std::ops::ControlFlow;
use std::rc::Rc;

use rand::seq::IndexedRandom;
use slalom_model::search::{Halt, Stop};
use slalom_model::{
    Batch, Difference, Distance, Event, Field, Metric, Outcome, Predicate, Site, SiteKind, Trace,
    resized,
};

use crate::bytes::View;
use crate::feedback::library_rank;
use crate::knobs::Visit;
use crate::runner::Runner;
use crate::targets::Target;

/// The most changed events that a detailed measurement keeps.
const MAX_CHANGES: usize = 1024;
/// The input bytes of one batch.
const MAX_BATCH_BYTES: usize = 32 << 20;

/// The input that flipped an objective, if the work on it found one.
pub(crate) fn answer(result: Result<(), Halt>) -> Result<Option<Vec<u8>>, Stop> {
    match result {
        Err(Halt::Flipped(input)) => Ok(Some(input)),
        Ok(()) | Err(Halt::Spent) => Ok(None),
        Err(Halt::Stop(stop)) => Err(stop),
    }
}

/// What one input makes of an objective.
#[derive(Clone, Debug)]
pub(crate) struct Measurement {
    /// The signed distance, whose sign must change or vanish; unknown if the site was not reached.
    pub distance: Distance,
    /// The index of the event in that run, which a detour moves.
    pub index: Option<usize>,
    /// The earlier event that went the other way, if one did.
    pub broke: Option<usize>,
    /// If asked for: by how much the distances of earlier events changed, the broken one's too.
    pub changes: Vec<(usize, f64)>,
}

/// An event of a trace, to be flipped by changing that trace's input.
#[derive(Clone)]
pub(crate) struct Objective {
    pub trace: Rc<Trace>,
    pub index: usize,
    pub wanted: Outcome,
    pub distance: Distance,
    /// The number of executions at which to give up.
    pub deadline: u64,
    /// Whether no run has had the wanted outcome, so that any visit of the site will do.
    is_target: bool,
    /// Whether a flip ends the work, or is only one more measurement.
    halts: bool,
    /// The indices of the earlier visits of the site in the same context.
    visits: Vec<usize>,
    /// If the values are inferred ones, what turns them into an input.
    view: Option<Rc<View>>,
}

impl Objective {
    pub fn new(runner: &Runner<'_>, trace: Rc<Trace>, index: usize, deadline: u64) -> Self {
        let event = trace.events[index];
        let wanted = event.outcome.opposite();
        let site = runner.program().site(wanted);
        let visits = (0..index).filter(|&at| is_visit(site, &trace.events[at], &event)).collect();
        let is_target = !runner.has_seen(wanted);
        Self {
            view: None,
            distance: signed_distance(site, &event),
            trace,
            index,
            wanted,
            deadline,
            is_target,
            halts: true,
            visits,
        }
    }

    /// An objective on the values of a view, if their run lacks `wanted` at the event at `index`.
    pub fn on_view(
        runner: &mut Runner<'_>,
        view: Rc<View>,
        index: usize,
        wanted: Outcome,
        deadline: u64,
    ) -> Result<Option<Self>, Stop> {
        let trace = Rc::new(view.trace(runner, view.values())?);
        let reached =
            trace.events.get(index).is_some_and(|event| event.outcome == wanted.opposite());
        Ok(reached.then(|| Self { view: Some(view), ..Self::new(runner, trace, index, deadline) }))
    }

    /// Whether the values are inferred ones, which are no input as they stand.
    pub fn has_view(&self) -> bool {
        self.view.is_some()
    }

    /// An objective on this one's trace, or on one that [`Objective::retrace`] has given.
    pub fn other(
        &self,
        runner: &Runner<'_>,
        trace: Rc<Trace>,
        index: usize,
        deadline: u64,
    ) -> Self {
        Self { view: self.view.clone(), ..Self::new(runner, trace, index, deadline) }
    }

    /// The trace of a copy of the input in which values were changed.
    pub fn retrace(
        &self,
        runner: &mut Runner<'_>,
        input: &[u8],
        events: usize,
    ) -> Result<Trace, Stop> {
        match &self.view {
            Some(view) => view.trace(runner, input),
            None => runner.trace(self.resized(input).as_deref().unwrap_or(input), events),
        }
    }

    fn resized(&self, input: &[u8]) -> Option<Vec<u8>> {
        if input.len() == self.bytes().len() {
            resized(&self.trace.input.spans, input)
        } else {
            None
        }
    }

    /// The batch with as many bytes after each length as that says, if some input needs it.
    fn well_formed(&self, runner: &Runner<'_>, batch: &Batch) -> Option<Batch> {
        let requests = batch.iter();
        if runner.program().lengths.is_empty()
            || requests.clone().all(|one| self.resized(one.bytes).is_none())
        {
            return None;
        }
        let (mut fixed, mut longest) = (Batch::default(), 0);
        for one in requests {
            let input =
                fixed.push(self.resized(one.bytes).as_deref().unwrap_or(one.bytes), one.tail);
            longest = longest.max(input.len());
        }
        let growth = longest.saturating_sub(self.bytes().len());
        fixed.limits = runner.batch(batch.limits.trace as usize + 4 * growth).limits;
        Some(fixed)
    }

    /// The same objective, asked only to see what its distance depends on.
    pub fn unflippable(self) -> Self {
        Self { halts: false, ..self }
    }

    /// The objective of a target: a visit of its site, on a new run of its input.
    pub fn of_target(
        runner: &mut Runner<'_>,
        target: &Target,
        executions: u64,
    ) -> Result<Option<Self>, Stop> {
        let trace = runner.trace(&target.entry.input.bytes, target.entry.length + 64)?;
        let start = trace.input.fields.first().map_or(usize::MAX, |field| field.event as usize);
        let visits = (start..trace.events.len())
            .filter(|&at| trace.events[at].outcome == target.wanted.opposite());
        let visits: Vec<_> = visits.collect();
        let index = match Visit::pick(&mut runner.rng()) {
            Visit::First if target.tries > 0 => visits.first().copied(),
            Visit::Any if target.tries > 0 => visits.choose(&mut runner.rng()).copied(),
            _ => closest_visit(runner, &trace.events, visits.iter().copied()),
        };
        Ok(index.map(|index| {
            Self::new(runner, Rc::new(trace), index, runner.executions() + executions)
        }))
    }

    /// The same objective on another input, whose run has the event at `index`.
    pub fn moved_to(
        &self,
        runner: &mut Runner<'_>,
        input: &[u8],
        index: usize,
    ) -> Result<Option<Self>, Stop> {
        let trace = self.retrace(runner, input, index + 64)?;
        let reached =
            trace.events.get(index).is_some_and(|event| event.outcome == self.wanted.opposite());
        Ok(reached.then(|| self.other(runner, Rc::new(trace), index, self.deadline)))
    }

    /// Whether its outcome was a target, and some run has had it since.
    pub fn is_reached(&self, runner: &Runner<'_>) -> bool {
        self.is_target && runner.has_seen(self.wanted)
    }

    pub fn event(&self) -> &Event {
        &self.trace.events[self.index]
    }

    pub fn bytes(&self) -> &[u8] {
        &self.trace.input.bytes
    }

    /// The values that are read before the event.
    pub fn fields(&self) -> &[Field] {
        self.trace.input.fields_before(self.index)
    }

    /// An empty batch whose runs end soon after the event.
    pub fn batch(&self, runner: &Runner<'_>) -> Batch {
        runner.batch(self.index + self.index / 4 + 150)
    }

    /// How many copies of the input one batch has room for.
    pub fn room(&self) -> usize {
        (MAX_BATCH_BYTES / (self.bytes().len() + 1)).max(4)
    }

    /// Runs a batch. With `detailed`, measurements list the changes of earlier events.
    pub fn evaluate(
        &self,
        runner: &mut Runner<'_>,
        batch: &Batch,
        detailed: bool,
    ) -> Result<Vec<Measurement>, Halt> {
        if runner.executions() >= self.deadline {
            return Err(Halt::Spent);
        }
        let (program, reference) = (runner.program(), &self.trace.events[..=self.index]);
        let site = program.site(self.wanted);
        let fixed = self.well_formed(runner, batch);
        let batch = fixed.as_ref().unwrap_or(batch);
        let lost =
            Measurement { distance: Distance::UNKNOWN, index: None, broke: None, changes: vec![] };
        let (mut measurements, mut flipped) = (vec![lost; batch.len()], None);
        let mut read = |input: usize, events: &[Event], difference: &Difference| {
            let index = self.locate(site, events, difference);
            let event = index.map(|index| &events[index]);
            if self.halts && event.is_some_and(|event| event.outcome == self.wanted) {
                flipped = Some(input);
                return ControlFlow::Break(());
            }
            let broke = (difference.shared < self.index).then_some(difference.shared);
            let changed = difference.changed.iter().rev().take(MAX_CHANGES).map(|&at| at as usize);
            let changes =
                broke.into_iter().chain(changed).take_while(|_| detailed).filter_map(|at| {
                    let event =
                        difference.on_path(events, reference, at).filter(|_| at < self.index)?;
                    let metric = Metric::of(program.site(event.outcome));
                    let change = metric.distance(event).minus(metric.distance(&reference[at]));
                    (change != 0.0 && change.is_finite()).then_some((at, change))
                });
            let distance = event.map_or(Distance::UNKNOWN, |event| signed_distance(site, event));
            measurements[input] =
                Measurement { distance, index, broke, changes: changes.collect() };
            ControlFlow::Continue(())
        };
        if let Some(view) = &self.view {
            let mut difference = Difference::default();
            view.run(runner, batch, |input, events| {
                difference.compute(events, reference);
                read(input, events, &difference)
            })?;
        } else {
            runner.run_until(batch, reference, |input, run, difference| {
                read(input, run.events, difference)
            })?;
        }
        match flipped {
            Some(input) => Err(Halt::Flipped(batch.get(input).bytes.to_vec())),
            None if self.is_reached(runner) => Err(Halt::Spent),
            None => Ok(measurements),
        }
    }

    /// The index of the event in another run: on the same path, or else the same visit of its site.
    fn locate(&self, site: &Site, events: &[Event], difference: &Difference) -> Option<usize> {
        if difference.on_path(events, &self.trace.events, self.index).is_some() {
            return Some(self.index);
        }
        let skipped = self.visits.len() - self.visits.partition_point(|&at| at < difference.shared);
        let mut visits = (difference.shared..events.len())
            .filter(|&at| is_visit(site, &events[at], self.event()));
        if self.is_target { visits.take(skipped + 1).last() } else { visits.nth(skipped) }
    }
}

fn is_visit(site: &Site, event: &Event, of: &Event) -> bool {
    event.outcome.site() == of.outcome.site()
        && (event.context == of.context || site.kind == SiteKind::Library)
}

/// Of some visits of one site, the first whose operands are closest.
pub(crate) fn closest_visit(
    runner: &Runner<'_>,
    events: &[Event],
    visits: impl Iterator<Item = usize>,
) -> Option<usize> {
    visits.min_by_key(|&at| {
        let site = runner.program().site(events[at].outcome);
        if site.kind == SiteKind::Library {
            library_rank(&events[at])
        } else {
            Metric::of(site).rank(&events[at])
        }
    })
}

/// The distance, moved off zero towards the side that an inequality is on.
fn signed_distance(site: &Site, event: &Event) -> Distance {
    if site.kind == SiteKind::Library {
        let step = i128::from(event.left as u8) - i128::from(event.right as u8);
        return Distance::from_integer(
            step.signum() * 256 * i128::from(library_rank(event)) + step,
        );
    }
    let metric = Metric::of(site);
    let distance = metric.distance(event);
    let SiteKind::Compare(comparison) = site.kind else { return distance };
    let least = if metric == Metric::Float { 1e-300 } else { 0.5 };
    match comparison.predicate {
        _ if distance.value() != 0.0 => distance,
        Predicate::Less | Predicate::GreaterOrEqual => Distance::from_float(least),
        Predicate::Greater | Predicate::LessOrEqual => Distance::from_float(-least),
        _ => distance,
    }
}
