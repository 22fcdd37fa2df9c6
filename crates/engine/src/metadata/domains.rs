//! What is known of each read site: which values get past its guards, and which it is compared with.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::search::{Config, Part};
use slalom_model::{Clock, Cost, Domains, Event, Program, Range, SiteKind, Value, ValueType};

use crate::corpus::Entry;
use crate::feature::Feature;
use crate::knobs::{
    GUESS_HINT, InRange, KEEP_GUESS, NEW_EXAMPLE, TABLE_DOUBTFUL, TABLE_FROM_ENTRY, TABLE_VARIETY,
    TABLE_WHOLE_RANGE,
};
use crate::values::{Constants, from_ordinal, log_uniform, operand, ordinal, ordinals, remember};

/// A later read is no better example than one that there is, since it takes long to come to.
const EXAMPLE_EVENTS: u32 = 20_000;

/// The most ranges, and hints, that one reader keeps.
const KEPT: usize = 64;
/// How many of the latest values an operand is held against.
const RECENT: usize = 8;
/// The size of a length that is guessed. Longer inputs are grown from shorter ones.
const LENGTH_BITS: u32 = 6;

/// How far a run gets after a value, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    /// It is rejected, or dies.
    Fails,
    /// It ends in order.
    Ends,
    GoesOn,
}

/// One read site.
struct Reader {
    ty: ValueType,
    /// Whether it reads the length of a stream or buffer.
    is_length: bool,
    /// A feature whose input comes here, and the index of the value.
    example: Option<(Feature, usize)>,
    /// The best that any value has had, in any state of the program.
    grade: Grade,
    /// Ranges of ordinals with that grade, each of which takes one path to the next read.
    passing: Vec<RangeInclusive<i128>>,
    /// Those of them that are from states in which other values did worse.
    accepted: Vec<RangeInclusive<i128>>,
    /// Short ranges that were rejected after getting past other guards. In another state of
    /// the program they may pass.
    doubtful: Vec<RangeInclusive<i128>>,
    /// Whether some value was seen to end the run early.
    guarded: bool,
    /// The bits of values that its values were compared with.
    hints: Vec<u128>,
}

/// All read sites.
pub(crate) struct Readers {
    all: Vec<Reader>,
    /// The readers that have been reached, in that order.
    reached: Vec<u32>,
    constants: Constants,
    take_hints: bool,
    /// The table that tails are drawn from, and the time at which it is due for a change.
    table: Arc<Domains>,
    table_due: Clock,
}

impl Readers {
    pub fn new(program: &Program, config: &Config) -> Self {
        let reader = |ty| Reader {
            ty,
            is_length: false,
            example: None,
            grade: Grade::Fails,
            passing: Vec::new(),
            accepted: Vec::new(),
            doubtful: Vec::new(),
            guarded: false,
            hints: Vec::new(),
        };
        let mut all: Vec<_> = (0..program.readers()).map(|_| reader(ValueType::Untyped)).collect();
        for site in &program.sites {
            if let SiteKind::Read { ty, reader } = site.kind {
                all[reader as usize].ty = ty;
                all[reader as usize].is_length = program.is_length(reader);
            }
        }
        let take_hints = config.has(Part::Hints);
        let constants = if take_hints { Constants::harvest(program) } else { Constants::none() };
        Self {
            all,
            reached: Vec::new(),
            constants,
            take_hints,
            table: Arc::default(),
            table_due: Clock::default(),
        }
    }

    /// The readers that have been reached, in that order.
    pub fn reached(&self) -> &[u32] {
        &self.reached
    }

    pub fn ty(&self, reader: u32) -> ValueType {
        self.all[reader as usize].ty
    }

    /// A feature whose input comes to a reader, and the index of the value there.
    pub fn example(&self, reader: u32) -> Option<(Feature, usize)> {
        self.all[reader as usize].example
    }

    /// Takes examples and hints from a kept run.
    pub fn learn_from(
        &mut self,
        program: &Program,
        feature: Feature,
        entry: &Entry,
        events: &[Event],
        rng: &mut SmallRng,
    ) {
        let input = &entry.input;
        for (index, field) in input.fields.iter().enumerate() {
            let reader = &mut self.all[field.reader as usize];
            if reader.example.is_none() {
                self.reached.push(field.reader);
            }
            if reader.example.is_none()
                || (field.event < EXAMPLE_EVENTS && NEW_EXAMPLE.fading(index as u32).hits(rng))
            {
                reader.example = Some((feature, index));
            }
        }
        let start = entry.event.saturating_sub(200);
        for (index, event) in
            events.iter().enumerate().skip(start).take(if self.take_hints { 600 } else { 0 })
        {
            let SiteKind::Compare(comparison) = &program.site(event.outcome).kind else { continue };
            let (left, right) = (operand(comparison, event.left), operand(comparison, event.right));
            for field in input.fields_before(index).iter().rev().take(RECENT) {
                let value = field.number(&input.bytes);
                let other = if value == left { right } else { left };
                // A 0 or a 1 equals an operand by chance too often.
                if (value == left || value == right) && !(0.0..=1.0).contains(&value.as_f64()) {
                    add_to_set(
                        &mut self.all[field.reader as usize].hints,
                        other.bits_as(field.ty),
                        rng,
                    );
                }
            }
        }
    }

