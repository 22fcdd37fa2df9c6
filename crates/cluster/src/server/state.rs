//! What changes during a run: the workers, the suite's goals, and what waits for the lead.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use serde::Serialize;
use slalom_engine::{Account, Arrival, HostError, Part, Share, Tally};
use slalom_model::{Goal, Termination, Test};

use crate::net::Connection;
use crate::protocol::{self, Report, ToWorker};

/// Workers learn only the goals of a test with more values than this.
const MAX_SHARED_VALUES: usize = 200_000;
/// The most workers that the summary lists.
const MAX_RECORDS: usize = 10_000;

/// The workers that are connected, and the executions of all that ever were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkerCounts {
    /// Those on this machine.
    pub workers: usize,
    /// Those on the network.
    pub clients: usize,
    /// As they report them.
    pub executions: u64,
}

/// What one worker did, from its joining to its leaving.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkerRecord {
    /// A client's address. A local worker has none.
    pub address: Option<String>,
    /// Always `search`. The summary's format has the field.
    pub role: &'static str,
    /// As it reported them.
    pub executions: u64,
    /// Its finds that became tests.
    pub tests: u64,
    /// Its finds that added nothing when they were run.
    pub rejected: u64,
    /// The bytes to it.
    pub bytes_sent: u64,
    /// The bytes from it.
    pub bytes_received: u64,
}

/// What all workers did.
#[derive(Debug, Default)]
pub struct Totals {
    /// Their executions.
    pub executions: u64,
    /// What each part did.
    pub accounts: BTreeMap<Part, Account>,
    /// In the order in which they left.
    pub workers: Vec<WorkerRecord>,
    /// The most clients that were there at once.
    pub most_clients: usize,
    /// What the user should know.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub(super) struct State {
    /// Every worker, by a number that is never used again.
    workers: BTreeMap<u64, Arc<Connection>>,
    last_id: u64,
    tally: Tally,
    /// An encoded [`ToWorker::Test`] for each test so far.
    tests: Vec<Bytes>,
    /// The encoded [`ToWorker::End`], once it is due.
    end: Option<Bytes>,
    arrivals: VecDeque<Arrival>,
    /// Why a test could not be written. It ends the run.
    failure: Option<HostError>,
    /// The local jobs that have ended for good.
    ended_jobs: usize,
    totals: Totals,
    /// The rate limit of each host whose client has left, so that connecting again does not help.
    busy_until: BTreeMap<IpAddr, Instant>,
}

impl State {
    /// Gives a worker its number, its `greeting` and all tests so far. One that comes after the
    /// end is only told of that.
    pub fn join(
        &mut self,
        connection: &Arc<Connection>,
        greeting: impl FnOnce(u64) -> [Bytes; 2],
    ) -> Option<u64> {
        if let Some(end) = &self.end {
            send(connection, end);
            return None;
        }
        self.last_id += 1;
        greeting(self.last_id).iter().chain(&self.tests).for_each(|it| send(connection, it));
        self.workers.insert(self.last_id, connection.clone());
        self.totals.most_clients = self.totals.most_clients.max(self.counts().clients);
        self.divide_targets();
        Some(self.last_id)
    }

    pub fn leave(&mut self, id: u64, record: WorkerRecord, busy_until: Instant) {
        let peer = self.workers.remove(&id).and_then(|connection| connection.peer());
        if let Some(peer) = peer.filter(|_| busy_until > Instant::now()) {
            self.busy_until.insert(peer.ip(), busy_until);
        }
        self.divide_targets();
        if self.totals.workers.len() < MAX_RECORDS {
            self.totals.workers.push(record);
        }
    }

    /// The rate limit that an earlier client on this host has left.
    pub fn take_busy_until(&mut self, host: IpAddr) -> Option<Instant> {
        self.busy_until.remove(&host)
    }

    fn divide_targets(&self) {
        for (index, connection) in (1..).zip(self.workers.values()) {
            let share = Share { index, ..self.lead_share() };
            send(connection, &protocol::encode(&ToWorker::Share(share)));
        }
    }

    pub fn lead_share(&self) -> Share {
        Share { index: 0, others: self.workers.len() as u32 }
    }

    pub fn has_workers(&self) -> bool {
        !self.workers.is_empty()
    }

    pub fn counts(&self) -> WorkerCounts {
        let clients = self.workers.values().filter(|it| it.peer().is_some()).count();
        let (workers, executions) = (self.workers.len() - clients, self.totals.executions);
        WorkerCounts { workers, clients, executions }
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

    /// Counts a test of the suite, and tells the workers what it adds.
    pub fn publish(&mut self, test: &Test) {
        let goals = self.tally.add(test);
        if !goals.is_empty() {
            let fits = test.values.len() <= MAX_SHARED_VALUES;
            let values = if fits { test.values.clone() } else { Vec::new() };
            let test = Test { values, goals, segments: Vec::new(), notes: Vec::new(), ..*test };
            self.tests.push(self.broadcast(&ToWorker::Test(test)));
        }
    }

    /// Takes a worker's test that has been written, or the reason why it could not be.
    pub fn add_test(&mut self, written: Result<Test, HostError>) {
        match written {
            Ok(test) => {
                self.publish(&test);
                self.arrivals.push_back(Arrival::Test(test));
            }
            Err(error) => self.failure = Some(error),
        }
    }

    pub fn add_suspect(&mut self, input: Vec<u8>) {
        self.arrivals.push_back(Arrival::Suspect(input));
    }

    /// The next thing for the lead.
    pub fn next_arrival(&mut self) -> Result<Option<Arrival>, HostError> {
        self.failure.take().map_or_else(|| Ok(self.arrivals.pop_front()), Err)
    }

    pub fn end_job(&mut self, warning: Option<String>) {
        self.ended_jobs += 1;
        self.totals.warnings.extend(warning);
    }

    pub fn ended_jobs(&self) -> usize {
        self.ended_jobs
    }

    /// Tells the workers that the run is over, and lets no more join.
    pub fn end(&mut self, is_interrupted: bool) {
        self.end = Some(self.broadcast(&ToWorker::End { is_interrupted }));
    }

    pub fn close_all(&self) {
        self.workers.values().for_each(|connection| connection.close());
    }

    pub fn take_totals(&mut self) -> Totals {
        mem::take(&mut self.totals)
    }

    fn broadcast(&self, message: &ToWorker) -> Bytes {
        let message = protocol::encode(message);
        self.workers.values().for_each(|connection| send(connection, &message));
        message
    }
}

/// If the connection has ended, the thread that reads from it is about to remove the worker.
fn send(connection: &Connection, message: &Bytes) {
    let _ = connection.send(message.clone());
}
