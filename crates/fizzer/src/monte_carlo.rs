//! The Monte Carlo walk (§6.2): finds an open node on a path like those of a class of pivots.

use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashSet;
use slalom_model::SiteId;

use crate::loops::Loops;
use crate::pivots::early_index;
use crate::tree::{NodeId, Tree};

/// The most pivots of one class that the probabilities are estimated from.
const SAMPLES: usize = 8;

/// How the walk decides at one site.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Generator {
    /// Goes false with this probability.
    Uniform(f64),
    /// Goes in one direction for the first `switch` of every `period` visits, then in the other.
    Runs { first: bool, switch: u32, period: u32, visits: u32 },
}

impl Generator {
    /// The generator that takes the false direction `share` of `period` times, in one run.
    fn runs(first: bool, share: f64, period: u32) -> Self {
        let period = period.max(1);
        let falses = (f64::from(period) * share).round() as u32;
        Self::Runs {
            first,
            switch: if first { period - falses } else { falses },
            period,
            visits: 0,
        }
    }

    fn next(&mut self, rng: &mut SmallRng) -> bool {
        match self {
            Self::Uniform(share) => rng.random::<f64>() >= *share,
            Self::Runs { first, switch, period, visits } => {
                let direction = (*visits < *switch) == *first;
                *visits = (*visits + 1) % *period;
                direction
            }
        }
    }
}

/// What is known of a site on the pivots' paths.
#[derive(Clone, Default)]
struct Habit {
    /// For each sampled pivot, how often its path goes false and true here.
    counts: [[u32; 2]; SAMPLES],
    generator: Option<Generator>,
}

/// The walk's tables, kept between walks for their memory.
#[derive(Default)]
pub(crate) struct MonteCarlo {
    /// For each site, one more than its index in `habits`, or zero.
    places: Vec<u32>,
    habits: Vec<(SiteId, Habit)>,
}

impl MonteCarlo {
    /// Walks from a loop boundary above `pivot` to an open node. `None` if the tree is closed.
    pub fn walk(
        &mut self,
        tree: &mut Tree,
        pivot: NodeId,
        class: &[NodeId],
        rng: &mut SmallRng,
    ) -> Option<NodeId> {
        let path = tree.path(pivot);
        let loops = Loops::of(tree, &path);
        let in_body: FxHashSet<_> = (loops.bodies.iter())
            .filter(|(_, id)| !loops.heads.contains(id))
            .map(|&(_, id)| tree.ids.site(id))
            .collect();
        let alike =
            class.iter().copied().filter(|&other| tree[other].bytes_read == tree[pivot].bytes_read);
        let samples: Vec<_> = alike.take(SAMPLES).collect();
        let own = samples.iter().position(|&sample| sample == pivot).unwrap_or(0);
        let distances: Vec<_> = samples.iter().map(|&sample| tree[sample].distance).collect();
        self.count(tree, &samples);

        let mut starts: Vec<_> =
            loops.boundaries.iter().flat_map(|found| [found.entry, found.successor]).collect();
        starts.sort_unstable_by(|a, b| b.cmp(a));
        starts.dedup();
        starts.retain(|&at| at + 1 < path.len());
        let starts = &starts[early_index(rng, starts.len())..];
        let starts: Vec<_> = starts.iter().map(|&at| path[at]).chain([path[0]]).collect();
        descend(tree, &starts, |site| {
            let habit = self.habit(site);
            let generator = habit.generator.get_or_insert_with(|| {
                let share = false_share(&habit.counts, &distances, in_body.contains(&site));
                match rng.random_range(0..3) {
                    kind @ (0 | 1) if in_body.contains(&site) => {
                        Generator::runs(kind == 1, share, habit.counts[own].iter().sum())
                    }
                    _ => Generator::Uniform(share),
                }
            });
            generator.next(rng)
        })
    }

    fn count(&mut self, tree: &Tree, samples: &[NodeId]) {
        self.habits.drain(..).for_each(|(site, _)| self.places[site as usize] = 0);
        for (index, &sample) in samples.iter().enumerate() {
            for node in tree.ancestors(sample) {
                let Some(parent) = tree[node].parent() else { break };
                self.habit(tree.ids.site(tree[parent].id)).counts[index]
                    [usize::from(tree[node].side)] += 1;
            }
        }
    }

