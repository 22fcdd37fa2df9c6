//! The execution tree (§4.1), with the properties of nodes that selection uses (§6).

use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

use slalom_model::{Program, SiteKind, Termination, Trace};

use crate::ids::{Id, Ids};

/// An index into the tree's arena.
pub(crate) type NodeId = u32;
const NO_NODE: NodeId = NodeId::MAX;

/// What is known to follow a node in one direction. A label only ever rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Label {
    NotVisited,
    EndExceptional,
    EndNormal,
    Visited,
}

impl Label {
    /// The label of a trace's last edge.
    pub fn of_end(termination: Termination) -> Self {
        match termination {
            Termination::Returned
            | Termination::Exited(0)
            | Termination::Rejected
            | Termination::Declined
            | Termination::InputEnded => Self::EndNormal,
            _ => Self::EndExceptional,
        }
    }
}

/// One evaluation of a Boolean instruction, at the end of one path.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub id: Id,
    parent: NodeId,
    /// The first child in each direction. After an indirect call there can be one for each ID.
    children: [NodeId; 2],
    sibling: NodeId,
    pub depth: u32,
    /// The greatest depth at or below the node.
    pub height: u32,
    pub bytes_read: u32,
    /// The input whose path to here has the least weight. Running it again gives its trace,
    /// which is cheaper than keeping that.
    pub input: Rc<[u8]>,
    weight: f64,
    /// The size of the distance on that input.
    pub distance: f64,
    /// The number of executions when that input was last replaced.
    pub improved_at: u64,
    /// Sorted, disjoint ranges of input bytes.
    pub sensitive_bytes: Box<[Range<u32>]>,
    pub labels: [Label; 2],
    /// The direction that leads here from the parent.
    pub side: bool,
    pub sensitivity_done: bool,
    pub bitshare_done: bool,
    pub descent_done: bool,
    pub loops_detected: bool,
    pub closed: bool,
}

impl Node {
    pub fn parent(&self) -> Option<NodeId> {
        (self.parent != NO_NODE).then_some(self.parent)
    }

    /// The direction that no run has taken from here.
    pub fn missing_direction(&self) -> Option<bool> {
        self.labels.iter().position(|&label| label == Label::NotVisited).map(|side| side == 1)
    }

    /// Whether an analysis can still be started on it.
    pub fn is_open(&self) -> bool {
        let all_tried = self.bitshare_done && self.descent_done;
        let work_left = !self.sensitive_bytes.is_empty() && !all_tried;
        self.missing_direction().is_some() && (!self.sensitivity_done || work_left)
    }

    pub fn sensitive_bits(&self) -> usize {
        8 * self.sensitive_bytes.iter().map(ExactSizeIterator::len).sum::<usize>()
    }
}

/// The paths that were mapped, within a bound on their memory.
pub(crate) struct Tree {
    pub ids: Ids,
    nodes: Vec<Node>,
    /// The first root. Like children, there can be one for each ID.
    root: NodeId,
    /// The most bytes read at any node.
    pub most_bytes_read: u32,
    /// The bytes held, counting inputs and sensitive bytes that were since replaced.
    size: usize,
    max_size: usize,
}

impl Tree {
    pub fn new(program: &Program, max_size: usize) -> Self {
        Self {
            ids: Ids::new(program),
            nodes: Vec::new(),
            root: NO_NODE,
            most_bytes_read: 0,
            size: 0,
            max_size,
        }
    }

    /// The number of nodes. New ones get the next numbers.
    pub fn len(&self) -> NodeId {
        self.nodes.len() as NodeId
    }

    /// The share of its memory that the tree has used. From 1 on, nothing more is mapped.
    pub fn fullness(&self) -> f64 {
        self.size as f64 / self.max_size as f64
    }

    /// Drops every node, and keeps what is known of the IDs.
    pub fn clear(&mut self) {
        self.nodes.clear();
        (self.root, self.size, self.most_bytes_read) = (NO_NODE, 0, 0);
    }

