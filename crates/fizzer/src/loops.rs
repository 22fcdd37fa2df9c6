//! Loop detection (§6.1, Alg. 5) and loop heads (Alg. 6). A loop is a repetition of an ID.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::Id;
use crate::tree::{NodeId, Tree};

/// The classes of input sizes are 1, 2, 4, ... 1024 bytes.
const SIZE_CLASSES: usize = 11;

/// One loop on a path, as positions on that path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Boundary {
    /// The first node that belongs to the loop.
    pub entry: usize,
    /// The last visit of its head.
    pub exit: usize,
    /// The node after that.
    pub successor: usize,
}

/// The loops on one path.
#[derive(Debug, Default)]
pub(crate) struct Loops {
    pub boundaries: Vec<Boundary>,
    pub heads: FxHashSet<Id>,
    /// Pairs of a head and an ID in its body.
    pub bodies: FxHashSet<(Id, Id)>,
}

impl Loops {
    /// Alg. 5, on the IDs of a path. It goes backwards, since a loop is left only at its head.
    pub fn along(path: &[Id]) -> Self {
        let mut loops = Self::default();
        // The last visit of each ID that is not yet known to be in a body, and its boundary.
        let mut stack: Vec<(usize, Option<usize>)> = Vec::new();
        let mut places: FxHashMap<Id, usize> = FxHashMap::default();
        for (at, &id) in path.iter().enumerate().rev() {
            let place = *places.entry(id).or_insert(stack.len());
            let Some((exit, boundary)) = stack.get_mut(place) else {
                stack.push((at, None));
                continue;
            };
            match *boundary {
                Some(index) => loops.boundaries[index].entry = at,
                None => {
                    *boundary = Some(loops.boundaries.len());
                    let successor = (*exit + 1).min(path.len() - 1);
                    loops.boundaries.push(Boundary { entry: at, exit: *exit, successor });
                    loops.heads.insert(id);
                }
            }
            for (inside, _) in stack.drain(place + 1..) {
                loops.bodies.insert((id, path[inside]));
                places.remove(&path[inside]);
            }
        }
        for boundary in &mut loops.boundaries {
            let head = path[boundary.exit];
            let inside = |&&id: &&Id| id == head || loops.bodies.contains(&(head, id));
            boundary.entry -= path[..boundary.entry].iter().rev().take_while(inside).count();
        }
        loops
    }

    /// The loops on a path of the tree.
    pub fn of(tree: &Tree, path: &[NodeId]) -> Self {
        Self::along(&path.iter().map(|&node| tree[node].id).collect::<Vec<_>>())
    }
}

/// Alg. 6: of the open loop heads on the path to `node`, the first in each class of input size.
pub(crate) fn heads(tree: &Tree, node: NodeId) -> Vec<NodeId> {
    let path = tree.path(node);
    let loops = Loops::of(tree, &path);
    let mut first = [None; SIZE_CLASSES];
    for &node in
        path.iter().filter(|&&node| tree[node].is_open() && loops.heads.contains(&tree[node].id))
    {
        first[size_class(tree[node].bytes_read).ilog2() as usize].get_or_insert(node);
    }
    first.into_iter().flatten().collect()
}

/// The power of two, up to 1024, that is nearest to an input size.
pub(crate) fn size_class(bytes: u32) -> u32 {
    let bytes = bytes.clamp(1, 1 << (SIZE_CLASSES - 1));
    let below = 1 << bytes.ilog2();
    if bytes - below <= below / 2 { below } else { 2 * below }
}

/// How far a node's size class is from that of half the longest input (Alg. 7 and 8).
pub(crate) fn distance_from_middle(tree: &Tree, node: NodeId) -> u32 {
    size_class(tree[node].bytes_read).abs_diff(size_class(tree.most_bytes_read / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_found_once_however_often_it_repeats() {
        let loops = Loops::along(&[0, 1, 2, 1, 3, 1, 2, 1, 4]);
        assert_eq!(loops.boundaries, [Boundary { entry: 1, exit: 7, successor: 8 }]);
        assert_eq!(loops.bodies, [(1, 2), (1, 3)].into_iter().collect());
    }

    #[test]
    fn a_loop_that_starts_with_its_body_is_entered_there() {
        let loops = Loops::along(&[0, 2, 1, 2, 1, 4]);
        assert_eq!(loops.boundaries, [Boundary { entry: 1, exit: 4, successor: 5 }]);
    }

    #[test]
    fn a_head_with_an_empty_body_is_a_head() {
        assert_eq!(Loops::along(&[7, 7, 7]).heads, [7].into_iter().collect());
    }

    #[test]
    fn sizes_go_to_the_nearest_class() {
        let classes = [0, 1, 3, 6, 7, 1000, 1004, 50_000].map(size_class);
        assert_eq!(classes, [1, 1, 2, 4, 8, 1024, 1024, 1024]);
    }
}
