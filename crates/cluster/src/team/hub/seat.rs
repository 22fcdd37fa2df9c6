//! Serves one member, until its link ends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use crate::net::{Link, LinkError};
use slalom_engine::{Arrival, Witness};
use slalom_exec::Target;
use slalom_model::ExecError;

use super::table::Seat;
use super::{Hub, Record};
use crate::team::lock;
use crate::team::protocol::{self, Down, Find, Start, Up};

/// A member waits this many times as long as the hub has spent on it for nothing.
const WAIT_FACTOR: u32 = 20;
/// It need not wait until it is this far behind.
const CREDIT: Duration = Duration::from_secs(20);
/// What any message is taken to cost, and what a suspect is, which the lead will inspect.
const MESSAGE_COST: Duration = Duration::from_micros(50);
const SUSPECT_COST: Duration = Duration::from_millis(5);
/// The most characters of a member's complaint that are repeated.
const MAX_COMPLAINT: usize = 300;

/// Where a member runs.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// On this machine, with this budget.
    Local(Option<u64>),
    Network,
}

/// How a member's stay ended.
pub(super) struct Stay {
    pub executions: u64,
    /// Why it ended, unless the member just left.
    pub complaint: Option<String>,
}

/// One member, as its reading thread sees it.
struct Visit<'h, 'a> {
    hub: &'h Hub<'a>,
    link: &'h Link,
    record: Record,
    has_tracer: bool,
    /// When the member will have waited for all that it has cost.
    paid_up: Instant,
}

impl Hub<'_> {
    pub(super) fn serve(&self, link: Arc<Link>, origin: Origin) -> Stay {
        let Some(id) = lock(&self.table).connect(&link) else {
            return Stay { executions: 0, complaint: None };
        };
        let (outbox, queue) = mpsc::channel();
        thread::scope(|scope| {
            let mut record = None;
            let writer = thread::Builder::new().spawn_scoped(scope, || write(&link, queue));
            let result = writer.map_err(|error| error.to_string()).and_then(|_| {
                let is_local = matches!(origin, Origin::Local(_));
                let _ = outbox.send(self.kit.clone());
                let _ = outbox.send(protocol::encode(&Down::Start(self.start(id, origin))).into());
                self.seat(id, Seat::new(is_local, outbox.clone()));
                let mut visit = Visit::new(self, &link, is_local);
                let result = visit.listen();
                record = Some(visit.into_record());
                result
            });
            drop(outbox);
            link.close();
            let executions = record.as_ref().map_or(0, |record| record.executions);
            let mut table = lock(&self.table);
            table.leave(id, record);
            self.office.show(table.headcount());
            self.departures.notify_all();
            Stay { executions, complaint: result.err() }
        })
    }

    fn start(&self, id: u64, origin: Origin) -> Start {
        Start {
            seed: self.config.seed ^ id.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            max_executions: if let Origin::Local(budget) = origin { budget } else { None },
            wrap_up: self.wrap_up.map(|time| time.saturating_duration_since(Instant::now())),
        }
    }

    fn seat(&self, id: u64, seat: Seat) {
        let mut table = lock(&self.table);
        table.join(id, seat);
        self.office.show(table.headcount());
    }

    fn tracer_message(&self) -> Vec<u8> {
        let make = || {
            let built = self.office.tracing(&self.is_closing).ok();
            let tracer = built.and_then(|it| Some((fs::read(it.binary).ok()?.into(), it.script)));
            protocol::encode(&Down::Tracer(tracer))
        };
        self.tracer.get_or_init(make).clone()
    }
}

