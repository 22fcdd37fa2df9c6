//! The enums of LLVM's C interface, and its lists and strings.

use std::ffi::c_char;

pub use inkwell::llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate,
};

/// Walks one of LLVM's linked lists.
pub fn walk<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(llvm!(next(item))))
}

/// Copies a string that LLVM returns together with its length.
pub fn text(get: impl FnOnce(&mut usize) -> *const c_char) -> String {
    let mut length = 0;
    let start = get(&mut length);
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(llvm!(std::slice::from_raw_parts(start.cast(), length))).into_owned()
}
