//! Makes an input shorter, and then its values simpler, for as long as it shows the same bug.

use std::ops::Range;

use slalom_model::{
    Cost, Encoding, ExecError, Fuel, Number, Repair, Request, Tail, Value, ValueType, bytes_of,
};

use crate::decode::blocks;
use crate::{Bug, Case, Reproducer, Trial};

/// Improves `case` within `budget` steps. Its run is to show no more than `bug_count` bugs.
pub fn minimise(
    reproducer: &mut Reproducer,
    case: &mut Case,
    bug_count: usize,
    budget: Cost,
) -> Result<(), ExecError> {
    let (deadline, steps) = (reproducer.spent() + budget, case.bug.steps_to_show());
    let mut best = Shrinker { case: case.clone(), bug_count, reproducer, deadline, steps };
    let result = best.shrink();
    let Shrinker { case: mut smaller, reproducer, .. } = best;
    if smaller.bug.is_cut_short() && smaller.values != case.values {
        // So far it has only been seen to run for a while.
        let trial =
            reproducer.confirm(&bytes_of(smaller.values.iter().copied()), Encoding::Bytes)?;
        let Some(bug) = same_bug(&trial, &case.bug) else { return Ok(()) };
        smaller.bug = bug.clone();
    }
    // Only the plain binary tells the status, and shrinking may not have run it.
    smaller.bug.exit_status = smaller.bug.exit_status.or(case.bug.exit_status);
    *case = smaller;
    match result {
        Err(Halt::Error(error)) => Err(error),
        Ok(()) | Err(Halt::Spent) => Ok(()),
    }
}

enum Halt {
    Spent,
    Error(ExecError),
}

struct Shrinker<'a> {
    case: Case,
    bug_count: usize,
    reproducer: &'a mut Reproducer,
    deadline: Cost,
    steps: Fuel,
}

impl Shrinker<'_> {
    fn shrink(&mut self) -> Result<(), Halt> {
        loop {
            let before = self.case.values.clone();
            // Large pieces go first, so that a budget is not spent on the bytes of one block.
            for size in halvings(before.len()) {
                self.remove_pieces(size)?;
                if size > 1 {
                    self.clear_pieces(size)?;
                }
            }
            for index in 0..self.case.values.len() {
                self.simplify(index)?;
            }
            if self.case.values == before {
                return Ok(());
            }
        }
    }

    /// Takes a candidate if it shows the bug, and what the program reads of it is simpler.
    fn attempt(&mut self, values: &[Value]) -> Result<bool, Halt> {
        if values == self.case.values {
            return Ok(false);
        }
        if self.reproducer.spent() >= self.deadline {
            return Err(Halt::Spent);
        }
        let bytes = bytes_of(values.iter().copied());
        let request = Request { bytes: &bytes, tail: Tail::Stop };
        let trial = self.reproducer.retry(&self.case.bug, request, self.steps, Repair::default());
        let trial = trial.map_err(Halt::Error)?;
        let bug_count =
            trial.bugs.iter().filter(|bug| !bug.is_hang() || self.case.bug.is_hang()).count();
        let Some(bug) = same_bug(&trial, &self.case.bug).cloned() else { return Ok(false) };
        if bug_count > self.bug_count || weight(&trial.values) >= weight(&self.case.values) {
            return Ok(false);
        }
        (self.case, self.bug_count) =
            (Case { bug, values: trial.values, notes: trial.notes }, bug_count);
        Ok(true)
    }

    /// Tries to do without each run of `size` values, from the last to the first.
    fn remove_pieces(&mut self, size: usize) -> Result<(), Halt> {
        let mut end = self.case.values.len();
        while end > 0 {
            let piece = end.saturating_sub(size)..end;
            self.attempt(&without(&self.case.values, &piece))?;
            end = piece.start.min(self.case.values.len());
        }
        Ok(())
    }

    /// Tries zeroes for the bytes in each run of `size` values, and else letters for the odd ones.
    fn clear_pieces(&mut self, size: usize) -> Result<(), Halt> {
        for start in (0..self.case.values.len()).step_by(size) {
            let with = |values: &[Value], byte: u8| {
                let mut values = values.to_vec();
                let simplest = Value::new(ValueType::Untyped, byte.into());
                let piece = values.iter_mut().skip(start).take(size);
                let bytes = piece.filter(|value| value.ty == ValueType::Untyped);
                bytes
                    .filter(|value| rank(**value) > rank(simplest))
                    .for_each(|value| *value = simplest);
                values
            };
            if !self.attempt(&with(&self.case.values, 0))? {
                self.attempt(&with(&self.case.values, b'A'))?;
            }
        }
        Ok(())
    }

    fn simplify(&mut self, index: usize) -> Result<(), Halt> {
        let Some(&value) = self.case.values.get(index) else { return Ok(()) };
        if blocks(&self.case.values).any(|block| block.start == index + 1) {
            return Ok(());
        }
        let guesses = match value.ty {
            ValueType::Untyped => vec![0, b'A'.into()],
            ValueType::F32 | ValueType::F64 => [0.0, 1.0, real(value).round()]
                .map(|real| Number::Float(real).bits_as(value.ty))
                .to_vec(),
            _ => vec![0, 1],
        };
        for bits in guesses {
            if rank(Value::new(value.ty, bits)) < rank(value) && self.replace(index, bits)? {
                return Ok(());
            }
        }
        // The least count that runs for a while is not one that hangs.
        if value.ty == ValueType::Untyped || value.ty.is_float() || self.case.bug.is_hang() {
            return Ok(());
        }
        let signed = |size: u128| {
            if value.integer() < 0 && value.ty.is_signed() { size.wrapping_neg() } else { size }
        };
        let (mut fails, mut shows) = (1, magnitude(value));
        // A value that must be just so is known after two tries.
        if shows <= 2
            || !(self.replace(index, signed(shows / 2))?
                || self.replace(index, signed(shows - 1))?)
        {
            return Ok(());
        }
        shows = self.case.values.get(index).map_or(0, |&value| magnitude(value));
        while shows > fails + 1 {
            let middle = match shows / fails > 16 {
                true => 1 << ((shows.ilog2() + fails.ilog2()) / 2),
                false => fails + (shows - fails) / 2,
            };
            *if self.replace(index, signed(middle))? { &mut shows } else { &mut fails } = middle;
        }
        Ok(())
    }

    fn replace(&mut self, index: usize, bits: u128) -> Result<bool, Halt> {
        let mut values = self.case.values.clone();
        let Some(value) = values.get_mut(index) else { return Ok(false) };
        *value = Value::new(value.ty, bits);
        self.attempt(&values)
    }
}