/// The next message, or `None` once the link is closed.
fn receive(link: &Link) -> Result<Option<Up>, String> {
    match link.receive() {
        Ok(bytes) => protocol::decode(&bytes).map(Some).ok_or("it sent a garbled message".into()),
        Err(LinkError::Closed) => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}

fn host_of(link: &Link) -> String {
    link.peer().rsplit_once(':').map_or_else(String::new, |(host, _)| host.to_owned())
}

fn write(link: &Link, queue: Receiver<Arc<[u8]>>) {
    for message in queue {
        match link.send(message.to_vec()) {
            Ok(()) => {}
            Err(LinkError::TooLarge { .. }) => {
                let reason = "the program is too large to be sent".into();
                let _ = link.send(protocol::encode(&Down::Dismissed(reason)));
            }
            // The reader still gets what the member had sent.
            Err(_) => return,
        }
    }
}

impl<'h, 'a> Visit<'h, 'a> {
    fn new(hub: &'h Hub<'a>, link: &'h Link, is_local: bool) -> Self {
        let record = Record {
            address: (!is_local).then(|| link.peer()),
            role: "search",
            executions: 0,
            tests: 0,
            rejected: 0,
            bytes_sent: 0,
            bytes_received: 0,
        };
        let debt = lock(&hub.table).debts.remove(&host_of(link));
        Self { hub, link, record, has_tracer: false, paid_up: debt.unwrap_or_else(Instant::now) }
    }

    fn into_record(self) -> Record {
        if self.paid_up > Instant::now() {
            lock(&self.hub.table).debts.insert(host_of(self.link), self.paid_up);
        }
        let traffic = self.link.traffic();
        Record { bytes_sent: traffic.sent, bytes_received: traffic.received, ..self.record }
    }

    fn listen(&mut self) -> Result<(), String> {
        while !self.hub.halt.load(Ordering::SeqCst) {
            if self.paid_up > Instant::now() + CREDIT {
                thread::sleep(Duration::from_millis(10));
            } else if let Some(message) = receive(self.link)? {
                let wasted = self.answer(message)?;
                self.paid_up = self.paid_up.max(Instant::now()) + WAIT_FACTOR * wasted;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Returns the time that the message has cost for nothing.
    fn answer(&mut self, message: Up) -> Result<Duration, String> {
        let hub = self.hub;
        match message {
            Up::Find(find) => {
                let wasted = self.confirm(&find);
                if !hub.halt.load(Ordering::SeqCst) {
                    self.send(protocol::encode(&Down::Heard));
                }
                wasted
            }
            Up::Suspect(input) => {
                // Its bytes wait in memory, so a large one costs more.
                let cost = SUSPECT_COST * (1 + (input.len() >> 16) as u32);
                lock(&hub.table).arrivals.push_back(Arrival::Suspect(input.into_vec()));
                self.send(protocol::encode(&Down::Heard));
                Ok(cost)
            }
            Up::NeedsTracer if !mem::replace(&mut self.has_tracer, true) => {
                self.send(hub.tracer_message());
                Ok(Duration::ZERO)
            }
            Up::Report(report) => {
                self.record.executions = self.record.executions.saturating_add(report.executions);
                let mut table = lock(&hub.table);
                table.add_report(report);
                hub.office.show(table.headcount());
                Ok(MESSAGE_COST)
            }
            Up::Failed(reason) => Err(reason.chars().take(MAX_COMPLAINT).collect()),
            Up::NeedsTracer => Err("it sent a message out of turn".into()),
        }
    }

    /// Runs a find on the hub's own witness. Its goals only say whether that can be worth it.
    fn confirm(&mut self, find: &Find) -> Result<Duration, String> {
        let hub = self.hub;
        let reading = MESSAGE_COST * (1 + ((find.input.len() + find.goals.len()) >> 14) as u32);
        if !lock(&hub.table).lacks_any(&find.goals, find.termination) {
            return Ok(reading);
        }
        let run = |target: &mut Target| {
            let start = Instant::now();
            let mut witness = Witness::new(&hub.program, target, hub.config.limits);
            Ok((witness.confirm(&find.input, find.steps)?, start.elapsed()))
        };
        let (is_kept, time) = match hub.witnesses.with(|| hub.office.witness(hub.halt.clone()), run)
        {
            Ok((test, time)) => (hub.adopt(test), time),
            Err(ExecError::Interrupted) => return Ok(Duration::ZERO),
            Err(ExecError::Fault(reason)) => return Err(reason),
        };
        self.record.tests += u64::from(is_kept);
        self.record.rejected += u64::from(!is_kept);
        Ok(if is_kept { Duration::ZERO } else { reading + time })
    }

    /// Waits if the member does not read, so that answers cannot pile up.
    fn send(&self, message: Vec<u8>) {
        if let Err(LinkError::TooLarge { .. }) = self.link.send(message) {
            let _ = self.link.send(protocol::encode(&Down::Tracer(None)));
        }
    }
}
