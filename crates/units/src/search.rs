//! Looks for inputs that catch the mutants which no test does.
//!
//! A mutant must first compute something else. For one that moves a boundary, that is descent on the
//! comparison's distance. The difference must then come out where a test sees it, which other values and
//! further calls may bring about.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use slalom_model::{Event, ExecError, Field, Fuel, Input, Operands, SiteId, SiteKind, Termination};

use crate::edits;
use crate::pool::Pool;
use crate::runner::{Original, Runner};
use crate::test::Test;

/// The random variants that one mutant gets in a round, and the rounds without a catch that end the search.
const VARIANTS: usize = 24;
const IDLE_ROUNDS: usize = 96;
/// Of so many tests, the one to start from is the shortest whose calls all succeed.
const RIVALS: usize = 3;
/// The steps after which a mutant gets no more variants in a round.
const TURN: Fuel = Fuel(30_000);
/// How many other mutants are run with one variant, and after how many runs of its own one is half as likely.
const BYSTANDERS: usize = 3;
const PATIENCE: u32 = 32;
/// The most values that one descent tries, and its most steps along each.
const DESCENT_VALUES: usize = 16;
const SECANT_STEPS: usize = 5;
/// The most tests that are kept only to start from.
const MAX_TESTS: usize = 8192;

struct Search<'s, 'a> {
    runner: &'s mut Runner<'a>,
    pool: &'s mut Pool,
    mutant: u32,
    /// The steps of the test that it has started from.
    like: Fuel,
    /// The steps of its variants so far.
    steps: Fuel,
}

/// Tries some inputs with the mutants that are left, while less than `share` of the budget is spent.
pub fn among(
    runner: &mut Runner<'_>,
    pool: &mut Pool,
    inputs: &[Vec<u8>],
    share: f64,
) -> Result<(), ExecError> {
    for bytes in inputs {
        if runner.has_budget(share) && pool.mutants.iter().any(|it| !it.is_caught) {
            let run = runner.original(bytes, None)?;
            examine(runner, pool, &run, None)?;
        }
    }
    Ok(())
}

/// Searches while less than `share` of the budget is spent.
pub fn for_survivors(
    runner: &mut Runner<'_>,
    pool: &mut Pool,
    share: f64,
) -> Result<(), ExecError> {
    let caught = |pool: &Pool| pool.mutants.iter().filter(|it| it.is_caught).count();
    let (mut idle, mut order) = (0, Vec::from_iter(0..pool.mutants.len() as u32));
    while idle < IDLE_ROUNDS && runner.has_budget(share) {
        let before = caught(pool);
        order.shuffle(&mut runner.rng);
        for &mutant in &order {
            if !pool.mutants[mutant as usize].is_caught && runner.has_budget(share) {
                Search { runner, pool, mutant, like: Fuel(0), steps: Fuel(0) }.turn()?;
            }
        }
        idle = if caught(pool) > before { 0 } else { idle + 1 };
    }
    Ok(())
}

impl Search<'_, '_> {
    fn is_done(&self) -> bool {
        self.pool.mutants[self.mutant as usize].is_caught
    }

    fn turn(&mut self) -> Result<(), ExecError> {
        let (pool, rng) = (&*self.pool, &mut self.runner.rng);
        let infected = &pool.mutants[self.mutant as usize].infects;
        let is_infected = !infected.is_empty() && rng.random_ratio(3, 4);
        let parents = if is_infected { infected } else { pool.reaching(self.mutant) };
        let rivals = parents.choose_multiple(rng, RIVALS).copied();
        let rank = |&index: &usize| (pool.tests[index].has_failed_call, pool.tests[index].steps);
        let Some(parent) = rivals.min_by_key(rank) else { return Ok(()) };
        self.like = pool.tests[parent].steps;
        let boundary = self.runner.program.mutants[self.mutant as usize].boundary;
        if let Some((site, wanted)) = boundary.filter(|_| !is_infected) {
            self.descend(&pool.tests[parent].input.bytes.clone(), site, wanted)?;
        }
        for _ in 0..VARIANTS {
            if !self.is_done() && self.steps < TURN {
                let variant = edits::variant(self.runner, &self.pool.tests, parent);
                self.examine(&variant)?;
            }
        }
        Ok(())
    }

    fn examine(&mut self, bytes: &[u8]) -> Result<Original, ExecError> {
        let run = self.runner.original(bytes, Some(self.like))?;
        self.steps += run.steps;
        examine(self.runner, self.pool, &run, Some(self.mutant))?;
        Ok(run)
    }

