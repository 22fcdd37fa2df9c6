//! The outcomes that say that a run comes to a block.

use rustc_hash::FxHashSet;
use slalom_model::Outcome;

use super::{Function, Step};

/// The most blocks that are looked at for one.
const MAX_BLOCKS: usize = 32;

pub(super) struct Guards<'a> {
    functions: &'a [Function],
    /// For each function, the functions and blocks that call it.
    callers: Vec<Vec<(usize, usize)>>,
}

impl<'a> Guards<'a> {
    pub fn new(functions: &'a [Function]) -> Self {
        let mut callers = vec![Vec::new(); functions.len()];
        for (caller, function) in functions.iter().enumerate() {
            for (number, block) in function.blocks.iter().enumerate() {
                for step in block.steps() {
                    if let Step::Call(callee) = step {
                        callers[callee].push((caller, number));
                    }
                }
            }
        }
        Self { functions, callers }
    }

    /// Both outcomes of the block's own branch, or else the last ones before it.
    pub fn of(&self, function: usize, block: usize) -> Vec<Outcome> {
        let (mut guards, mut pending) = (Vec::new(), vec![(function, block)]);
        let mut seen = FxHashSet::default();
        while let Some((index, number)) = pending.pop().filter(|_| seen.len() < MAX_BLOCKS) {
            let Function { cfg, blocks, .. } = &self.functions[index];
            if !seen.insert((index, number)) {
                continue;
            } else if let Some((site, _)) = blocks[number].exit {
                guards.extend([false, true].map(|direction| Outcome::new(site, direction)));
            } else if let Some(&(site, _)) = blocks[number].opening.first() {
                guards.push(Outcome::new(site, false));
            } else if let (0, &[next]) = (number, &cfg.successors[0][..])
                && blocks[next].exit.is_some()
            {
                pending.push((index, next));
            } else if number == 0 {
                pending.extend(self.callers[index].iter().take(MAX_BLOCKS));
            } else {
                for &from in &cfg.predecessors[number] {
                    let is_first = cfg.successors[from].first() == Some(&number);
                    match blocks[from].exit {
                        Some((site, is_negated)) => {
                            guards.push(Outcome::new(site, is_first != is_negated))
                        }
                        None => pending.push((index, from)),
                    }
                }
            }
        }
        guards
    }
}
