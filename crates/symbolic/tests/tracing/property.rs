//! In generated programs, each traced expression has the value that the program computes.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use slalom_model::DataModel;

use crate::generator;
use crate::support::Subject;

const STATEMENTS: usize = 40;
const INPUTS: usize = 8;
/// How many other inputs each formula is evaluated on.
const OTHERS: usize = 6;

/// Bytes that make both large values and special ones.
fn some_bytes(random: &mut SmallRng) -> impl Iterator<Item = u8> + use<> {
    let special = [0, 0, 0xff, 1, 0x80, 0x40, 0x7f];
    let mut bytes = Vec::new();
    while bytes.len() < 1000 {
        match random.random_range(0..special.len() * 3) {
            at if at < special.len() => bytes.extend(vec![special[at]; random.random_range(1..6)]),
            _ => bytes.push(random.random()),
        }
    }
    bytes.into_iter()
}

fn check(model: DataModel) {
    let programs =
        std::env::var("SLALOM_PROGRAMS").map_or(8, |count| count.parse().expect("a count"));
    let (mut own, mut changed) = (0, 0);
    for seed in (0..programs).map(|index| 2 * index + u64::from(model == DataModel::Ilp32)) {
        let text = generator::program(seed, STATEMENTS);
        println!("// seed {seed}{text}");
        let (mut subject, mut random) = (Subject::new(&text, model), SmallRng::seed_from_u64(seed));
        for _ in 0..INPUTS {
            let input: Vec<_> = some_bytes(&mut random).collect();
            let formula = subject.trace(&input);
            assert_eq!(
                (formula.exact_until, formula.followed),
                (u32::MAX, formula.events.len() as u32)
            );
            own += subject.predict(&formula, &input).0;
            for share in (1..=OTHERS).map(|step| (step * step) as f64 / (OTHERS * OTHERS) as f64) {
                let pairs = input.iter().zip(some_bytes(&mut random));
                let other: Vec<_> = pairs
                    .map(|(&old, new)| if random.random_bool(share) { new } else { old })
                    .collect();
                changed += subject.predict(&formula, &other).1;
            }
        }
    }
    // The test means little if runs end early, or if other inputs always leave the path.
    let shown = programs as usize * INPUTS * STATEMENTS;
    assert!(own > shown * 9 / 10 && changed > shown / 2, "{own} and {changed} of {shown}");
}

#[test]
fn expressions_have_the_real_values_in_lp64() {
    check(DataModel::Lp64);
}

#[test]
fn expressions_have_the_real_values_in_ilp32() {
    check(DataModel::Ilp32);
}
