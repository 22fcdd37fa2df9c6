//! Stretches of code with no statement that branches, as items that can change places.

use rustc_hash::FxHashMap;

use super::gcc::Ranks;
use super::is_call;
use super::layout::{self, phis};
use crate::ir::{Block, Builder, Opcode, Value};

/// What moves as one: an instruction, or a branch within an expression with all up to its join.
pub struct Item {
    pub instruction: Value,
    /// The blocks after such a branch. The last is the join.
    blocks: Vec<Block>,
    pub calls: Vec<Value>,
    /// The items whose results it uses, in order.
    pub operands: Vec<usize>,
    /// The last item that uses its result, or 0.
    pub last_user: usize,
}

impl Item {
    pub fn is_unused(&self) -> bool {
        self.last_user == 0
    }
}

/// Items that run one after another. The last is a terminator.
#[derive(Default)]
pub struct Stretch {
    pub items: Vec<Item>,
    places: FxHashMap<Value, usize>,
}

/// Shows `work` each of a function's stretches that has several calls. It may rebuild them.
pub fn each(function: Value, mut work: impl FnMut(&Stretch)) {
    if function.instructions().filter(|&one| is_call(one)).nth(1).is_none() {
        return;
    }
    // All are found before any block moves. An inner one is then done before the one that it is in.
    for blocks in layout::stretches(function).into_iter().rev() {
        work(&Stretch::new(&blocks));
    }
}

impl Stretch {
    fn new(blocks: &[Block]) -> Self {
        let mut stretch = Self::default();
        for (index, &block) in blocks.iter().enumerate() {
            let end = block.terminator();
            for instruction in block.instructions().skip_while(|one| one.is(Opcode::LLVMPHI)) {
                let join = blocks.get(index + 1).filter(|_| instruction == end);
                let inner = join.into_iter().flat_map(|&join| {
                    let later = std::iter::successors(block.next(), |block| block.next());
                    later.take_while(move |&block| block != join).chain([join])
                });
                stretch.push(instruction, inner.collect());
            }
        }
        stretch
    }

    fn push(&mut self, instruction: Value, blocks: Vec<Block>) {
        let (index, mut members) = (self.items.len(), vec![instruction]);
        if let Some((&join, inner)) = blocks.split_last() {
            members.extend(inner.iter().flat_map(|block| block.instructions()).chain(phis(join)));
        }
        let used = members.iter().flat_map(|member| member.operands());
        let mut operands = Vec::from_iter(used.filter_map(|operand| self.place(operand)));
        operands.sort_unstable();
        operands.dedup();
        operands.iter().for_each(|&operand| self.items[operand].last_user = index);
        self.places.extend(members.iter().map(|&member| (member, index)));
        members.retain(|&member| is_call(member));
        self.items.push(Item { instruction, blocks, calls: members, operands, last_user: 0 });
    }

    /// The item that an instruction belongs to.
    pub fn place(&self, instruction: Value) -> Option<usize> {
        self.places.get(&instruction).copied()
    }

    pub fn calls(&self) -> impl Iterator<Item = Value> {
        self.items.iter().flat_map(|item| item.calls.iter().copied())
    }

    fn callers(&self) -> impl Iterator<Item = usize> {
        (0..self.items.len()).filter(|&index| !self.items[index].calls.is_empty())
    }

    /// Whether two calls seem to be in different operands of one expression: a result waits while
    /// the second is made, or a later call starts before the first in the source.
    pub fn is_open(&self) -> bool {
        let callers = Vec::from_iter(self.callers());
        let position = |index: usize| self.items[index].calls[0].position();
        let mut earliest = (u32::MAX, u32::MAX);
        callers.windows(2).rev().any(|pair| {
            let waits = (pair[0]..pair[1]).any(|at| self.items[at].last_user > pair[1]);
            let is_inside = earliest <= position(pair[0]) && earliest <= position(pair[1]);
            let is_argument = position(pair[1]) < position(pair[0]);
            earliest = earliest.min(position(pair[1]));
            waits || is_inside && !is_argument
        })
    }

    /// The items whose calls have ranks, by those. It is `None` if there are none.
    pub fn ranked(&self, ranks: &Ranks) -> Option<Vec<usize>> {
        let rank =
            |index: usize| self.items[index].calls.iter().filter_map(|it| ranks.get(it)).min();
        let mut order = Vec::from_iter(self.callers().filter(|&index| rank(index).is_some()));
        order.sort_by_key(|&index| rank(index));
        Some(order).filter(|order| !order.is_empty())
    }

    /// Moves the instructions and the blocks. A terminator that changes its block takes its edges along.
    pub fn rebuild(&self, builder: &Builder, order: &[usize]) {
        let mut block = self.items[0].instruction.block();
        let mut moved = Vec::new();
        let ends = self.items.iter().map(|item| item.instruction).filter(|it| it.is_terminator());
        let homes = FxHashMap::from_iter(ends.map(|end| (end, end.block())));
        for item in order.iter().map(|&index| &self.items[index]) {
            builder.at_end(block).take(item.instruction);
            let home = homes.get(&item.instruction).filter(|&&home| home != block);
            moved.extend(home.map(|&home| (item.instruction, home)));
            for &next in &item.blocks {
                next.move_after(std::mem::replace(&mut block, next));
            }
        }
        for (end, home) in moved {
            end.successors().for_each(|to| builder.move_edge(home, to, Some(end.block())));
        }
    }
}
