//! The repair that gives an argument a larger block, and finds out how large it must be.

use slalom_harness::{Block, Call, Contract, Formula, Integer, Owner, Rule, Stated, Transcript};
use slalom_model::{ExecError, Repair, Value, ValueType};

use super::sequence::{Judge, Sequence};
use crate::Bug;
use crate::decode::blocks;

/// The room that is added to a block whose size was guessed, and the most such blocks that are tried.
const GENEROUS: u32 = 32 << 20;
const GUESSED: usize = 8;
/// How far from a block a length of 32 bits in it can lead.
const REACH: u64 = 1 << 33;
/// The most room that a formula is looked for in, and the most that repeats a block.
const MAX_ROOM: u32 = 1 << 20;
const MAX_REPEATED: u32 = 1 << 12;
/// The room that an output gets which has had too little.
const CAPACITY: u128 = 4096;
/// The most values of a call that are tried as a block's length.
const LENGTHS: usize = 12;
/// The bytes that a character, a sample, a pixel or a record may have.
const FACTORS: [u64; 9] = [1, 2, 3, 4, 5, 6, 8, 12, 16];

/// The blocks of the calls that were made, each with its call and that call's index.
fn blocks_of<'a>(
    judge: &'a Judge<'_>,
) -> impl Iterator<Item = (usize, &'a Call, &'a Block, Owner<'a>)> {
    let calls = judge.transcript.calls.iter().enumerate().filter(|it| it.1.is_made);
    calls.flat_map(move |(index, call)| {
        call.blocks
            .iter()
            .filter_map(move |it| Some((index, call, it, judge.library.owner(call, it)?)))
    })
}

/// The contract that an access breaks, if its place says so and no experiment is needed.
pub(super) fn evident(judge: &Judge<'_>) -> Option<Contract> {
    let (library, bug) = (judge.library, &judge.case.bug);
    if !bug.damages_memory() && !bug.kind.ends_with("free") {
        return None;
    }
    let frees = bug
        .stack
        .iter()
        .any(|it| ["free", "realloc"].iter().any(|verb| it.function.to_lowercase().contains(verb)));
    let has_header = bug.report.address < bug.report.object && frees || bug.kind == "bad-free";
    let is_wild = ["SIGSEGV", "invalid-access"].contains(&&*bug.kind);
    let failing = judge.failing().map(|call| call.start);
    blocks_of(judge).find_map(|(_, call, block, owner)| {
        let (is_hit, is_failing) =
            (block.address == bug.report.object, failing == Some(call.start));
        let is_in_reach = bug.report.address.wrapping_sub(block.address) < REACH;
        let rule = match owner.is_honest {
            _ if is_hit && (has_header || !bug.report.freed.is_empty() && !owner.is_honest) => {
                Rule::Note("the library frees it, and must have allocated it".into())
            }
            false if is_hit => owner.too_small(),
            // Its own bytes say how long it is.
            false if is_failing && is_wild && is_in_reach && owner.is_all_input => {
                Rule::Size(Stated::Unknown)
            }
            _ if is_failing && library.is_deprecated(call.id) && bug.report.freed.is_empty() => {
                return Some(judge.note(
                    call,
                    None,
                    "it is deprecated, and goes outside its blocks",
                ));
            }
            _ => return None,
        };
        Some(Contract::new(library.name(call.id), Some(owner.parameter), rule))
    })
}

