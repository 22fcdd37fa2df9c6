//! What the hub's threads share: the seats, the suite's goals, and what waits for the lead.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use crate::net::Link;
use slalom_engine::{Arrival, HostError, Share, Tally};
use slalom_model::{Goal, Termination, Test};

use super::{Headcount, Record, Totals};
use crate::team::protocol::{self, Down, Report};

/// Members learn only the goals of a test with more values than this.
const MAX_SHARED_VALUES: usize = 200_000;
/// The most members that the summary lists.
const MAX_RECORDS: usize = 10_000;

/// A member that has joined.
pub(super) struct Seat {
    is_local: bool,
    outbox: Sender<Arc<[u8]>>,
}

impl Seat {
    pub fn new(is_local: bool, outbox: Sender<Arc<[u8]>>) -> Self {
        Self { is_local, outbox }
    }

    /// Queues a message. If the writer has gone, the reader is about to clear the seat.
    fn post(&self, message: impl Into<Arc<[u8]>>) {
        let _ = self.outbox.send(message.into());
    }
}

#[derive(Default)]
pub(super) struct Table {
    /// Every open link, by a number that is never used again.
    links: BTreeMap<u64, Arc<Link>>,
    connections: u64,
    seats: BTreeMap<u64, Seat>,
    tally: Tally,
    /// An encoded [`Down::Test`] for each test so far, and the [`Down::End`] once it is due.
    log: Vec<Arc<[u8]>>,
    headcount: Headcount,
    pub share: Share,
    pub arrivals: VecDeque<Arrival>,
    /// Why a test could not be written. It ends the run.
    pub failure: Option<HostError>,
    /// The local jobs that have not ended for good.
    pub jobs: usize,
    pub totals: Totals,
    /// For each host whose client left in debt, when that is paid. Connecting again does not help.
    pub debts: BTreeMap<String, Instant>,
    is_shut: bool,
}

impl Table {
    /// Gives a link its number, unless all have been closed.
    pub fn connect(&mut self, link: &Arc<Link>) -> Option<u64> {
        self.connections += 1;
        (!self.is_shut).then(|| {
            self.links.insert(self.connections, link.clone());
            self.connections
        })
    }

    /// Seats a member, and tells it of all tests so far.
    pub fn join(&mut self, id: u64, seat: Seat) {
        self.log.iter().for_each(|message| seat.post(message.clone()));
        *self.count_of(&seat) += 1;
        self.totals.most_clients = self.totals.most_clients.max(self.headcount.clients);
        self.seats.insert(id, seat);
        self.divide();
    }

    pub fn leave(&mut self, id: u64, record: Option<Record>) {
        self.links.remove(&id);
        let Some(seat) = self.seats.remove(&id) else { return };
        *self.count_of(&seat) -= 1;
        self.divide();
        if self.totals.members.len() < MAX_RECORDS {
            self.totals.members.extend(record);
        }
    }

    fn count_of(&mut self, seat: &Seat) -> &mut usize {
        if seat.is_local { &mut self.headcount.workers } else { &mut self.headcount.clients }
    }

    /// Gives each search its share of the targets. The lead's is the first.
    fn divide(&mut self) {
        let others = self.seats.len() as u32;
        for (index, seat) in (1..).zip(self.seats.values()) {
            seat.post(protocol::encode(&Down::Share(Share { index, others })));
        }
        self.share = Share { index: 0, others };
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn headcount(&self) -> Headcount {
        Headcount { executions: self.totals.executions, ..self.headcount }
    }

    pub fn add_report(&mut self, report: Report) {
        self.totals.executions = self.totals.executions.saturating_add(report.executions);
        for (part, account) in report.accounts {
            self.totals.accounts.entry(part).or_default().add(account);
        }
    }

    /// Whether a test with these goals and this ending would add to the suite.
    pub fn lacks_any(&self, goals: &[Goal], termination: Termination) -> bool {
        goals.iter().any(|&goal| self.tally.lacks(goal, termination))
    }

    /// Counts a test of the suite, and tells the members what it adds.
    pub fn publish(&mut self, test: &Test) {
        let goals = self.tally.add(test);
        if !goals.is_empty() {
            let fits = test.values.len() <= MAX_SHARED_VALUES;
            let values = if fits { test.values.clone() } else { Vec::new() };
            self.announce(&Down::Test(Test { values, goals, segments: Vec::new(), ..*test }));
        }
    }

    /// Tells all members, those that join later too.
    pub fn announce(&mut self, message: &Down) {
        let message: Arc<[u8]> = protocol::encode(message).into();
        self.seats.values().for_each(|seat| seat.post(message.clone()));
        self.log.push(message);
    }

    /// Takes no more links, and returns those that are open.
    pub fn shut(&mut self) -> Vec<Arc<Link>> {
        self.is_shut = true;
        self.links.values().cloned().collect()
    }
}
