//! The report's search: select a node and an analysis (Alg. 3), run it, and repeat.

use slalom_model::search::{Halt, Part, Stop, Verdict};

use crate::binary_descent::BinaryDescent;
use crate::bitshare::Bitshare;
use crate::objective::Objective;
use crate::path::Path;
use crate::recovery::Recovery;
use crate::runner::{Runner, Spent, State, TreeRunner};
use crate::selection::Selection;
use crate::sensitivity::Sensitivity;
use crate::tree::{NodeId, Tree};
use crate::typed_descent::TypedDescent;
use crate::{optimizer, replanting};

/// How often a search that has run out of nodes starts again while branches are left.
const RESTARTS: usize = 16;

/// The report's search.
pub struct Fuzzer {
    state: State,
    analyses: Analyses,
}

impl Fuzzer {
    /// A search whose tree is empty.
    pub fn new(engine: &dyn Runner<'_>) -> Self {
        let state = State::new(engine.program(), engine.config().seed);
        Self { state, analyses: Analyses::default() }
    }

    /// Runs an input, and maps its trace into the tree.
    pub fn map(&mut self, engine: &mut dyn Runner<'_>, input: &[u8]) -> Result<(), Stop> {
        TreeRunner::new(engine, &mut self.state).map(input)
    }

    /// Runs the fuzzing loop and then the optimizer, until there is nothing left to try.
    pub fn run(&mut self, engine: &mut dyn Runner<'_>) -> Result<(), Stop> {
        let runner = &mut TreeRunner::new(engine, &mut self.state);
        let result = fuzz(runner, &mut self.analyses);
        self.analyses.abandon(runner)?;
        result.and_then(|()| runner.engine.check())
    }
}