    /// Takes note of how far some ranges of a reader's values have got, in one state of the program.
    pub fn learn_domain(
        &mut self,
        reader: u32,
        ranges: Vec<(RangeInclusive<i128>, Grade)>,
        rng: &mut SmallRng,
    ) {
        let reader = &mut self.all[reader as usize];
        let best = ranges.iter().map(|it| it.1).max().unwrap_or(Grade::Fails);
        // Where every value ends the run, those that get past the guards look like the rest.
        if best == Grade::Fails || best < reader.grade {
            return;
        }
        if std::mem::replace(&mut reader.grade, best) < best {
            reader.passing.clear();
            reader.accepted.clear();
        }
        let has_guard = ranges.iter().any(|it| it.1 < best);
        reader.guarded |= has_guard;
        for (range, grade) in ranges {
            if grade == best {
                if has_guard {
                    add_to_set(&mut reader.accepted, range.clone(), rng);
                }
                add_to_set(&mut reader.passing, range, rng);
            } else if range.end() - range.start() < 64 {
                add_to_set(&mut reader.doubtful, range, rng);
            }
        }
    }

    /// Whether some values of a reader are known to end the run early.
    pub fn is_guarded(&self, reader: u32) -> bool {
        self.all[reader as usize].guarded || self.all[reader as usize].is_length
    }

    /// All values that are known to get past a reader's guards, if there are some and at most this many.
    pub fn few_values(&self, reader: u32, most: usize) -> Option<Vec<Value>> {
        let Reader { ty, passing, accepted, .. } = &self.all[reader as usize];
        // A state that ignores its input lets every value pass.
        let ranges = if accepted.is_empty() { passing } else { accepted };
        let places =
            BTreeSet::from_iter(ranges.iter().flat_map(|range| range.clone().take(most + 1)));
        let values = places.iter().map(|&place| Value::new(*ty, from_ordinal(*ty, place)));
        (1..=most).contains(&places.len()).then(|| values.collect())
    }

    /// The bits of a value for a reader, whether or not it will get past the guards.
    pub fn guess(&self, reader: u32, rng: &mut SmallRng) -> u128 {
        let reader = &self.all[reader as usize];
        if reader.is_length {
            return log_uniform(LENGTH_BITS, rng).into();
        }
        if let Some(range) = reader.doubtful.choose(rng).filter(|_| rng.random()) {
            return from_ordinal(reader.ty, rng.random_range(range.clone()));
        }
        match reader.hints.choose(rng) {
            Some(&hint) if GUESS_HINT.hits(rng) => hint,
            _ => self.constants.guess(reader.ty, rng),
        }
    }

    /// The bits of a value that is likely to get past a reader's guards.
    pub fn sample(&self, reader: u32, rng: &mut SmallRng) -> u128 {
        let guess = self.guess(reader, rng);
        let Reader { ty, passing, guarded, .. } = &self.all[reader as usize];
        let Some(range) = passing.choose(rng) else { return guess };
        let place = ordinal(*ty, guess);
        let fits = !guarded || passing.iter().any(|range| range.contains(&place));
        // Drawing from the ranges gives each path its share, however narrow its range.
        if range.contains(&place) || (fits && (passing.len() == 1 || KEEP_GUESS.hits(rng))) {
            return guess;
        }
        let (low, high) = (*range.start(), *range.end());
        let near = i128::from(log_uniform(12, rng));
        let place = match InRange::pick(rng) {
            InRange::NearLow => low + near,
            InRange::NearHigh => high - near,
            InRange::NearZero => 0.clamp(low, high) + if high > 0 { near % 8 } else { -(near % 8) },
            InRange::Anywhere => rng.random_range(low..=high),
        };
        from_ordinal(*ty, place.clamp(low, high))
    }

