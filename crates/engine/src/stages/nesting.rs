//! Nesting: repeats a piece of an input for as long as the program goes along, which reaches the
//! ends of tables and of the stack.

use std::hash::BuildHasher;
use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use slalom_model::search::Stop;
use slalom_model::{Limit, Outcome, Termination};

use crate::bytes::{Hits, Parent, tokens};
use crate::runner::Runner;
use crate::stage::Stage;
use crate::values::log_uniform;

/// The pieces that a turn tries, and how many copies of each.
const PIECES: usize = 8;
const FIRST_COPIES: usize = 16;
/// A piece that the program takes gets this many times the copies.
const FACTOR: usize = 32;
/// So many of the smallest frames fill a stack of 8 MiB.
const MAX_COPIES: usize = 1 << 19;
/// How many tokens are searched for a bracket.
const NEAR: usize = 32;
/// The longest input that pieces are taken from.
const MAX_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Nesting {
    /// For a hash of the outcomes that a piece repeats, how many such pieces there were.
    kinds: FxHashMap<u64, u64>,
    /// The last outcome of each run that went too deep, and the length of its piece.
    overflows: FxHashSet<(Option<Outcome>, usize)>,
}

/// The bytes that open a level, and those that close it. A list has none of the latter.
struct Piece {
    open: Range<usize>,
    close: Range<usize>,
}

impl Piece {
    /// A few bytes or tokens, or some that end with a bracket and the one that closes it.
    fn choose(content: &[u8], rng: &mut SmallRng) -> Option<Self> {
        let places: Vec<_> = match rng.random() {
            true => tokens::places(content).collect(),
            false => (0..content.len()).map(|at| at..at + 1).collect(),
        };
        let tokens: Vec<_> = places.iter().map(|place| &content[place.clone()]).collect();
        let any = rng.random_range(0..=places.len().checked_sub(1)?);
        let bracket = || {
            (any..places.len().min(any + NEAR))
                .find_map(|open| Some((open, tokens::closer(&tokens, open)?)))
        };
        let (last, close) = rng.random::<bool>().then(bracket).flatten().unzip();
        let last = last.unwrap_or(any);
        let open =
            places[last.saturating_sub(log_uniform(3, rng) as usize)].start..places[last].end;
        Some(Self { close: close.map_or(open.end..open.end, |at| places[at].clone()), open })
    }

    fn len(&self) -> usize {
        self.open.len() + self.close.len()
    }

    /// The parent with more copies of this in one of its spans.
    fn repeated(&self, parent: &Parent, span: usize, copies: usize) -> Vec<u8> {
        let (content, mut input) = (parent.input.content(span), Vec::new());
        let parts = [
            &content[..self.open.end],
            &content[self.open.clone()].repeat(copies),
            &content[self.open.end..self.close.end],
            &content[self.close.clone()].repeat(copies),
            &content[self.close.end..],
        ];
        parent.input.write(span, &parts.concat(), &mut input);
        input
    }
}

impl Stage for Nesting {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let entry = runner.next_rare().filter(|entry| entry.input.bytes.len() <= MAX_BYTES);
        let Some(entry) = entry else { return Ok(()) };
        let Some(parent) = Parent::trace(runner, &entry.input.bytes, entry.length)? else {
            return Ok(());
        };
        let (program, rng) = (runner.program(), &mut runner.rng());
        let span = parent.choose_span(usize::MAX, rng).unwrap_or(0);
        let content = parent.input.content(span);
        let pieces: Vec<_> = (0..PIECES).filter_map(|_| Piece::choose(content, rng)).collect();
        let mut batch = parent.batch(runner, 0);
        for piece in &pieces {
            batch.push(&piece.repeated(&parent, span, FIRST_COPIES), runner.fill());
        }
        let (before, mut taken) = (Hits::of(program, &parent.events), None);
        runner.run(&batch, |index, run| {
            let repeated = Hits::of(program, run.events).beyond(&before, FIRST_COPIES - 1);
            if taken.is_none() && !repeated.is_empty() {
                // Long runs are dear, so ever fewer pieces of one kind get them.
                let count = self.kinds.entry(FxBuildHasher.hash_one(repeated)).or_default();
                *count += 1;
                taken = count.is_power_of_two().then_some((&pieces[index], run.events.len()));
            }
        })?;
        let Some((piece, length)) = taken else { return Ok(()) };
        let events = length.saturating_sub(parent.events.len()).div_ceil(FIRST_COPIES);
        self.deepen(runner, &parent, span, piece, events)
    }
}

impl Nesting {
    /// Runs ever more copies of a piece, each of which takes about this many `events`.
    fn deepen(
        &mut self,
        runner: &mut Runner<'_>,
        parent: &Parent,
        span: usize,
        piece: &Piece,
        events: usize,
    ) -> Result<(), Stop> {
        let place = &parent.input.spans[span];
        let most = (place.room().saturating_sub(place.range.len()) / piece.len()).min(MAX_COPIES);
        let depth = runner.config().limits.stack_depth;
        let allowed = |copies: usize| 2 * (parent.events.len() + copies * events);
        let mut copies = FIRST_COPIES;
        while copies < most.min(depth as usize) {
            copies = (copies * FACTOR).min(most).min(depth as usize);
            let mut batch = runner.batch(allowed(copies));
            batch.limits.stack_depth = depth;
            batch.push(&piece.repeated(parent, span, copies), runner.fill());
            let (mut length, mut too_deep_at) = (0, None);
            runner.run(&batch, |_, run| {
                let is_too_deep = run.ending.termination == Termination::Limit(Limit::StackDepth);
                (length, too_deep_at) = (run.steps.events(), is_too_deep.then_some(run.last));
            })?;
            // Only the replay build has the program's real frames, and no limit on their number.
            if let Some(last) = too_deep_at {
                if self.overflows.insert((last, piece.len())) {
                    runner.suspect(&piece.repeated(parent, span, most));
                }
                break;
            }
            if 3 * length < allowed(copies) {
                break;
            }
        }
        Ok(())
    }
}
