//! The report's search: select a node and an analysis (Alg. 3), run it, and repeat.

mod binary_descent;
mod bitshare;
mod cache;
mod loops;
mod monte_carlo;
mod objective;
mod optimizer;
mod path;
mod pivots;
mod recovery;
mod replanting;
mod selection;
mod sensitivity;
#[cfg(test)]
mod tests;
mod twins;
mod typed_descent;

use self::binary_descent::BinaryDescent;
use self::bitshare::Bitshare;
use self::objective::Objective;
use self::path::Path;
use self::recovery::Recovery;
use self::selection::Selection;
use self::sensitivity::Sensitivity;
use self::typed_descent::TypedDescent;
use crate::probe::{Halt, Probe, Spent, Stop};
use crate::tree::{NodeId, Tree};
use crate::{Part, StopReason, Verdict};

/// How often a search that has run out of nodes starts again while branches are left.
const RESTARTS: usize = 16;

/// Runs the fuzzing loop and then the optimizer.
pub(crate) fn search(probe: &mut Probe<'_>) -> Result<StopReason, Stop> {
    let mut classic = Classic::default();
    let result = fuzz(probe, &mut classic);
    classic.abandon(probe)?;
    result?;
    probe.check()?;
    Ok(StopReason::Exhausted)
}

/// The optimizer gets its turn when no node is left, or else just before the budget ends.
fn fuzz(probe: &mut Probe<'_>, classic: &mut Classic) -> Result<(), Stop> {
    let (mut optimized, mut restarts) = (false, 0);
    loop {
        probe.hear_team()?;
        if !optimized && optimizer::is_due(probe) {
            optimizer::run(probe)?;
            optimized = true;
        }
        if classic.advance(probe)? {
            continue;
        }
        optimizer::run(probe)?;
        let covered = probe.known.keeper.progress.branches == probe.program.branches();
        let hopeless = probe.known.tree.len() == 0;
        if covered || hopeless || restarts == RESTARTS || !probe.is_enabled(Part::Recovery) {
            return Ok(());
        }
        restarts += 1;
        classic.restarted = true;
        classic.replant(probe)?;
    }
}

/// The state of one analysis between slices of its work.
enum Analysis {
    Sensitivity(Sensitivity),
    Bitshare(Objective),
    Typed(Objective, TypedDescent),
    Binary(Objective, BinaryDescent),
}

struct Active {
    part: Part,
    node: NodeId,
    /// `None` until the node's input has been run again.
    analysis: Option<Analysis>,
    started_at: u64,
    spent: Spent,
}

/// The fuzzing loop, which can be left after any slice and taken up later.
#[derive(Default)]
pub(crate) struct Classic {
    selection: Selection,
    bitshare: Bitshare,
    recovery: Recovery,
    active: Option<Active>,
    /// Whether the report's selection has run out once, so that any open node will do.
    restarted: bool,
}

impl Classic {
    /// Does one slice of work. Returns false when there is no node left to work on.
    pub fn advance(&mut self, probe: &mut Probe<'_>) -> Result<bool, Stop> {
        let mut active = match self.active.take() {
            Some(active) => active,
            None => match self.select(probe)? {
                Some(active) => active,
                None => return Ok(false),
            },
        };
        let start = probe.begin(active.part);
        let result = self.work(probe, &mut active);
        let slice = probe.since(start);
        active.spent.executions += slice.executions;
        active.spent.finds += slice.finds;
        match result {
            Ok(Some(verdict)) => self.finish(probe, active, verdict)?,
            Ok(None) => self.active = Some(active),
            Err(stop) => {
                self.active = Some(active);
                return Err(stop);
            }
        }
        Ok(true)
    }

    /// Books the analysis that was running when the search ended.
    pub fn abandon(&mut self, probe: &mut Probe<'_>) -> Result<(), Stop> {
        let Some(Active { part, node, spent, .. }) = self.active.take() else { return Ok(()) };
        let tree = &probe.known.tree;
        let verdict =
            if part != Part::Sensitivity && tree.ids.is_covered(tree[node].id) && spent.finds > 0 {
                Verdict::Flipped
            } else {
                Verdict::Interrupted
            };
        probe.book(part, Some(tree.ids.site(tree[node].id)), spent, verdict)
    }

    /// Alg. 3. Analyses that are turned off, or have nothing to try, count as done.
    fn select(&mut self, probe: &mut Probe<'_>) -> Result<Option<Active>, Stop> {
        loop {
            probe.check()?;
            if probe.known.tree.fullness() >= 1.0 {
                self.replant(probe)?;
            }
            let Some(mut node) = self.next_node(probe) else { return Ok(None) };
            let tree = &probe.known.tree;
            let part = if !tree[node].sensitivity_done {
                node = deepest_with_same_input(tree, node);
                Part::Sensitivity
            } else if !tree[node].bitshare_done {
                Part::Bitshare
            } else {
                // Which descent suits is known once the node's input has given its types.
                Part::TypedDescent
            };
            if part == Part::Bitshare
                && !(probe.is_enabled(part) && self.bitshare.has_vectors(tree, node))
            {
                probe.known.tree[node].bitshare_done = true;
                continue;
            }
            let spent = Spent { executions: 0, finds: 0 };
            return Ok(Some(Active {
                part,
                node,
                analysis: None,
                started_at: probe.executions,
                spent,
            }));
        }
    }