    /// The table to draw tails from. Making one takes time, so it changes only now and then.
    pub fn table(&mut self, now: Clock, model: &Entry, rng: &mut SmallRng) -> Arc<Domains> {
        if now >= self.table_due {
            self.table_due =
                now + Cost::of_events(20_000 + 4_000 * self.reached.len() + 400 * self.all.len());
            let model = Some(model).filter(|_| TABLE_FROM_ENTRY.hits(rng));
            let variety = TABLE_VARIETY.pick(rng);
            self.table = self.new_table(variety, model, rng);
        }
        self.table.clone()
    }

    /// A table in which each reader has up to `variety` values; with few, runs drift one way,
    /// as even mixes never do. Most readers of `model` draw the values that they have there.
    pub fn new_table(
        &self,
        variety: usize,
        model: Option<&Entry>,
        rng: &mut SmallRng,
    ) -> Arc<Domains> {
        let unknown = std::array::from_fn(|choice| match choice {
            0..6 => Range { low: 0, span: 0 },
            6..11 => Range { low: 1, span: 0 },
            11..14 => Range { low: 2, span: 8 },
            _ => Range { low: 0, span: u64::MAX },
        });
        let mut ranges = vec![unknown; self.all.len()];
        for (choices, _) in ranges.iter_mut().zip(&self.all).filter(|(_, one)| one.is_length) {
            choices.fill(Range { low: 0, span: 16 });
        }
        let uses_doubtful = variety == Domains::CHOICES && TABLE_DOUBTFUL.hits(rng);
        for &reader in &self.reached {
            let choices = &mut ranges[reader as usize];
            let distinct =
                if variety == Domains::CHOICES { variety } else { rng.random_range(1..=variety) };
            for choice in 0..Domains::CHOICES {
                choices[choice] = if choice < distinct {
                    self.range(reader, variety > 1, rng)
                } else {
                    choices[rng.random_range(0..choice)]
                };
            }
            if uses_doubtful && !self.all[reader as usize].doubtful.is_empty() {
                choices[..10].fill_with(|| Range { low: self.guess(reader, rng) as u64, span: 0 });
            }
        }
        if let Some(model) = model {
            let (mut counts, kept_from) = (vec![0; self.all.len()], rng.random::<u32>());
            for field in model.fields().iter().take(1 << 14) {
                let (choices, count) =
                    (&mut ranges[field.reader as usize], &mut counts[field.reader as usize]);
                let value = Range { low: field.bits(&model.input.bytes) as u64, span: 0 };
                let free =
                    usize::from((field.reader ^ kept_from).wrapping_mul(0x9e37_79b9) >> 30 == 0)
                        * 3;
                *count += 1;
                choices[free..]
                    .iter_mut()
                    .filter(|_| rng.random_ratio(1, *count))
                    .for_each(|choice| *choice = value);
            }
        }
        Arc::new(Domains { ranges })
    }

    /// One sample, or sometimes the whole of a range.
    fn range(&self, number: u32, wide: bool, rng: &mut SmallRng) -> Range {
        let Reader { ty, passing, is_length, .. } = &self.all[number as usize];
        if !wide || *is_length || !TABLE_WHOLE_RANGE.hits(rng) {
            return Range { low: self.sample(number, rng) as u64, span: 0 };
        }
        let (mut low, high) =
            passing.choose(rng).map_or(ordinals(*ty), |range| (*range.start(), *range.end()));
        if ty.is_float() && low < 0 && high >= 0 {
            low = 0;
        }
        // The bits of negative floats grow downwards.
        let first = if ty.is_float() && low < 0 { high } else { low };
        Range { low: from_ordinal(*ty, first) as u64, span: (high - low) as u64 }
    }
}

/// Adds an item to a bounded set, in place of a random one if that is full.
fn add_to_set<T: PartialEq>(items: &mut Vec<T>, item: T, rng: &mut SmallRng) {
    if !items.contains(&item) {
        remember(items, KEPT, item, rng);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use slalom_model::ValueType::I32;

    use super::*;
    use crate::script::{config, program, read};

    #[test]
    fn a_state_that_treats_every_value_alike_adds_no_values() {
        let live = vec![(-900..=0, Grade::Ends), (1..=3, Grade::GoesOn), (4..=900, Grade::Ends)];
        let finals = [Grade::Fails, Grade::Ends, Grade::GoesOn].map(|it| vec![(-900..=900, it)]);
        for states in
            finals.into_iter().flat_map(|it| [[live.clone(), it.clone()], [it, live.clone()]])
        {
            let mut readers = Readers::new(&program([read(I32)]), &config(1));
            for ranges in states {
                readers.learn_domain(0, ranges, &mut SmallRng::seed_from_u64(0));
            }
            let expected = [1, 2, 3].map(|bits| Value::new(I32, bits));
            assert_eq!(readers.few_values(0, 32), Some(expected.to_vec()));
        }
    }
}
