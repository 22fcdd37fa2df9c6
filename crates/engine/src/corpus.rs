//! The corpus: for each feature, the best input that has it.

mod entry;
mod rare;
mod table;

use std::collections::BTreeSet;
use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::{Cost, Input, Outcome, Program, Run};

pub(crate) use self::entry::Entry;
use self::rare::Rare;
use self::table::Table;
use crate::feature::{CLASSES, Domain, Feature, Find, Finds, Reward};
use crate::knobs::{ANY_ENTRY, Weighted};

/// Each time that half of this many bytes of inputs were added, the evictable domains are halved.
const MAX_BYTES: usize = 256 << 20;
/// The most fields that are kept with an input that is only used as bytes.
const FEW_FIELDS: usize = 256;
/// A fading reward has halved after this many features.
const FADING: f64 = 20.0;

#[derive(Default)]
pub(crate) struct Corpus {
    /// By domain. Those that have had no feature may be missing.
    tables: Vec<Option<Table>>,
    rare: Rare,
    size: usize,
}

impl Corpus {
    /// Keeps a run's input for each of its finds that is new or cheaper, and leaves only those in
    /// `finds`. Returns their reward.
    pub fn add(&mut self, program: &Program, run: &Run<'_>, finds: &mut Finds) -> f64 {
        finds.obsolete.drain(..).for_each(|feature| drop(self.take(feature)));
        finds.bids.retain(|find| self.table_mut(find.feature.domain).wants(find));
        if finds.bids.is_empty() {
            return 0.0;
        }
        let length = finds.kept_length(run.events.len());
        let mut input = Input::read_by(program, &run.events[..length]);
        if length == run.events.len() {
            run.later_values.iter().for_each(|value| value.encode(&mut input.bytes));
        }
        if finds.bids.iter().any(|find| !find.feature.domain.rules().is_bytes) {
            self.make_room(input.bytes.len() + size_of_val(input.fields.as_slice()));
        } else if input.fields.len() > FEW_FIELDS {
            input.fields = Vec::new();
        }
        let (input, mut reward, mut rewarded) = (Rc::new(input), 0.0, Vec::new());
        for find in &finds.bids {
            let Feature { domain, number } = find.feature;
            reward += match domain.rules().reward {
                Reward::Fading(first) => first * FADING / (FADING + self.added(domain) as f64),
                Reward::Fixed(_) if rewarded.contains(&domain) => 0.0,
                Reward::Fixed(reward) => {
                    rewarded.push(domain);
                    reward
                }
            };
            let entry = Entry { input: input.clone(), event: find.event, length: find.length };
            let is_new = self.table_mut(domain).insert(number, entry, find.price);
            if is_new && domain == Domain::Cheapest {
                self.rare.add(number, find.price);
            }
        }
        self.rare.end_run();
        reward
    }

    /// Keeps an entry that a stage has made.
    pub fn insert(&mut self, feature: Feature, entry: Entry) {
        self.table_mut(feature.domain).insert(feature.number, entry, 0);
    }

    /// Gives a find's feature to an entry, if that has fewer bytes and costs no more than its own.
    pub fn shorten(&mut self, find: &Find, entry: Entry) {
        self.table_mut(find.feature.domain).shorten(find, entry);
    }

    pub fn get(&self, feature: Feature) -> Option<&Entry> {
        self.table(feature.domain)?.get(feature.number).map(|(entry, _)| entry)
    }

    /// Removes a feature. A later run can bring it back.
    pub fn take(&mut self, feature: Feature) -> Option<Entry> {
        self.table_mut(feature.domain).remove(feature.number)
    }

    /// The numbers of a domain's features.
    pub fn numbers(&self, domain: Domain) -> impl Iterator<Item = u64> {
        self.table(domain).into_iter().flat_map(Table::numbers)
    }

    /// How many inputs a domain was ever given.
    pub fn added(&self, domain: Domain) -> u64 {
        self.table(domain).map_or(0, Table::added)
    }

    /// The numbers of a logged domain's features that got an input since the last call with this
    /// `cursor`, which starts at 0.
    pub fn changes(&self, domain: Domain, cursor: &mut usize) -> &[u64] {
        let log = self.table(domain).map_or(&[][..], Table::log);
        &log[std::mem::replace(cursor, log.len())..]
    }

    /// The entry that has had the least work, in one of some queued domains. `cost` says how much
    /// it is about to get.
    pub fn next(
        &mut self,
        domains: &Weighted<Domain>,
        cost: impl Fn(&Entry) -> Cost,
        rng: &mut SmallRng,
    ) -> Option<Entry> {
        let domain = domains.pick_if(|domain| self.added(domain) > 0, rng)?;
        self.table_mut(domain).next(cost)
    }

    /// A random entry of the queued domains.
    pub fn any(&self, rng: &mut SmallRng) -> Option<&Entry> {
        let (domain, random) = (ANY_ENTRY.pick(rng), rng.random());
        [domain, Domain::Outcome].into_iter().find_map(|domain| self.table(domain)?.any(random))
    }

