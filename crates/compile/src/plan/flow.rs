//! The program's control-flow graph over outcomes, with calls and returns.

use rustc_hash::FxHashMap;
use slalom_model::{Outcome, Program, SiteId};

use super::{CallGraph, Function, Step};
use crate::ir::{Module, Opcode};
use crate::prepare::{DESTRUCTORS, MAIN, Prepared, SETUP};

type Node = u32;

struct Graph<'a> {
    edges: Vec<(Node, Node)>,
    nodes: Node,
    /// The first of two nodes for each node of the call graph: its entry and its return.
    first_function: Node,
    hub: usize,
    /// Which callees have anything in them that the graph shows.
    matters: &'a [bool],
    /// Where every `longjmp` goes, and every `setjmp` comes from.
    jump: Node,
    /// Where the program starts to exit.
    exit: Node,
    /// Whether a call that does not return may throw.
    has_exceptions: bool,
}

/// The edges of [`Program::flow`].
pub fn edges(
    module: &Module,
    prepared: &Prepared,
    program: &Program,
    functions: &[Function],
    calls: &CallGraph,
) -> Vec<(Node, Node)> {
    let leaves = |step| matches!(step, Step::Exit | Step::LongJump);
    let matters =
        calls.reaching(|at| functions[at].has_sites() || functions[at].steps().any(leaves));
    let outcomes = program.outcomes() as Node;
    let mut graph = Graph {
        edges: Vec::new(),
        nodes: outcomes + 2 + 2 * (calls.hub as Node + 1),
        first_function: outcomes + 2,
        hub: calls.hub,
        matters: &matters,
        jump: outcomes,
        exit: outcomes + 1,
        has_exceptions: prepared.has_cxx,
    };
    for (index, function) in functions.iter().enumerate().filter(|&(index, _)| matters[index]) {
        graph.add_function(index, function);
    }
    let hub = graph.entry(calls.hub);
    graph.edges.push((hub, hub + 1));
    for &callee in &calls.callees[calls.hub] {
        let returned = graph.call(hub, callee);
        graph.edges.push((returned, hub + 1));
    }

    let has_handlers =
        ["atexit", "on_exit", "__cxa_atexit"].iter().any(|name| module.function(name).is_some());
    let handled = if has_handlers { graph.call_back(graph.exit) } else { graph.exit };
    let root = |name| functions.iter().position(|one| one.is_root && one.value.name() == name);
    if let [Some(setup), Some(main), Some(last)] =
        [SETUP, MAIN, DESTRUCTORS].map(|name| root(name).map(|index| graph.entry(index)))
    {
        graph.edges.extend([(setup + 1, main), (main + 1, graph.exit), (handled, last)]);
    }
    compact(graph.edges, outcomes, graph.nodes)
}

impl Graph<'_> {
    fn entry(&self, function: usize) -> Node {
        self.first_function + 2 * function as Node
    }

    /// A new node that each of `sources` leads to.
    fn join(&mut self, sources: &[Node]) -> Node {
        self.edges.extend(sources.iter().map(|&source| (source, self.nodes)));
        self.nodes += 1;
        self.nodes - 1
    }

    /// Adds a call after `from`, and returns the node at which it is over.
    fn call(&mut self, from: Node, callee: usize) -> Node {
        if !self.matters[callee] {
            return from;
        }
        self.edges.push((from, self.entry(callee)));
        self.entry(callee) + 1
    }

    fn call_back(&mut self, from: Node) -> Node {
        let again = self.join(&[from]);
        let returned = self.call(again, self.hub);
        self.edges.push((returned, again));
        again
    }

    fn outcome(&mut self, from: Node, site: SiteId, direction: bool) -> Node {
        let outcome = Outcome::new(site, direction).0;
        self.edges.push((from, outcome));
        outcome
    }

    fn step(&mut self, from: Node, step: Step) -> Node {
        match step {
            Step::Decision(site) | Step::Library(site, _) => {
                let outcomes = [false, true].map(|direction| self.outcome(from, site, direction));
                self.join(&outcomes)
            }
            Step::ReadMemory(site) => {
                let read = self.outcome(from, site, false);
                self.edges.push((read, read));
                self.join(&[from, read])
            }
            Step::Read(site) | Step::Transition(site) => self.outcome(from, site, false),
            Step::Vector { .. } => from,
            Step::Call(callee) => self.call(from, callee),
            Step::IndirectCall => self.call(from, self.hub),
            Step::Callback => self.call_back(from),
            Step::SetJump(site) => {
                self.outcome(self.jump, site, false);
                self.outcome(from, site, false)
            }
            Step::Exit | Step::LongJump => {
                self.edges.push((from, if step == Step::Exit { self.exit } else { self.jump }));
                self.join(&[])
            }
        }
    }

    fn add_function(&mut self, index: usize, function: &Function) {
        let first = self.nodes;
        self.nodes += function.blocks.len() as Node;
        self.edges.push((self.entry(index), first));
        for (number, block) in function.blocks.iter().enumerate() {
            let mut at = first + number as Node;
            for &(site, _) in &block.opening {
                at = self.outcome(at, site, false);
            }
            at = block.steps().fold(at, |from, step| self.step(from, step));
            for (edge, &next) in function.cfg.successors[number].iter().enumerate() {
                let from = match block.exit {
                    Some((site, is_negated)) => Outcome::new(site, (edge == 0) != is_negated).0,
                    None => at,
                };
                self.edges.push((from, first + next as Node));
            }
            // An exception leaves as a return does, since the edge to a handler follows its call.
            let end = function.cfg.blocks[number].terminator();
            let may_throw = self.has_exceptions && end.is(Opcode::LLVMUnreachable);
            if end.is(Opcode::LLVMRet) || end.is(Opcode::LLVMResume) || may_throw {
                self.edges.push((at, self.entry(index) + 1));
            }
        }
    }
}

/// Removes the connecting nodes that lead nowhere or offer no choice, and renumbers the rest.
fn compact(mut edges: Vec<(Node, Node)>, outcomes: Node, nodes: Node) -> Vec<(Node, Node)> {
    // The second round does the same to the reversed graph, and turns it back.
    for _ in 0..2 {
        let mut degree = vec![0_u32; nodes as usize];
        edges.iter().for_each(|&(from, _)| degree[from as usize] += 1);
        let mut merged: Vec<Node> = (0..nodes).collect();
        edges.retain(|&(from, to)| {
            let is_passage = from >= outcomes && degree[from as usize] == 1;
            if is_passage {
                merged[from as usize] = representative(&mut merged, to);
            }
            !is_passage
        });
        for edge in &mut edges {
            *edge = (representative(&mut merged, edge.1), representative(&mut merged, edge.0));
        }
        edges.retain(|&(to, from)| to < outcomes || to != from && degree[to as usize] > 0);
        edges.sort_unstable();
        edges.dedup();
    }
    let mut numbers = FxHashMap::default();
    let mut renumber = |node: Node| {
        let next = outcomes + numbers.len() as Node;
        if node < outcomes { node } else { *numbers.entry(node).or_insert(next) }
    };
    edges.into_iter().map(|(from, to)| (renumber(from), renumber(to))).collect()
}

fn representative(merged: &mut [Node], mut node: Node) -> Node {
    while merged[node as usize] != node {
        merged[node as usize] = merged[merged[node as usize] as usize];
        node = merged[node as usize];
    }
    node
}
