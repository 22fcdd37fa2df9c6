//! Small copyable handles over LLVM's C interface.
//!
//! `inkwell` owns the context, the module and code generation. Its typed values suit code that
//! builds IR from nothing; rewriting arbitrary IR is shorter and quicker with untyped ones.
//!
//! A handle must not outlive its [`Module`], nor be used once it is erased, and a method that
//! names a kind of value must be called on that kind only. No handle leaves this crate.

/// Calls into LLVM's C interface.
macro_rules! llvm {
    ($call:expr) => {{
        // SAFETY: every pointer comes from a live handle of the right kind, as the module's
        // contract demands, or from a slice or C string that outlives the call.
        unsafe { $call }
    }};
}

mod builder;
mod exceptions;
mod ffi;
mod layout;
mod module;
mod types;
mod value;

pub use builder::Builder;
pub use ffi::{IntPredicate, Linkage, Opcode, RealPredicate};
pub use module::Module;
pub use types::Type;
pub use value::{Block, Value};
