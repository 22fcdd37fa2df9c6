//! What the page and the LCOV file both show, worked out from a run's data.

use std::collections::HashMap;

use serde_json::Value;

use super::branches::{self, Branch};
use super::data::{Data, Function, Place};
use super::directives::Directives;
use super::functions::{self, Body};

/// The results of one run, ready to be written.
pub struct Report {
    pub(crate) data: Data,
    pub(crate) branches: Vec<Branch>,
    /// For each file, the first and last line of each function that is out of the entry's reach.
    pub(crate) unmeasured: Vec<Vec<(u32, u32)>>,
    /// For each finding, where it is, and then where each frame of its stack is.
    pub(crate) findings: Vec<Vec<Option<Place>>>,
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
        let files: HashMap<_, _> =
            data.files.iter().map(|file| data.invocation.path(&file.name)).zip(0..).collect();
        let locate = |(name, line, column)| {
            let place = Place(*files.get(&data.invocation.path(name))?, line, column);
            Some(directives.resolve(place, false, Place(0, 0, 0)))
        };
        let findings = places_of_findings(&data.summary)
            .map(|places| places.map(|place| place.and_then(locate)).collect())
            .collect();

        let texts = data.files.iter().map(|file| file.text.as_deref().unwrap_or_default());
        let bodies: Vec<_> = texts.map(functions::bodies).collect();
        let branches = branches::list(&data, &bodies);
        let unmeasured = match data.functions.is_empty() {
            true => without_sites(&data, &bodies),
            false => out_of_reach(&data, &bodies),
        };
        Self { data, branches, unmeasured, findings }
    }
}

/// Each goes on to the closing brace, which need not be a statement.
fn out_of_reach(data: &Data, bodies: &[Vec<Body>]) -> Vec<Vec<(u32, u32)>> {
    let mut ranges = vec![Vec::new(); data.files.len()];
    for function in data.functions.iter().filter(|function| function.tests.is_none()) {
        let Place(file, first, _) = function.place;
        let lines = function.lines.iter().map(|&line| data.lines[line as usize]);
        let last = lines.filter(|line| line.0 == file).map(|line| line.1).fold(first, u32::max);
        let bodies = &bodies[file as usize];
        let body = bodies.get(bodies.partition_point(|body| body.last < last));
        let last = body.filter(|body| body.first <= last).map_or(last, |body| body.last);
        ranges[file as usize].push((first, last));
    }
    ranges
}

/// For data that lists no functions: those that seem to branch, yet have no site.
fn without_sites(data: &Data, bodies: &[Vec<Body>]) -> Vec<Vec<(u32, u32)>> {
    let mut lines: Vec<_> = data.sites.iter().map(|site| (site.0.0, site.0.1)).collect();
    lines.sort_unstable();
    let in_file = |(file, bodies): (u32, &Vec<Body>)| {
        let has_site = |body: &Body| {
            let next = lines.get(lines.partition_point(|&line| line < (file, body.first)));
            next.is_some_and(|&line| line <= (file, body.last))
        };
        let silent = bodies.iter().filter(|body| body.decides && !has_site(body));
        silent.map(|body| (body.first, body.last)).collect()
    };
    (0..).zip(bodies).map(in_file).collect()
}

/// For each finding in a summary, its file, line and column, and then those of each frame.
pub(crate) fn places_of_findings(
    summary: &Value,
) -> impl Iterator<Item = impl Iterator<Item = Option<(&str, u32, u32)>>> {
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
    items(&summary["findings"])
        .map(|finding| std::iter::once(finding).chain(items(&finding["stack"])).map(place))
}
