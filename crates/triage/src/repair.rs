//! Decides whose fault a bug in a sequence of calls is, by trying to repair the calls.
//!
//! Each rule is for one kind of misuse, and applies only to the failures that it can cause. A rule
//! that fitted any failure would hide real bugs, since some change of the calls avoids every one.

mod sequence;
mod sizes;

use slalom_harness::{Call, Contract, Library, Rule};
use slalom_model::{Cause, ExecError, Number, Repair, Value, ValueType};

use self::sequence::Judge;
use crate::{Bug, Case, Reproducer};

/// An integer beyond this is not one that a caller would pass without a check by the library.
const MODERATE: i64 = 1 << 16;
/// The same for a number of bits.
const MODERATE_SHIFT: i64 = 30;
/// An access below this address goes through a null pointer.
const NULL_PAGES: u64 = 1 << 16;

/// A failure that a repair of the calls removes.
#[derive(Clone, Debug)]
pub struct Precondition {
    /// What the calls should have kept to.
    pub contract: Contract,
    /// The failure.
    pub case: Case,
}

/// Cuts a case to the calls that matter. Gives the contract that they break, unless the fault is the
/// library's. There is no result if the case does not show again.
pub(crate) fn judge(
    reproducer: &mut Reproducer,
    library: &Library,
    case: &Case,
    known: &[Precondition],
) -> Result<Option<(Case, Option<Contract>)>, ExecError> {
    let Some(mut judge) = Judge::new(reproducer, library, case)? else { return Ok(None) };
    // Most misuses come again and again, and these rules need no sequence to be cut.
    for rule in [|judge: &mut Judge<'_>| Ok(sizes::evident(judge)), entry_assertion] as [Test; _] {
        if let Some(contract) =
            rule(&mut judge)?.filter(|it| known.iter().any(|one| one.contract == *it))
        {
            return Ok(Some((judge.case, Some(contract))));
        }
    }
    judge.cut()?;
    let rules: [Test; _] = [
        sizes::larger_block,
        |judge: &mut Judge<'_>| no_nulls(judge, true),
        forbidden_step,
        moderate_numbers,
        entry_assertion,
        disabled_assertion,
        finite_numbers,
        unreserved_length,
        shared_object,
        earlier_call,
        |judge: &mut Judge<'_>| no_nulls(judge, false),
        other_constructor,
        wrong_order,
        sizes::larger_output,
        made_up_argument,
    ];
    for rule in rules {
        if let Some(contract) = rule(&mut judge)? {
            return Ok(Some((judge.case, Some(contract))));
        }
    }
    Ok(Some((judge.case, None)))
}

type Test = fn(&mut Judge<'_>) -> Verdict;
type Verdict = Result<Option<Contract>, ExecError>;

fn is_through_null(bug: &Bug) -> bool {
    match bug.report.cause {
        Cause::Signal => bug.kind == "SIGSEGV" && bug.report.address < NULL_PAGES,
        Cause::Ubsan => bug.kind.contains("null"),
        Cause::Asan => bug.report.address < NULL_PAGES,
        _ => false,
    }
}

/// A release build may turn its assertions into `__builtin_unreachable`.
fn is_assertion(bug: &Bug) -> bool {
    ["assertion", "unreachable-call"].contains(&&*bug.kind)
}

/// Whether it is how a function fails when something has not been set up.
fn is_unprepared(bug: &Bug) -> bool {
    is_through_null(bug)
        || is_assertion(bug)
        || ["abort", "SIGFPE", "integer-divide-by-zero"].contains(&&*bug.kind)
}

impl Judge<'_> {
    fn note(&self, call: &Call, parameter: Option<&str>, text: &str) -> Contract {
        Contract::new(self.library.name(call.id), parameter, Rule::Note(text.to_owned()))
    }
}