/// The optimizer gets its turn when no node is left, or else just before the budget ends.
fn fuzz(runner: &mut TreeRunner<'_, '_>, analyses: &mut Analyses) -> Result<(), Stop> {
    let (mut optimized, mut restarts) = (false, 0);
    loop {
        while let Some(input) = runner.engine.imported()? {
            runner.map(&input)?;
        }
        if !optimized && optimizer::is_due(runner) {
            optimizer::run(runner)?;
            optimized = true;
        }
        if analyses.advance(runner)? {
            continue;
        }
        optimizer::run(runner)?;
        let covered = runner.engine.has_all_branches();
        let hopeless = runner.state.tree.len() == 0;
        if covered || hopeless || restarts == RESTARTS || !runner.is_enabled(Part::Recovery) {
            return Ok(());
        }
        restarts += 1;
        analyses.restarted = true;
        analyses.replant(runner)?;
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

/// Selects and runs one analysis after another. It can be left after any slice of one.
#[derive(Default)]
pub(crate) struct Analyses {
    selection: Selection,
    bitshare: Bitshare,
    recovery: Recovery,
    active: Option<Active>,
    /// Whether the report's selection has run out once, so that any open node will do.
    restarted: bool,
}

impl Analyses {
    /// Does one slice of work. Returns false when there is no node left to work on.
    pub fn advance(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<bool, Stop> {
        let mut active = match self.active.take() {
            Some(active) => active,
            None => match self.select(runner)? {
                Some(active) => active,
                None => return Ok(false),
            },
        };
        runner.engine.begin(active.part);
        let start = runner.engine.spent();
        let result = self.work(runner, &mut active);
        let slice = runner.engine.spent().since(start);
        active.spent.executions += slice.executions;
        active.spent.finds += slice.finds;
        match result {
            Ok(Some(verdict)) => self.finish(runner, active, verdict)?,
            Ok(None) => self.active = Some(active),
            Err(stop) => {
                self.active = Some(active);
                return Err(stop);
            }
        }
        Ok(true)
    }

    /// Books the analysis that was running when the search ended.
    pub fn abandon(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<(), Stop> {
        let Some(Active { part, node, spent, .. }) = self.active.take() else { return Ok(()) };
        let tree = &runner.state.tree;
        let verdict =
            if part != Part::Sensitivity && tree.ids.is_covered(tree[node].id) && spent.finds > 0 {
                Verdict::Flipped
            } else {
                Verdict::Interrupted
            };
        runner.book(part, tree.ids.site(tree[node].id), spent, verdict)
    }

    /// Alg. 3. Analyses that are turned off, or have nothing to try, count as done.
    fn select(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<Option<Active>, Stop> {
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
            let spent = Spent::default();
            return Ok(Some(Active {
                part,
                node,
                analysis: None,
                started_at: runner.executions(),
                spent,
            }));
        }
    }

    fn next_node(&mut self, runner: &mut TreeRunner<'_, '_>) -> Option<NodeId> {
        loop {
            if let Some(node) = self.selection.next(runner) {
                return Some(node);
            }
            let retry = runner.is_enabled(Part::Recovery);
            if !(retry && self.recovery.retry(&mut runner.state.tree, &mut self.selection)) {
                return self.restarted.then(|| self.selection.any_open(runner))?;
            }
        }
    }

    fn replant(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<(), Stop> {
        (self.selection, self.recovery) = Default::default();
        replanting::replant(runner)
    }

    fn work(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        active: &mut Active,
    ) -> Result<Option<Verdict>, Stop> {
        let (objective, result) = match &mut active.analysis {
            None => return Self::prepare(runner, active),
            Some(Analysis::Sensitivity(sensitivity)) => {
                return Ok(sensitivity.advance(runner)?.then_some(Verdict::Finished));
            }
            Some(Analysis::Bitshare(objective)) => {
                let result = self.bitshare.run(runner, objective);
                (objective, result)
            }
            Some(Analysis::Typed(objective, descent)) => {
                let result = descent.advance(runner, objective);
                (objective, result)
            }
            Some(Analysis::Binary(objective, descent)) => {
                let result = descent.advance(runner, objective);
                (objective, result)
            }
        };
        match result {
            Ok(()) => Ok(None),
            Err(Halt::Stop(stop)) => Err(stop),
            Err(Halt::Spent) => objective.conclude(runner).map(Some),
            Err(Halt::Flipped(input)) => {
                if active.part != Part::Bitshare {
                    self.bitshare.learn(objective, &input);
                }
                runner.map(&input).map(|()| Some(Verdict::Flipped))
            }
        }
    }

    fn prepare(
        runner: &mut TreeRunner<'_, '_>,
        active: &mut Active,
    ) -> Result<Option<Verdict>, Stop> {
        let path = Path::towards(runner, active.node)?;
        // Sensitivity still serves the nodes above one that is no longer reached.
        let usable = |path: &Path| path.node == active.node || active.part == Part::Sensitivity;
        let Some(path) = path.filter(usable) else { return Ok(Some(Verdict::Failed)) };
        if active.part == Part::Sensitivity {
            active.analysis = Some(Analysis::Sensitivity(Sensitivity::new(path)));
            return Ok(None);
        }
        let objective = Objective::new(runner, path);
        active.analysis = Some(if active.part == Part::Bitshare {
            Analysis::Bitshare(objective)
        } else if let Some(descent) = TypedDescent::new(runner, &objective) {
            Analysis::Typed(objective, descent)
        } else {
            active.part = Part::BinaryDescent;
            let descent = BinaryDescent::new(&objective);
            Analysis::Binary(objective, descent)
        });
        Ok((!runner.is_enabled(active.part)).then_some(Verdict::Failed))
    }

    fn finish(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        active: Active,
        verdict: Verdict,
    ) -> Result<(), Stop> {
        let Active { part, node, started_at, spent, .. } = active;
        let tree = &mut runner.state.tree;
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
        if runner.is_enabled(part) { runner.book(part, site, spent, verdict) } else { Ok(()) }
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
