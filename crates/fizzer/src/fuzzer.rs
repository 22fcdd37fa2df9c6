//! The report's search: select a node and an analysis (Alg. 3), run it, and repeat.

use slalom_model::search::{Halt, Part, Stop, Verdict};

use crate::bitshare::Bitshare;
use crate::objective::Objective;
use crate::path::Path;
use crate::recovery::Recovery;
use crate::runner::{Runner, State, TreeRunner};
use crate::selection::Selection;
use crate::tree::{NodeId, Tree};
use crate::typed_descent::TypedDescent;
use crate::{binary_descent, optimizer, pause, replanting, sensitivity};

/// How often a search that has run out of nodes starts again while branches are left.
const RESTARTS: usize = 16;

/// The report's search.
pub struct Fuzzer(State);

impl Fuzzer {
    /// A search whose tree is empty.
    pub fn new(engine: &dyn Runner<'_>) -> Self {
        Self(State::new(engine.program(), engine.config().seed))
    }

    /// Runs an input, and maps its trace into the tree.
    pub fn map(&mut self, engine: &mut dyn Runner<'_>, input: &[u8]) -> Result<(), Stop> {
        TreeRunner::new(engine, &mut self.0).map(input)
    }

    /// Runs the fuzzing loop until there is nothing left to try. The optimizer gets its turn when
    /// no node is left, or else just before the budget ends.
    pub fn run(mut self, engine: &mut dyn Runner<'_>) -> Result<(), Stop> {
        let runner = &mut TreeRunner::new(engine, &mut self.0);
        let mut analyses = Analyses::default();
        loop {
            while analyses.run_next(runner)? {}
            optimizer::run(runner)?;
            let covered = runner.engine.has_all_branches();
            let hopeless = runner.state.tree.len() == 0;
            let may_restart = analyses.restarts < RESTARTS && runner.is_enabled(Part::Recovery);
            if covered || hopeless || !may_restart {
                return runner.engine.check();
            }
            analyses.restarts += 1;
            analyses.replant(runner)?;
        }
    }
}

/// Selects and runs one analysis after another.
#[derive(Default)]
pub(crate) struct Analyses {
    selection: Selection,
    bitshare: Bitshare,
    recovery: Recovery,
    /// How often the report's selection has run out. From the first time on, any open node will do.
    restarts: usize,
}

impl Analyses {
    /// Runs one analysis, and books it. Returns false when there is no node left to work on.
    pub fn run_next(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<bool, Stop> {
        pause::catch_up(runner)?;
        let Some((mut part, node)) = self.select(runner)? else { return Ok(false) };
        let started_at = runner.executions();
        runner.engine.begin(part);
        runner.start = runner.engine.spent();
        let result = self.analyse(runner, &mut part, node);
        let (spent, id) = (runner.engine.spent().since(runner.start), runner.state.tree[node].id);
        let tree = &mut runner.state.tree;
        let verdict = match result {
            Ok(verdict) => {
                self.mark_done(tree, part, node);
                if verdict == Verdict::Failed
                    && ![Part::Sensitivity, Part::Bitshare].contains(&part)
                {
                    self.recovery.note_failure(node, started_at);
                }
                verdict
            }
            // The search may have ended because of what the analysis has just found.
            Err(_) if part != Part::Sensitivity && tree.ids.is_covered(id) && spent.finds > 0 => {
                Verdict::Flipped
            }
            Err(_) => Verdict::Interrupted,
        };
        let site = tree.ids.site(id);
        if runner.is_enabled(part) || result.is_err() {
            runner.book(part, site, spent, verdict)?;
        }
        result.map(|_| true)
    }

    /// Alg. 3. Analyses that are turned off, or have nothing to try, count as done.
    fn select(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<Option<(Part, NodeId)>, Stop> {
        loop {
            runner.engine.check()?;
            if runner.state.tree.fullness() >= 1.0 {
                self.replant(runner)?;
            }
            let Some(mut node) = self.next_node(runner) else { return Ok(None) };
            let tree = &runner.state.tree;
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
                && !(runner.is_enabled(part) && self.bitshare.has_vectors(tree, node))
            {
                runner.state.tree[node].bitshare_done = true;
                continue;
            }
            return Ok(Some((part, node)));
        }
    }

    fn next_node(&mut self, runner: &mut TreeRunner<'_, '_>) -> Option<NodeId> {
        loop {
            if let Some(node) = self.selection.next(runner) {
                return Some(node);
            }
            let retry = runner.is_enabled(Part::Recovery);
            if !(retry && self.recovery.retry(&mut runner.state.tree, &mut self.selection)) {
                return (self.restarts > 0).then(|| self.selection.any_open(runner))?;
            }
        }
    }

    fn replant(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<(), Stop> {
        (self.selection, self.recovery) = Default::default();
        replanting::replant(runner)
    }

    /// `part` becomes the binary descent if the node's input does not suit the typed one.
    fn analyse(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        part: &mut Part,
        node: NodeId,
    ) -> Result<Verdict, Stop> {
        let mut objective = match Path::towards(runner, node)? {
            // Sensitivity still serves the nodes above one that is no longer reached.
            Some(path) if *part == Part::Sensitivity => {
                return sensitivity::run(runner, &path).map(|()| Verdict::Finished);
            }
            Some(path) if path.node == node => Objective::new(runner, path),
            _ => return Ok(Verdict::Failed),
        };
        let result = if *part == Part::Bitshare {
            self.bitshare.run(runner, &mut objective)
        } else {
            let typed = TypedDescent::new(runner, &objective);
            *part = if typed.is_some() { Part::TypedDescent } else { Part::BinaryDescent };
            match typed {
                _ if !runner.is_enabled(*part) => return Ok(Verdict::Failed),
                Some(typed) => typed.run(runner, &mut objective),
                None => binary_descent::run(runner, &mut objective),
            }
        };
        match result {
            Ok(()) | Err(Halt::Spent) => objective.conclude(runner),
            Err(Halt::Stop(stop)) => Err(stop),
            Err(Halt::Flipped(input)) => {
                if *part != Part::Bitshare {
                    self.bitshare.learn(&objective, &input);
                }
                runner.map(&input).map(|()| Verdict::Flipped)
            }
        }
    }

    fn mark_done(&mut self, tree: &mut Tree, part: Part, node: NodeId) {
        match part {
            Part::Sensitivity => {
                for above in tree.path(node) {
                    let was_done = std::mem::replace(&mut tree[above].sensitivity_done, true);
                    self.selection.after_sensitivity(tree, above, was_done);
                }
            }
            Part::Bitshare => tree[node].bitshare_done = true,
            _ => tree[node].descent_done = true,
        }
        tree.close_upwards(node);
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
