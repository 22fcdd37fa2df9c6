//! Bitshare analysis (§5.2): tries the bytes that flipped the same instruction at other nodes.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use slalom_model::Outcome;
use slalom_model::search::{Halt, Part};

use crate::objective::Objective;
use crate::pause::pause;
use crate::runner::TreeRunner;
use crate::tree::{NodeId, Tree};

/// How many of the latest vectors are kept for each outcome.
const KEPT: usize = 10;

/// The sensitive bytes of the inputs with which descents succeeded, whatever the calling context.
#[derive(Default)]
pub(crate) struct Bitshare {
    vectors: FxHashMap<Outcome, VecDeque<Vec<u8>>>,
}

impl Bitshare {
    /// Takes note of the input with which a descent flipped its node.
    pub fn learn(&mut self, objective: &Objective, input: &[u8]) {
        let vectors = self.vectors.entry(objective.wanted).or_default();
        vectors.push_front(objective.vector_of(input));
        vectors.truncate(KEPT);
    }

    /// Whether there is anything to try on a node.
    pub fn has_vectors(&self, tree: &Tree, node: NodeId) -> bool {
        let site = tree.ids.site(tree[node].id);
        tree[node]
            .missing_direction()
            .is_some_and(|direction| self.vectors.contains_key(&Outcome::new(site, direction)))
    }

    /// Tries each vector that is stored for the missing direction.
    pub fn run(
        &self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        pause(runner, Part::Bitshare)?;
        let vectors = self.vectors.get(&objective.wanted).ok_or(Halt::Spent)?;
        let base = objective.vector_of(&objective.path.trace.input.bytes);
        objective.distances(runner, &base, vectors.len(), |index, vector| {
            vector.iter_mut().zip(&vectors[index]).for_each(|(to, &from)| *to = from);
        })?;
        Ok(())
    }
}