    /// Maps a trace (§4.1), from the first read on. `now` is the number of executions.
    pub fn map(&mut self, program: &Program, trace: &Trace, now: u64) {
        if self.fullness() >= 1.0 {
            return;
        }
        let input: Rc<[u8]> = trace.input.bytes.as_slice().into();
        let known = self.len();
        let (mut at, mut direction) = (NO_NODE, false);
        let (mut depth, mut bytes_read, mut weight) = (0, 0, 0.0);
        let Some(first_read) = trace.input.fields.first() else { return };
        for event in &trace.events[first_read.event as usize..] {
            let Some(id) = self.ids.of(event) else {
                if let SiteKind::Read { ty, .. } = program.site(event.outcome).kind {
                    bytes_read += ty.size() as u32;
                }
                continue;
            };
            let distance = self.ids.metric(event.outcome.site()).distance(event).value().abs();
            weight += distance * distance;
            let first =
                if at == NO_NODE { self.root } else { self[at].children[usize::from(direction)] };
            let found = self.siblings(first).find(|&node| self[node].id == id);
            let next = found.unwrap_or(self.len());
            if found.is_none() {
                self.nodes.push(Node {
                    id,
                    parent: at,
                    children: [NO_NODE; 2],
                    sibling: first,
                    depth,
                    height: depth,
                    bytes_read,
                    input: input.clone(),
                    weight,
                    distance,
                    improved_at: now,
                    sensitive_bytes: Box::default(),
                    labels: [Label::NotVisited; 2],
                    side: direction,
                    sensitivity_done: false,
                    bitshare_done: false,
                    descent_done: false,
                    loops_detected: false,
                    closed: false,
                });
                self.attach(at, direction, next);
                self.most_bytes_read = self.most_bytes_read.max(bytes_read);
            } else if weight < self[next].weight {
                let node = &mut self[next];
                (node.input, node.weight, node.distance, node.improved_at) =
                    (input.clone(), weight, distance, now);
            }
            (at, direction, depth) = (next, event.outcome.direction(), depth + 1);
        }
        if at == NO_NODE {
            return;
        }
        let label = &mut self[at].labels[usize::from(direction)];
        *label = Label::of_end(trace.termination).max(*label);
        if at >= known {
            while at != NO_NODE {
                let node = &mut self[at];
                (node.height, node.closed, at) = (node.height.max(depth - 1), false, node.parent);
            }
        }
        self.size += (self.len() - known) as usize * size_of::<Node>();
        self.size += if Rc::strong_count(&input) > 1 { input.len() } else { 0 };
    }

    fn attach(&mut self, parent: NodeId, direction: bool, child: NodeId) {
        if parent == NO_NODE {
            self.root = child;
        } else {
            self[parent].children[usize::from(direction)] = child;
            self[parent].labels[usize::from(direction)] = Label::Visited;
        }
    }

    fn siblings(&self, first: NodeId) -> impl Iterator<Item = NodeId> {
        let existing = |node| (node != NO_NODE).then_some(node);
        std::iter::successors(existing(first), move |&node| existing(self[node].sibling))
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.siblings(self.root)
    }

    pub fn children(&self, node: NodeId, direction: bool) -> impl Iterator<Item = NodeId> {
        self.siblings(self[node].children[usize::from(direction)])
    }

    /// A child in `direction` that is not closed.
    pub fn live_child(&self, node: NodeId, direction: bool) -> Option<NodeId> {
        self.children(node, direction).find(|&child| !self[child].closed)
    }

    /// The node and those above it, upwards.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].parent())
    }

    /// The nodes from the root to `node`.
    pub fn path(&self, node: NodeId) -> Vec<NodeId> {
        let mut path = vec![0; self[node].depth as usize + 1];
        path.iter_mut().rev().zip(self.ancestors(node)).for_each(|(slot, node)| *slot = node);
        path
    }

    /// Adds to a node's sensitive bytes.
    pub fn add_sensitive_bytes(&mut self, node: NodeId, mut ranges: Vec<Range<u32>>) {
        ranges.extend_from_slice(&self[node].sensitive_bytes);
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        self.size +=
            size_of::<Range<u32>>() * ranges.len().saturating_sub(self[node].sensitive_bytes.len());
        self[node].sensitive_bytes = ranges.into();
    }

    /// Closes the node if nothing at or below it is open, then its parent, and so on.
    pub fn close_upwards(&mut self, node: NodeId) {
        let mut at = Some(node);
        while let Some(node) = at
            && !self[node].is_open()
            && [false, true].iter().all(|&side| self.live_child(node, side).is_none())
        {
            self[node].closed = true;
            at = self[node].parent();
        }
    }

    /// Makes a node available to every analysis again.
    pub fn reopen(&mut self, node: NodeId) {
        let this = &mut self[node];
        (this.sensitivity_done, this.bitshare_done, this.descent_done) = (false, false, false);
        self.path(node).into_iter().for_each(|above| self[above].closed = false);
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node as usize]
    }
}
