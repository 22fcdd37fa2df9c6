//! Takes each `invoke` apart while a program is instrumented, and puts it together again.
//!
//! An `invoke` is a call that ends its block, and has a second edge for exceptions. Apart, it is a
//! plain call and then an `invoke` of nothing, so the rest of the crate knows one kind of call, and
//! can add code after it.

use inkwell::llvm_sys::LLVMAttributeFunctionIndex;
use inkwell::llvm_sys::core::*;
use rustc_hash::FxHashMap;

use super::builder::NO_NAME;
use super::{Block, Builder, Module, Opcode, Value};

/// Both halves of an `invoke` have the same number under this name.
const TAG: &str = "slalom.invoke";

impl Block {
    /// Whether exceptions come to it.
    pub fn is_landing_pad(self) -> bool {
        self.start().previous().is_some_and(|one| one.is(Opcode::LLVMLandingPad))
    }
}

impl Value {
    /// Whether this is a function with code that runs when an exception passes.
    pub fn handles_exceptions(self) -> bool {
        llvm!(LLVMHasPersonalityFn(self.0)) != 0
    }

    fn ways_on(self) -> [Block; 2] {
        [Block(llvm!(LLVMGetNormalDest(self.0))), Block(llvm!(LLVMGetUnwindDest(self.0)))]
    }
}

impl Module {
    fn invokes(&self) -> Vec<Value> {
        let functions = self.definitions().into_iter().filter(|one| one.handles_exceptions());
        let ends = functions.flat_map(Value::blocks).map(Block::terminator);
        ends.filter(|end| end.is(Opcode::LLVMInvoke)).collect()
    }

    /// Takes every `invoke` apart. The blocks and their edges stay as they are.
    pub fn split_invokes(&self) {
        let (builder, ty) = (Builder::new(self), self.void().function(&[]));
        for (number, invoke) in self.invokes().into_iter().enumerate() {
            let call = builder.before(invoke).call_again(invoke, None);
            let (nothing, [normal, pad]) = (self.declare("llvm.donothing", ty), invoke.ways_on());
            let none = std::ptr::null_mut();
            let rest = Value(llvm!(LLVMBuildInvoke2(
                builder.raw,
                ty.0,
                nothing.0,
                none,
                0,
                normal.0,
                pad.0,
                NO_NAME
            )));
            [call, rest].into_iter().for_each(|half| self.set_tag(half, TAG, &[number]));
            invoke.replace_with(call);
            invoke.erase();
        }
    }

    /// Undoes [`Self::split_invokes`]. It must come before any pass that looks at code.
    pub fn join_invokes(&self) {
        let (builder, mut pads) = (Builder::new(self), FxHashMap::default());
        let mut functions = Vec::new();
        let is_landing = |one: &Value| one.is(Opcode::LLVMLandingPad);
        for rest in self.invokes() {
            let Some(tag) = self.tag(rest, TAG) else { continue };
            let [normal, pad] = rest.ways_on();
            // A pad's own calls may throw, and the split at those moves its start to another block.
            pads.extend(pad.instructions().find(is_landing).map(|landing| (tag, landing)));
            functions.push(rest.block().function());
            // Unoptimised code has no phi in a landing pad.
            builder.before(rest).jump(normal);
            rest.erase();
        }
        functions.dedup();
        let calls = functions.into_iter().flat_map(Value::instructions);
        let calls = calls.filter(|one| one.is(Opcode::LLVMCall));
        let calls: Vec<_> =
            calls.filter_map(|call| Some((call, *pads.get(&self.tag(call, TAG)?)?))).collect();
        for (call, landing) in calls {
            let head = builder.split_before(call);
            builder.at_end(head).with_position_of(call);
            call.replace_with(builder.call_again(call, Some([call.block(), landing.block()])));
            call.erase();
        }
    }
}

impl Builder<'_> {
    /// Makes the same call as `old`: as an `invoke` with these two edges, or else as a plain one.
    fn call_again(&self, old: Value, ways_on: Option<[Block; 2]>) -> Value {
        let (ty, callee) =
            (llvm!(LLVMGetCalledFunctionType(old.0)), llvm!(LLVMGetCalledValue(old.0)));
        let mut arguments: Vec<_> = old.arguments().map(|argument| argument.0).collect();
        let (list, count) = (arguments.as_mut_ptr(), arguments.len() as u32);
        let new = match ways_on {
            Some([normal, pad]) => {
                llvm!(LLVMBuildInvoke2(self.raw, ty, callee, list, count, normal.0, pad.0, NO_NAME))
            }
            None => llvm!(LLVMBuildCall2(self.raw, ty, callee, list, count, NO_NAME)),
        };
        llvm!(LLVMSetInstructionCallConv(new, LLVMGetInstructionCallConv(old.0)));
        for index in (0..=count).chain([LLVMAttributeFunctionIndex]) {
            let count = llvm!(LLVMGetCallSiteAttributeCount(old.0, index));
            let mut attributes = vec![std::ptr::null_mut(); count as usize];
            llvm!(LLVMGetCallSiteAttributes(old.0, index, attributes.as_mut_ptr()));
            for attribute in attributes {
                llvm!(LLVMAddCallSiteAttribute(new, index, attribute));
            }
        }
        Value(new)
    }
}
