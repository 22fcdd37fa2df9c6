//! Serves one worker, until its connection ends.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use slalom_model::ExecError;

use super::{Server, WorkerRecord};
use crate::net::{Connection, ConnectionError};
use crate::protocol::{self, Find, ToServer, ToWorker};

/// The rate limit: a worker waits this many times as long as the server has spent on it for
/// nothing, but only once it is [`BURST`] behind.
const WAIT_FACTOR: u32 = 20;
const BURST: Duration = Duration::from_secs(20);
/// What any message is taken to cost, and what a suspect is, which the lead will inspect.
const MESSAGE_COST: Duration = Duration::from_micros(50);
const SUSPECT_COST: Duration = Duration::from_millis(5);
/// The most characters of a worker's own error message that are repeated.
const MAX_ERROR: usize = 300;

/// How a session ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub executions: u64,
    /// Why it ended, unless the worker just left.
    pub error: Option<String>,
}

struct Session<'s> {
    server: &'s Server<'s>,
    connection: &'s Connection,
    record: WorkerRecord,
    has_tracer: bool,
    has_counters: bool,
    /// When the worker will have waited for all that it has cost.
    busy_until: Instant,
}

/// Serves a worker that has this budget of executions.
pub(super) fn serve(
    server: &Server<'_>,
    connection: &Arc<Connection>,
    budget: Option<u64>,
) -> Outcome {
    let joined = server.update(|state| state.join(connection, |id| server.greeting(id, budget)));
    let Some(id) = joined else {
        connection.close();
        return Outcome::default();
    };
    let peer = connection.peer();
    let earlier = peer.and_then(|peer| server.state().take_busy_until(peer.ip()));
    let mut session = Session {
        server,
        connection,
        record: WorkerRecord::default(),
        has_tracer: false,
        has_counters: false,
        busy_until: earlier.unwrap_or_else(Instant::now),
    };
    let error = session.receive_all().err();
    connection.close();
    let record = WorkerRecord {
        address: peer.map(|peer| peer.to_string()),
        role: "search",
        bytes_sent: connection.traffic().sent,
        bytes_received: connection.traffic().received,
        ..session.record
    };
    let executions = record.executions;
    server.update(|state| state.leave(id, record, session.busy_until));
    Outcome { executions, error }
}

impl Session<'_> {
    fn receive_all(&mut self) -> Result<(), String> {
        while !self.server.is_halted() {
            if self.busy_until > Instant::now() + BURST {
                thread::sleep(Duration::from_millis(10));
                continue;
            }
            let message = match self.connection.receive() {
                Ok(bytes) => protocol::decode(&bytes).ok_or("it sent a garbled message")?,
                Err(ConnectionError::Closed) => break,
                Err(error) => return Err(error.to_string()),
            };
            let wasted = self.answer(message)?;
            self.busy_until = self.busy_until.max(Instant::now()) + WAIT_FACTOR * wasted;
        }
        Ok(())
    }

    /// Returns the time that the message has cost for nothing.
    fn answer(&mut self, message: ToServer) -> Result<Duration, String> {
        match message {
            ToServer::Find(find) => self.confirm(&find).inspect(|_| self.acknowledge()),
            ToServer::Suspect(input) => {
                // Its bytes wait in memory, so a large one costs more.
                let cost = SUSPECT_COST * (1 + (input.len() >> 16) as u32);
                self.server.state().add_suspect(input.into_vec());
                self.acknowledge();
                Ok(cost)
            }
            ToServer::NeedsTracer if !mem::replace(&mut self.has_tracer, true) => {
                let _ = self.connection.send(self.server.tracer());
                Ok(Duration::ZERO)
            }
            ToServer::NeedsTracer => Err("it sent a message out of turn".into()),
            ToServer::Report(report) => {
                self.record.executions = self.record.executions.saturating_add(report.executions);
                self.server.update(|state| state.add_report(report));
                if !self.has_counters
                    && let Some(counters) = self.server.counters()
                {
                    self.has_counters = true;
                    let _ = self.connection.send(counters);
                }
                Ok(MESSAGE_COST)
            }
            ToServer::Failed(reason) => Err(reason.chars().take(MAX_ERROR).collect()),
        }
    }

    /// Replays a find. The goals that it claims only say whether that can be worth it.
    fn confirm(&mut self, find: &Find) -> Result<Duration, String> {
        let reading = MESSAGE_COST * (1 + ((find.input.len() + find.goals.len()) >> 14) as u32);
        if !self.server.state().lacks_any(&find.goals, find.termination) {
            return Ok(reading);
        }
        let (is_kept, time) = match self.server.replay(find) {
            Ok((test, time)) => (self.server.keep(test), time),
            Err(ExecError::Interrupted) => return Ok(Duration::ZERO),
            Err(ExecError::Fault(reason)) => return Err(reason),
        };
        self.record.tests += u64::from(is_kept);
        self.record.rejected += u64::from(!is_kept);
        Ok(if is_kept { Duration::ZERO } else { reading + time })
    }

    /// After a halt, a find may not have been looked at, so the worker must keep it.
    fn acknowledge(&self) {
        if !self.server.is_halted() {
            let _ = self.connection.send(protocol::encode(&ToWorker::Ack));
        }
    }
}
