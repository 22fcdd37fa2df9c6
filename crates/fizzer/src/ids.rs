//! Execution IDs (§3): Boolean instructions in their calling contexts, and what is known of each.

use rustc_hash::FxHashMap;
use slalom_model::{Event, Metric, Program, Site, SiteId};

/// Past this many IDs, new contexts share an ID of their site.
const MAX_IDS: usize = 1 << 20;
const NO_ID: Id = Id::MAX;

/// The number of an execution ID.
pub(crate) type Id = u32;

/// What an event adds to what is known of its ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Novelty {
    None,
    /// The ID is uncovered, and its operands were never this close.
    Closer,
    /// The ID never went in this direction.
    Direction,
}

#[derive(Clone, Copy)]
struct State {
    site: SiteId,
    /// Bit 0: it has gone false. Bit 1: true.
    directions: u8,
    closest: u16,
}

/// A site's metric, and the ID that it had last, which is nearly always the next one too.
#[derive(Clone, Copy)]
struct Recent {
    context: u32,
    id: Id,
    metric: Metric,
}

/// The contexts in which a site's events can show nothing new: those with `context & mask == value`.
/// It is one test for three cases, since most events of most runs end here.
#[derive(Clone, Copy)]
struct Quiet {
    mask: u32,
    value: u32,
}

impl Quiet {
    const ALWAYS: Self = Self { mask: 0, value: 0 };
    const NEVER: Self = Self { mask: 0, value: 1 };
}

/// Every execution ID that was seen.
pub(crate) struct Ids {
    quiet: Vec<Quiet>,
    recent: Vec<Recent>,
    numbers: FxHashMap<(SiteId, u32), Id>,
    states: Vec<State>,
}

impl Ids {
    pub fn new(program: &Program) -> Self {
        let recent = program.sites.iter().map(|site| Recent {
            context: 0,
            id: NO_ID,
            metric: Metric::of(site),
        });
        let quiet = |site: &Site| if site.is_boolean() { Quiet::NEVER } else { Quiet::ALWAYS };
        Self {
            quiet: program.sites.iter().map(quiet).collect(),
            recent: recent.collect(),
            numbers: FxHashMap::default(),
            states: Vec::new(),
        }
    }

    pub fn site(&self, id: Id) -> SiteId {
        self.states[id as usize].site
    }

    #[inline]
    pub fn metric(&self, site: SiteId) -> Metric {
        self.recent[site as usize].metric
    }

    /// Whether the ID has gone in both directions.
    pub fn is_covered(&self, id: Id) -> bool {
        self.states[id as usize].directions == 3
    }

    /// The ID of an event, if it is a Boolean instruction's.
    #[inline]
    pub fn of(&mut self, event: &Event) -> Option<Id> {
        let recent = self.recent[event.outcome.site() as usize];
        if recent.context == event.context && recent.id != NO_ID {
            Some(recent.id)
        } else if recent.metric == Metric::None {
            None
        } else {
            Some(self.look_up(event))
        }
    }

    fn look_up(&mut self, event: &Event) -> Id {
        let site = event.outcome.site();
        let recent = &mut self.recent[site as usize];
        if let Some(&id) = self.numbers.get(&(site, event.context)) {
            recent.id = id;
        } else if self.states.len() < MAX_IDS || recent.id == NO_ID {
            recent.id = self.states.len() as Id;
            self.numbers.insert((site, event.context), recent.id);
            self.states.push(State { site, directions: 0, closest: u16::MAX });
        }
        recent.context = event.context;
        recent.id
    }

    /// Takes note of an event.
    #[inline]
    pub fn see(&mut self, event: &Event) -> Novelty {
        let Quiet { mask, value } = self.quiet[event.outcome.site() as usize];
        if event.context & mask == value { Novelty::None } else { self.judge(event) }
    }

    #[inline]
    fn judge(&mut self, event: &Event) -> Novelty {
        let Some(id) = self.of(event) else { return Novelty::None };
        let state = &mut self.states[id as usize];
        if state.directions == 3 {
            self.quiet[state.site as usize] = Quiet { mask: u32::MAX, value: event.context };
            return Novelty::None;
        }
        let direction = 1 << u8::from(event.outcome.direction());
        let rank = self.recent[state.site as usize].metric.rank(event);
        let novelty = if state.directions & direction == 0 {
            Novelty::Direction
        } else if rank < state.closest {
            Novelty::Closer
        } else {
            return Novelty::None;
        };
        state.directions |= direction;
        state.closest = state.closest.min(rank);
        novelty
    }
}
