//! Puts a harness together: one that makes a single call, or one that makes sequences.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::code::Code;
use crate::error::Error;
use crate::library::Library;
use crate::request::{Harness, Request};
use crate::sequence::Context;
use crate::shapes::Shapes;
use crate::types::{Function, Given, Success};
use crate::values::{Writer, block_of};
use crate::{names, select, sequence, slots, survey};

/// The most functions that are tried as the missing call before another.
const MAX_EARLIER: usize = 32;

/// A harness that makes up the arguments of one function, and calls it. Beside the plain code it has
/// some that reads the same values, and takes notes.
pub fn single(mut library: Library, target: usize, max_length: u32) -> Harness {
    let mut function = library.functions.swap_remove(target);
    library.records.iter_mut().for_each(|record| record.is_object = false);
    library.surroundings.keep_variables();
    for slot in &mut function.parameters {
        slot.given.take_if(|given| matches!(given, Given::Object(..)));
    }
    let main = |mut lines: Vec<String>| {
        lines.push("return 0;".into());
        block_of("int main(void) ", lines).join("\n").replace("  #error", "#error")
    };
    let only = std::slice::from_ref(&function);
    let mut writer = Writer::new(&library.records, false, max_length.into(), slots::members);
    let slots::Arguments { mut lines, passed, gaps } = slots::parameters(&mut writer, &function);
    lines.push(format!("{};", sequence::invocation(&function, &passed)));
    let code = text(&writer, only, Vec::new(), vec![main(lines)]);
    let (has_file, warnings) = (writer.has_file, writer.warnings);

    let mut writer = Writer::new(&library.records, false, max_length.into(), slots::members);
    writer.takes_notes = true;
    let slots::Arguments { lines, passed, .. } = slots::parameters(&mut writer, &function);
    let (lines, arguments) = sequence::beginning(&function, lines, &passed);
    let mut shapes = Shapes::new(&library.records);
    // The two have the same comparisons, and the call at the same column.
    let unjudged = Function { success: Success::Any, ..function.clone() };
    let mut call = sequence::noted_call(&mut shapes, &unjudged, &arguments);
    call[0] = call[0].replacen("slalom_result = ", "slalom_result =\n  ", 1);
    let lines =
        [library.surroundings.watch(), lines, vec!["__slalom_enter();".into()], call].concat();
    let rest = vec![shapes.definition(), main(lines)];
    let noted_code = text(&writer, only, library.surroundings.declarations(None), rest);

    let (made, places) = (writer.made, [(function.id(), 0)].into());
    let library = Library { functions: vec![function], places, made, jump: None, ..library }.into();
    Harness {
        code,
        noted_code: Some(noted_code),
        has_file,
        warnings,
        gaps,
        library,
        ..Harness::default()
    }
}

/// Whether a sequence could make the arguments of a function.
pub fn can_call(library: &Library, function: &Function) -> bool {
    let mut writer = Writer::new(&library.records, true, 1, slots::members);
    survey::objection(function).is_none()
        && slots::parameters(&mut writer, function).gaps.is_empty()
}

/// A harness for sequences of those of a library's functions that can be called.
pub fn sequences(
    mut library: Library,
    code: &Code<'_>,
    request: &Request<'_>,
) -> Result<Harness, Error> {
    let max_length = request.max_length.into();
    let freed = library.functions.iter().filter_map(|it| survey::freed(it)?.ty.target());
    let handed_over = freed.filter(|it| !it.is_byte()).map(|it| it.name.clone()).collect();
    leave_out(&mut library, code, max_length);
    if library.targets().next().is_none() {
        let reasons = library.skipped.iter().map(|(name, why)| format!("\n  {name}: {why}"));
        return Err(Error::NothingToCall(reasons.take(12).collect()));
    }
    let Library { functions, records, types, jump, surroundings, .. } = &library;
    let (context, mut shapes) =
        (Context { types, jump: jump.as_deref(), surroundings }, Shapes::new(records));
    let awaited: BTreeSet<_> = functions
        .iter()
        .flat_map(|it| &it.after)
        .filter(|&name| functions.iter().any(|it| it.name == *name))
        .collect();
    let mut writer = Writer::new(records, true, max_length, slots::members);
    writer.handed_over = handed_over;
    let mut parts = surroundings.searched(&mut writer, context.jump);
    parts.extend(awaited.iter().map(|name| sequence::flag(name)));
    for function in functions {
        let is_awaited = |name: &str| awaited.iter().any(|it| *it == name);
        parts.extend(sequence::call(&mut writer, &mut shapes, function, context, &is_awaited).ok());
    }
    parts.push(sequence::main(functions, surroundings.watch()));
    parts.insert(0, shapes.definition());
    let (text, made) =
        (text(&writer, functions, surroundings.declarations(context.jump), parts), writer.made);

    let earlier = |target: &Function| {
        let is_helpful = |it: &&Function| {
            it.name != target.name && !names::resets(&it.name) && !names::destroys(&it.name)
        };
        let mut all: Vec<_> = functions
            .iter()
            .filter(is_helpful)
            .filter(|it| select::prepares(it, target, code))
            .collect();
        let words = names::words(&target.name);
        let shared =
            |other: &str| names::words(other).iter().filter(|word| words.contains(word)).count();
        all.sort_by_cached_key(|it| {
            Reverse(shared(&it.name) + usize::from(names::configures(&it.name)))
        });
        (target.id(), all.into_iter().take(MAX_EARLIER).map(Function::id).collect())
    };
    let earlier = functions.iter().map(earlier).collect();
    let assertions =
        functions.iter().map(|it| (it.id(), code.entry_assertions(&it.name))).collect();
    let disabled =
        functions.iter().map(|it| (it.id(), code.disabled_assertions(&it.name))).collect();
    let places = functions.iter().map(Function::id).zip(0..).collect();
    let library = Library { places, made, earlier, assertions, disabled, ..library };
    let named = request.contracts.0.iter().map(|it| &*it.function);
    let unknown = named.filter(|&name| code.get(name).is_none() && !name.contains('.'));
    let warning = |name| format!("the contracts name `{name}`, which no source defines");
    let warnings = BTreeSet::from_iter(unknown).into_iter().map(warning).collect();
    Ok(Harness { code: text, warnings, library: library.into(), ..Harness::default() })
}