/// A pointer was NULL only because the library seemed to allow that. If there was no object for it,
/// the repair drops the call, which says less. It must not if it `keeps_calls`.
fn no_nulls(judge: &mut Judge<'_>, keeps_calls: bool) -> Verdict {
    let (library, bug) = (judge.library, judge.case.bug.clone());
    let left_out =
        judge.transcript.made().rev().find_map(|call| Some((call.id, library.left_out(call)?)));
    let Some((id, parameter)) = left_out.filter(|_| is_unprepared(&bug) || bug.kind == "SIGSEGV")
    else {
        return Ok(None);
    };
    let repair = Repair { has_no_nulls: true, ..Repair::default() };
    let trial = judge.run(&judge.sequence.clone(), repair)?;
    let is_repaired = trial.bugs.iter().all(|other| other.id != bug.id)
        && (!keeps_calls || judge.has_calls_of(&trial, id));
    Ok(is_repaired.then(|| Contract::new(library.name(id), Some(parameter), Rule::Null(false))))
}

/// The failure needs a member to have another value than its initialiser gave it, or a call after
/// the end of the library's use. The sequence has been cut, so every step in it is needed.
fn forbidden_step(judge: &mut Judge<'_>) -> Verdict {
    let (library, mut calls) = (judge.library, judge.transcript.made());
    let failing = judge.failing().map(|call| call.start);
    Ok(calls.find_map(|call| match () {
        _ if library.is_setting(call.id) => {
            Some(judge.note(call, None, "not every value of this member is allowed"))
        }
        _ if library.is_teardown(call.id) && failing != Some(call.start) => {
            Some(judge.note(call, None, "it ends the use of the library"))
        }
        _ => None,
    }))
}

