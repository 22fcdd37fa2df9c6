//! The hub, as the team of the lead search.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crate::net::Server;
use slalom_engine::{Arrival, HostError, Share, StopReason, Team};

use super::Hub;
use super::table::Table;
use crate::team::lock;
use crate::team::protocol::Down;

/// How long members get to send their last finds.
const LAST_WORDS: Duration = Duration::from_millis(300);

/// The lead's end of a hub. Dropping it sends all members away.
pub struct Lead<'h, 'a> {
    hub: &'h Hub<'a>,
    server: Option<&'h Server>,
}

impl<'h, 'a> Lead<'h, 'a> {
    pub(super) fn new(hub: &'h Hub<'a>, server: Option<&'h Server>) -> Self {
        Self { hub, server }
    }

    fn wait_until(&self, is_done: impl Fn(&Table) -> bool) {
        let mut table = lock(&self.hub.table);
        while !is_done(&table) {
            let waited = self.hub.departures.wait_timeout(table, Duration::from_millis(10));
            table = waited.unwrap_or_else(|poisoned| poisoned.into_inner()).0;
        }
    }

    fn dismiss(&self) {
        let hub = self.hub;
        if hub.is_closing.swap(true, Ordering::SeqCst) {
            return;
        }
        lock(&hub.table).announce(&Down::End { is_interrupted: hub.office.is_interrupted() });
        let start = Instant::now();
        self.wait_until(|table| table.is_empty() || start.elapsed() > LAST_WORDS);
        hub.halt.store(true, Ordering::SeqCst);
        self.server.inspect(|server| server.stop_accepting());
        let links = lock(&hub.table).shut();
        links.into_iter().for_each(|link| link.close());
        // A test that is being written must still reach the lead.
        self.wait_until(Table::is_empty);
    }
}

impl Team for Lead<'_, '_> {
    fn next(&mut self) -> Result<Option<Arrival>, HostError> {
        let mut table = lock(&self.hub.table);
        table.failure.take().map_or_else(|| Ok(table.arrivals.pop_front()), Err)
    }

    fn share(&self) -> Share {
        lock(&self.hub.table).share
    }

    fn close(&mut self, reason: StopReason) {
        // The other jobs have budgets and ideas of their own.
        if matches!(reason, StopReason::Executions | StopReason::Exhausted) {
            self.wait_until(|table| table.jobs == 0 || self.hub.office.is_stopped());
        }
        self.dismiss();
    }
}

impl Drop for Lead<'_, '_> {
    fn drop(&mut self) {
        self.dismiss();
    }
}