    fn next_node(&mut self, probe: &mut Probe<'_>) -> Option<NodeId> {
        loop {
            if let Some(node) = self.selection.next(probe) {
                return Some(node);
            }
            let retry = probe.is_enabled(Part::Recovery);
            if !(retry && self.recovery.retry(&mut probe.known.tree, &mut self.selection)) {
                return self.restarted.then(|| self.selection.any_open(probe))?;
            }
        }
    }

    fn replant(&mut self, probe: &mut Probe<'_>) -> Result<(), Stop> {
        (self.selection, self.recovery) = Default::default();
        replanting::replant(probe)
    }

    fn work(
        &mut self,
        probe: &mut Probe<'_>,
        active: &mut Active,
    ) -> Result<Option<Verdict>, Stop> {
        let (objective, result) = match &mut active.analysis {
            None => return Self::prepare(probe, active),
            Some(Analysis::Sensitivity(sensitivity)) => {
                return Ok(sensitivity.advance(probe)?.then_some(Verdict::Finished));
            }
            Some(Analysis::Bitshare(objective)) => {
                let result = self.bitshare.run(probe, objective);
                (objective, result)
            }
            Some(Analysis::Typed(objective, descent)) => {
                let result = descent.advance(probe, objective);
                (objective, result)
            }
            Some(Analysis::Binary(objective, descent)) => {
                let result = descent.advance(probe, objective);
                (objective, result)
            }
        };
        match result {
            Ok(()) => Ok(None),
            Err(Halt::Stop(stop)) => Err(stop),
            Err(Halt::Spent) => objective.conclude(probe).map(Some),
            Err(Halt::Flipped(input)) => {
                if active.part != Part::Bitshare {
                    self.bitshare.learn(objective, &input);
                }
                probe.map(&input).map(|()| Some(Verdict::Flipped))
            }
        }
    }

    fn prepare(probe: &mut Probe<'_>, active: &mut Active) -> Result<Option<Verdict>, Stop> {
        let path = Path::towards(probe, active.node)?;
        // Sensitivity still serves the nodes above one that is no longer reached.
        let usable = |path: &Path| path.node == active.node || active.part == Part::Sensitivity;
        let Some(path) = path.filter(usable) else { return Ok(Some(Verdict::Failed)) };
        if active.part == Part::Sensitivity {
            active.analysis = Some(Analysis::Sensitivity(Sensitivity::new(path)));
            return Ok(None);
        }
        let objective = Objective::new(probe, path);
        active.analysis = Some(if active.part == Part::Bitshare {
            Analysis::Bitshare(objective)
        } else if let Some(descent) = TypedDescent::new(probe, &objective) {
            Analysis::Typed(objective, descent)
        } else {
            active.part = Part::BinaryDescent;
            let descent = BinaryDescent::new(&objective);
            Analysis::Binary(objective, descent)
        });
        Ok((!probe.is_enabled(active.part)).then_some(Verdict::Failed))
    }

    fn finish(
        &mut self,
        probe: &mut Probe<'_>,
        active: Active,
        verdict: Verdict,
    ) -> Result<(), Stop> {
        let Active { part, node, started_at, spent, .. } = active;
        let tree = &mut probe.known.tree;
        match part {
            Part::Sensitivity => {
                for above in tree.path(node) {
                    let was_done = std::mem::replace(&mut tree[above].sensitivity_done, true);
                    self.selection.after_sensitivity(tree, above, was_done);
                }
            }
            Part::Bitshare => tree[node].bitshare_done = true,
            _ => {
                tree[node].descent_done = true;
                if verdict == Verdict::Failed {
                    self.recovery.note_failure(node, started_at);
                }
            }
        }
        tree.close_upwards(node);
        let site = tree.ids.site(tree[node].id);
        if probe.is_enabled(part) { probe.book(part, Some(site), spent, verdict) } else { Ok(()) }
    }
}

/// Lines 5 to 15 of Alg. 3: sensitivity of a deeper node that has read no more input costs the
/// same executions, and serves every node on the way.
fn deepest_with_same_input(tree: &Tree, start: NodeId) -> NodeId {
    let bytes_read = tree[start].bytes_read;
    let deeper = |&node: &NodeId| {
        let children = tree.children(node, true).chain(tree.children(node, false));
        // Of equal heights `max_by_key` takes the last, which is the false child.
        children
            .filter(|&child| tree[child].bytes_read == bytes_read)
            .max_by_key(|&child| tree[child].height)
    };
    std::iter::successors(Some(start), deeper).last().unwrap_or(start)
}
