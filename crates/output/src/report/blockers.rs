//! For a site that no test came to, the uncovered branch that stands in the way.
//!
//! The flow graph lets a function return to every caller, so a path through one that has run
//! proves nothing. Searches therefore keep to code that has not run. Where that leaves a site
//! unexplained, as after a call, the uncovered decision before it in its function is a guess.

use std::collections::VecDeque;

use super::data::{Role, Site};

/// A guess can explain a callee that comes earlier, in which more can be guessed.
const GUESSING_ROUNDS: usize = 8;

/// A branch that no test takes, at a site that tests came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocker {
    pub outcome: u32,
    pub is_guess: bool,
}

/// Each node's neighbours in one direction.
struct Graph(Vec<Vec<u32>>);

impl Graph {
    fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32)>) -> Self {
        let mut next = vec![Vec::new(); nodes];
        edges.for_each(|(from, to)| next[from as usize].push(to));
        Self(next)
    }

    /// Goes breadth first from `starts` to the nodes that `enter` accepts, each with the label of
    /// the node that led to it. `enter` must accept a node only once.
    fn flood<T: Copy>(
        &self,
        starts: impl IntoIterator<Item = (usize, T)>,
        mut enter: impl FnMut(usize, T) -> bool,
    ) {
        let mut queue: VecDeque<_> = starts.into_iter().collect();
        while let Some((node, label)) = queue.pop_front() {
            let next = self.0[node].iter().map(|&next| (next as usize, label));
            queue.extend(next.filter(|&(next, label)| enter(next, label)));
        }
    }
}

/// Each site's blocker. `covered` is by outcome, `reached` is by site, and `function` identifies
/// a site's function.
pub fn find<F: PartialEq>(
    sites: &[Site],
    flow: &[(u32, u32)],
    covered: &[bool],
    reached: &[bool],
    function: impl Fn(usize) -> Option<F>,
) -> Vec<Option<Blocker>> {
    let outcomes = covered.len();
    let nodes = flow.iter().map(|&(from, to)| from.max(to) as usize + 1).fold(outcomes, usize::max);
    let forward = Graph::new(nodes, flow.iter().copied());
    let backward = Graph::new(nodes, flow.iter().map(|&(from, to)| (to, from)));
    let decides = |node: usize| node < outcomes && sites[node / 2].1 != Role::Other;
    let was_reached = |node: usize| decides(node) && reached[node / 2];

    // What lies between two covered outcomes has probably run.
    let [after, before] = [&forward, &backward].map(|graph| {
        let mut seen = vec![false; nodes];
        let starts = (0..outcomes).filter(|&node| decides(node) && covered[node]);
        graph.flood(starts.map(|node| (node, ())), |node, ()| {
            !decides(node) && !std::mem::replace(&mut seen[node], true)
        });
        seen
    });
    let spread = |blockers: &mut [Option<Blocker>], starts: Vec<(usize, Blocker)>| {
        forward.flood(starts, |node, blocker| {
            let has_run = was_reached(node) || (after[node] && before[node]);
            let is_new = !has_run && blockers[node].is_none();
            if is_new {
                blockers[node] = Some(blocker);
            }
            is_new
        });
    };

    let mut blockers = vec![None; nodes];
    let is_open = |node: usize| {
        was_reached(node) && !covered[node] && sites[node / 2].is_branch(node % 2 == 1)
    };
    let open: Vec<_> = (0..outcomes)
        .filter(|&node| is_open(node))
        .map(|node| (node, Blocker { outcome: node as u32, is_guess: false }))
        .collect();
    open.iter().for_each(|&(node, blocker)| blockers[node] = Some(blocker));
    spread(&mut blockers, open);

    for _ in 0..GUESSING_ROUNDS {
        let (mut last, mut has_guessed) = (None, false);
        for site in (0..sites.len()).filter(|&site| decides(2 * site)) {
            let both = [2 * site, 2 * site + 1];
            if let Some(blocker) = both.iter().find_map(|&node| blockers[node]) {
                last = Some((site, blocker));
            } else if let Some((earlier, blocker)) = last
                && !was_reached(2 * site)
                && function(site).is_some_and(|own| Some(own) == function(earlier))
            {
                let guess = Blocker { is_guess: true, ..blocker };
                both.iter().for_each(|&node| blockers[node] = Some(guess));
                spread(&mut blockers, both.map(|node| (node, guess)).to_vec());
                has_guessed = true;
            }
        }
        if !has_guessed {
            break;
        }
    }
    (0..outcomes).step_by(2).map(|node| blockers[node].filter(|_| !was_reached(node))).collect()
}