fn same_bug<'a>(trial: &'a Trial, wanted: &Bug) -> Option<&'a Bug> {
    let is_as_good = |bug: &Bug| {
        let is_as_sure = wanted.is_cut_short() || !bug.is_cut_short();
        bug.kind == wanted.kind && bug.precision() == wanted.precision() && is_as_sure
    };
    let mut same = trial.bugs.iter().filter(|bug| bug.id == wanted.id);
    same.find(|bug| is_as_good(bug) || bug.precision() > wanted.precision())
}

/// The powers of two up to `length`, largest first.
fn halvings(length: usize) -> impl Iterator<Item = usize> {
    (0..length.checked_ilog2().map_or(0, |most| most + 1)).rev().map(|power| 1 << power)
}

/// The values without those in `piece`. A block keeps its length, which counts what is left of it.
fn without(values: &[Value], piece: &Range<usize>) -> Vec<Value> {
    let mut kept: Vec<_> = (values.iter().enumerate())
        .map(|(index, &value)| (!piece.contains(&index)).then_some(value))
        .collect();
    for block in blocks(values) {
        let left = block.clone().filter(|index| !piece.contains(index)).count();
        kept[block.start - 1] = Some(Value::new(ValueType::U32, left as u128));
    }
    kept.into_iter().flatten().collect()
}

fn real(value: Value) -> f64 {
    Number::from_bits(value.ty, value.bits).as_f64()
}

fn magnitude(value: Value) -> u128 {
    if value.ty.is_signed() { value.integer().unsigned_abs() } else { value.bits }
}

/// How hard a value is to read. The simplest has 0.
fn rank(value: Value) -> u128 {
    match value.ty {
        _ if value.bits == 0 => 0,
        ValueType::Untyped => 1 + u128::from(value.bits != b'A'.into()),
        ValueType::F32 | ValueType::F64 => {
            1 + u128::from(real(value) != 1.0) + u128::from(real(value).fract() != 0.0)
        }
        _ => magnitude(value),
    }
}

/// Orders inputs by their length, and then by their first value that differs.
fn weight(values: &[Value]) -> (usize, Vec<u128>) {
    (values.len(), values.iter().map(|&value| rank(value)).collect())
}

#[cfg(test)]
mod tests {
    use slalom_model::{Entry, Stream};

    use super::*;

    #[test]
    fn removing_values_keeps_streams_well_formed() {
        let values: Vec<_> =
            Entry::stream_values(b"abc").chain(Entry::stream_values(b"de")).collect();
        let entry = Entry(vec![Stream::Argv, Stream::Stdin]);
        let streams = |piece| entry.split(&without(&values, &piece)).0;
        assert_eq!(streams(2..6), [(Stream::Argv, b"a".to_vec()), (Stream::Stdin, b"e".to_vec())]);
        assert_eq!(streams(0..4), [(Stream::Argv, vec![]), (Stream::Stdin, b"de".to_vec())]);
    }
}
