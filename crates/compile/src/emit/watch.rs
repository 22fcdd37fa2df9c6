//! What the replay build adds so that a hang's loop, and the place of a wrecked stack, can be found.

use crate::ir::{Block, Builder, Opcode, Value};
use crate::plan::Cfg;

/// The rank of a place that is not a loop's head. That of a loop is its head's number.
const NO_LOOP: u32 = u32::MAX;

/// The arguments of one call of `__slalom_watch`.
#[derive(Clone, Copy)]
pub struct Watch {
    rank: u32,
    /// That of the loop's `for`, `while` or `do`.
    position: (u32, u32),
    /// An instruction with the position that a stack is to show for the call.
    located: Value,
}

impl Watch {
    pub fn outside_loops(place: Value) -> Self {
        let onward = std::iter::successors(Some(place), |one| one.next());
        let located = onward.take(64).find(|one| one.position().0 != 0).unwrap_or(place);
        Self { rank: NO_LOOP, position: (0, 0), located }
    }

    pub fn call(self, builder: &Builder) {
        let arguments = [self.rank, self.position.0, self.position.1].map(|one| builder.u32(one));
        builder.with_position_of(self.located).run("__slalom_watch", &arguments);
    }
}

/// The watch of each block that is the function's entry or a loop's head.
pub fn of_blocks(cfg: &Cfg) -> Vec<Option<Watch>> {
    let watch = |(number, block): (usize, &Block)| {
        if !cfg.is_loop_head(number) {
            return (number == 0).then(|| Watch::outside_loops(block.start()));
        }
        // The jump into a loop has the position of its keyword.
        let from = cfg.predecessors[number].iter().rfind(|&&from| from < number);
        let position = from.map(|&from| cfg.blocks[from].terminator().position());
        let (rank, position) = (number as u32, position.unwrap_or_default());
        Some(Watch { rank, position, ..Watch::outside_loops(block.start()) })
    };
    cfg.blocks.iter().enumerate().map(watch).collect()
}

/// An overrun of a local can send a function's return anywhere, and so can a bad `longjmp`. This
/// leaves a trace of where from.
pub fn mark_returns(builder: &Builder, function: Value) {
    let is_array = |one: Value| one.is(Opcode::LLVMAlloca) && !one.allocated_type().is_scalar();
    let has_array = function.blocks().take(1).flat_map(Block::instructions).any(is_array);
    for end in function.blocks().map(Block::terminator) {
        let is_jump = |call: &Value| call.callee().is_some_and(|to| to.name().contains("longjmp"));
        let place = match end.opcode() {
            Some(Opcode::LLVMRet) if has_array => {
                Some(end.previous().filter(|call| call.is_tail_call()).unwrap_or(end))
            }
            Some(Opcode::LLVMUnreachable) => end.previous().filter(is_jump),
            _ => None,
        };
        if let Some(place) = place {
            builder.before(place).run("__slalom_mark_return", &[]);
        }
    }
}
