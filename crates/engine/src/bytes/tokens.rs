//! Text as a list of tokens, which are words and single other characters.

use std::ops::Range;

/// Whether a byte can be part of a name or a number.
pub(crate) fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(crate) fn is_word(token: &[u8]) -> bool {
    token.first().is_some_and(|&byte| is_letter(byte))
}

/// The places of a text's tokens.
pub(crate) fn places(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    text.chunk_by(|&a, &b| is_letter(a) && is_letter(b)).scan(0, |end, token| {
        *end += token.len();
        Some(*end - token.len()..*end)
    })
}

/// The tokens of a text, without the single spaces between words, which [`join`] puts back.
pub(crate) fn split(text: &[u8]) -> Vec<&[u8]> {
    let is_implied = |place: &Range<usize>| {
        let around = text.get(place.start.wrapping_sub(1)..place.end + 1);
        matches!(around, Some(&[before, b' ', after]) if is_letter(before) && is_letter(after))
    };
    places(text).filter(|place| !is_implied(place)).map(|place| &text[place]).collect()
}

/// Replaces `text` by the text of some tokens.
pub(crate) fn join(tokens: &[&[u8]], text: &mut Vec<u8>) {
    text.clear();
    for token in tokens {
        if is_word(token) && text.last().is_some_and(|&last| is_letter(last)) {
            text.push(b' ');
        }
        text.extend_from_slice(token);
    }
}

/// The index of the token that closes the bracket or quote at `open`.
pub(crate) fn closer(tokens: &[&[u8]], open: usize) -> Option<usize> {
    let pairs = [b"()", b"[]", b"{}", b"<>", b"''", b"\"\""];
    let [left, right] = **pairs.iter().find(|pair| tokens[open] == &pair[..1])?;
    let mut depth = 1;
    (open + 1..tokens.len()).find(|&at| {
        depth += if tokens[at] == [right] { -1 } else { i32::from(tokens[at] == [left]) };
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_undoes_splitting_and_keeps_words_apart() {
        let (text, mut joined) = (b" if x1 then  f(a, \xff) ", Vec::new());
        let tokens = split(text);
        assert_eq!(tokens[..4], [&b" "[..], b"if", b"x1", b"then"]);
        join(&tokens, &mut joined);
        assert_eq!(joined, text);
        join(&[b"a", b"", b"b", b"+", b"c"], &mut joined);
        assert_eq!(joined, b"a b+c");
    }

    #[test]
    fn brackets_nest_and_quotes_do_not() {
        let tokens = split(b"(a(b))'c''(");
        let closers = [0, 1, 2, 6, 10].map(|open| closer(&tokens, open));
        assert_eq!(closers, [Some(5), None, Some(4), Some(8), None]);
    }
}
