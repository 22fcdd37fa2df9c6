//! Learned domains: finds, for one read site at a time, which values get past the guards that
//! follow it, and which of them take the same path.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::ControlFlow;

use slalom_model::{Event, Limit, Program, SiteKind, Tail, Termination, ValueType};

use super::{Context, Stage};
use crate::Verdict;
use crate::full::batch_for;
use crate::full::pool::Entry;
use crate::full::values::{from_ordinal, operand, ordinal, ordinals};
use crate::input::{Field, Number};
use crate::probe::{Probe, Stop};

/// The most batches for one reader, and the most values in one.
const ROUNDS: usize = 8;
const VALUES: usize = 48;
/// How many events after the read count as its guards.
const WINDOW: usize = 1_500;
/// A reader is looked at again, in another state of the program, after this many steps and then
/// each time that the search has become this many times as old.
const FIRST_WAIT: u64 = 1_000_000;
const BACKOFF: u64 = 2;

/// What follows one value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fate {
    /// 2 if the run goes on, 1 if it ends in order, 0 if it is turned away or dies.
    grade: u8,
    path: u64,
}

#[derive(Default)]
pub(super) struct Domains {
    /// Readers, by the step at which they are due.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    queued: usize,
}

impl Stage for Domains {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let reached = &probe.known.corpus.readers.reached;
        let new = &reached[std::mem::replace(&mut self.queued, reached.len())..];
        self.queue.extend(new.iter().map(|&reader| Reverse((0, reader))));
        while let Some(&Reverse((due, reader))) = self.queue.peek()
            && due <= probe.steps
        {
            self.queue.pop();
            self.queue.push(Reverse((probe.steps.saturating_mul(BACKOFF) + FIRST_WAIT, reader)));
            let corpus = &probe.known.corpus;
            let read = &corpus.readers.all[reader as usize];
            if read.is_length
                || (read.ty == ValueType::Untyped && !probe.program.lengths.is_empty())
            {
                continue;
            }
            let elsewhere =
                corpus.any(&mut probe.rng).filter(|entry| entry.steps < 20_000).and_then(|entry| {
                    Some((
                        entry.clone(),
                        entry.fields().iter().rposition(|field| field.reader == reader)?,
                    ))
                });
            let Some((entry, index)) =
                elsewhere.or_else(|| corpus.readers.all[reader as usize].example.clone())
            else {
                continue;
            };
            // Nothing can stand between two reads that follow each other.
            let fields = &entry.input.fields;
            if fields.get(index + 1).is_none_or(|next| next.event > fields[index].event + 1) {
                probe.activate(context.part, None, |probe| learn(probe, &entry, index))?;
                break;
            }
        }
        Ok(())
    }
}

fn learn(probe: &mut Probe<'_>, entry: &Entry, index: usize) -> Result<Verdict, Stop> {
    let (program, field) = (probe.program, entry.input.fields[index]);
    let (ty, prefix) = (field.ty, entry.prefix(index + 1));
    let (least, most) = ordinals(ty);
    let plain =
        [0, 1, -1, 2, 77, -77].map(|number| ordinal(ty, Number::Integer(number).bits_as(ty)));
    let mut places: Vec<_> =
        [ordinal(ty, field.bits(prefix)), least, most].into_iter().chain(plain).collect();
    let mut fates = BTreeMap::new();
    let mut batch = batch_for(probe, field.event as usize + WINDOW);
    for _ in 0..ROUNDS {
        places.retain(|place| (least..=most).contains(place) && !fates.contains_key(place));
        places.sort_unstable_by_key(|place| (place.unsigned_abs(), *place));
        places.dedup();
        places.truncate(VALUES);
        batch.clear();
        places.iter().for_each(|&place| {
            field.set_bits(batch.push(prefix, Tail::Stop), from_ordinal(ty, place))
        });
        let tried = std::mem::take(&mut places);
        probe.run(&batch, &[], |input, run, _| {
            let after = run.events.get(field.event as usize + 1..).unwrap_or_default();
            let grade = match run.ending.termination {
                Termination::Limit(Limit::Time) => 0,
                Termination::InputEnded | Termination::Limit(_) => 2,
                Termination::Returned | Termination::Exited(0) => 1,
                _ => 0,
            };
            let path = after.iter().fold(0u64, |path, event| {
                path.wrapping_mul(31).wrapping_add(event.outcome.0.into())
            });
            fates.insert(tried[input], Fate { grade, path });
            bounds(program, &field, field.number(batch.get(input).bytes), after, &mut places);
            ControlFlow::Continue(())
        })?;
        if places.iter().all(|place| fates.contains_key(place) || !(least..=most).contains(place)) {
            // Guards on a function of the value give no bounds. Close in on where their verdict changes.
            let pairs =
                fates.iter().zip(fates.iter().skip(1)).filter(|(a, b)| a.1.grade != b.1.grade);
            places.extend(
                pairs.take(4).flat_map(|((&a, _), (&b, _))| {
                    (1..8).map(move |eighth| a + (b - a) * eighth / 8)
                }),
            );
        }
    }
    let best = fates.values().map(|fate| fate.grade).max().unwrap_or(0);
    let fates: Vec<_> = fates.into_iter().filter(|_| best > 0).collect();
    // Neighbouring values with one fate are taken to be a range.
    for stretch in fates.chunk_by(|a, b| a.1 == b.1) {
        let (range, passed) =
            (stretch[0].0..=stretch[stretch.len() - 1].0, stretch[0].1.grade == best);
        probe.known.corpus.readers.learn_domain(field.reader, range, passed, &mut probe.rng);
    }
    Ok(Verdict::Finished)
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
