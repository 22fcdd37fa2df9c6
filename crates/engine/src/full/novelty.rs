//! What makes a run worth keeping beside coverage: closer operands, hit counts, states and paths.

use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::{Event, Outcome, Program, SiteKind, ValueType};

use crate::distance::Gauge;
use crate::{Config, Part};

/// The most states and paths that are remembered. Past it they are forgotten and found anew.
const MAX_HASHES: usize = 1 << 19;
/// The most new states, and new paths, that are taken from one run.
const MAX_PER_RUN: usize = 32;

/// What is new about a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It is the first with this outcome.
    Outcome,
    /// It has this outcome with closer operands than any before, and no run has the opposite.
    Closer,
    /// It has this outcome a new number of times.
    Count,
    /// It comes to a loop head in a new state, or in a known one much sooner.
    State,
    /// It takes a new path from one read to the next.
    Path,
}

/// One piece of news, and the index of its event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Find {
    pub kind: Kind,
    pub outcome: Outcome,
    pub event: usize,
}

/// What the scan needs of one outcome, in 16 bytes.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// Events whose operands are closer than this get a second look.
    threshold: u64,
    /// The hits in the current run.
    count: u32,
    /// One bit for each class of hit counts that was seen.
    classes: u16,
    /// The operands' sign bit, or 0.
    sign: u8,
    role: Role,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    None,
    Integer,
    Float,
    Library,
    State,
    Read,
    /// A read of one byte of a stream or buffer. No path lies between two of those.
    Byte,
}

/// The best that any run has shown.
pub(crate) struct Novelty {
    slots: Vec<Slot>,
    /// For each outcome, the lowest rank that it was seen with.
    closest: Vec<u16>,
    /// For each state, the fewest steps that led to it.
    states: FxHashMap<u64, u32>,
    paths: FxHashSet<u64>,
    counts_matter: bool,
    /// The distinct outcomes of the last run are the first `touched_len` of these.
    touched: Vec<Outcome>,
    touched_len: usize,
    /// The class of each one's hit count.
    classes: Vec<u8>,
    /// How many bytes of streams and buffers the last run read.
    pub bytes_read: usize,
    /// The news of the last run.
    pub finds: Vec<Find>,
    new_hashes: usize,
}

impl Novelty {
    pub fn new(program: &Program, config: &Config) -> Self {
        let has_streams = !program.lengths.is_empty();
        let slots = program.sites.iter().flat_map(|site| {
            let (role, part, sign) = match (site.kind, Gauge::of(site)) {
                (SiteKind::Library, _) => (Role::Library, Part::Library, 0),
                (SiteKind::State, _) => (Role::State, Part::States, 0),
                (SiteKind::Read { ty: ValueType::Untyped, .. }, _) if has_streams => {
                    (Role::Byte, Part::Paths, 0)
                }
                (SiteKind::Read { .. }, _) => (Role::Read, Part::Paths, 0),
                (_, Gauge::Float) => (Role::Float, Part::Closeness, 0),
                (_, Gauge::Signed(bit)) => (Role::Integer, Part::Closeness, bit),
                (_, Gauge::Unsigned) => (Role::Integer, Part::Closeness, 0),
                _ => (Role::None, Part::Closeness, 0),
            };
            let watched =
                !matches!(role, Role::None | Role::Byte) && !config.disabled.contains(&part);
            let threshold = if watched { u64::MAX } else { 0 };
            [Slot { threshold, sign, role, ..Slot::default() }; 2]
        });
        Self {
            slots: slots.collect(),
            closest: vec![u16::MAX; program.outcomes()],
            states: FxHashMap::default(),
            paths: FxHashSet::default(),
            counts_matter: !config.disabled.contains(&Part::HitCounts),
            touched: vec![Outcome::default(); program.outcomes() + 1],
            touched_len: 0,
            classes: vec![0; program.outcomes()],
            bytes_read: 0,
            finds: Vec::new(),
            new_hashes: 0,
        }
    }

    /// Whether any trace has had this outcome.
    pub fn has_seen(&self, outcome: Outcome) -> bool {
        self.slots[outcome.index()].classes != 0
    }

    /// The distinct outcomes of the last run.
    pub fn touched(&self) -> &[Outcome] {
        &self.touched[..self.touched_len]
    }

    /// For each of those, the class of its hit count, from 0 to 15.
    pub fn classes(&self) -> &[u8] {
        &self.classes[..self.touched_len]
    }

