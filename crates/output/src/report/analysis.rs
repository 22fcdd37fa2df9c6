//! What the page and the LCOV file both show, worked out from a run's data.

use std::collections::HashMap;

use serde_json::Value;

use super::branches::{self, Branch};
use super::data::{Data, Function, Place};
use super::decisions::Decision;
use super::directives::Directives;

/// The results of one run, ready to be written.
pub struct Report {
    pub(crate) data: Data,
    pub(crate) branches: Vec<Branch>,
    /// For each file, the first and last line of each function that is out of the entry's reach.
    pub(crate) unmeasured: Vec<Vec<(u32, u32)>>,
    /// For each finding, where it is, and then where each frame of its stack is.
    pub(crate) findings: Vec<Vec<Option<Place>>>,
    /// Each mutant that the unit tests pass with: where it is, its change, and whether any runs its line.
    pub(crate) survivors: Vec<(Place, String, bool)>,
}

impl Report {
    /// Places everything in the text that there is, and explains the uncovered branches.
    pub fn new(mut data: Data) -> Self {
        let directives = Directives::new(&data.files, &data.invocation);
        let mut previous = Place(0, 0, 0);
        for site in &mut data.sites {
            site.0 = directives.resolve(site.0, site.2.is_some(), previous);
            previous = site.0;
        }
        for line in &mut data.lines {
            (line.0, line.1) = directives.resolve_line(line.0, line.1);
        }
        for Function { place, .. } in &mut data.functions {
            (place.0, place.1) = directives.resolve_line(place.0, place.1);
        }
        data.functions.sort_by_key(|function| function.place);
        for Decision { place, .. } in &mut data.decisions {
            (place.0, place.1) = directives.resolve_line(place.0, place.1);
        }
        data.decisions.sort_by_key(|decision| decision.place);
        let files: HashMap<_, _> =
            data.files.iter().map(|file| data.invocation.path(&file.name)).zip(0..).collect();
        let locate = |(name, line, column): (&str, u32, u32)| {
            let place = Place(*files.get(&data.invocation.path(name))?, line, column);
            Some(directives.resolve(place, false, Place(0, 0, 0)))
        };
        let findings = places_of_findings(&data.summary)
            .map(|places| places.map(|place| place.and_then(locate)).collect())
            .collect();

        let survivor = |one: &Value| {
            Some((locate(place(one)?)?, one["change"].as_str()?.to_owned(), one["reached"] == true))
        };
        let mut survivors: Vec<_> = items(&data.summary["unit_tests"]["mutants"]["survivors"])
            .filter_map(survivor)
            .collect();
        survivors.sort();

        let (branches, unmeasured) = (branches::list(&data), out_of_reach(&data));
        Self { data, branches, unmeasured, findings, survivors }
    }
}

fn out_of_reach(data: &Data) -> Vec<Vec<(u32, u32)>> {
    let mut ranges = vec![Vec::new(); data.files.len()];
    for function in data.functions.iter().filter(|function| function.tests.is_none()) {
        let Place(file, first, _) = function.place;
        let lines = function.lines.iter().map(|&line| data.lines[line as usize]);
        let last = lines.filter(|line| line.0 == file).map(|line| line.1).fold(first, u32::max);
        ranges[file as usize].push((first, last));
    }
    ranges
}

/// For each finding in a summary, its file, line and column, and then those of each frame.
pub(crate) fn places_of_findings(
    summary: &Value,
) -> impl Iterator<Item = impl Iterator<Item = Option<(&str, u32, u32)>>> {
    items(&summary["findings"])
        .map(|finding| std::iter::once(finding).chain(items(&finding["stack"])).map(place))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn place(item: &Value) -> Option<(&str, u32, u32)> {
    let number = |name| u32::try_from(item.get(name)?.as_u64()?).ok();
    Some((
        item["file"].as_str()?,
        number("line").filter(|&line| line > 0)?,
        number("column").unwrap_or(0),
    ))
}
