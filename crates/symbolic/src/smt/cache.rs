//! Earlier answers. A conflict also answers every later query that contains it.

use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::Cost;
use slalom_model::solver::Answer;

use crate::smt::terms::{Key, key_of};

/// Past this many keys and values, all is forgotten.
const MAX_SIZE: usize = 1 << 21;
/// The most conflicts that are kept for one last constraint.
const MAX_CONFLICTS: usize = 32;

#[derive(Default)]
pub struct Cache {
    /// By the whole query: its values, or the effort that was not enough.
    answers: FxHashMap<Key, Result<Vec<(u32, u128)>, Cost>>,
    /// By the last constraint of the query that had them.
    conflicts: FxHashMap<Key, Vec<FxHashSet<Key>>>,
    size: usize,
}

impl Cache {
    pub fn get(&self, constraints: &[Key], effort: Cost) -> Option<Answer> {
        match self.answers.get(&key_of(constraints)) {
            Some(Ok(values)) => return Some(Answer::Values(values.clone())),
            Some(&Err(tried)) if effort < tried + tried / 2 => return Some(Answer::Unknown),
            _ => {}
        }
        let conflicts = self.conflicts.get(constraints.last()?)?;
        let places: FxHashMap<_, _> = constraints.iter().zip(0..).collect();
        let within = |conflict: &FxHashSet<Key>| -> Option<Vec<usize>> {
            conflict.iter().map(|key| places.get(key).copied()).collect()
        };
        let mut indices = conflicts.iter().find_map(within)?;
        indices.sort_unstable();
        Some(Answer::Conflict(indices))
    }

    pub fn insert(&mut self, constraints: &[Key], effort: Cost, answer: &Answer) {
        if self.size > MAX_SIZE {
            *self = Self::default();
        }
        self.size += 8;
        match (answer, constraints.last()) {
            (Answer::Values(values), _) => {
                self.size += values.len();
                self.answers.insert(key_of(constraints), Ok(values.clone()));
            }
            (Answer::Conflict(indices), Some(&last)) => {
                self.size += indices.len();
                let conflicts = self.conflicts.entry(last).or_default();
                conflicts.truncate(MAX_CONFLICTS - 1);
                conflicts.insert(0, indices.iter().map(|&index| constraints[index]).collect());
            }
            _ => drop(self.answers.insert(key_of(constraints), Err(effort))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_answers_the_queries_that_contain_it() {
        let mut cache = Cache::default();
        cache.insert(&[10, 11, 12], Cost(1), &Answer::Conflict(vec![0, 2]));
        assert_eq!(cache.get(&[7, 8, 10, 12], Cost(1)), Some(Answer::Conflict(vec![2, 3])));
        assert_eq!(cache.get(&[11, 12], Cost(1)), None);
    }

    #[test]
    fn a_query_that_was_too_hard_is_asked_again_with_more_effort() {
        let mut cache = Cache::default();
        cache.insert(&[1, 2], Cost(100), &Answer::Unknown);
        assert_eq!(cache.get(&[1, 2], Cost(100)), Some(Answer::Unknown));
        assert_eq!(cache.get(&[1, 2], Cost(200)), None);
    }
}
