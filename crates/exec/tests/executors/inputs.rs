//! How bytes, tails and literals become values.

use std::sync::Arc;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use slalom_exec::Mode;
use slalom_model::{
    Batch, Domains, Encoding, Fuel, Limit, Limits, Literal, Range, SiteKind, Tail, Termination,
    Value, ValueType,
};

use crate::fixture::{INPUTS, limits, runners};

/// The value that a program gets for these bits.
fn as_read(ty: ValueType, bits: u128) -> Value {
    let bits = match ty {
        ValueType::F32 if f32::from_bits(bits as u32).is_nan() => bits & 1 << 31 | 0x7fc << 20,
        ValueType::F64 if f64::from_bits(bits as u64).is_nan() => bits & 1 << 63 | 0x7ff8 << 48,
        _ => bits,
    };
    Value::new(ty, bits)
}

fn random_domains(random: &mut SmallRng, readers: usize) -> Arc<Domains> {
    let mut range = |_| {
        let spans = [0, 9, 0xffff_fffe, 0xffff_ffff, random.random(), u64::MAX];
        Range { low: random.random(), span: spans[random.random_range(0..spans.len())] }
    };
    Arc::new(Domains { ranges: (0..readers).map(|_| std::array::from_fn(&mut range)).collect() })
}

#[test]
fn values_come_from_the_bytes_and_then_from_the_tail() {
    let mut random = SmallRng::seed_from_u64(1);
    for built in INPUTS.iter() {
        let mut runner = built.start(Mode::Reset);
        let readers = runner.program.readers();
        // The second table lacks some readers, and the third replaces it.
        for readers in [readers, readers / 2, readers] {
            let mut batch = Batch::new(Limits { input_bytes: 300, ..limits() });
            batch.domains = random_domains(&mut random, readers);
            for size in 1..120 {
                let mut byte = |_| if random.random() { 0xff } else { random.random() };
                let bytes: Vec<u8> = [0].into_iter().chain((1..size).map(&mut byte)).collect();
                for tail in [Tail::Stop, Tail::Fill(byte(0)), Tail::Draw(random.random())] {
                    batch.push(&bytes, tail);
                }
            }
            for (index, run) in runner.run(&batch).into_iter().enumerate() {
                let (request, mut offset) = (batch.get(index), 0);
                let mut state = if let Tail::Draw(seed) = request.tail { seed } else { 0 };
                for event in &run.events {
                    let SiteKind::Read { ty, reader } = runner.program.site(event.outcome).kind
                    else {
                        continue;
                    };
                    let mut bytes = request.bytes.get(offset..).unwrap_or_default().to_vec();
                    match request.tail {
                        _ if bytes.len() >= ty.size() => bytes.extend([0; 16]),
                        Tail::Stop => panic!("a value was read past the end"),
                        Tail::Fill(byte) => bytes.extend([byte; 16]),
                        Tail::Draw(_) => {
                            bytes = batch.domains.draw(reader, ty, &mut state).to_le_bytes().into();
                        }
                    }
                    let bits = as_read(ty, u128::from_le_bytes(*bytes.first_chunk().unwrap())).bits;
                    assert_eq!((event.left, event.right), (bits as u64, (bits >> 64) as u64));
                    offset += ty.size();
                }
                let (end, termination) = match request.tail {
                    Tail::Stop => (request.bytes.len(), Termination::InputEnded),
                    _ => (300, Termination::Limit(Limit::InputBytes)),
                };
                assert!(offset <= end && end < offset + 16);
                assert_eq!(run.termination(), termination);
            }
        }
    }
}

#[test]
fn each_read_takes_one_literal_in_its_own_form() {
    let literal = Literal { integer: -256, double: 0.1, single: -f32::NAN };
    let mut batch = Batch::new(limits());
    batch.encoding = Encoding::Literals;
    batch.push_with(Tail::Stop, |bytes| (0..6).for_each(|_| literal.encode(bytes)));
    for mut runner in runners(&INPUTS) {
        let run = runner.run(&batch).remove(0);
        let text: Vec<_> = run.values.iter().map(Value::to_string).collect();
        assert_eq!(text, ["0", "1", "-256", "-nan", "0.1", "18446744073709551360"]);
        assert_eq!(run.termination(), Termination::InputEnded);

        let mut short = batch.clone();
        short.limits.input_bytes = 8;
        let run = runner.run(&short).remove(0);
        assert_eq!(
            (run.values.len(), run.termination()),
            (4, Termination::Limit(Limit::InputBytes))
        );
    }
}

#[test]
fn an_input_can_hold_a_million_values() {
    const COUNT: u32 = 1_000_000;
    let mut batch = Batch::new(Limits { input_bytes: u32::MAX, ..limits() });
    (batch.encoding, batch.past_trace) = (Encoding::Literals, true);
    let literal = |number: u32| Literal { integer: number.into(), double: 0.0, single: 0.0 };
    batch.push_with(Tail::Stop, |bytes| literal(1).encode(bytes));
    batch.push_with(Tail::Stop, |bytes| (1..=COUNT).for_each(|n| literal(n).encode(bytes)));
    for built in INPUTS.iter() {
        let runs = built.start(Mode::Reset).run(&batch);
        assert!(runs[1].values.iter().map(|value| value.bits).eq(1..=COUNT.into()));
    }
}

#[test]
fn a_read_of_memory_can_be_longer_than_the_log() {
    let mut batch = Batch::new(Limits { steps: Fuel(70_000), input_bytes: 1 << 20, ..limits() });
    batch.past_trace = true;
    batch.push(&[2], Tail::Fill(85));
    for mut runner in runners(&INPUTS) {
        let run = runner.run(&batch).remove(0);
        assert_eq!((run.steps, run.termination()), (70_000, Termination::Limit(Limit::Steps)));
        assert!(run.values[1..].iter().all(|value| value.bits == 85));
    }
}
