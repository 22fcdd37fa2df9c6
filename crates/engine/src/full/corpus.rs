//! The inputs that the full strategy keeps, and the comparisons that it has yet to flip.

use std::rc::Rc;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashMap;
use slalom_model::{Outcome, Program, Run, SiteKind};

use super::bytes::{Bytes, Diet};
use super::domains::Readers;
use super::novelty::{Find, Kind, Novelty};
use super::pool::{Entry, Pool};
use crate::input::Input;
use crate::{Config, Part};

/// After this many bytes of new inputs, the pools are halved.
const MAX_BYTES: usize = 256 << 20;
/// How many inputs a target keeps beside its closest.
const OTHERS: usize = 6;

/// Runs up to this many steps are kept whole.
const LONG_RUN: usize = 20_000;

/// How much of a run is kept for news at this event. More would only slow down every mutant.
fn reach(event: usize) -> usize {
    event + event / 2 + 400
}

/// The inputs that reach a comparison of which one direction is missing.
pub(crate) struct Target {
    pub closest: Entry,
    /// A sample of others, since the closest may be on a path that allows no flip.
    pub others: Vec<Entry>,
    /// If the program reads bytes, the input with the fewest of them and of steps, and its cost.
    pub cheapest: Option<(Entry, u32)>,
    offers: u32,
}

/// Everything that the stages draw on.
pub(crate) struct Corpus {
    pub novelty: Novelty,
    /// One pool for each kind of news; those that came closer are with their targets.
    pub outcomes: Pool,
    pub counts: Pool,
    pub states: Pool,
    pub paths: Pool,
    /// By the outcome that is missing.
    pub targets: FxHashMap<Outcome, Target>,
    /// Each target when it appears, and again when it gets a closer input.
    pub updates: Vec<Outcome>,
    /// Inputs with new outcomes that the tree has not seen.
    pub unmapped: Vec<Rc<Input>>,
    pub readers: Readers,
    pub bytes: Bytes,
    /// A running total of the worth of all news, from which the scheduler tells what pays.
    pub worth: f64,
    library: bool,
    size: usize,
    rng: SmallRng,
}

impl Corpus {
    pub fn new(program: &Program, config: &Config) -> Self {
        Self {
            novelty: Novelty::new(program, config),
            outcomes: Pool::new(1 << 15),
            counts: Pool::new(1 << 12),
            states: Pool::new(1 << 17),
            paths: Pool::new(1 << 16),
            targets: FxHashMap::default(),
            updates: Vec::new(),
            unmapped: Vec::new(),
            readers: Readers::new(program, config),
            bytes: Bytes::new(program, config),
            worth: 0.0,
            library: !config.disabled.contains(&Part::Library),
            size: 0,
            rng: SmallRng::seed_from_u64(!config.seed),
        }
    }

    /// Keeps a run if it shows anything new.
    #[inline]
    pub fn observe(&mut self, program: &Program, run: &Run<'_>) {
        self.novelty.scan(run.events);
        if !self.novelty.finds.is_empty() {
            self.keep(program, run);
        }
        if self.bytes.diet != Diet::Values
            && let Some((input, cost)) = self.bytes.samples.observe(program, run, &self.novelty)
        {
            self.offer_cheap(Rc::new(input), cost, run.events.len());
        }
    }

    /// Gives the last run's input to the targets that have no cheaper one.
    fn offer_cheap(&mut self, input: Rc<Input>, cost: u32, steps: usize) {
        let missing = self.novelty.touched().iter().map(|outcome| outcome.opposite());
        for wanted in missing.filter(|&wanted| !self.novelty.has_seen(wanted)) {
            if let Some(target) = self.targets.get_mut(&wanted)
                && target.cheapest.as_ref().is_none_or(|(_, least)| cost < *least)
            {
                target.cheapest = Some((Entry { input: input.clone(), event: steps, steps }, cost));
            }
        }
    }

