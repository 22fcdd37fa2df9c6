//! Makes each chosen test as short and as plain as it can be while it has the goals that no other has.

use std::collections::BTreeSet;

use slalom_model::{ExecError, Field, Fuel, Number, ValueType};

use crate::cover::Tally;
use crate::edits::is_value;
use crate::pool::Pool;
use crate::runner::Runner;
use crate::stored::{fit, join};
use crate::test::{Goal, Test};

/// The most inputs that are tried for one test, and the most bytes of a buffer that are tried singly.
const MAX_TRIES: usize = 600;
const MAX_SINGLE_BYTES: usize = 48;
/// A number above this is hard to read.
const LARGE: f64 = 1e4;
/// The shares of the budget until which tests are simplified, and until which one is then run with all mutants.
const SIMPLIFYING: f64 = 0.93;
const COMPLETING: f64 = 0.8;

struct Simplifier<'s, 'a> {
    runner: &'s mut Runner<'a>,
    test: Test,
    needed: Vec<Goal>,
    tries: usize,
    /// The share of the budget at which it stops.
    end: f64,
}

/// Simplifies the `added` tests, and drops those that are of no more use. The `fixed` ones stay.
pub fn all(
    runner: &mut Runner<'_>,
    pool: &mut Pool,
    fixed: &[usize],
    added: &mut Vec<usize>,
) -> Result<(), ExecError> {
    let mut tally = Tally::new(&pool.tests, fixed.iter().chain(&*added));
    // The longest have the most to lose.
    added.sort_by_key(|&index| (!pool.tests[index].has_assertions(), pool.tests[index].lines));
    let mut kept = Vec::new();
    while let Some(mut index) = added.pop() {
        let test = &pool.tests[index];
        let needed = tally.only_in(&[test]);
        tally.remove(test);
        if needed.is_empty() {
            continue;
        }
        if test.has_assertions() && runner.has_budget(SIMPLIFYING) {
            // Most tests need less than an even part of what is left.
            let part = (SIMPLIFYING - runner.spent()) * (3.0 / added.len() as f64).min(1.0);
            let simplifier = Simplifier {
                end: runner.spent() + part,
                runner,
                test: test.clone(),
                needed,
                tries: 0,
            };
            if let Some(simpler) = simplifier.run()? {
                index = pool.add(simpler);
                pool.complete_one(runner, index, COMPLETING)?;
            }
        }
        tally.add(&pool.tests[index]);
        kept.push(index);
    }
    *added = kept;
    Ok(())
}

/// The test of an input, if it has the `needed` goals in at most so many `lines`.
pub fn attempt(
    runner: &mut Runner<'_>,
    (bytes, like): (&[u8], Fuel),
    lines: usize,
    needed: &mut [Goal],
) -> Result<Option<Test>, ExecError> {
    let run = runner.original(bytes, Some(like))?;
    let is_infected =
        |goal: &Goal| !matches!(goal, Goal::Mutant(it) if run.infected.binary_search(it).is_err());
    let test = needed.iter().all(is_infected).then(|| Test::new(runner, &run)).flatten();
    let Some(mut test) = test.filter(|it| it.lines <= lines) else { return Ok(None) };
    Ok(has_goals(runner, &mut test, needed)?.then_some(test))
}

/// The same test, if its stable assertions are enough for those goals.
pub fn confirmed(
    runner: &mut Runner<'_>,
    mut test: Test,
    needed: &mut [Goal],
) -> Result<Option<Test>, ExecError> {
    let is_stable = test.check(runner)? && test.has_assertions();
    Ok((is_stable && has_goals(runner, &mut test, needed)?).then_some(test))
}

impl Simplifier<'_, '_> {
    fn run(mut self) -> Result<Option<Test>, ExecError> {
        let first = self.test.input.bytes.clone();
        self.remove_calls()?;
        for span in (0..self.test.input.spans.len()).rev() {
            self.shorten(span)?;
        }
        self.zero(0, self.numbers().len())?;
        self.shift()?;
        for index in 0..self.numbers().len() {
            self.lower(index)?;
        }
        self.remove_calls()?;
        let Self { runner, test, mut needed, .. } = self;
        if test.input.bytes == first { Ok(None) } else { confirmed(runner, test, &mut needed) }
    }

    /// Goes on with an input if it does the job in no more lines.
    fn take(&mut self, bytes: &[u8]) -> Result<bool, ExecError> {
        self.tries += 1;
        if self.tries > MAX_TRIES
            || bytes == self.test.input.bytes
            || !self.runner.has_budget(self.end)
        {
            return Ok(false);
        }
        let test =
            attempt(self.runner, (bytes, self.test.steps), self.test.lines, &mut self.needed)?;
        Ok(test.map(|test| self.test = test).is_some())
    }

    fn remove_calls(&mut self) -> Result<(), ExecError> {
        for index in (0..self.test.calls.len()).rev() {
            let mut calls = self.test.calls.clone();
            if calls.len() > 1 && index < calls.len() {
                calls.remove(index);
                let can_shift = calls.iter().any(|call| call.reads_late());
                let bytes = if can_shift { fit(self.runner, &calls)? } else { join(&calls, true) };
                self.take(&bytes)?;
            }
        }
        Ok(())
    }

    fn content(&self, span: usize) -> Vec<u8> {
        if span < self.test.input.spans.len() {
            self.test.input.content(span).to_vec()
        } else {
            Vec::new()
        }
    }

