//! Branches, and the small regions in which both arms are followed.
//!
//! A region's blocks are gone through in order, each under a guard that says when it runs. An
//! assignment under a guard is a selection between the new value and the old one. Only the blocks
//! that the run went through take entries from the log.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use slalom_compile::script::{Edge, Register, Script, Step};
use slalom_model::formula::{Binary, Role};

use super::{Follower, Stop, pure};
use crate::tracer::terms::Term;

/// The most steps in a region.
const MAX_REGION: usize = 400;

/// When the run comes to a block, and what the edges to it assign.
struct Arrival {
    guard: Term,
    values: Vec<(Register, Term)>,
}

/// The blocks that are yet to be gone through, by their first steps.
type Arrivals = BTreeMap<u32, Arrival>;

/// The first step on every path from the branch at `at`, if those paths are short, only go forward,
/// and do nothing but compute.
fn find_join(script: &Script, steps: &[Step], mut at: usize) -> Option<u32> {
    let mut pending = BTreeSet::new();
    for _ in 0..MAX_REGION {
        let edges = match &steps[at] {
            Step::Jump(edge) => std::slice::from_ref(&**edge),
            Step::Branch(_, edges) => &edges[..],
            step if only_computes(script, step) => {
                at += 1;
                continue;
            }
            _ => return None,
        };
        if edges.iter().any(|edge| edge.to as usize <= at) {
            return None;
        }
        pending.extend(edges.iter().map(|edge| edge.to));
        let next = pending.pop_first()?;
        if pending.is_empty() {
            return Some(next);
        }
        at = next as usize;
    }
    None
}

fn only_computes(script: &Script, step: &Step) -> bool {
    use Step::*;
    match *step {
        Get(..) | Set(..) | Load(..) | Store(..) | Check(..) | Decide(..) | Index(..) => true,
        Unary(..) | Binary(..) | Compare(..) | Select(..) | Extract(..) | Insert(..) => true,
        Leave(index) | Resume(index) => pure::is_known(&script.outside[index as usize].name),
        _ => false,
    }
}

impl<'a> Follower<'a> {
    pub(super) fn branch(&mut self, condition: Term, edges: &[Edge; 2]) -> Result<(), Stop> {
        let taken = &edges[usize::from(condition.bits == 0)];
        if condition.is_concrete() {
            return self.go(taken);
        }
        let (script, routine, next) = (self.script, self.frame.routine, self.frame.next);
        let steps = &script.routines[routine as usize].steps;
        let join = self.joins.entry((routine, next));
        let Some(join) = *join.or_insert_with(|| find_join(script, steps, next as usize - 1))
        else {
            self.bind_decision();
            return self.go(taken);
        };

        let first = self.decision.unwrap_or(self.conditions.len());
        let mut arrivals = Arrivals::new();
        self.fork(&mut arrivals, condition, edges);
        while let Some((start, Arrival { guard, values })) = arrivals.pop_first() {
            values.into_iter().for_each(|(to, value)| self.set(to, value));
            if start == join {
                break;
            }
            self.guard = guard;
            match self.block(&mut arrivals, &steps[start as usize..]) {
                Ok(()) => {}
                Err(Stop::Unknown) => self.require_here(Role::Access, Term::truth(false)),
                Err(Stop::Ended) => return Err(Stop::Ended),
                Err(_) => return Err(Stop::Lost),
            }
        }
        (self.guard, self.frame.next) = (Term::truth(true), join);
        for condition in &mut self.conditions[first..] {
            if condition.role == Role::Decision && condition.until == u32::MAX {
                condition.until = self.log.events_read;
            }
        }
        Ok(())
    }

    fn block(&mut self, arrivals: &mut Arrivals, steps: &'a [Step]) -> Result<(), Stop> {
        for step in steps {
            match step {
                Step::Jump(edge) => self.arrive(arrivals, edge, self.guard),
                Step::Branch(condition, edges) => self.fork(arrivals, self.get(*condition), edges),
                _ => {
                    self.step(step)?;
                    continue;
                }
            }
            break;
        }
        Ok(())
    }

    fn fork(&mut self, arrivals: &mut Arrivals, condition: Term, edges: &[Edge; 2]) {
        if self.is_real() && !condition.is_concrete() {
            self.bind_decision();
        }
        for (edge, holds) in edges.iter().zip([condition, self.terms.not(condition)]) {
            let guard = self.terms.binary(Binary::And, self.guard, holds);
            self.arrive(arrivals, edge, guard);
        }
    }

    fn arrive(&mut self, arrivals: &mut Arrivals, edge: &Edge, guard: Term) {
        if guard.is(0) {
            return;
        }
        let values = edge.moves.iter().map(|&(to, from)| (to, self.get(from))).collect();
        match arrivals.entry(edge.to) {
            Entry::Vacant(entry) => drop(entry.insert(Arrival { guard, values })),
            Entry::Occupied(entry) => {
                let earlier = entry.into_mut();
                for ((_, old), (_, new)) in earlier.values.iter_mut().zip(values) {
                    *old = self.terms.select(earlier.guard, *old, new);
                }
                earlier.guard = self.terms.binary(Binary::Or, earlier.guard, guard);
            }
        }
    }
}
