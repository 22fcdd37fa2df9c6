//! Numbers the constants that a script uses.

use rustc_hash::FxHashMap;
use slalom_model::formula::{Format, Sort};

use crate::ir::{Module, Value};
use crate::script::{Constant, Operand};

/// Stands for any value that has no sort.
pub const NOTHING: Operand = Operand::Constant(0);

pub struct Constants {
    pub all: Vec<Constant>,
    /// Those whose bits only the run knows, in order.
    pub noted: Vec<Value>,
    numbers: FxHashMap<Value, u32>,
}

impl Constants {
    /// Starts with the address of every global variable.
    pub fn new(module: &Module) -> Self {
        let nothing = Constant { sort: Sort::Bits(1), bits: Some(0), variable_size: 0 };
        let mut constants = Self { all: vec![nothing], noted: Vec::new(), numbers: <_>::default() };
        for variable in module.variables() {
            if !variable.is_declaration() && !variable.name().starts_with("llvm.") {
                constants.operand(module, variable);
            }
        }
        constants
    }

    pub fn operand(&mut self, module: &Module, value: Value) -> Operand {
        let Some(sort) = module.sort(value.ty()) else { return NOTHING };
        Operand::Constant(*self.numbers.entry(value).or_insert_with(|| {
            let bits = match (sort, value.float().filter(|float| !float.is_nan())) {
                _ if value.is_zero() => Some(0),
                (Sort::Float(Format::Single), Some(float)) => Some((float as f32).to_bits().into()),
                (Sort::Float(Format::Double), Some(float)) => Some(float.to_bits().into()),
                _ => value.integer().map(u128::from),
            };
            self.noted.extend(bits.is_none().then_some(value));
            let is_defined = value.is_variable() && !value.is_declaration();
            let variable_size = if is_defined { module.size_of(value.content_type()) } else { 0 };
            self.all.push(Constant { sort, bits, variable_size });
            self.all.len() as u32 - 1
        }))
    }
}