/// The overrun of a block is the caller's fault if its size was guessed, or if the call's numbers
/// say exactly how much more it takes.
pub(super) fn larger_block(judge: &mut Judge<'_>) -> Result<Option<Contract>, ExecError> {
    let (library, bug) = (judge.library, &judge.case.bug);
    if let Some(contract) = evident(judge) {
        return Ok(Some(contract));
    }
    let (mut guessed, mut overrun) = (Vec::new(), None);
    for (index, call, block, owner) in blocks_of(judge).filter(|_| bug.damages_memory()) {
        if !owner.is_honest {
            let rule = owner.too_small();
            guessed.push((
                block.number,
                Contract::new(library.name(call.id), Some(owner.parameter), rule),
            ));
        } else if block.address == bug.report.object {
            overrun = Some((index, block.number));
        }
    }
    for (block, contract) in guessed.into_iter().rev().take(GUESSED) {
        let repair = Repair { block, room: GENEROUS, ..Repair::default() };
        let (trial, bug) = (judge.run(&judge.sequence.clone(), repair)?, &judge.case.bug);
        // An access that is too far for any room still moves with its block, away from what it hit.
        let is_same = |it: &Bug| it.id == bug.id && it.report.object_size == bug.report.object_size;
        if !trial.bugs.iter().any(is_same) {
            return Ok(Some(contract));
        }
    }
    match overrun {
        Some((index, block)) if index < judge.sequence.0.len() && judge.ignores_bytes()? => {
            match judge.case.bug.report.address < judge.case.bug.report.object {
                true => header(judge, index, block),
                false => formula(judge, index, block),
            }
        }
        _ => Ok(None),
    }
}

/// An earlier call of a stream has had no room, and has said so only by giving nothing. The stream
/// cannot go on after that.
pub(super) fn larger_output(judge: &mut Judge<'_>) -> Result<Option<Contract>, ExecError> {
    let (library, bug, mut changed) = (judge.library, &judge.case.bug, judge.sequence.clone());
    if bug.is_of_lifetime() {
        return Ok(None);
    }
    let (last, mut empty) = (judge.failing().map(|call| call.start), Vec::new());
    for (index, (call, values)) in judge.transcript.calls.iter().zip(&mut changed.0).enumerate() {
        if call.result == 0 && Some(call.start) != last && library.feed_one_object(call, call) {
            let capacities = values.iter_mut().filter(|it| it.ty == ValueType::U64);
            capacities.for_each(|it| it.bits = CAPACITY);
            empty.push((index, call.id));
        }
    }
    if empty.is_empty() {
        return Ok(None);
    }
    let trial = judge.run(&changed, Repair::default())?;
    let calls = Transcript::read(&trial.notes).calls;
    let gives = |it: &&(usize, u32)| calls.get(it.0).is_some_and(|call| call.result != 0);
    let rule = Rule::Note("its stream cannot go on after it has had no room".into());
    let repaired = empty.iter().find(gives).filter(|_| trial.bugs.is_empty());
    Ok(repaired.map(|it| Contract::new(library.name(it.1), None, rule)))
}

/// A function that reads before a block of any length and any bytes expects one that the library has
/// given, with a header. One that only does so before an empty string has a bug.
fn header(judge: &mut Judge<'_>, index: usize, block: u32) -> Result<Option<Contract>, ExecError> {
    let Some(other) = resized(judge, index, block)? else { return Ok(None) };
    if !judge.shows(&other.plain(), Repair::default())? {
        return Ok(None);
    }
    let own = blocks_of(judge).find(|it| it.2.number == block);
    let own = own.filter(|(_, call, ..)| judge.library.integers(call).is_empty());
    Ok(own.map(|it| judge.note(it.1, Some(it.3.parameter), "it must come from the library")))
}

/// The formula for what a block of a call needs, if it is the same for two lengths. A few bytes more
/// than the length are no formula: that is how most real overflows look.
fn formula(judge: &mut Judge<'_>, index: usize, block: u32) -> Result<Option<Contract>, ExecError> {
    let Some(other) = resized(judge, index, block)? else { return Ok(None) };
    let Some((contract, formulas)) = fitting(judge, &other, index, block)? else {
        return Ok(None);
    };
    let Some((_, others)) = fitting(judge, &judge.sequence.clone(), index, block)? else {
        return Ok(None);
    };
    let common = formulas.into_iter().find(|formula| others.contains(formula));
    Ok(common.map(|formula| Contract { rule: Rule::Size(Stated::Formula(formula)), ..contract }))
}