    /// Looks at a run's events, and leaves its news in `finds`. This is the engine's hot loop.
    pub fn scan(&mut self, events: &[Event]) {
        self.finds.clear();
        self.new_hashes = 0;
        let (mut touched, mut path, mut index) = (0, 0u64, 0);
        loop {
            let (slots, list) = (self.slots.as_mut_slice(), self.touched.as_mut_slice());
            while let Some(event) = events.get(index) {
                let slot = &mut slots[event.outcome.index()];
                if slot.count == 0 {
                    list[touched] = event.outcome;
                    touched += 1;
                }
                slot.count += 1;
                path = path.rotate_left(7).wrapping_add(event.outcome.0.into());
                let sign = (1 << (slot.sign & 63)) & !1;
                if (event.left ^ sign).abs_diff(event.right ^ sign) < slot.threshold {
                    break;
                }
                index += 1;
            }
            let Some(event) = events.get(index) else { break };
            self.examine(event, index, &mut path);
            index += 1;
        }
        (self.touched_len, self.bytes_read) = (touched, 0);
        for at in 0..touched {
            let outcome = self.touched[at];
            let slot = &mut self.slots[outcome.index()];
            let count = std::mem::take(&mut slot.count);
            let class = count_class(count);
            self.bytes_read += if slot.role == Role::Byte { count as usize } else { 0 };
            self.classes[at] = if self.counts_matter { class.trailing_zeros() as u8 } else { 0 };
            if slot.classes & class == 0 {
                self.count_is_new(events, outcome, class);
            }
        }
    }

    #[inline]
    fn examine(&mut self, event: &Event, index: usize, path: &mut u64) {
        let outcome = event.outcome;
        let slot = &mut self.slots[outcome.index()];
        let rank = match slot.role {
            Role::None | Role::Byte => return,
            Role::Read => {
                let path = std::mem::replace(path, outcome.0.into());
                if !self.paths.contains(&path) && self.new_hashes < MAX_PER_RUN {
                    self.paths.insert(path);
                    self.hash_is_new(Find { kind: Kind::Path, outcome, event: index });
                }
                return;
            }
            Role::State => {
                let key = event.left ^ u64::from(outcome.0).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let sooner =
                    self.states.get(&key).is_none_or(|&known| 3 * index < 2 * known as usize);
                if sooner && self.new_hashes < MAX_PER_RUN {
                    self.states.insert(key, index as u32);
                    self.hash_is_new(Find { kind: Kind::State, outcome, event: index });
                }
                return;
            }
            Role::Library => library_rank(event),
            Role::Float => Gauge::Float.rank(event),
            Role::Integer => {
                let gauge = if slot.sign == 0 { Gauge::Unsigned } else { Gauge::Signed(slot.sign) };
                let rank = gauge.rank(event);
                slot.threshold = Gauge::least_of_rank(rank);
                rank
            }
        };
        let closest = &mut self.closest[outcome.index()];
        if rank < *closest {
            *closest = rank;
            self.finds.push(Find { kind: Kind::Closer, outcome, event: index });
        }
    }

    #[cold]
    fn hash_is_new(&mut self, find: Find) {
        self.finds.push(find);
        self.new_hashes += 1;
        if self.states.len() > MAX_HASHES {
            self.states.clear();
        }
        if self.paths.len() > MAX_HASHES {
            self.paths.clear();
        }
    }

    #[cold]
    fn count_is_new(&mut self, events: &[Event], outcome: Outcome, class: u16) {
        let first = !self.has_seen(outcome);
        self.slots[outcome.index()].classes |= if self.counts_matter { class } else { u16::MAX };
        if first && self.has_seen(outcome.opposite()) {
            self.slots[outcome.index()].threshold = 0;
            self.slots[outcome.opposite().index()].threshold = 0;
        }
        // Outcomes come here in the order of their first events, so one pass places them all.
        let from = self
            .finds
            .last()
            .filter(|find| find.kind == Kind::Outcome)
            .map_or(0, |find| find.event);
        if first {
            let event =
                from + events[from..].iter().take_while(|event| event.outcome != outcome).count();
            self.finds.push(Find { kind: Kind::Outcome, outcome, event });
        } else if !self
            .finds
            .last()
            .is_some_and(|find| matches!(find.kind, Kind::Outcome | Kind::Count))
        {
            let event = events.iter().rposition(|event| event.outcome == outcome).unwrap_or(0);
            self.finds.push(Find { kind: Kind::Count, outcome, event });
        }
    }
}

/// Lower for a library comparison whose sides have a longer start in common.
pub(crate) fn library_rank(event: &Event) -> u16 {
    1024 - event.context.min(1024) as u16
}

/// One bit for each count up to 8, and one for each doubling after that.
#[inline]
fn count_class(count: u32) -> u16 {
    let doublings = (count | 8).ilog2() + 5;
    1 << if count <= 8 { count.saturating_sub(1) } else { doublings.min(15) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_counts_are_told_apart_and_large_ones_by_their_size() {
        let classes =
            [1, 2, 8, 9, 15, 16, 1023, 1024, u32::MAX].map(|count| count_class(count).ilog2());
        assert_eq!(classes, [0, 1, 7, 8, 8, 9, 14, 15, 15]);
    }
}