    fn keep(&mut self, program: &Program, run: &Run<'_>) {
        let finds = std::mem::take(&mut self.novelty.finds);
        // A long run's input is kept only as far as any entry needs it.
        let last = finds.iter().map(|find| find.event).max().unwrap_or(0);
        let whole = run.events.len().min(reach(last).max(LONG_RUN));
        let input = Rc::new(Input::read_by(program, &run.events[..whole]));
        let entry = |find: &Find, steps| Entry { input: input.clone(), event: find.event, steps };

        // News of a kind that keeps coming is worth less and less.
        let worth = |pool: &Pool| 2.0 / (20 + pool.added) as f64;

        let trimmed = |find: &Find| entry(find, whole.min(reach(find.event)));
        let first = finds.iter().rfind(|find| find.kind == Kind::Outcome);
        if let Some(find) = first {
            self.worth += 1.0;
            self.outcomes.add(trimmed(find));
            self.unmapped.push(input.clone());
            self.readers.learn_from(program, &entry(find, whole), run.events, &mut self.rng);
        } else if let Some(find) = finds.iter().find(|find| find.kind == Kind::Count) {
            self.worth += worth(&self.counts);
            self.counts.add(trimmed(find));
        }
        for find in &finds {
            match find.kind {
                Kind::Outcome => {
                    self.note_outcome(program, find.outcome, entry(find, find.event + 1))
                }
                Kind::State => {
                    self.worth += worth(&self.states);
                    self.states.add(entry(find, find.event + 1));
                }
                Kind::Path => {
                    self.worth += worth(&self.paths) / 2.0;
                    self.paths.add(entry(find, find.event));
                }
                Kind::Closer | Kind::Count => {}
            }
        }
        let mut closer = false;
        for find in finds.iter().filter(|find| find.kind == Kind::Closer) {
            let wanted = find.outcome.opposite();
            let Some(target) = self.targets.get_mut(&wanted) else { continue };
            if !Rc::ptr_eq(&target.closest.input, &input) {
                self.updates.push(wanted);
                closer = true;
            }
            target.closest = entry(find, find.event + 1);
        }
        self.worth += if closer { 0.02 } else { 0.0 };
        if first.is_some() || self.rng.random_ratio(1, 8) {
            self.offer(&Entry { input: input.clone(), event: whole, steps: whole });
        }
        self.account(&input);
        self.novelty.finds = finds;
    }

    fn note_outcome(&mut self, program: &Program, outcome: Outcome, closest: Entry) {
        let site = program.site(outcome);
        let flippable = site.is_decision()
            || (site.kind == SiteKind::Library && self.library && !outcome.direction());
        self.targets.remove(&outcome);
        if flippable && !self.novelty.has_seen(outcome.opposite()) {
            self.targets.insert(
                outcome.opposite(),
                Target { closest, others: Vec::new(), cheapest: None, offers: 0 },
            );
            self.updates.push(outcome.opposite());
        }
    }

    /// Lets each target that the last run reached take it into its sample.
    fn offer(&mut self, entry: &Entry) {
        for &outcome in self.novelty.touched() {
            if self.novelty.has_seen(outcome.opposite()) {
                continue;
            }
            let Some(target) = self.targets.get_mut(&outcome.opposite()) else { continue };
            target.offers = (target.offers + 1).min(8 * OTHERS as u32);
            if target.others.len() < OTHERS {
                target.others.push(entry.clone());
            } else if let Some(other) =
                target.others.get_mut(self.rng.random_range(0..target.offers as usize))
            {
                *other = entry.clone();
            }
        }
    }

    fn account(&mut self, input: &Input) {
        self.size += input.bytes.len() + size_of_val(input.fields.as_slice());
        if self.size > MAX_BYTES {
            self.size = MAX_BYTES / 2;
            [&mut self.counts, &mut self.states, &mut self.paths].into_iter().for_each(Pool::halve);
            self.targets.values_mut().for_each(|target| target.others.truncate(1));
            self.unmapped.clear();
        }
    }

    /// The next entry of a pool drawn with these weights for outcomes, counts, states and paths.
    pub fn next(&mut self, weights: [u32; 4], cost: impl Fn(&Entry) -> u64) -> Option<Entry> {
        let pools = [&mut self.outcomes, &mut self.counts, &mut self.states, &mut self.paths];
        let weights: [u32; 4] =
            std::array::from_fn(|at| if pools[at].added > 0 { weights[at] } else { 0 });
        let mut draw = self.rng.random::<u32>().checked_rem(weights.iter().sum())?;
        let chosen = weights.iter().position(|&weight| {
            let inside = draw < weight;
            draw = draw.wrapping_sub(weight);
            inside
        })?;
        pools[chosen].next(cost)
    }

    /// A random entry, to take values from.
    pub fn any(&self, rng: &mut SmallRng) -> Option<&Entry> {
        let pool = [&self.outcomes, &self.outcomes, &self.counts, &self.states, &self.paths]
            [rng.random_range(0..5)];
        let random = rng.random::<u32>() as usize;
        pool.any(random).or_else(|| self.outcomes.any(random))
    }
}
