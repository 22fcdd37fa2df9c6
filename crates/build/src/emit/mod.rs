//! Turns a planned module into one variant's object file.

mod externals;
mod function;
mod hardware;
mod hash;
mod locals;
mod log;
mod optimise;
pub mod shadow;

pub use optimise::estimate;

use crate::ir::{Builder, Module};
use crate::plan::Plan;
use crate::{Error, Variant};

/// Instruments the module in place, and generates its code.
pub fn object(
    module: &Module,
    plan: &Plan,
    variant: Variant,
    optimise: bool,
) -> Result<Vec<u8>, Error> {
    let builder = Builder::new(module);
    let globals = log::Globals::new(module);
    externals::redirect(module, variant);
    let instrumenter = function::Instrumenter::new(&builder, plan, &globals, variant, optimise);
    for (index, function) in plan.functions.iter().enumerate() {
        if optimise {
            optimise::prepare(module, function, &globals);
        }
        if variant == Variant::Fast {
            locals::zero(&builder, function.value);
        }
        hardware::pin(&builder, function.value, optimise);
        instrumenter.instrument(index);
    }
    if cfg!(debug_assertions) {
        module.verify()?;
    }
    if optimise {
        optimise::run(module, plan)?;
    }
    module.object(optimise)
}
