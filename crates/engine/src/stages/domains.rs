//! Learned domains: finds, for one read site at a time, which values get past the guards that
//! follow it, and which of them take the same path.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use slalom_model::search::Stop;
use slalom_model::{
    Clock, Cost, Event, Field, Limit, Number, Program, SiteKind, Tail, Termination, ValueType,
};

use crate::corpus::Entry;
use crate::metadata::Grade;
use crate::runner::Runner;
use crate::stage::Stage;
use crate::values::{from_ordinal, operand, ordinal, ordinals};

/// The most batches for one reader, and the most values in one.
const ROUNDS: usize = 8;
const VALUES: usize = 48;
/// How many events after the read count as its guards.
const WINDOW: usize = 1_500;
/// A reader is looked at again, in another state of the program, after this much work and then
/// each time that the search has become twice as old.
const FIRST_WAIT: Cost = Cost(1_000_000);

/// What follows one value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Sequel {
    grade: Grade,
    path: u64,
}

#[derive(Default)]
pub(super) struct Domains {
    /// Readers, by the time at which they are due.
    queue: BinaryHeap<Reverse<(Clock, u32)>>,
    queued: usize,
}

impl Stage for Domains {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let reached = runner.readers().reached();
        let new = &reached[std::mem::replace(&mut self.queued, reached.len())..];
        self.queue.extend(new.iter().map(|&reader| Reverse((Clock::default(), reader))));
        while let Some(&Reverse((due, reader))) = self.queue.peek()
            && due <= runner.now()
        {
            self.queue.pop();
            self.queue.push(Reverse((runner.now() + runner.now().age() + FIRST_WAIT, reader)));
            let Some((entry, index)) = example(runner, reader) else { continue };
            // Nothing can stand between two reads that follow each other.
            let fields = &entry.input.fields;
            if fields.get(index + 1).is_none_or(|next| next.event > fields[index].event + 1) {
                return learn(runner, &entry, index);
            }
        }
        Ok(())
    }
}

/// A kept input that comes to a reader of typed values, and the index of the value there.
fn example(runner: &Runner<'_>, reader: u32) -> Option<(Entry, usize)> {
    let (program, corpus) = (runner.program(), runner.corpus());
    let is_byte = runner.readers().ty(reader) == ValueType::Untyped && !program.lengths.is_empty();
    if is_byte || program.is_length(reader) {
        return None;
    }
    let random =
        corpus.any(&mut runner.rng()).filter(|entry| entry.length < 20_000).and_then(|entry| {
            Some((entry.clone(), entry.fields().iter().rposition(|field| field.reader == reader)?))
        });
    random.or_else(|| {
        let (feature, index) = runner.readers().example(reader)?;
        let entry = corpus.get(feature)?;
        (entry.input.fields.get(index)?.reader == reader).then(|| (entry.clone(), index))
    })
}

fn learn(runner: &mut Runner<'_>, entry: &Entry, index: usize) -> Result<(), Stop> {
    let (program, field) = (runner.program(), entry.input.fields[index]);
    let (ty, prefix) = (field.ty, entry.prefix(index + 1));
    let (least, most) = ordinals(ty);
    let plain =
        [0, 1, -1, 2, 77, -77].map(|number| ordinal(ty, Number::Integer(number).bits_as(ty)));
    let mut places: Vec<_> =
        [ordinal(ty, field.bits(prefix)), least, most].into_iter().chain(plain).collect();
    let mut sequels = BTreeMap::new();
    let mut batch = runner.batch(field.event as usize + WINDOW);
    for _ in 0..ROUNDS {
        places.retain(|place| (least..=most).contains(place) && !sequels.contains_key(place));
        places.sort_unstable_by_key(|place| (place.unsigned_abs(), *place));
        places.dedup();
        places.truncate(VALUES);
        batch.clear();
        places.iter().for_each(|&place| {
            field.set_bits(batch.push(prefix, Tail::Stop), from_ordinal(ty, place))
        });
        let tried = std::mem::take(&mut places);
        runner.run(&batch, |input, run| {
            let after = run.events.get(field.event as usize + 1..).unwrap_or_default();
            let grade = match run.ending.termination {
                Termination::Limit(Limit::Time) => Grade::Fails,
                Termination::InputEnded | Termination::Limit(_) => Grade::GoesOn,
                Termination::Returned | Termination::Exited(0) => Grade::Ends,
                _ => Grade::Fails,
            };
            let path = after.iter().fold(0u64, |path, event| {
                path.wrapping_mul(31).wrapping_add(event.outcome.0.into())
            });
            sequels.insert(tried[input], Sequel { grade, path });
            bounds(program, &field, field.number(batch.get(input).bytes), after, &mut places);
        })?;
        if places.iter().all(|place| sequels.contains_key(place) || !(least..=most).contains(place))
        {
            // Guards on a function of the value give no bounds. Close in on where their verdict changes.
            let pairs =
                sequels.iter().zip(sequels.iter().skip(1)).filter(|(a, b)| a.1.grade != b.1.grade);
            places.extend(
                pairs.take(4).flat_map(|((&a, _), (&b, _))| {
                    (1..8).map(move |eighth| a + (b - a) * eighth / 8)
                }),
            );
        }
    }
    let sequels = Vec::from_iter(sequels);
    // Neighbouring values with one sequel are taken to be a range.
    let stretches = sequels.chunk_by(|a, b| a.1 == b.1);
    let ranges = stretches.map(|it| (it[0].0..=it[it.len() - 1].0, it[0].1.grade)).collect();
    let rng = &mut runner.rng();
    runner.readers_mut().learn_domain(field.reader, ranges, rng);
    Ok(())
}

/// Adds the ordinals around each number that `value` is compared with.
fn bounds(
    program: &Program,
    field: &Field,
    value: Number,
    events: &[Event],
    places: &mut Vec<i128>,
) {
    for event in events {
        let SiteKind::Compare(comparison) = &program.site(event.outcome).kind else { continue };
        for (seen, other) in [(event.left, event.right), (event.right, event.left)] {
            let is_value =
                operand(comparison, seen).bits_as(field.ty).wrapping_sub(value.bits_as(field.ty))
                    << (128 - 8 * field.ty.size())
                    == 0;
            if is_value && (comparison.constant != Some(seen) || seen == other) {
                let place = ordinal(field.ty, operand(comparison, other).bits_as(field.ty));
                places.extend([place, place.wrapping_add(1), place.wrapping_sub(1)]);
            }
        }
    }
}
