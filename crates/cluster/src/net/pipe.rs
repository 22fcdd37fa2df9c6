//! The two bounded queues between a link's blocking callers and the task that has its connection.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use tokio::sync::Notify;

use crate::net::{LinkError, lock};

/// A queue takes a message, of any size, while it holds fewer bytes and messages than these.
const FULL_BYTES: usize = 256 << 10;
const FULL_MESSAGES: usize = 256;

#[derive(Default)]
pub(crate) struct Pipe {
    pub(crate) outgoing: Queue,
    pub(crate) incoming: Queue,
    /// Tells the task that one side has closed.
    pub(crate) closing: Notify,
}

impl Pipe {
    /// Closes our side. What is queued to go out still goes.
    pub(crate) fn close(&self) {
        self.outgoing.end(LinkError::Closed);
        self.incoming.end(LinkError::Closed);
        self.incoming.clear();
        self.closing.notify_one();
    }
}

/// Messages in order. Threads block at one end, and one task polls the other.
#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
    end: Option<LinkError>,
    task: Option<Waker>,
}

impl State {
    fn blocks_push(&mut self) -> bool {
        self.end.is_none() && (self.bytes >= FULL_BYTES || self.messages.len() >= FULL_MESSAGES)
    }

    fn blocks_pop(&mut self) -> bool {
        self.end.is_none() && self.messages.is_empty()
    }
}

impl Queue {
    /// Waits for room, and adds `message` unless the queue has ended.
    pub(crate) fn push(&self, message: Vec<u8>) -> Result<(), LinkError> {
        let mut state = self.wait_while(State::blocks_push);
        if let Some(end) = &state.end {
            return Err(end.clone());
        }
        state.bytes += message.len();
        state.messages.push_back(message);
        self.announce(state);
        Ok(())
    }

    /// Waits for a message. The reason for the end comes after the last one.
    pub(crate) fn pop(&self) -> Result<Vec<u8>, LinkError> {
        let mut state = self.wait_while(State::blocks_pop);
        let Some(message) = state.messages.pop_front() else {
            return Err(state.end.clone().unwrap_or(LinkError::Closed));
        };
        state.bytes -= message.len();
        self.announce(state);
        Ok(message)
    }

    /// Ready once `push` will not block its only caller.
    pub(crate) fn poll_room(&self, context: &Context<'_>) -> Poll<()> {
        self.poll_while(State::blocks_push, context)
    }

    /// Ready once `pop` will not block its only caller.
    pub(crate) fn poll_message(&self, context: &Context<'_>) -> Poll<()> {
        self.poll_while(State::blocks_pop, context)
    }

    /// Takes no more messages. The first reason stands, and is returned.
    pub(crate) fn end(&self, reason: LinkError) -> LinkError {
        let mut state = lock(&self.state);
        let first = state.end.get_or_insert(reason).clone();
        self.announce(state);
        first
    }

    pub(crate) fn has_ended(&self) -> bool {
        lock(&self.state).end.is_some()
    }

    /// Drops the messages of a queue that has ended.
    pub(crate) fn clear(&self) {
        let mut state = lock(&self.state);
        state.messages.clear();
        state.bytes = 0;
    }

    fn wait_while(&self, blocked: fn(&mut State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_while(lock(&self.state), blocked).unwrap_or_else(PoisonError::into_inner)
    }

    fn poll_while(&self, blocked: fn(&mut State) -> bool, context: &Context<'_>) -> Poll<()> {
        let mut state = lock(&self.state);
        if !blocked(&mut state) {
            return Poll::Ready(());
        }
        state.task = Some(context.waker().clone());
        Poll::Pending
    }

    fn announce(&self, mut state: MutexGuard<'_, State>) {
        let task = state.task.take();
        drop(state);
        self.changed.notify_all();
        if let Some(task) = task {
            task.wake();
        }
    }
}
