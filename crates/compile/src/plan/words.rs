//! Finds the string constants that an input may have to contain.

use crate::ir::{Module, Opcode, Value};
use crate::prepare::original_name;

/// The lengths of a word.
const LENGTHS: std::ops::RangeInclusive<usize> = 2..=40;
/// The lengths of a text.
const TEXT_LENGTHS: std::ops::RangeInclusive<usize> = 11..=400;

/// The short arrays of bytes in a module, but for messages, formats and the names in assertions,
/// and what its calls of `scanf` and `getopt` accept.
pub fn find(module: &Module) -> Vec<Vec<u8>> {
    let mut words: Vec<_> =
        arrays(module).filter(|word| LENGTHS.contains(&word.len()) && !is_prose(word)).collect();
    words.extend(accepted(module).into_iter().filter(|word| word.len() >= *LENGTHS.start()));
    words.sort_unstable();
    words.dedup();
    words
}

/// The strings of several words, with a value in the place of each conversion. A program that reads
/// a language often holds samples of it, and its messages name the keywords.
pub fn texts(module: &Module) -> Vec<Vec<u8>> {
    let is_text = |text: &Vec<u8>| {
        let is_printable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        TEXT_LENGTHS.contains(&text.len()) && is_prose(text) && text.iter().all(is_printable)
    };
    let mut texts: Vec<_> =
        arrays(module).filter(is_text).filter_map(|text| of_format(&text).pop()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}

/// The arrays of bytes in a module, without their closing zeros.
fn arrays(module: &Module) -> impl Iterator<Item = Vec<u8>> {
    module.variables().into_iter().filter_map(|variable| {
        let is_own_name = ["__", "_ZTS"].iter().any(|start| variable.name().starts_with(start));
        let mut bytes = variable.initializer().filter(|_| !is_own_name)?.bytes()?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte != 0)? + 1);
        Some(bytes)
    })
}

fn is_prose(text: &[u8]) -> bool {
    text.len() > 10 && text.iter().any(|byte| b" %".contains(byte))
}

/// What the library looks for on the program's behalf, with comparisons that cannot be seen.
fn accepted(module: &Module) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    for function in module.functions() {
        let name = original_name(function);
        let name = name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_");
        let texts = |place: usize| {
            function.calls().into_iter().filter_map(move |call| text(call.arguments().nth(place)?))
        };
        match name {
            "scanf" | "vscanf" => words.extend(texts(0).flat_map(|one| of_format(&one))),
            "sscanf" | "vsscanf" | "fscanf" | "vfscanf" => {
                words.extend(texts(1).flat_map(|one| of_format(&one)));
            }
            "getopt" | "__posix_getopt" | "getopt_long" | "getopt_long_only" => {
                words.extend(texts(2).flat_map(|one| of_letters(&one)));
            }
            _ => {}
        }
        if ["getopt_long", "getopt_long_only"].contains(&name) {
            words.extend(long_options(module));
        }
    }
    words
}

/// The string that a constant points at, or that a variable is given.
fn text(pointer: Value) -> Option<Vec<u8>> {
    let mut array = pointer;
    if pointer.is(Opcode::LLVMLoad) {
        let variable = pointer.operand(0);
        array = match variable.is_variable() {
            true => variable.initializer()?,
            false => variable.users().find(|user| user.is(Opcode::LLVMStore))?.operand(0),
        };
    }
    let bytes = array.is_variable().then(|| array.initializer())??.bytes()?;
    Some(bytes.into_iter().take_while(|&byte| byte != 0).collect())
}

/// A `scanf` format's runs of literal text, and a text that matches all of it.
fn of_format(format: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut sample, mut start) = (Vec::new(), Vec::new(), 0);
    let mut rest = format.iter().copied().peekable();
    while let Some(byte) = rest.next() {
        if byte != b'%' || rest.next_if_eq(&b'%').is_some() {
            sample.push(byte);
            continue;
        }
        words.push(sample[start..].to_vec());
        let is_adjacent = start > 0 && start == sample.len();
        match rest.find(|one| !one.is_ascii_digit() && !b"*$'mhlLqjzt".contains(one)) {
            Some(b'n') | None => {}
            Some(b'c') => sample.push(b'a'),
            Some(b'[') => {
                let is_negated = rest.next_if_eq(&b'^').is_some();
                let mut set = Vec::from_iter(rest.next());
                set.extend(rest.by_ref().take_while(|&one| one != b']'));
                let outside = b"a1A_".iter().find(|one| !set.contains(one));
                sample.extend(if is_negated { outside } else { set.first() });
            }
            Some(conversion) => {
                sample.extend(is_adjacent.then_some(b' '));
                sample.push(if b"aAdeEfFgGiopuxX".contains(&conversion) { b'1' } else { b'a' });
            }
        }
        start = sample.len();
    }
    words.extend([sample[start..].to_vec(), sample]);
    words
}

/// An option alone, and as whole arguments with any value that it takes. A zero ends each.
fn of_option(option: Vec<u8>, has_value: bool) -> [Vec<u8>; 2] {
    let end: &[u8] = if has_value { b"\x001\0" } else { b"\0" };
    [[&option, end].concat(), option]
}

/// The options in a string such as `"l:q"`.
fn of_letters(letters: &[u8]) -> Vec<Vec<u8>> {
    let options = letters.iter().enumerate().filter(|(_, letter)| !b":+-;".contains(letter));
    let has_value = |place: usize| letters.get(place + 1) == Some(&b':');
    options.flat_map(|(place, &letter)| of_option(vec![b'-', letter], has_value(place))).collect()
}

/// The options in all constants that have the shape of a `struct option`.
fn long_options(module: &Module) -> Vec<Vec<u8>> {
    let mut pending: Vec<_> =
        module.variables().into_iter().filter_map(Value::initializer).collect();
    pending.retain(|constant| !constant.ty().is_scalar());
    let mut words = Vec::new();
    while let Some(constant) = pending.pop() {
        let parts: Vec<_> = constant.operands().collect();
        if let [name, has_value, flag, code] = parts[..]
            && let (Some(name), Some(has_value @ 0..=2)) = (text(name), has_value.integer())
            && flag.ty().is_pointer()
            && code.integer().is_some()
        {
            words.extend(of_option([&b"--"[..], &name].concat(), has_value == 1));
        }
        // A pointer leads to a variable that has its own turn.
        pending.extend(parts.into_iter().filter(|part| !part.ty().is_scalar()));
    }
    words
}