/// Drops the functions that cannot be called, and says why of those that were asked for.
fn leave_out(library: &mut Library, code: &Code<'_>, max_length: u64) {
    let Library { functions, records, targets, types, skipped, .. } = library;
    for name in targets.iter().filter(|&name| functions.iter().all(|it| it.name != *name)) {
        match code.get(name) {
            None => skipped.push((name.clone(), "no source defines it".into())),
            Some(_)
                if types
                    .iter()
                    .any(|it| it.jump.as_ref().is_some_and(|jump| jump.contains(name))) => {}
            Some(_) => skipped.push((
                name.clone(),
                "its source cannot stand in one file with the others; name a header with --api"
                    .into(),
            )),
        }
    }
    let mut drop = |functions: &mut Vec<Function>,
                    why: &mut dyn FnMut(&Function) -> Option<String>| {
        let before = functions.len();
        functions.retain(|function| {
            let why = why(function);
            skipped.extend(
                why.clone()
                    .filter(|_| targets.contains(&function.name))
                    .map(|why| (function.name.clone(), why)),
            );
            why.is_none()
        });
        functions.len() < before
    };
    let mut ids = BTreeSet::new();
    drop(functions, &mut |function| {
        let mut writer = Writer::new(records, true, max_length, slots::members);
        let clash =
            (!ids.insert(function.id())).then(|| "its name has the hash of another's".to_owned());
        survey::objection(function)
            .or(clash)
            .or_else(|| slots::parameters(&mut writer, function).gaps.into_iter().next())
    });

    // An object can be had if a function gives it whose own objects can be had.
    let mut available = BTreeSet::new();
    loop {
        let callable = functions.iter().filter(|it| lacking(it, &available).is_none());
        let more: BTreeSet<_> = callable.flat_map(Function::products).map(|it| it.0).collect();
        if more == available {
            break;
        }
        available = more;
    }
    drop(functions, &mut |it| {
        lacking(it, &available).map(|ty| format!("no function that can be called gives a `{ty}`"))
    });
    let names: BTreeSet<_> = functions.iter().map(|it| it.name.clone()).collect();
    functions.iter_mut().for_each(|it| _ = it.destructor.take_if(|name| !names.contains(name)));
    skipped.sort();
}

/// The type of an object that a function cannot do without, and that is not `available`.
fn lacking<'a>(function: &'a Function, available: &BTreeSet<usize>) -> Option<&'a str> {
    let picked = function.objects().filter(|it| it.2.is_picked()).enumerate();
    let mut needed =
        picked.filter(|(order, it)| *order == 0 || !function.parameters[it.0].is_optional);
    needed
        .find(|(_, it)| !available.contains(&it.1))
        .map(|(_, it)| &*function.parameters[it.0].written)
}

/// Some first `parts`, the helpers that a writer has collected, and then the `rest`.
fn text(
    writer: &Writer<'_>,
    functions: &[Function],
    mut parts: Vec<String>,
    rest: Vec<String>,
) -> String {
    parts.extend(functions.iter().filter_map(Function::external_definition));
    for support in writer.made.iter().flat_map(|made| &made.support) {
        parts.extend((!parts.contains(support)).then(|| support.clone()));
    }
    let prototypes: Vec<_> =
        writer.prototypes.iter().map(|head| format!("static {head};")).collect();
    parts.extend((!prototypes.is_empty()).then(|| prototypes.join("\n")));
    for (head, body) in &writer.definitions {
        parts.push(block_of(&format!("static {head} "), body.clone()).join("\n"));
    }
    [parts, rest].concat().join("\n\n") + "\n"
}
