//! Types.

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;

/// An LLVM type.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    /// The width, if this is an integer type.
    pub fn bits(self) -> Option<u32> {
        let is_integer = llvm!(LLVMGetTypeKind(self.0)) == LLVMIntegerTypeKind;
        is_integer.then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    pub fn is_bool(self) -> bool {
        self.bits() == Some(1)
    }

    pub fn is_void(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind
    }

    pub fn is_float(self) -> bool {
        matches!(
            llvm!(LLVMGetTypeKind(self.0)),
            LLVMHalfTypeKind
                | LLVMBFloatTypeKind
                | LLVMFloatTypeKind
                | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
        )
    }

    pub fn is_scalar(self) -> bool {
        self.bits().is_some() || self.is_pointer() || self.is_float()
    }

    pub fn array(self, length: u64) -> Self {
        Self(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let list = parameters.as_ptr().cast_mut().cast();
        Self(llvm!(LLVMFunctionType(self.0, list, parameters.len() as u32, 0)))
    }

    /// What a function type returns.
    pub fn result(self) -> Self {
        Self(llvm!(LLVMGetReturnType(self.0)))
    }
}
