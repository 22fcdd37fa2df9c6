//! A worker's end of a connection: it sorts what comes in, and keeps what is not yet acknowledged.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, thread};

use bytes::Bytes;
use parking_lot::Mutex;
use slalom_engine::{Account, Part, Share};

use crate::net::Connection;
use crate::protocol::{self, Report, ToServer, ToWorker};

/// How often the server is told of the work.
const REPORT_PERIOD: Duration = Duration::from_millis(500);
/// How often the process's stop flag is looked at, and how long a worker may then still send.
const POLL: Duration = Duration::from_millis(20);
const GRACE: Duration = Duration::from_millis(200);

/// The encoded finds and suspects that no server has acknowledged. They outlive a connection.
pub(super) type Unacknowledged = Mutex<VecDeque<Bytes>>;

/// How a connection ended.
#[derive(Debug)]
pub(super) enum Ending {
    Ended { is_interrupted: bool },
    Refused(String),
    Lost(String),
}

/// What waits for the working thread. Both end with the connection.
pub(super) struct Inbox {
    pub messages: Receiver<ToWorker>,
    pub tracer: Receiver<ToWorker>,
    pub counters: Receiver<Vec<u8>>,
}

pub(super) struct InboxSender {
    messages: Sender<ToWorker>,
    tracer: Sender<ToWorker>,
    counters: Sender<Vec<u8>>,
}

pub(super) struct Session<'a> {
    connection: &'a Connection,
    unacknowledged: &'a Unacknowledged,
    /// Raised when the work is to end, for whatever reason.
    stop: Arc<AtomicBool>,
    share: Mutex<Share>,
    ending: OnceLock<Ending>,
    is_closed: AtomicBool,
}

/// Ends a session's threads when it is dropped.
pub(super) struct Closer<'l, 'a>(&'l Session<'a>);

impl Drop for Closer<'_, '_> {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::SeqCst);
        self.0.connection.close();
    }
}

impl<'a> Session<'a> {
    pub fn new(
        connection: &'a Connection,
        unacknowledged: &'a Unacknowledged,
    ) -> (Self, InboxSender, Inbox) {
        let (messages, tracer, counters) = (mpsc::channel(), mpsc::channel(), mpsc::channel());
        let session = Self {
            connection,
            unacknowledged,
            stop: Arc::default(),
            share: Mutex::default(),
            ending: OnceLock::new(),
            is_closed: AtomicBool::new(false),
        };
        let sender = InboxSender { messages: messages.0, tracer: tracer.0, counters: counters.0 };
        (session, sender, Inbox { messages: messages.1, tracer: tracer.1, counters: counters.1 })
    }

    pub fn closer(&self) -> Closer<'_, 'a> {
        Closer(self)
    }

    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.stop.clone()
    }

    /// The targets that the server has given this worker.
    pub fn share(&self) -> Share {
        *self.share.lock()
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Passes on the process's stop flag, and closes the connection soon after it.
    pub fn watch(&self, process_stop: &AtomicBool) {
        let mut raised: Option<Instant> = None;
        while !self.is_closed.load(Ordering::SeqCst) {
            if process_stop.load(Ordering::SeqCst) {
                self.stop.store(true, Ordering::SeqCst);
                if raised.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    return self.connection.close();
                }
            }
            thread::sleep(POLL);
        }
    }

    /// Receives until the connection or the run ends, and then stops the work.
    pub fn read(&self, inbox: InboxSender) {
        let ending = loop {
            let message = match self.connection.receive() {
                Ok(bytes) => protocol::decode(&bytes),
                Err(error) => break Ending::Lost(error.to_string()),
            };
            match message {
                None => break Ending::Refused("the server sent a garbled message".into()),
                Some(ToWorker::End { is_interrupted }) => break Ending::Ended { is_interrupted },
                Some(ToWorker::Refused(reason)) => break Ending::Refused(reason),
                Some(ToWorker::Ack) => drop(self.unacknowledged.lock().pop_front()),
                Some(ToWorker::Share(share)) => *self.share.lock() = share,
                Some(tracer @ ToWorker::Tracer(_)) => drop(inbox.tracer.send(tracer)),
                Some(ToWorker::Counters(build)) => drop(inbox.counters.send(build.into_vec())),
                Some(other) => drop(inbox.messages.send(other)),
            }
        };
        self.ending.get_or_init(|| ending);
        self.stop.store(true, Ordering::SeqCst);
    }

    pub fn into_ending(self) -> Ending {
        self.ending.into_inner().unwrap_or_else(|| Ending::Lost("the connection ended".into()))
    }

    /// Sends a message. If the connection is lost, the reader will say so.
    pub fn send(&self, message: &ToServer) {
        let _ = self.connection.send(protocol::encode(message));
    }

    /// Sends a message, and again over each later connection until a server acknowledges it.
    pub fn send_until_acknowledged(&self, message: &ToServer) {
        let bytes = protocol::encode(message);
        if bytes.len() <= protocol::TO_SERVER {
            self.unacknowledged.lock().push_back(bytes.clone());
            let _ = self.connection.send(bytes);
        }
    }

    pub fn resend_unacknowledged(&self) {
        let unacknowledged = self.unacknowledged.lock().clone();
        let _ = unacknowledged.into_iter().try_for_each(|bytes| self.connection.send(bytes));
    }
}

/// Counts a worker's work, and reports it now and then, and when it is dropped.
pub(super) struct Meter<'a> {
    session: &'a Session<'a>,
    report: Report,
    due: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, report: Report::default(), due: Instant::now() }
    }

    pub fn book(&mut self, part: Part, account: Account) {
        self.report.accounts.entry(part).or_default().add(account);
    }

    pub fn count(&mut self, executions: u64, now: Instant) {
        self.report.executions += executions;
        if now >= self.due {
            self.due = now + REPORT_PERIOD;
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.session.send(&ToServer::Report(mem::take(&mut self.report)));
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
