//! A member's link: it sorts what comes in, and remembers what the hub has not answered.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::net::Link;
use slalom_engine::{Account, Part, Share};

use crate::team::lock;
use crate::team::protocol::{self, Down, Report, Up};

/// How often the hub is told of the work.
const REPORT_PERIOD: Duration = Duration::from_millis(500);
/// How often the process's stop flag is looked at, and how long a member may then still talk.
const LOOK: Duration = Duration::from_millis(20);
const LAST_WORDS: Duration = Duration::from_millis(200);

/// The encoded finds and suspects that no hub has answered yet. They outlive a link.
pub(super) type Unheard = Mutex<VecDeque<Vec<u8>>>;

/// How a link ended.
#[derive(Debug)]
pub(super) enum Parting {
    Ended { is_interrupted: bool },
    Dismissed(String),
    Lost(String),
}

/// What waits for the working thread. Both end with the link.
pub(super) struct Inbox {
    pub messages: Receiver<Down>,
    pub tracer: Receiver<Down>,
}

pub(super) struct Post {
    messages: Sender<Down>,
    tracer: Sender<Down>,
}

pub(super) struct Line<'a> {
    link: &'a Link,
    unheard: &'a Unheard,
    /// Raised when the work is to end, for whatever reason.
    pub stop: Arc<AtomicBool>,
    pub share: Mutex<Share>,
    parting: OnceLock<Parting>,
    is_closed: AtomicBool,
}

/// Ends a line's threads when it is dropped.
pub(super) struct Closer<'l, 'a>(&'l Line<'a>);

impl Drop for Closer<'_, '_> {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::SeqCst);
        self.0.link.close();
    }
}

impl<'a> Line<'a> {
    pub fn new(link: &'a Link, unheard: &'a Unheard) -> (Self, Post, Inbox) {
        let (messages, tracer) = (mpsc::channel(), mpsc::channel());
        let line = Self {
            link,
            unheard,
            stop: Arc::default(),
            share: Mutex::default(),
            parting: OnceLock::new(),
            is_closed: AtomicBool::new(false),
        };
        let post = Post { messages: messages.0, tracer: tracer.0 };
        (line, post, Inbox { messages: messages.1, tracer: tracer.1 })
    }

    pub fn closer(&self) -> Closer<'_, 'a> {
        Closer(self)
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Passes on the process's stop flag, and closes the link soon after it.
    pub fn watch(&self, process_stop: &AtomicBool) {
        let mut raised: Option<Instant> = None;
        while !self.is_closed.load(Ordering::SeqCst) {
            if process_stop.load(Ordering::SeqCst) {
                self.stop.store(true, Ordering::SeqCst);
                if raised.get_or_insert_with(Instant::now).elapsed() > LAST_WORDS {
                    return self.link.close();
                }
            }
            thread::sleep(LOOK);
        }
    }

    /// Receives until the link or the run ends, and then stops the work.
    pub fn read(&self, post: Post) {
        let parting = loop {
            let message = match self.link.receive() {
                Ok(bytes) => protocol::decode(&bytes),
                Err(error) => break Parting::Lost(error.to_string()),
            };
            match message {
                None => break Parting::Dismissed("the server sent a garbled message".into()),
                Some(Down::End { is_interrupted }) => break Parting::Ended { is_interrupted },
                Some(Down::Dismissed(reason)) => break Parting::Dismissed(reason),
                Some(Down::Heard) => drop(lock(self.unheard).pop_front()),
                Some(Down::Share(share)) => *lock(&self.share) = share,
                Some(tracer @ Down::Tracer(_)) => drop(post.tracer.send(tracer)),
                Some(other) => drop(post.messages.send(other)),
            }
        };
        self.parting.get_or_init(|| parting);
        self.stop.store(true, Ordering::SeqCst);
    }

    pub fn into_parting(self) -> Parting {
        self.parting.into_inner().unwrap_or_else(|| Parting::Lost("the link ended".into()))
    }

    /// Sends a message. If the link is lost, the reader will say so.
    pub fn send(&self, message: &Up) {
        let _ = self.link.send(protocol::encode(message));
    }

    /// Sends a message, and again over each later link until a hub has answered it.
    pub fn insist(&self, message: &Up) {
        let bytes = protocol::encode(message);
        if bytes.len() <= protocol::TO_SERVER {
            lock(self.unheard).push_back(bytes.clone());
            let _ = self.link.send(bytes);
        }
    }

    pub fn repeat_unheard(&self) {
        let unheard = lock(self.unheard).clone();
        let _ = unheard.into_iter().try_for_each(|bytes| self.link.send(bytes));
    }
}

/// Counts a member's work, and reports it now and then, and when it is dropped.
pub(super) struct Meter<'a> {
    line: &'a Line<'a>,
    report: Report,
    due: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(line: &'a Line<'a>) -> Self {
        Self { line, report: Report::default(), due: Instant::now() }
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
        self.line.send(&Up::Report(mem::take(&mut self.report)));
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