    /// Moves one value or length at a time towards where the operands at `site` differ by `wanted`.
    fn descend(&mut self, bytes: &[u8], site: SiteId, wanted: i8) -> Result<(), ExecError> {
        let (program, run) = (self.runner.program, self.runner.original(bytes, Some(self.like))?);
        let SiteKind::Compare(comparison) = program.sites[site as usize].kind else {
            return Ok(());
        };
        // Between two reals that differ by 1, any will do.
        let is_real = comparison.operands == Operands::Float;
        let wanted = f64::from(wanted) * if is_real { 0.5 } else { 1.0 };
        let closest = |run: &Original| {
            let own = run.events.iter().enumerate().filter(|it| it.1.outcome.site() == site);
            let gaps = own.map(|(index, event)| (index, gap(event, comparison.operands) - wanted));
            gaps.filter(|it| it.1.is_finite())
                .min_by(|one, other| one.1.abs().total_cmp(&other.1.abs()))
        };
        let Some((event, first)) = closest(&run) else { return Ok(()) };
        let input = &run.input;
        let mut fields = input.fields_before(event).to_vec();
        fields.retain(|field| {
            edits::is_value(program, input, field) || program.is_length(field.reader)
        });
        let near = fields.len().saturating_sub(DESCENT_VALUES / 2);
        fields[..near].shuffle(&mut self.runner.rng);
        for field in fields.into_iter().rev().take(DESCENT_VALUES) {
            let (mut step, mut known) =
                (if self.runner.rng.random() { -first } else { first.signum() }, (0.0, first));
            for round in 0..SECANT_STEPS {
                let gap = closest(&self.examine(&moved(input, field, step))?).map(|it| it.1);
                step = match gap {
                    _ if self.is_done() => return Ok(()),
                    Some(0.0) => break,
                    Some(gap) if gap != known.1 => {
                        let slope = (gap - known.1) / (step - known.0);
                        known = (step, gap);
                        step - gap / slope
                    }
                    None if round == 0 => -step,
                    // A division or a shift hides small steps.
                    Some(_) if round == 0 => -first * 256.0,
                    _ => break,
                };
            }
        }
        Ok(())
    }
}

/// Keeps the test of a run if it catches a mutant, or is the first to infect one, or to do so with no
/// failed call. If it was made for one `target`, few other mutants are tried.
fn examine(
    runner: &mut Runner<'_>,
    pool: &mut Pool,
    run: &Original,
    target: Option<u32>,
) -> Result<(), ExecError> {
    let (mut differing, mut bystanders, mut is_first) = (Vec::new(), 0, false);
    let digest = run.behaviour.digest();
    let ends_well =
        matches!(run.behaviour.termination, Termination::Returned | Termination::Exited(_));
    for &index in run.infected.iter().filter(|_| ends_well) {
        let mutant = &mut pool.mutants[index as usize];
        if mutant.is_caught {
            continue;
        }
        let is_new = mutant.infects.is_empty() || !run.has_failed_call && !mutant.infects_success;
        let is_lucky = (bystanders < BYSTANDERS || target.is_none())
            && runner.rng.random_ratio(PATIENCE, PATIENCE.saturating_add(mutant.runs));
        is_first |= is_new && pool.tests.len() < MAX_TESTS;
        if Some(index) == target || is_new || is_lucky {
            (mutant.runs, bystanders) = (mutant.runs + 1, bystanders + 1);
            let other = runner.mutant(&run.input.bytes, run.steps, index)?;
            differing.extend((other.digest() != digest).then_some(index));
        }
    }
    let is_promising = is_first || !differing.is_empty();
    let Some(mut test) = is_promising.then(|| Test::new(runner, run)).flatten() else {
        return Ok(());
    };
    if catches_any(runner, &mut test, &differing)? || is_first {
        if !test.check(runner)? {
            runner.suspect(&test.input.bytes);
        } else if catches_any(runner, &mut test, &differing)? || is_first && test.has_assertions() {
            pool.add(test);
        }
    }
    Ok(())
}

fn catches_any(
    runner: &mut Runner<'_>,
    test: &mut Test,
    mutants: &[u32],
) -> Result<bool, ExecError> {
    mutants.iter().try_fold(false, |any, &mutant| Ok(test.catches(runner, mutant)? || any))
}

/// By how much the left operand exceeds the right one.
fn gap(event: &Event, operands: Operands) -> f64 {
    let number = |word: u64| match operands {
        Operands::Integer { bits, signed: true } => {
            i128::from((word << (64 - bits)) as i64 >> (64 - bits))
        }
        _ => word.into(),
    };
    match operands {
        Operands::Float => f64::from_bits(event.left) - f64::from_bits(event.right),
        _ => (number(event.left) - number(event.right)) as f64,
    }
}

/// An input with a step added to one value. If that is a length, the last byte repeats.
fn moved(input: &Input, field: Field, step: f64) -> Vec<u8> {
    let is_own =
        |span: &slalom_model::Span| span.max.is_some() && span.range.start == field.range().end;
    let Some(span) = input.spans.iter().position(is_own) else {
        let mut bytes = input.bytes.clone();
        field.set_number(&mut bytes, field.number(&input.bytes).plus(step));
        return bytes;
    };
    let (mut content, mut bytes) = (input.content(span).to_vec(), Vec::new());
    let length = (content.len() as f64 + step.round()).clamp(0.0, input.spans[span].room() as f64);
    content.resize(length as usize, content.last().copied().unwrap_or(b'a'));
    input.write(span, &content, &mut bytes);
    bytes
}
