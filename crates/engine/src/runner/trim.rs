//! Cuts a sequence of calls to those that its new outcomes need. Its test is then short, and later
//! work on its targets is not spent on other calls.

use std::ops::ControlFlow;
use std::rc::Rc;

use slalom_model::search::Stop;
use slalom_model::{Batch, Fuel, Input, Limits, Metric, Run, SiteKind, Tail, Termination};

use super::Runner;
use crate::corpus::Entry;
use crate::feature::{Domain, Feature, Find};
use crate::sequence::{Sequence, join, split};
use crate::verifier::Candidate;

impl Runner<'_> {
    /// Removes calls from a candidate. Returns those that are left, and whether it has removed any.
    pub(super) fn trim(&mut self, candidate: &mut Candidate) -> Result<(Sequence, bool), Stop> {
        let (program, events) = (self.program, candidate.steps().events());
        let (mut calls, mut is_shorter) = (Vec::new(), false);
        let whole = self.batch_of_one(&candidate.input(), 2 * events + 16);
        self.run_apart(&whole, |run| {
            if run.ending.termination == Termination::Returned {
                calls = split(program, &Input::read_by(program, run.events));
            }
        })?;
        let steps = Fuel::of_events(2 * events + 16).min(self.limits.steps);
        let mut batch = Batch::new(Limits { trace: 1, steps, ..whole.limits });
        batch.past_trace = true;
        for index in (0..calls.len()).rev() {
            if calls.len() == 1 {
                break;
            }
            let (removed, mut is_enough) = (calls.remove(index), false);
            batch.clear();
            batch.push_with(Tail::Fill(0), |to| join(&calls, to));
            self.run_apart(&batch, |run| is_enough = candidate.take_over(program, run))?;
            is_shorter |= is_enough;
            if !is_enough {
                calls.insert(index, removed);
            }
        }
        Ok((calls, is_shorter))
    }

    /// Gives a trimmed candidate's input the outcomes that it was kept for, and the targets that it
    /// is as close to as a longer one.
    pub(super) fn prefer(&mut self, candidate: &Candidate) -> Result<(), Stop> {
        let trace = self.trace(&candidate.input(), 2 * candidate.steps().events() + 16)?;
        let (input, length) = (Rc::new(trace.input), trace.events.len());
        for (index, event) in trace.events.iter().enumerate() {
            let (site, wanted) = (self.program.site(event.outcome), event.outcome.opposite());
            let as_outcome = candidate.is_for(event.outcome).then(|| {
                let feature = match site.kind {
                    SiteKind::Vector { .. } => Feature::vector(event.outcome.site()),
                    _ => Domain::Outcome.feature(event.outcome.0.into()),
                };
                Find::around(feature, index, length)
            });
            let as_target = (site.is_decision() && !self.has_seen(wanted)).then(|| {
                Find::at(Feature::distance(wanted), index)
                    .priced(Metric::of(site).rank(event).into())
            });
            for find in as_outcome.into_iter().chain(as_target) {
                let entry = Entry { input: input.clone(), event: index, length: find.length };
                self.corpus.shorten(&find, entry);
            }
        }
        Ok(())
    }

    /// Runs a batch of one input, and learns nothing from it.
    fn run_apart(&mut self, batch: &Batch, mut see: impl FnMut(&Run<'_>)) -> Result<(), Stop> {
        self.budget.charge_batch(batch);
        Ok(self.executor.borrow_mut().run(batch, &mut |_, run| {
            self.budget.charge_work(run);
            see(run);
            ControlFlow::Continue(())
        })?)
    }
}
