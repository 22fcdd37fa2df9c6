//! Who may call whom.

use super::{Function, Step};
use crate::ir::{Linkage, Value};

/// The nodes are the functions, and then one hub: every indirect call goes to the hub, and the hub
/// calls every function whose address is taken.
pub struct CallGraph {
    pub hub: usize,
    pub callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
    /// For each node, a number that it shares with those in a cycle with it.
    component: Vec<usize>,
    /// The nodes, with each callee before its callers unless they are in a cycle.
    pub bottom_up: Vec<usize>,
}

fn is_address_taken(function: &Function) -> bool {
    let value = function.value;
    let only_calls = |user: Value| {
        user.callee() == Some(value) && user.arguments().all(|argument| argument != value)
    };
    let is_named_in_assembly = value.linkage() == Linkage::LLVMExternalLinkage && !function.is_root;
    is_named_in_assembly || !value.users().all(only_calls)
}

fn postorder(node: usize, edges: &[Vec<usize>], seen: &mut [bool], order: &mut Vec<usize>) {
    if !std::mem::replace(&mut seen[node], true) {
        edges[node].iter().for_each(|&next| postorder(next, edges, seen, order));
        order.push(node);
    }
}

impl CallGraph {
    pub fn new(functions: &[Function]) -> Self {
        let hub = functions.len();
        let target = |step| match step {
            Step::Call(callee) => Some(callee),
            Step::IndirectCall | Step::Callback => Some(hub),
            _ => None,
        };
        let mut callees: Vec<Vec<_>> = functions
            .iter()
            .map(|function| function.steps().filter_map(target).collect())
            .collect();
        callees.push((0..hub).filter(|&index| is_address_taken(&functions[index])).collect());
        let mut callers = vec![Vec::new(); hub + 1];
        for (caller, targets) in callees.iter().enumerate() {
            targets.iter().for_each(|&callee| callers[callee].push(caller));
        }

        // Kosaraju's algorithm.
        let (mut seen, mut bottom_up) = (vec![false; hub + 1], Vec::new());
        (0..=hub).for_each(|node| postorder(node, &callees, &mut seen, &mut bottom_up));
        let mut component = vec![0; hub + 1];
        seen.fill(false);
        for &leader in bottom_up.iter().rev() {
            let mut members = Vec::new();
            postorder(leader, &callers, &mut seen, &mut members);
            members.into_iter().for_each(|member| component[member] = leader);
        }
        Self { hub, callees, callers, component, bottom_up }
    }

    /// Whether a call from `caller` to `callee` can lead back to `caller`.
    pub fn is_in_cycle(&self, caller: usize, callee: usize) -> bool {
        self.component[caller] == self.component[callee]
    }

    pub fn is_recursive(&self, function: usize) -> bool {
        self.callees[function].iter().any(|&callee| self.is_in_cycle(function, callee))
    }

    pub fn is_address_taken(&self, function: usize) -> bool {
        self.callers[function].last() == Some(&self.hub)
    }

    /// How many places call a function.
    pub fn call_sites(&self, function: usize) -> usize {
        self.callers[function].len()
    }

    /// For each node, whether it is, or may call, a function that `wanted` accepts.
    pub fn reaching(&self, wanted: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut reaches = vec![false; self.hub + 1];
        for function in (0..self.hub).filter(|&function| wanted(function)) {
            postorder(function, &self.callers, &mut reaches, &mut Vec::new());
        }
        reaches
    }
}