    /// The cheapest input that has an outcome, if the program reads bytes.
    pub fn cheapest(&self, outcome: Outcome) -> Option<&Entry> {
        let table = self.table(Domain::Cheapest)?;
        let number = |class| Feature::counted(Domain::Cheapest, outcome, class).number;
        let entries = (0..CLASSES).filter_map(|class| table.get(number(class)));
        entries.min_by_key(|&(_, price)| price).map(|(entry, _)| entry)
    }

    /// An input with bytes to mutate: mostly a cheap one whose feature is rare and has had few
    /// turns. `runs` counts the runs that had any of some features of `Cheapest`.
    pub fn next_rare(
        &mut self,
        runs: impl Fn(std::ops::Range<u64>) -> u64,
        rng: &mut SmallRng,
    ) -> Option<Entry> {
        self.rare.next(self.tables.get(Domain::Cheapest as usize)?.as_ref()?, runs, rng).cloned()
    }

    /// An input with bytes that was kept for a new feature, and that this has not yet returned.
    pub fn next_unvisited(&mut self) -> Option<Entry> {
        let number = self.rare.next_unvisited()?;
        self.get(Domain::Cheapest.feature(number)).cloned()
    }

    /// The inputs that are the cheapest for some feature, from the shortest.
    pub fn cheapest_inputs(&self) -> Vec<Vec<u8>> {
        let features = self.numbers(Domain::Cheapest).map(|it| Domain::Cheapest.feature(it));
        let inputs = features.filter_map(|it| self.get(it)).map(|it| &it.input.bytes);
        let sorted = BTreeSet::from_iter(inputs.map(|bytes| (bytes.len(), bytes)));
        sorted.into_iter().map(|(_, bytes)| bytes.clone()).collect()
    }

    /// A random input to take bytes from.
    #[inline]
    pub fn donor(&self, rng: &mut SmallRng) -> Option<&Input> {
        Some(&self.get(Domain::Cheapest.feature(self.rare.any(rng)?))?.input)
    }

    fn table(&self, domain: Domain) -> Option<&Table> {
        self.tables.get(domain as usize)?.as_ref()
    }

    fn table_mut(&mut self, domain: Domain) -> &mut Table {
        if self.tables.len() <= domain as usize {
            self.tables.resize_with(domain as usize + 1, || None);
        }
        self.tables[domain as usize].get_or_insert_with(|| Table::new(domain.rules()))
    }

    fn make_room(&mut self, bytes: usize) {
        self.size += bytes;
        if self.size > MAX_BYTES {
            self.size = MAX_BYTES / 2;
            self.tables.iter_mut().flatten().for_each(Table::evict);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use slalom_model::{Collector, Event, Termination};

    use super::*;
    use crate::knobs::WALK_ENTRY;

    /// Offers a run with one find, and returns its reward.
    fn offer(corpus: &mut Corpus, find: Find) -> f64 {
        let program = Program::default().with_reads_alone();
        let mut collector = Collector::new(&program);
        collector.start(100);
        collector.extend([Event::default(); 100].into_iter());
        let run = collector.finish(Termination::Returned.into());
        corpus.add(&program, &run, &mut Finds { bids: vec![find], obsolete: Vec::new() })
    }

    #[test]
    fn a_feature_goes_only_to_a_cheaper_input_and_each_change_is_logged() {
        let (mut corpus, feature) = (Corpus::default(), Feature::distance(Outcome(7)));
        let rewards = [(1, 9), (2, 9), (3, 4)]
            .map(|(event, price)| offer(&mut corpus, Find::at(feature, event).priced(price)));
        assert_eq!(rewards.map(|reward| reward > 0.0), [true, false, true]);
        assert_eq!(corpus.get(feature).unwrap().event, 3);
        let mut cursor = 0;
        assert_eq!(corpus.changes(Domain::Distance, &mut cursor), [7, 7]);
        assert_eq!(corpus.changes(Domain::Distance, &mut cursor), []);
    }

    #[test]
    fn short_and_new_entries_come_first_and_none_starves() {
        let (mut corpus, rng) = (Corpus::default(), &mut SmallRng::seed_from_u64(0));
        for (event, length) in [(0, 10), (1, 1), (2, 1)] {
            let feature = Domain::Outcome.feature(event as u64);
            offer(&mut corpus, Find { feature, price: 0, event, length });
        }
        let turns = [(); 5].map(|()| corpus.next(&WALK_ENTRY, |_| Cost(400), rng).unwrap().event);
        assert_eq!(turns, [2, 1, 2, 1, 0]);
    }

    #[test]
    fn no_domain_outgrows_its_capacity_and_a_queue_keeps_its_shortest() {
        let mut corpus = Corpus::default();
        for domain in [Domain::HitCount, Domain::Overrun] {
            let capacity = domain.rules().capacity;
            for number in 0..2 * capacity as u64 {
                offer(&mut corpus, Find::at(domain.feature(number), number.min(1) as usize));
            }
            assert!(corpus.numbers(domain).count() <= capacity);
            assert!(corpus.get(domain.feature(0)).is_some());
        }
    }
}
