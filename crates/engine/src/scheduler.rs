//! Shares the work among the stages: more for those that have been paying, some for all.

use slalom_model::Cost;

/// The share of the work that is given by the stages' weights alone.
const FLOOR: f64 = 0.4;
/// What a stage of weight 1 is believed to have gained before it has run.
const PRIOR_GAIN: f64 = 0.03;
/// Memory of gains and costs halves each time that the search has grown this much older.
const HALF_LIFE: f64 = 1.3;

#[derive(Clone, Copy, Default)]
struct Arm {
    weight: f64,
    gain: f64,
    cost: f64,
    /// When its next turn is due, on a clock that runs slower for it the larger its share.
    due: f64,
}

/// A stride scheduler whose shares follow each stage's recent gain for its cost.
pub(crate) struct Scheduler {
    arms: Vec<Arm>,
    adaptive: bool,
    age: f64,
    next_halving: f64,
}

impl Scheduler {
    pub fn new(weights: impl Iterator<Item = f64>, adaptive: bool) -> Self {
        let arms = weights
            .map(|weight| Arm { weight: if adaptive { weight } else { 1.0 }, ..Arm::default() });
        Self { arms: arms.collect(), adaptive, age: 0.0, next_halving: 4e6 }
    }

    /// The stage whose turn it is.
    pub fn next(&self) -> Option<usize> {
        (0..self.arms.len()).min_by(|&a, &b| self.arms[a].due.total_cmp(&self.arms[b].due))
    }

    /// Books a turn.
    pub fn charge(&mut self, stage: usize, cost: Cost, gain: f64) {
        let cost = cost.0 as f64;
        self.age += cost;
        if self.age > self.next_halving {
            self.next_halving = self.age * HALF_LIFE;
            self.arms
                .iter_mut()
                .for_each(|arm| (arm.gain, arm.cost) = (arm.gain / 2.0, arm.cost / 2.0));
        }
        self.arms[stage].gain += gain;
        self.arms[stage].cost += cost;
        self.arms[stage].due += cost / self.share(stage);
    }

    /// Books a turn in which the stage had nothing to do. It is asked again soon.
    pub fn skip(&mut self, stage: usize) {
        self.arms[stage].due += 2e6;
    }

    fn share(&self, stage: usize) -> f64 {
        let rate =
            |arm: &Arm| (arm.gain + PRIOR_GAIN * arm.weight) / (arm.cost + self.age / 50.0 + 1e5);
        let arm = &self.arms[stage];
        let by_weight = arm.weight / self.arms.iter().map(|arm| arm.weight).sum::<f64>();
        let by_rate = rate(arm) / self.arms.iter().map(rate).sum::<f64>();
        if self.adaptive { FLOOR * by_weight + (1.0 - FLOOR) * by_rate } else { by_weight }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paying_stage_gets_most_work_and_the_others_some() {
        let mut scheduler = Scheduler::new([1.0; 3].into_iter(), true);
        let mut turns = [0; 3];
        for _ in 0..3000 {
            let stage = scheduler.next().unwrap();
            turns[stage] += 1;
            scheduler.charge(stage, Cost(10_000), if stage == 1 { 0.1 } else { 0.0 });
        }
        assert!(turns[1] > 1800 && turns[0] > 300 && turns[2] > 300, "{turns:?}");
    }
}