/// A contract about a block's parameter, and the formulas that give the least size with which the
/// bug is gone.
fn fitting(
    judge: &mut Judge<'_>,
    sequence: &Sequence,
    index: usize,
    block: u32,
) -> Result<Option<(Contract, Vec<Formula>)>, ExecError> {
    let repeats = blocks_of(judge).any(|it| it.2.number == block && it.3.has_pointers);
    let with = |room| Repair { block, room, repeats, ..Repair::default() };
    let (mut lacking, mut enough) = (0, if repeats { MAX_REPEATED } else { MAX_ROOM });
    if !judge.overruns(sequence, with(lacking))? || judge.overruns(sequence, with(enough))? {
        return Ok(None);
    }
    while enough - lacking > 1 {
        let room = lacking.midpoint(enough).min(16 * lacking + 1);
        *if judge.overruns(sequence, with(room))? { &mut lacking } else { &mut enough } = room;
    }
    let (library, transcript) =
        (judge.library, Transcript::read(&judge.run(sequence, with(enough))?.notes));
    let found = transcript
        .calls
        .get(index)
        .and_then(|call| Some((call, call.blocks.iter().find(|it| it.number == block)?)));
    let Some((call, block)) = found else { return Ok(None) };
    let Some((parameter, (length, element))) =
        library.owner(call, block).and_then(|it| Some((it.parameter, it.length?)))
    else {
        return Ok(None);
    };
    let integers = library.integers(call);
    let value = |name: &str| u64::try_from(integers.iter().find(|it| it.name == name)?.value).ok();
    // The last access need not touch all of its pixel.
    let fits = |(formula, factor): &(Formula, u64)| {
        formula
            .evaluate(value)
            .and_then(|count| count.checked_sub(block.size.div_ceil(element)))
            .is_some_and(|spare| spare < *factor)
    };
    let formulas = candidates(length, &integers).into_iter().filter(fits).map(|it| it.0).collect();
    Ok(Some((
        Contract::new(library.name(call.id), Some(parameter), Rule::Size(Stated::Unknown)),
        formulas,
    )))
}

/// Each formula has its constant factor. One takes no other block's length: a block that must be as
/// long as another, though it has a length of its own, lacks a check. Nor does it take a number that
/// the library checks, since that check is then wrong.
fn candidates(length: &str, integers: &[Integer<'_>]) -> Vec<(Formula, u64)> {
    let mut all: Vec<_> =
        FACTORS[1..].iter().map(|&factor| (Formula::product(&[length], factor), factor)).collect();
    for other in integers.iter().filter(|it| !it.is_bounded) {
        all.extend((!other.is_checked).then(|| (Formula::sum(&[other.name, length]), 1)));
        all.extend(FACTORS.map(|factor| (Formula::product(&[length, other.name], factor), factor)));
    }
    all
}

/// The same calls, with another size of one block. Any value before its bytes, or in 64 bits, may be its length.
fn resized(judge: &mut Judge<'_>, index: usize, block: u32) -> Result<Option<Sequence>, ExecError> {
    let size = |transcript: &Transcript| {
        Some(transcript.calls.get(index)?.blocks.iter().find(|it| it.number == block)?.size)
    };
    let call = judge.sequence.0[index].clone();
    let is_length = |&place: &usize| match call[place].ty {
        ValueType::U32 => call[place].bits == 0 || blocks(&call).any(|it| it.start == place + 1),
        ty => ty == ValueType::U64,
    };
    let places = (1..call.len()).filter(is_length).take(LENGTHS);
    for (place, count) in places.flat_map(|place| [(place, 5), (place, 11)]) {
        let (mut changed, Value { ty, bits }) = (judge.sequence.clone(), call[place]);
        let own = &mut changed.0[index];
        if ty == ValueType::U32 {
            let length = if bits < 64 { 2 * bits + count } else { count } as usize;
            let bytes = std::iter::repeat_n(Value::new(ValueType::Untyped, b'A'.into()), length);
            let all = [Value::new(ty, length as u128)].into_iter().chain(bytes);
            own.splice(place..=place + bits as usize, all);
        } else {
            own[place] = Value::new(ty, count);
        }
        let new = size(&Transcript::read(&judge.run(&changed, Repair::default())?.notes));
        if new > Some(1) && new != size(&judge.transcript) {
            return Ok(Some(changed));
        }
    }
    Ok(None)
}
