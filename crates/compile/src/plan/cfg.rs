//! One function's control-flow graph and its loops.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Value};

/// Blocks are numbered in reverse postorder, so every cycle has an edge that does not go forward.
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
}

impl Cfg {
    pub fn new(function: Value) -> Self {
        fn visit(block: Block, seen: &mut FxHashSet<Block>, postorder: &mut Vec<Block>) {
            if seen.insert(block) {
                // Taking the last successor first keeps the numbers in source order.
                let successors: Vec<_> = block.terminator().successors().collect();
                successors.into_iter().rev().for_each(|next| visit(next, seen, postorder));
                postorder.push(block);
            }
        }
        let mut blocks = Vec::new();
        if let Some(entry) = function.blocks().next() {
            visit(entry, &mut FxHashSet::default(), &mut blocks);
        }
        blocks.reverse();

        let numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<usize>> = (blocks.iter())
            .map(|block| block.terminator().successors().map(|next| numbers[&next]).collect())
            .collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        Self { blocks, successors, predecessors }
    }

    pub fn is_loop_head(&self, block: usize) -> bool {
        self.predecessors[block].iter().any(|&from| from >= block)
    }

    /// The blocks of the loop that starts at `head`, keeping to those that `allowed` accepts.
    /// There are none if that leaves no way round.
    pub fn loop_body(&self, head: usize, allowed: impl Fn(usize) -> bool) -> FxHashSet<usize> {
        let mut body = FxHashSet::default();
        let mut pending = vec![head];
        while let Some(block) = pending.pop() {
            for &from in &self.predecessors[block] {
                if from >= head && allowed(from) && body.insert(from) && from != head {
                    pending.push(from);
                }
            }
        }
        if body.contains(&head) { body } else { FxHashSet::default() }
    }

    /// Blocks such that each cycle made only of `among` goes through one of them.
    pub fn cycle_heads(&self, among: &[bool]) -> Vec<usize> {
        let heads = (0..self.blocks.len()).filter(|&head| among[head] && self.is_loop_head(head));
        heads.filter(|&head| !self.loop_body(head, |block| among[block]).is_empty()).collect()
    }
}
