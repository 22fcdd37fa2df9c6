//! The role `execute`: runs the lead's batches, and says which inputs show something new.

use std::time::Instant;

use slalom_engine::{Account, Sieve};
use slalom_exec::Core;
use slalom_model::{Batch, ExecError};

use super::Job;
use super::line::{Inbox, Meter};
use crate::team::protocol::{Down, Up};

impl Job<'_> {
    pub(super) fn execute(&self, inbox: &Inbox, core: &mut Core) -> Result<(), ExecError> {
        let mut target = self.start_fast()?;
        let mut sieve = Sieve::new(&self.kit.program, &self.kit.config);
        let (mut meter, mut batch) = (Meter::new(self.line), Batch::default());
        for message in inbox.messages.iter().take_while(|_| !self.line.is_stopped()) {
            core.rebalance();
            match message {
                Down::Test(test) => sieve.learn(&mut target, &test)?,
                Down::Order(order) => {
                    let damaged = || ExecError::Fault("the server sent a damaged batch".into());
                    order.unpack(&mut batch).ok_or_else(damaged)?;
                    let sifted = sieve.sift(&mut target, &batch, order.allowance)?;
                    self.line.send(&Up::Sifted(sifted.news));
                    let executions = sifted.runs.into();
                    meter.book(order.part, Account { activations: 1, executions, finds: 0 });
                    meter.count(executions, Instant::now());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
