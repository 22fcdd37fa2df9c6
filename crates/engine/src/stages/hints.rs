//! Operands as hints: where one operand is a simple function of an input value, puts the value
//! that makes it equal to the other.

use slalom_model::search::{Halt, Stop};
use slalom_model::{Field, Number, SiteKind, Value, ValueType};

use crate::descent::Objective;
use crate::runner::Runner;
use crate::stage::{Stage, work_on_target};
use crate::targets::TargetQueue;
use crate::values::{from_ordinal, operand, ordinal};

/// The most values that are looked at, and the most inputs that are made of them.
const VALUES: usize = 4096;
const INPUTS: usize = 120;
/// For this many of the latest values, any difference from an operand may be an offset.
const OFFSET_VALUES: usize = 3;

#[derive(Default)]
pub(super) struct Hints {
    targets: TargetQueue,
}

impl Stage for Hints {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let target = self.targets.next(runner);
        work_on_target(runner, target, INPUTS as u64, |runner, objective| {
            try_hints(runner, &objective)
        })
    }
}

pub(super) fn try_hints(runner: &mut Runner<'_>, objective: &Objective) -> Result<(), Halt> {
    let SiteKind::Compare(comparison) = &runner.program().site(objective.wanted).kind else {
        return Ok(());
    };
    let event = objective.event();
    let sides = [(event.left, event.right), (event.right, event.left)];
    let variable = sides
        .into_iter()
        .filter(|&(seen, other)| comparison.constant != Some(seen) || seen == other);
    let most =
        objective.room().min(objective.deadline.saturating_sub(runner.executions()) as usize);
    let mut batch = objective.batch(runner);
    for (seen, other) in
        variable.map(|(seen, other)| (operand(comparison, seen), operand(comparison, other)))
    {
        let start = batch.len();
        let mut equal = Vec::new();
        for (back, field) in objective.fields().iter().rev().take(VALUES).enumerate() {
            if field.number(objective.bytes()) == seen {
                equal.push(field);
            }
            let room = batch.len() - start < most;
            for bits in replacements(field, objective.bytes(), seen, other, back < OFFSET_VALUES)
                .into_iter()
                .filter(|_| room)
            {
                field.set_bits(batch.push(objective.bytes(), runner.fill()), bits);
            }
        }
        // Values that are equal may have to stay so.
        if equal.len() > 1 {
            let input = batch.push(objective.bytes(), runner.fill());
            equal.iter().for_each(|field| field.set_number(input, other));
        }
    }
    objective.evaluate(runner, &batch, false).map(drop)
}

/// The bits that would turn the operand `seen` into `other` or a neighbour, for each simple
/// function that turns the field's value into `seen`.
fn replacements(
    field: &Field,
    bytes: &[u8],
    seen: Number,
    other: Number,
    any_offset: bool,
) -> Vec<u128> {
    let (ty, bits) = (field.ty, field.bits(bytes));
    let around =
        |bits: u128| [0, 1, -1].map(|step| from_ordinal(ty, ordinal(ty, bits).wrapping_add(step)));
    let same = |a: u128, b: u128| Value::new(ty, a) == Value::new(ty, b);
    let negated = |number: Number| match number {
        Number::Integer(integer) => Number::Integer(-integer),
        Number::Float(float) => Number::Float(-float),
    };
    let swapped = |bits: u128| bits.swap_bytes() >> (128 - 8 * ty.size());
    let mut found = Vec::new();
    if ty == ValueType::Bool {
        return found;
    }
    if same(bits, seen.bits_as(ty)) {
        found.extend(around(other.bits_as(ty)));
    } else if same(bits, negated(seen).bits_as(ty)) {
        found.extend(around(negated(other).bits_as(ty)));
    } else if let (Number::Integer(seen), Number::Integer(other)) = (seen, other) {
        let (seen, other) = (seen as u128, other as u128);
        if same(bits, seen) {
            // A float whose bits are compared.
            found.push(other);
        } else if same(bits, swapped(seen)) {
            found.extend([other, other.wrapping_add(1), other.wrapping_sub(1)].map(swapped));
        } else if let Some(low) =
            [0xffff_ffff, 0xffff, 0xff].into_iter().find(|low| seen > 1 && bits & low == seen & low)
        {
            found.push(bits & !low | other & low);
        }
    }
    if any_offset {
        let moved = match (field.number(bytes), seen, other) {
            (Number::Integer(value), Number::Integer(seen), Number::Integer(other)) => {
                [other - seen, seen - other].map(|gap| Number::Integer(value.wrapping_add(gap)))
            }
            (value, ..) => {
                [1.0, -1.0].map(|sign| value.plus(sign * (other.as_f64() - seen.as_f64())))
            }
        };
        found.extend(moved.into_iter().flat_map(|number| around(number.bits_as(ty))));
    }
    found.retain(|&new| !same(new, bits));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_simple_function_is_inverted() {
        let field = Field { offset: 0, ty: ValueType::U32, reader: 0, event: 0 };
        let first = |seen: i128, other: i128| {
            let found = replacements(
                &field,
                &0x1122_3344u32.to_le_bytes(),
                Number::Integer(seen),
                Number::Integer(other),
                false,
            );
            found.first().map(|&bits| bits as u32)
        };
        assert_eq!(first(0x1122_3344, 77), Some(77));
        assert_eq!(first(-0x1122_3344, 77), Some(77u32.wrapping_neg()));
        assert_eq!(first(0x4433_2211, 0x0a0b_0c0d), Some(0x0d0c_0b0a));
        assert_eq!(first(0x3344, 0xbeef), Some(0x1122_beef));
        assert_eq!(first(5, 6), None);
    }
}