    fn habit(&mut self, site: SiteId) -> &mut Habit {
        if self.places.len() <= site as usize {
            self.places.resize(site as usize + 1, 0);
        }
        let place = &mut self.places[site as usize];
        if *place == 0 {
            self.habits.push((site, Habit::default()));
            *place = self.habits.len() as u32;
        }
        &mut self.habits[*place as usize - 1].1
    }
}

/// Walks from the root to an open node as a walk with no pivot does: both directions are as likely.
pub(crate) fn wander(tree: &mut Tree, rng: &mut SmallRng) -> Option<NodeId> {
    descend(tree, &[], |_| rng.random())
}

/// Walks from the first of `starts` that is not closed, or else from a root, to an open node.
fn descend(
    tree: &mut Tree,
    starts: &[NodeId],
    mut choose: impl FnMut(SiteId) -> bool,
) -> Option<NodeId> {
    loop {
        let mut node =
            starts.iter().copied().chain(tree.roots()).find(|&node| !tree[node].closed)?;
        loop {
            let direction = choose(tree.ids.site(tree[node].id));
            node = match tree.live_child(node, direction) {
                Some(child) => child,
                None if tree[node].is_open() => return Some(node),
                None => match tree.live_child(node, !direction) {
                    Some(child) => child,
                    None => break,
                },
            };
        }
        // Other runs have finished this part of the tree since it was last looked at.
        tree.close_upwards(node);
    }
}

/// The probability of going false at a site: each pivot's share of false steps, carried along
/// the line through the closest pivot's to where the distance would be zero, and averaged.
fn false_share(counts: &[[u32; 2]], distances: &[f64], in_loop_body: bool) -> f64 {
    let mut samples =
        counts.iter().zip(distances).filter(|([falses, trues], _)| falses + trues > 0).map(
            |(&[falses, trues], &distance)| {
                (f64::from(falses) / f64::from(falses + trues), distance)
            },
        );
    let Some((best_share, best_distance)) = samples.next() else { return 0.5 };
    let estimates = samples
        .filter(|(_, distance)| (best_distance - distance).abs() >= 1e-6)
        .map(|(share, distance)| {
            share - distance / (best_distance - distance) * (best_share - share)
        })
        .filter(|estimate| !estimate.is_nan());
    let (sum, count) = estimates
        .fold((0.0, 0.0), |(sum, count), estimate| (sum + estimate.clamp(0.0, 1.0), count + 1.0));
    match (count > 0.0, in_loop_body) {
        (true, _) => sum / count,
        (false, true) => (best_share + 0.5) / 2.0,
        (false, false) => best_share,
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn shares_are_extrapolated_to_a_distance_of_zero() {
        // At distance 4 a fifth of the steps went false, and at distance 2 two fifths.
        assert!((false_share(&[[4, 6], [2, 8]], &[2.0, 4.0], true) - 0.6).abs() < 1e-9);
        assert_eq!(false_share(&[[9, 1], [1, 9]], &[2.0, 4.0], true), 1.0);
    }

    #[test]
    fn without_an_estimate_loop_bodies_get_variety() {
        assert_eq!(false_share(&[[10, 0]], &[2.0], true), 0.75);
        assert_eq!(false_share(&[[10, 0]], &[2.0], false), 1.0);
        assert_eq!(false_share(&[[0, 0]], &[2.0], false), 0.5);
    }

    #[test]
    fn run_generators_repeat_their_share_of_false_steps() {
        let mut rng = SmallRng::seed_from_u64(0);
        let mut steps = |first| {
            let mut generator = Generator::runs(first, 0.25, 4);
            [(); 5].map(|()| u8::from(generator.next(&mut rng)))
        };
        assert_eq!(steps(false), [0, 1, 1, 1, 0]);
        assert_eq!(steps(true), [1, 1, 1, 0, 1]);
    }
}
