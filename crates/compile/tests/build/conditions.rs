//! A table of conditions does what the code that it stands for does.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

use std::time::Duration;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;
use slalom_compile::Variant;
use slalom_model::Event;

use crate::support::{Built, MODELS, VARIANTS};

const NUMBERS: [i32; 7] = [i32::MIN, -1, 0, 1, 2, 3, i32::MAX];

fn condition(rng: &mut SmallRng) -> String {
    let variable = ["state", "bits", "input", "local"].choose(rng).unwrap();
    let relation = ["==", "!=", "<", "<=", ">", ">="].choose(rng).unwrap();
    let constant = format!("(int){}u", *NUMBERS.choose(rng).unwrap() as u32);
    match rng.random_range(0..4) {
        0 => format!("{constant} {relation} {variable}"),
        1 => format!("!({variable} {relation} {constant})"),
        _ => format!("{variable} {relation} {constant}"),
    }
}

#[test]
fn a_large_state_machine_has_the_same_events_with_and_without_tables() {
    let rng = &mut SmallRng::seed_from_u64(0);
    let rule = |number: usize| {
        let [a, b, c, d] = [(); 4].map(|()| condition(rng));
        let effect = [
            "state = input;",
            "bits += input;",
            "return 1;",
            "while (local < 2) local += 1 << 28;",
        ];
        format!("if ({a} && ({b} || {c})\n&& {d}) {{ {} }}\n", effect[number % 4])
    };
    let text = format!(
        "int state; unsigned bits; int step(int input) {{ int local = input;\n{} return 0; }}
         int main(void) {{ for (;;) if (step(IN) + (bits ^ state) == 77777) exit(0); }}",
        String::from_iter((0..60).map(rule))
    );
    let input = Vec::from_iter((0..40).map(|_| *NUMBERS.choose(rng).unwrap()));
    for model in MODELS {
        let unoptimised =
            |it: &mut slalom_compile::Options| (it.data_model, it.time) = (model, Duration::ZERO);
        let built = Built::with(&text, &VARIANTS, unoptimised).unwrap();
        let [events, replay, with_operands] =
            VARIANTS.map(|variant| built.run(variant, &input).events);
        assert!(events.len() > 500 && events == with_operands);
        let is_decision = |event: &&Event| built.build.program.site(event.outcome).is_decision();
        let outcomes =
            |all: &[Event]| Vec::from_iter(all.iter().filter(is_decision).map(|it| it.outcome));
        assert_eq!(outcomes(&replay), outcomes(&events));
        // The second run takes the results of the first one's walks.
        let skimmed = built.run_all_with(Variant::Events, &[&input, &input], |it| it.skims = true);
        let kept = FxHashSet::from_iter(skimmed[0].events.iter().map(|it| it.outcome.site()));
        let expected =
            Vec::from_iter(events.iter().copied().filter(|it| kept.contains(&it.outcome.site())));
        assert!(expected.len() >= 2 * input.len() && 2 * expected.len() < events.len());
        assert!(skimmed.iter().all(|run| run.events == expected));
        let size = |variant| built.build.binary(variant).unwrap().metadata().unwrap().len();
        assert!(size(Variant::REPLAY) < size(VARIANTS[2]));
    }
}
