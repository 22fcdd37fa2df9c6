//! Finds the string constants that an input may have to contain.

use crate::ir::Module;

/// The lengths of a word.
const LENGTHS: std::ops::RangeInclusive<usize> = 2..=40;

/// The short arrays of bytes in a module, but for messages, formats and the names in assertions.
pub fn find(module: &Module) -> Vec<Vec<u8>> {
    let arrays = module.variables().into_iter().filter_map(|variable| {
        let is_function_name = variable.name().starts_with("__");
        let mut bytes = variable.initializer().filter(|_| !is_function_name)?.bytes()?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte != 0)? + 1);
        Some(bytes)
    });
    let is_prose = |word: &[u8]| word.len() > 10 && word.iter().any(|byte| b" %".contains(byte));
    let mut words: Vec<_> =
        arrays.filter(|word| LENGTHS.contains(&word.len()) && !is_prose(word)).collect();
    words.sort_unstable();
    words.dedup();
    words
}
