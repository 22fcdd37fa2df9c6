//! The text that a library comparison asks for, as characters of more than one byte.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use slalom_model::{Field, Input, ValueType};

use crate::numbers::replace;

/// The size of a `wchar_t`, and the bits of one that events show.
const WIDTH: usize = 4;
const SHOWN: u32 = 0x1f_ffff;

/// Whether some bytes start with the first character of an operand.
pub(super) fn starts_with(bytes: &[u8], operand: u64) -> bool {
    let first = decode(operand).first().copied().unwrap_or(0);
    bytes.first_chunk().is_some_and(|&bytes| u32::from_le_bytes(bytes) & SHOWN == first)
}

/// The `wchar_t`s of an operand. That of a string that has ended is its zero.
pub(super) fn characters(operand: u64) -> Vec<u8> {
    if operand == 0 { vec![0; WIDTH] } else { spell(&decode(operand), WIDTH) }
}

/// Variants of an input that have the characters of an operand in one of up to `most` places among
/// its `fields`. A string of typed values is a row from one site, after its length or before a zero.
pub(crate) fn in_values(
    input: &Input,
    fields: &[Field],
    operand: u64,
    most: usize,
    rng: &mut SmallRng,
) -> Vec<Vec<u8>> {
    let wanted = &decode(operand);
    let is_wide = |field: &Field| field.ty != ValueType::Untyped && field.ty.size() > 1;
    // Each place is a row, an index in it, and the value that may be its length.
    let (mut places, mut before) = (Vec::new(), None);
    for row in fields.chunk_by(|a, b| a.reader == b.reader) {
        let last = row.last().filter(|last| is_wide(last));
        if last.is_some() {
            places.extend((0..=row.len()).map(|index| (row, index, before)));
            places.push((&[], 0, last));
        }
        before = last;
    }
    places.shuffle(rng);
    let mut variants = Vec::new();
    for (row, index, length) in places.into_iter().take(most) {
        if index < row.len() {
            let mut variant = input.bytes.clone();
            for (field, &code) in row[index..].iter().zip(wanted) {
                field.set_bits(&mut variant, code.into());
            }
            variants.push(variant.clone());
            if let Some(end) = row.get(index + wanted.len()) {
                end.set_bits(&mut variant, 0);
                variants.push(variant);
            }
        }
        let Some(length) = length else { continue };
        // An empty row does not show how wide its values are.
        for width in row.first().map_or(vec![WIDTH, 8], |first| vec![first.ty.size()]) {
            let (mut variant, start) = (input.bytes.clone(), length.range().end);
            length.set_bits(&mut variant, (index + wanted.len()) as u128);
            let rest = start + index * width..start + row.len() * width;
            replace(&mut variant, rest, &spell(wanted, width));
            variants.push(variant);
        }
    }
    variants
}

fn spell(text: &[u32], width: usize) -> Vec<u8> {
    let bytes = |&code: &u32| u128::from(code).to_le_bytes().into_iter().take(width);
    text.iter().flat_map(bytes).collect()
}

/// The characters of an operand, which has them as UTF-8. They need not be valid Unicode.
fn decode(mut operand: u64) -> Vec<u32> {
    let mut text = Vec::new();
    while operand != 0 {
        let ones = (operand as u8).leading_ones();
        let length = ones.clamp(1, 4);
        let first = operand as u32 & 0xff >> ones;
        let add_bits = |code, at: u32| code << 6 | (operand >> (8 * at)) as u32 & 0x3f;
        text.push((1..length).fold(first, add_bits));
        operand >>= 8 * length;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_read_as_utf_8() {
        let operand = u64::from_le_bytes("aß€b\0".as_bytes().try_into().unwrap());
        assert_eq!(decode(operand), ['a', 'ß', '€', 'b'].map(u32::from));
        assert_eq!(decode(0xbfbf_bff7), [SHOWN]);
    }
}
