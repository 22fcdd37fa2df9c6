//! Recovery from early termination (§6.3): a second chance for nodes whose descent failed.

use crate::selection::Selection;
use crate::tree::{NodeId, Tree};

/// The nodes whose descent failed, each with the number of executions when it started.
#[derive(Default)]
pub(crate) struct Recovery {
    failures: Vec<(NodeId, u64)>,
}

impl Recovery {
    pub fn note_failure(&mut self, node: NodeId, started_at: u64) {
        self.failures.push((node, started_at));
    }

    /// Reopens the uncovered nodes whose input has improved since. Returns whether there were any.
    pub fn retry(&mut self, tree: &mut Tree, selection: &mut Selection) -> bool {
        let mut any = false;
        for (node, started_at) in self.failures.drain(..) {
            if !tree.ids.is_covered(tree[node].id) && tree[node].improved_at > started_at {
                tree.reopen(node);
                selection.add(tree, node);
                any = true;
            }
        }
        any
    }
}
