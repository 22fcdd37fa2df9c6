//! Seeded sequences of calls must give what they give with glibc on a real file.

use slalom_compile::{Streams, Variant};
use slalom_exec::Mode;
use slalom_model::{DataModel, Stream, Termination, Value, ValueType};

use crate::support::{Built, values};

const SEEDS: u32 = 160;

/// Words, numbers and stray bytes, of a size near the edges of libc's buffer or far from them.
fn text(seed: u32) -> Vec<u8> {
    let pieces =
        ["12", "-7", " ", " ", "\n", "0x1f", "3.5e", ",", "word", "\0", "é", "9", "+", "inf"];
    let mut state = seed;
    let mut below = move |limit: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 12) as usize % limit
    };
    let size = [0, 1, 20, 300, 300, 4095, 4096, 4097, 9000][below(9)];
    let has_lines = below(4) != 0;
    let bytes = std::iter::repeat_with(|| pieces[below(pieces.len())]).flat_map(str::bytes);
    bytes.filter(|&byte| has_lines || byte != b'\n').take(size).collect()
}

fn agree_with_glibc(model: DataModel) {
    let wanted = vec![Stream::Stdin, Stream::File];
    let streams = Streams { wanted, max_length: 10_000, ..Streams::default() };
    let variants = [Variant::Events, Variant::REPLAY];
    let built =
        Built::new(include_str!("operations.c"), streams, model, &variants).expect("a build");
    let test = |seed: u32| {
        let mut test = values(&[&text(seed), &text(!seed)]);
        test.push(Value::new(ValueType::U32, seed.into()));
        test
    };
    let tests: Vec<_> = (0..SEEDS).map(test).collect();
    let hash = |stdout: &[u8]| String::from_utf8_lossy(stdout).trim().parse().expect("a hash");
    let real: Vec<_> = built.plain_outputs(&tests).iter().map(|one| hash(&one.stdout)).collect();

    for (variant, mode, count) in [
        (Variant::Events, Mode::Reset, SEEDS),
        (Variant::Events, Mode::Fork, SEEDS / 4),
        (Variant::Events, Mode::Spawn, SEEDS / 8),
        (Variant::REPLAY, Mode::Fork, SEEDS / 4),
    ] {
        let endings = built.endings(variant, mode, &tests[..count as usize]);
        let differs = |&seed: &u32| {
            endings[seed as usize].termination != Termination::Exited(real[seed as usize])
        };
        assert_eq!((0..count).filter(differs).collect::<Vec<_>>(), [], "{variant:?} by {mode}");
        // The replay build has libc's allocator, whose `brk` no reset undoes.
        let is_dirty = |&seed: &u32| variant == Variant::Events && endings[seed as usize].is_dirty;
        assert_eq!((0..count).filter(is_dirty).collect::<Vec<_>>(), [], "dirty by {mode}");
    }
}

#[test]
fn the_streams_agree_with_glibc_in_lp64() {
    agree_with_glibc(DataModel::Lp64);
}

#[test]
fn the_streams_agree_with_glibc_in_ilp32() {
    agree_with_glibc(DataModel::Ilp32);
}