    fn take_content(&mut self, span: usize, content: &[u8]) -> Result<bool, ExecError> {
        let mut bytes = Vec::new();
        if span >= self.test.input.spans.len() {
            return Ok(false);
        }
        self.test.input.write(span, content, &mut bytes);
        self.take(&bytes)
    }

    /// Removes ever shorter stretches of a buffer, and makes letters of the bytes that cannot be read.
    fn shorten(&mut self, span: usize) -> Result<(), ExecError> {
        let is_fixed = self.test.input.spans.get(span).is_none_or(|it| it.max.is_none());
        let mut length = self.content(span).len();
        let least = (length / MAX_SINGLE_BYTES).max(1);
        while length >= least {
            for start in (0..self.content(span).len()).step_by(length).rev() {
                let mut content = self.content(span);
                let range = start.min(content.len())..content.len().min(start + length);
                match is_fixed {
                    true => content[range].fill(0),
                    false => drop(content.drain(range)),
                }
                self.take_content(span, &content)?;
            }
            length /= 2;
        }
        let is_plain =
            |byte: &u8| byte.is_ascii_graphic() || *byte == b' ' || is_fixed && *byte == 0;
        let all: Vec<_> = self
            .content(span)
            .into_iter()
            .map(|it| if is_plain(&it) { it } else { b'a' })
            .collect();
        if !self.take_content(span, &all)? {
            for (at, &plain) in all.iter().enumerate().take(MAX_SINGLE_BYTES) {
                let mut content = self.content(span);
                content.get_mut(at).into_iter().for_each(|byte| *byte = plain);
                self.take_content(span, &content)?;
            }
        }
        Ok(())
    }

    fn numbers(&self) -> Vec<Field> {
        let (program, input) = (self.runner.program, &self.test.input);
        let is_number = |it: &&Field| it.ty != ValueType::Untyped && is_value(program, input, it);
        input.fields.iter().filter(is_number).copied().collect()
    }

    /// Sets the numbers from `start` to `end` to zero, or as many of them as halving finds.
    fn zero(&mut self, start: usize, end: usize) -> Result<(), ExecError> {
        let mut bytes = self.test.input.bytes.clone();
        self.numbers().iter().take(end).skip(start).for_each(|field| field.set_bits(&mut bytes, 0));
        if bytes != self.test.input.bytes && !self.take(&bytes)? && end - start > 1 {
            self.zero(start, start.midpoint(end))?;
            self.zero(start.midpoint(end), end)?;
        }
        Ok(())
    }

    /// Takes the first of the large numbers that one site reads off them all. Of times, often only the
    /// differences matter.
    fn shift(&mut self) -> Result<(), ExecError> {
        let (numbers, old) = (self.numbers(), self.test.input.bytes.clone());
        let large =
            numbers.iter().filter(|it| !it.ty.is_float() && it.number(&old).as_f64().abs() > LARGE);
        let readers: BTreeSet<_> = large.clone().map(|it| it.reader).collect();
        for reader in readers {
            let (own, mut bytes) =
                (Vec::from_iter(large.clone().filter(|it| it.reader == reader)), old.clone());
            own.iter().for_each(|it| {
                it.set_bits(&mut bytes, it.bits(&old).wrapping_sub(own[0].bits(&old)))
            });
            if own.len() > 1 && self.take(&bytes)? {
                break;
            }
        }
        Ok(())
    }

    fn take_number(&mut self, index: usize, number: Number) -> Result<bool, ExecError> {
        let mut bytes = self.test.input.bytes.clone();
        self.numbers().get(index).inspect(|field| field.set_number(&mut bytes, number));
        self.take(&bytes)
    }

    /// Gives a number the smallest round value that will do, or else the fewest digits.
    fn lower(&mut self, index: usize) -> Result<(), ExecError> {
        let Some(field) = self.numbers().get(index).copied() else { return Ok(()) };
        let old = field.number(&self.test.input.bytes).as_f64();
        let small =
            [1.0, 2.0, -1.0, 3.0, 5.0, -2.0].into_iter().chain((1..10).map(|it| 10f64.powi(it)));
        let negative = (1..10).map(|it| -10f64.powi(it)).filter(|_| old < 0.0);
        let mut plainer: Vec<f64> = small.chain(negative).take_while(|&it| it != old).collect();
        plainer.retain(|it| {
            it.abs() <= old.abs()
                || field.ty.is_float() && old != 0.0 && it.abs() < 3.0
                || old.is_nan()
        });
        let rounded = (0..6).filter_map(|digits| format!("{old:.digits$e}").parse::<f64>().ok());
        plainer.extend(rounded.take_while(|&it| it != old && it.is_finite()));
        for value in plainer {
            let fits = Number::from_bits(field.ty, Number::Float(value).bits_as(field.ty)).as_f64();
            if (fits == value || field.ty.is_float())
                && self.take_number(index, Number::Float(value))?
            {
                break;
            }
        }
        Ok(())
    }
}

/// Whether a test has all of the `needed` goals. One that it lacks is moved to the front, since the
/// next test is likely to lack it too.
fn has_goals(
    runner: &mut Runner<'_>,
    test: &mut Test,
    needed: &mut [Goal],
) -> Result<bool, ExecError> {
    for index in 0..needed.len() {
        let is_met = match needed[index] {
            Goal::Mutant(mutant) => test.catches(runner, mutant)?,
            other => test.goals.contains(&other),
        };
        if !is_met {
            needed[..=index].rotate_right(1);
            return Ok(false);
        }
    }
    Ok(true)
}
