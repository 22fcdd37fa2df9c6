//! The state of every branch: a test that takes it, or why none does.

use std::collections::HashMap;

use serde::Serialize;
use slalom_model::Outcome;

use super::blockers;
use super::data::{Comparison, Data, Obstacle, Place, Role, Site};
use super::operands::Closest;

/// Its place, its outcome, what holds when it is taken, and its state.
#[derive(Debug, Serialize)]
pub struct Branch(pub Place, pub u32, pub String, pub State);

#[derive(Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// The test with this index takes it.
    Test(usize),
    /// Tests came to its decision, which never went this way.
    Stuck(Box<Stuck>),
    /// No test came to its decision. The outcome that is in the way, and whether that is a guess.
    Unreached(Option<(u32, bool)>),
}

#[derive(Debug, Serialize)]
pub struct Stuck {
    /// A test that comes to the decision.
    test: usize,
    depends: Option<bool>,
    closest: Option<Closest>,
}

/// Every branch, in the order of the source.
pub fn list(data: &Data) -> Vec<Branch> {
    let mut tests = vec![None; 2 * data.sites.len()];
    for (index, test) in data.tests.iter().enumerate() {
        test.outcomes.iter().for_each(|&outcome| tests[outcome as usize] = Some(index));
    }
    let covered: Vec<_> = tests.iter().map(Option::is_some).collect();
    let visitors = visitors(&data.sites, &tests);
    let reached: Vec<_> = visitors.iter().map(Option::is_some).collect();
    let mut functions = HashMap::new();
    for (index, function) in data.functions.iter().enumerate() {
        let lines = function.lines.iter().map(|&line| data.lines[line as usize]);
        functions.extend(lines.map(|line| ((line.0, line.1), index)));
    }
    let blockers = blockers::find(&data.sites, &data.flow, &covered, &reached, |site| {
        let Place(file, line, _) = data.sites[site].0;
        functions.get(&(file, line))
    });
    let obstacles = obstacles(data, &covered);

    let mut branches = Vec::new();
    for (id, site @ &Site(place, _, comparison)) in (0..).zip(&data.sites) {
        for direction in [true, false].into_iter().filter(|&direction| site.is_branch(direction)) {
            let outcome = Outcome::new(id, direction);
            let state = match (tests[outcome.index()], visitors[id as usize]) {
                (Some(test), _) => State::Test(test),
                (None, Some(test)) => {
                    let obstacle = obstacles.get(&outcome.0);
                    // The last case's operands say nothing of how near the default was.
                    let is_default = !direction && follows_case(&data.sites, id as usize);
                    let comparison = comparison.filter(|_| !is_default);
                    let closest = obstacle
                        .zip(comparison)
                        .map(|(&Obstacle(_, l, r, _), one)| one.closest(direction, (l, r)));
                    let depends = obstacle.and_then(|obstacle| obstacle.3);
                    State::Stuck(Box::new(Stuck { test, depends, closest }))
                }
                (None, None) => {
                    State::Unreached(blockers[id as usize].map(|one| (one.outcome, one.is_guess)))
                }
            };
            branches.push(Branch(place, outcome.0, label(&data.sites, outcome), state));
        }
    }
    branches.sort_by_key(|branch| branch.0);
    branches
}

/// For each site, a test that comes to it. One that comes to a switch comes to all its cases.
fn visitors(sites: &[Site], tests: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut visitors: Vec<_> = tests.chunks(2).map(|both| both[0].or(both[1])).collect();
    for site in (0..sites.len()).filter(|&site| follows_case(sites, site)) {
        visitors[site] = visitors[site].or(visitors[site - 1]);
    }
    visitors
}

/// The obstacles by outcome. Where a switch always takes an earlier case, the search has none for
/// the later ones, whose value is the same.
fn obstacles(data: &Data, covered: &[bool]) -> HashMap<u32, Obstacle> {
    let mut obstacles: HashMap<_, _> = data.obstacles.iter().map(|&one| (one.0, one)).collect();
    for (site, &Site(_, _, comparison)) in (0..).zip(&data.sites) {
        let [passed, matched] = [false, true].map(|direction| Outcome::new(site, direction));
        if follows_case(&data.sites, site as usize)
            && !covered[passed.index()]
            && !covered[matched.index()]
            && let Some(&Obstacle(_, value, _, depends)) = obstacles.get(&(passed.0 - 2))
            && let Some(Comparison(_, _, Some(case))) = comparison
        {
            obstacles.extend(
                [passed, matched].map(|one| (one.0, Obstacle(one.0, value, case, depends))),
            );
        }
    }
    obstacles
}

fn follows_case(sites: &[Site], site: usize) -> bool {
    sites[..site].last().is_some_and(|last| last.1 == Role::Case && last.0 == sites[site].0)
}

fn label(sites: &[Site], outcome: Outcome) -> String {
    let (index, direction) = (outcome.site() as usize, outcome.direction());
    let Site(_, role, comparison) = sites[index];
    let Some(comparison) = comparison else { return direction.to_string() };
    let is_case = role == Role::Case || follows_case(sites, index);
    match comparison.constant().filter(|_| is_case) {
        Some(constant) if direction => format!("case {constant}"),
        Some(_) => "default".into(),
        None => comparison.label(direction),
    }
}
