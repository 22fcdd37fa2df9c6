//! How far each outcome is, in the control-flow graph, from something that is left to cover.

use std::collections::VecDeque;

use slalom_model::mcdc::Pairs;
use slalom_model::search::Aim;
use slalom_model::{Clock, Cost, Outcome, Program, SiteKind};

use crate::verifier::Verifier;

/// The graph, reversed, and the distances in it.
pub(crate) struct GoalDistances {
    /// Node `n`'s predecessors are `predecessors[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    predecessors: Vec<u32>,
    distances: Vec<u32>,
    /// The open branches and conditions when the distances were computed, and when they may be again.
    open: usize,
    due: Clock,
}

impl GoalDistances {
    pub fn new(program: &Program) -> Self {
        let highest = program.flow.iter().map(|&(from, to)| from.max(to) as usize + 1).max();
        let nodes = highest.unwrap_or(0).max(program.outcomes());
        let mut starts = vec![0; nodes + 1];
        program.flow.iter().for_each(|&(_, to)| starts[to as usize] += 1);
        (1..=nodes).for_each(|node| starts[node] += starts[node - 1]);
        let mut predecessors = vec![0; program.flow.len()];
        for &(from, to) in &program.flow {
            starts[to as usize] -= 1;
            predecessors[starts[to as usize] as usize] = from;
        }
        Self {
            starts,
            predecessors,
            distances: vec![0; nodes],
            open: usize::MAX,
            due: Clock::default(),
        }
    }

    /// Computes the distances again if coverage has grown, but not so often that it costs.
    pub fn update(&mut self, program: &Program, aim: Aim, verifier: &Verifier<'_>, now: Clock) {
        let open = verifier.open_branches() + verifier.pairs().open();
        if open == self.open || now < self.due {
            return;
        }
        self.open = open;
        self.due = now + Cost(500) * self.predecessors.len() as u64;
        let sought = |&outcome: &Outcome| {
            let is_error = program.site(outcome).kind == SiteKind::Error;
            verifier.lacks(outcome)
                && (is_error || (aim == Aim::Branches && program.needs_test(outcome)))
        };
        self.distances.fill(u32::MAX);
        let mut queue: VecDeque<_> = (0..program.outcomes() as u32)
            .map(Outcome)
            .filter(sought)
            .chain(unshown(program, verifier.pairs()))
            .map(Outcome::index)
            .collect();
        queue.iter().for_each(|&node| self.distances[node] = 0);
        while let Some(node) = queue.pop_front() {
            for &before in
                &self.predecessors[self.starts[node] as usize..self.starts[node + 1] as usize]
            {
                if self.distances[before as usize] == u32::MAX {
                    self.distances[before as usize] = self.distances[node] + 1;
                    queue.push_back(before as usize);
                }
            }
        }
    }

    /// The edges from an outcome to the nearest goal that is sought. `None` if it leads to none.
    pub fn of(&self, outcome: Outcome) -> Option<u32> {
        Some(self.distances[outcome.index()]).filter(|&distance| distance != u32::MAX)
    }
}

/// Both outcomes of each condition that lacks its MC/DC pair.
fn unshown(program: &Program, pairs: &Pairs) -> impl Iterator<Item = Outcome> {
    let sites = program.decisions.iter().enumerate().flat_map(move |(index, decision)| {
        let open = decision.counted().filter(move |&at| pairs.of(index, at).is_none());
        open.flat_map(|at| &decision.conditions[at].sites)
    });
    sites.flat_map(|&site| [false, true].map(|direction| Outcome::new(site, direction)))
}