/// The failure needs a huge or negative number. That is the library's fault if it checks the number,
/// and still goes outside its memory.
fn moderate_numbers(judge: &mut Judge<'_>) -> Verdict {
    let library = judge.library;
    let most =
        if judge.case.bug.kind == "invalid-shift-exponent" { MODERATE_SHIFT } else { MODERATE };
    for (index, place) in judge.sequence.numbers() {
        let Some(&value) = judge.sequence.0.get(index).and_then(|call| call.get(place)) else {
            continue;
        };
        if value.ty.is_float() || (0..=most.into()).contains(&value.integer()) {
            continue;
        }
        let mut is_needed = true;
        for moderate in [1, 0, most as u128] {
            let (mut alone, mut all) = (judge.sequence.clone(), judge.sequence.clone());
            let moderate = Value::new(value.ty, moderate);
            alone.0[index][place] = moderate;
            // Several calls may have to agree on it.
            all.0.iter_mut().flatten().filter(|it| **it == value).for_each(|it| *it = moderate);
            if moderate.integer() >= 0
                && (judge.take(&alone)? || all != alone && judge.take(&all)?)
            {
                is_needed = false;
                break;
            }
        }
        let Some(call) = judge.transcript.calls.get(index).filter(|_| is_needed) else { continue };
        let bug = &judge.case.bug;
        let is_harmless = !bug.damages_memory() && bug.report.cause != Cause::Leak;
        let integer = library
            .integers(call)
            .into_iter()
            .find(|it| it.value == value.integer() && !it.is_bounded);
        // Any number that the harness wraps into a range is read in 64 bits.
        let is_wrapped = matches!(value.ty, ValueType::U64 | ValueType::I64);
        match integer {
            _ if library.is_named(call.id) && (integer.is_some() || !library.has_objects()) => {}
            Some(integer) if is_harmless || !integer.is_checked => {
                return Ok(Some(Contract::new(
                    library.name(call.id),
                    Some(integer.name),
                    Rule::Range(0, most),
                )));
            }
            None if !is_wrapped || is_harmless && library.made_up(call).is_some() => {
                return Ok(Some(judge.note(
                    call,
                    None,
                    "the numbers that it points to must not be huge or negative",
                )));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// The failure needs a NaN or an infinity, which the user has not asked for.
fn finite_numbers(judge: &mut Judge<'_>) -> Verdict {
    let (mut changed, mut last) = (judge.sequence.clone(), None);
    for (index, place) in judge.sequence.numbers() {
        let value = &mut changed.0[index][place];
        if !Number::from_bits(value.ty, value.bits).as_f64().is_finite() {
            (*value, last) = (Value::new(value.ty, 0), Some(index));
        }
    }
    let Some(index) = last.filter(|_| !judge.case.bug.damages_memory()) else { return Ok(None) };
    if judge.shows(&changed, Repair::default())? {
        return Ok(None);
    }
    let call = judge.transcript.calls.get(index).filter(|it| !judge.library.is_named(it.id));
    Ok(call.map(|call| judge.note(call, None, "its numbers must be finite")))
}

/// A call says how many bytes the caller has put in a block that it has from another call. The
/// harness neither asks for as many nor fills them.
fn unreserved_length(judge: &mut Judge<'_>) -> Verdict {
    Ok(judge.transcript.made().find_map(|call| {
        let (length, lender) = judge.library.commits(call)?;
        Some(judge.note(call, Some(length), &format!("it counts bytes in a block from {lender}")))
    }))
}

/// The calls are for objects of the same type that another constructor makes, as those for a stream
/// that reads are not for one that writes.
fn other_constructor(judge: &mut Judge<'_>) -> Verdict {
    let (library, bug) = (judge.library, &judge.case.bug);
    let last = judge.transcript.made().map(|call| call.id).rfind(|&id| library.is_use(id));
    let Some(last) = last.filter(|_| bug.report.cause == Cause::Leak || is_unprepared(bug)) else {
        return Ok(None);
    };
    for index in 0..judge.sequence.0.len().min(judge.transcript.calls.len()) {
        for other in library.rival_constructors(judge.transcript.calls[index].id) {
            let mut changed = judge.sequence.clone();
            let Some(call) = judge.plain_call(other)? else { continue };
            changed.0[index] = call;
            if judge.is_repaired_by(&changed, last)? {
                let text = format!("it is for objects like those of {}", library.name(other));
                return Ok(Some(Contract::new(library.name(last), None, Rule::Note(text))));
            }
        }
    }
    Ok(None)
}

/// One object is read in two ways, such as by tokens and by events. Or an assertion fails because an
/// earlier call has, or a stream is fed further after it has failed. What a failure leaves unfreed, or
/// frees too soon, is the library's fault.
fn wrong_order(judge: &mut Judge<'_>) -> Verdict {
    let Some(last) = judge.failing() else { return Ok(None) };
    let (library, bug) = (judge.library, &judge.case.bug);
    let is_resumed = |call: &Call| {
        !bug.is_of_lifetime() && call.start != last.start && library.feed_one_object(call, last)
    };
    Ok(judge.transcript.made().find_map(|call| {
        let what = match () {
            _ if library.are_rival_readers(call.id, last.id) => "",
            _ if call.is_success == Some(false) && (is_assertion(bug) || is_resumed(call)) => {
                "a failure of "
            }
            _ => return None,
        };
        Some(judge.note(last, None, &format!("it cannot follow {what}{}", library.name(call.id))))
    }))
}

/// An assertion that a function starts with states what it expects. In one that it calls, it does
/// so only if no particular bytes are to blame.
fn entry_assertion(judge: &mut Judge<'_>) -> Verdict {
    let (library, bug) = (judge.library, judge.case.bug.clone());
    let Some((call, frame)) = judge.failing().zip(bug.stack.first()).filter(|_| is_assertion(&bug))
    else {
        return Ok(None);
    };
    let is_meant = library.is_named(call.id) && library.needs(library.name(call.id)).is_empty();
    if is_meant || !library.asserts_at_entry(call.id, &frame.function, frame.line) {
        return Ok(None);
    }
    let text = match bug.report.cause {
        Cause::Ubsan => {
            format!("it has an assumption at line {} of {}", frame.line, frame.function)
        }
        _ => format!("it asserts `{}`", bug.report.text),
    };
    let contract = judge.note(call, None, &text);
    let is_own = frame.function == library.name(call.id);
    Ok((is_own || judge.ignores_bytes()?).then_some(contract))
}

/// A function fails on a member whose range it has just asserted, in a build without assertions.
fn disabled_assertion(judge: &mut Judge<'_>) -> Verdict {
    let failing = judge.failing().zip(judge.case.bug.stack.first());
    let contract = failing.and_then(|(call, frame)| {
        let text = judge.library.disabled_assertion(call.id, &frame.function, frame.line)?;
        Some(judge.note(call, None, &format!("it asserts `{text}`")))
    });
    Ok(if contract.is_some() && judge.ignores_bytes()? { contract } else { None })
}

/// An object of the caller's has been freed while another refers to it, or has been changed through
/// one that refers to it. Which of them owns the other was only guessed.
fn shared_object(judge: &mut Judge<'_>) -> Verdict {
    let (report, mut calls) = (&judge.case.bug.report, judge.transcript.made());
    let mut chosen = judge.transcript.made().filter(|call| call.start.is_some());
    let referring = chosen.find(|call| judge.library.makes_reference(call.id));
    if let Some(call) = referring.filter(|_| report.cause == Cause::Leak && chosen.next().is_some())
    {
        return Ok(Some(judge.note(call, None, "nothing may be added through the reference")));
    }
    let is_in_block =
        |address: u64| address.wrapping_sub(report.object) < report.object_size.max(1);
    let mut objects = judge.transcript.made().flat_map(|call| &call.objects).map(|it| it.0);
    let Some(object) = objects.rfind(|&it| !report.freed.is_empty() && is_in_block(it)) else {
        return Ok(None);
    };
    let has_it =
        |call: &Call| call.is_given(object) || call.objects.iter().any(|it| it.0 == object);
    let call = calls.find(|call| judge.library.relates_objects(call.id) && has_it(call));
    Ok(call.map(|call| {
        judge.note(call, None, "its objects cannot be destroyed one by one afterwards")
    }))
}

/// The call fails whatever its bytes are, and succeeds after some other.
fn earlier_call(judge: &mut Judge<'_>) -> Verdict {
    let library = judge.library;
    let Some(call) = judge.failing().filter(|_| is_unprepared(&judge.case.bug)) else {
        return Ok(None);
    };
    let (id, start) = (call.id, call.start);
    let index = judge
        .transcript
        .calls
        .iter()
        .position(|it| it.start == start)
        .unwrap_or(0)
        .min(judge.sequence.0.len());
    if !judge.ignores_bytes()? {
        return Ok(None);
    }
    for &earlier in library.earlier(id) {
        let mut changed = judge.sequence.clone();
        let Some(inserted) = judge.plain_call(earlier)? else { continue };
        changed.0.insert(index, inserted);
        if judge.is_repaired_by(&changed, id)? {
            return Ok(Some(Contract::new(
                library.name(id),
                None,
                Rule::After(library.name(earlier).to_owned()),
            )));
        }
    }
    // What prepares a function that only serves a named one may not be in the harness.
    let is_helper = !library.targets().any(|name| name == library.name(id));
    let rule = Rule::Note("it needs an earlier call".into());
    Ok(is_helper.then(|| Contract::new(library.name(id), None, rule)))
}

/// No caller would pass the struct or the callback that the harness has made up.
fn made_up_argument(judge: &mut Judge<'_>) -> Verdict {
    let (library, bug) = (judge.library, &judge.case.bug);
    let is_wild = ["SIGSEGV", "invalid-access", "misaligned-pointer-use"].contains(&&*bug.kind);
    let is_invalid = |call: &Call| {
        is_unprepared(bug) || is_wild || bug.is_hang() || library.derives_from_made_up(call)
    };
    let is_meant = |call: &Call| library.is_named(call.id) && !library.has_objects();
    Ok(judge.transcript.made().rev().filter(|call| is_invalid(call) && !is_meant(call)).find_map(
        |call| {
            let callback = library.callback(call).filter(|_| bug.is_hang() || is_through_null(bug));
            match (library.made_up(call), callback) {
                (Some(name), _) => {
                    Some(judge.note(call, Some(name), "its members must agree with each other"))
                }
                (_, Some(name)) => {
                    Some(judge.note(call, Some(name), "it must do more than a stand-in does"))
                }
                _ => Some(judge.note(
                    call,
                    Some(library.lone_pointer(call)?),
                    "it must come from the library",
                )),
            }
        },
    ))
}

/// Whether a case is still a fault of the library's, now that its values have been made simpler.
pub(crate) fn still_holds(
    reproducer: &mut Reproducer,
    library: &Library,
    case: &Case,
) -> Result<bool, ExecError> {
    Ok(matches!(judge(reproducer, library, case, &[])?, Some((_, None))))
}
