//! Where the parts of aggregates lie, and the instructions that name them.

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::target::{
    LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMStoreSizeOfType,
};
use slalom_model::formula::{Format, Sort};

use super::{Block, Module, Type, Value};

impl Type {
    pub fn is_struct(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMStructTypeKind
    }
}

impl Module {
    /// The type and the offset of a structure's field, or of an array's or a vector's element.
    pub fn part(&self, ty: Type, index: u32) -> (Type, u64) {
        if ty.is_struct() {
            let offset =
                llvm!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw()), ty.0, index));
            return (Type(llvm!(LLVMStructGetTypeAtIndex(ty.0, index))), offset);
        }
        let element = Type(llvm!(LLVMGetElementType(ty.0)));
        (element, self.size_of(element) * u64::from(index))
    }

    /// How a formula holds a value of this type, unless that is empty or has over 128 bits.
    pub fn sort(&self, ty: Type) -> Option<Sort> {
        let bits = match llvm!(LLVMGetTypeKind(ty.0)) {
            LLVMFloatTypeKind => return Some(Sort::Float(Format::Single)),
            LLVMDoubleTypeKind => return Some(Sort::Float(Format::Double)),
            LLVMX86_FP80TypeKind => return Some(Sort::Float(Format::Extended)),
            LLVMIntegerTypeKind => ty.bits()?.into(),
            _ if self.size_of(ty) == 0 => return None,
            _ => 8 * llvm!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw()), ty.0)),
        };
        (bits <= 128).then_some(Sort::Bits(bits as u8))
    }
}

impl Value {
    /// The type that a `getelementptr`'s first index counts in.
    pub fn indexed_type(self) -> Type {
        Type(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// The path to the part that an `extractvalue` or an `insertvalue` names.
    pub fn indices(self) -> Vec<u32> {
        let count = llvm!(LLVMGetNumIndices(self.0)) as usize;
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(self.0), count)).to_vec()
    }

    /// A phi's value for each block that leads to it.
    pub fn incoming(self) -> impl Iterator<Item = (Block, Self)> {
        (0..llvm!(LLVMCountIncoming(self.0))).map(move |index| {
            (Block(llvm!(LLVMGetIncomingBlock(self.0, index))), self.operand(index))
        })
    }

    /// The type that a function's parameter points to, if each call makes a copy of it.
    pub fn copied_type(self, parameter: u32) -> Option<Type> {
        let kind = super::value::attribute_kind("byval");
        let attribute = llvm!(LLVMGetEnumAttributeAtIndex(self.0, parameter + 1, kind));
        (!attribute.is_null()).then(|| Type(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }
}
