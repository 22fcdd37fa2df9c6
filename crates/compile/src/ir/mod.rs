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
mod layout;
mod module;
mod types;
mod value;

use std::ffi::c_char;

pub use builder::Builder;
pub use inkwell::llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate,
};
pub use module::Module;
pub use types::Type;
pub use value::{Block, Value};

/// Walks one of LLVM's linked lists.
fn walk<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(llvm!(next(item))))
}

/// Copies a string that LLVM returns together with its length.
fn text(get: impl FnOnce(&mut usize) -> *const c_char) -> String {
    let mut length = 0;
    let start = get(&mut length);
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(llvm!(std::slice::from_raw_parts(start.cast(), length))).into_owned()
}
