//! A node's path, together with the run that takes it.

use slalom_model::search::Stop;
use slalom_model::{Batch, Limits, Trace};

use crate::runner::TreeRunner;
use crate::tree::NodeId;

/// How many events past its node a run of an analysis goes on, for the sake of lucky finds.
const MARGIN: usize = 600;

/// The nodes from the root to one node, and the trace of that node's input.
pub(crate) struct Path {
    pub nodes: Vec<NodeId>,
    /// For each of the nodes, the index of its event in the trace.
    pub indices: Vec<u32>,
    pub trace: Trace,
    /// The last of the nodes, and the index of its event.
    pub node: NodeId,
    pub index: usize,
}

impl Path {
    /// Runs the node's input again, and keeps as much of the node's path as the run follows. That
    /// is all of it, unless the program is not deterministic.
    pub fn towards(runner: &mut TreeRunner<'_, '_>, node: NodeId) -> Result<Option<Self>, Stop> {
        let input = runner.state.tree[node].input.clone();
        let trace = runner.trace(&input)?;
        let tree = &mut runner.state.tree;
        let mut nodes = tree.path(node);
        let mut indices = Vec::with_capacity(nodes.len());
        let first_read =
            trace.input.fields.first().map_or(usize::MAX, |field| field.event as usize);
        for (index, event) in trace.events.iter().enumerate().skip(first_read) {
            let Some(id) = tree.ids.of(event) else { continue };
            let depth = indices.len();
            if id != tree[nodes[depth]].id {
                break;
            }
            indices.push(index as u32);
            let direction = event.outcome.direction();
            if nodes.get(depth + 1).is_none_or(|&next| tree[next].side != direction) {
                break;
            }
        }
        nodes.truncate(indices.len());
        let (Some(&node), Some(&index)) = (nodes.last(), indices.last()) else { return Ok(None) };
        Ok(Some(Self { nodes, indices, trace, node, index: index as usize }))
    }

    /// An empty batch whose runs end soon after the node.
    pub fn batch(&self, runner: &TreeRunner<'_, '_>) -> Batch {
        let limits = runner.engine.limits();
        let trace = (self.index + self.index / 4 + MARGIN).min(limits.trace as usize) as u32;
        Batch::new(Limits { trace, ..limits })
    }
}
