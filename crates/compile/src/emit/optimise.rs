//! Optimises instrumented code, with no pass that reasons from undefined behaviour.

use std::time::Duration;

use super::log::Globals;
use crate::Error;
use crate::ir::{Module, Opcode, Value};
use crate::plan::{Function, Plan};

const PASSES: &str = "function(sroa),always-inline,function(early-cse<memssa>,simplifycfg)";

/// Promises about a function that instrumentation breaks, or that a program may not keep.
const FUNCTION_PROMISES: &[&str] =
    &["memory", "willreturn", "mustprogress", "noreturn", "allocsize", "alwaysinline"];
const VALUE_PROMISES: &[&str] = &["noundef", "nonnull", "noalias", "dereferenceable"];

/// A function of up to this many instructions, with what is inlined into it, is inlined itself.
const SMALL: usize = 32;
/// Inlining one function may add this many instructions.
const GROWTH: usize = 1000;

/// Roughly how long an optimised build takes.
pub fn estimate(plan: &Plan) -> Duration {
    let seconds = |function: &Function| {
        let steps = function.steps().map(|step| if step.site().is_some() { 1.0 } else { 0.4 });
        let events: f64 = steps.sum();
        // Register allocation and block placement take more than linear time in one function.
        (events * 450e-6 + function.size as f64 * 10e-6) * (1.0 + events / 30_000.0)
    };
    Duration::from_secs_f64(plan.functions.iter().map(seconds).sum())
}

/// Readies a function that is not yet instrumented.
pub fn prepare(module: &Module, function: &Function, globals: &Globals) {
    for instruction in function.value.instructions() {
        match instruction.opcode() {
            Some(Opcode::LLVMLoad | Opcode::LLVMStore) => {
                module.attach(instruction, "tbaa", globals.program_tag)
            }
            Some(Opcode::LLVMCall) => {
                instruction.remove_attributes(FUNCTION_PROMISES, VALUE_PROMISES)
            }
            _ => {}
        }
    }
    function.value.remove_attributes(FUNCTION_PROMISES, VALUE_PROMISES);
    function.value.set_option("frame-pointer", "none");
    // After a `longjmp`, a local has its latest value only if it stayed in memory.
    if function.sets_jump() {
        function.value.add_attribute("noinline");
        function.value.add_attribute("optnone");
    }
}

/// Optimises the instrumented module.
pub fn run(module: &Module, plan: &Plan) -> Result<(), Error> {
    for function in
        module.declarations().into_iter().filter(|one| one.name() != "__slalom_too_deep")
    {
        function.remove_attributes(FUNCTION_PROMISES, VALUE_PROMISES);
    }
    choose_inlined(plan);
    module.run_passes(PASSES)
}

/// Assembly may have labels, which must not be defined twice.
pub fn can_be_inlined(function: &Function) -> bool {
    let is_assembly = |one: Value| one.callee().is_some_and(|callee| callee.assembly().is_some());
    !function.value.instructions().any(is_assembly) && !function.value.has_attribute("optnone")
}

fn choose_inlined(plan: &Plan) {
    let calls = &plan.calls;
    let mut inlined_size = vec![0; calls.hub + 1];
    for &index in calls.bottom_up.iter().filter(|&&index| index != calls.hub) {
        let function = &plan.functions[index];
        let size = function.size
            + calls.callees[index].iter().map(|&callee| inlined_size[callee]).sum::<usize>();
        let is_plain = || !calls.is_recursive(index) && can_be_inlined(function);
        if size <= SMALL && size * calls.call_sites(index) <= GROWTH && is_plain() {
            function.value.remove_attributes(&["noinline"], &[]);
            function.value.add_attribute("alwaysinline");
            inlined_size[index] = size;
        }
    }
}
