//! Leaves out the assertions that do not hold in every plain build and every run.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use slalom_model::Statement;
use slalom_output::Extras;
use slalom_output::export::{Case, Format, Recipe, Regression, UnitFile, Units};
use slalom_output::text::counted;

use super::{commands, save, trial};
use crate::paths::canonical;
use crate::{Error, Session};

/// What sends the results of a program's tests to descriptor 3.
const REDIRECTION: &str = "__attribute__((constructor(100))) static void print_to_log(void) { if (!getenv(TEST_VARIABLE)) dup2(3, 1); }";

/// The numbers that have failed in each run: those of lines, or of tests.
struct Failures {
    runs: Vec<BTreeSet<usize>>,
    /// Whether the sources are as the run had them. If not, what always fails may be that change.
    is_unchanged: bool,
}

impl Failures {
    fn are_unstable(&self, numbers: Range<usize>) -> bool {
        let count =
            self.runs.iter().filter(|run| run.range(numbers.clone()).next().is_some()).count();
        count > 0 && (self.is_unchanged || count < self.runs.len())
    }
}

/// Confirms a recipe's assertions, unless that has been done, and saves the result.
pub fn confirm(
    recipe: &mut Recipe,
    cases: &[Case],
    extras: &Extras,
    session: &Session,
) -> Result<(), Error> {
    let Some(fingerprint) = &recipe.unconfirmed else { return Ok(()) };
    let (folder, out) =
        (commands::folder(recipe, &canonical(Path::new("."))).to_owned(), canonical(extras.dir()));
    let is_unchanged = fingerprint.holds(&folder);
    let found = |name: &String| {
        Some(folder.join(name))
            .filter(|it| it.exists())
            .map_or(name.clone(), |it| it.to_string_lossy().into())
    };
    let file = recipe.units.as_ref().map(|units| {
        let units = Units { includes: units.includes.iter().map(found).collect(), ..units.clone() };
        UnitFile::new(recipe, &units, &[], Format::Trial, "")
    });
    let cases: Vec<_> = cases
        .iter()
        .filter(|case| recipe.printed.contains_key(&case.input.name))
        .cloned()
        .collect();
    let (text, arguments): (_, [&[&str]; 2]) = match &file {
        Some(file) => (file.text.clone(), [&[], &["again"]]),
        // Sleeps take real time in the sandbox.
        None => (
            format!("{}\n{REDIRECTION}\n", Regression { recipe, cases: &cases, command: "" }),
            [&["--timeout", "1"]; 2],
        ),
    };

    session.monitor().note("Checking the tests under gcc and clang, at -O0 and -O2");
    let logs = match trial::run(recipe, (&text, arguments), (&folder, &out), session)? {
        Ok(logs) => logs,
        Err(why) => {
            let outcome = if file.is_some() {
                "some may fail there"
            } else {
                "they do not check what the program prints"
            };
            session.warn([format!(
                "the tests could not be tried in plain builds, so {outcome}: {why}"
            )]);
            recipe.printed.clear();
            return Ok(());
        }
    };
    let number = |line: &str| match line.strip_prefix("FAIL ").and_then(|rest| rest.split_once(':'))
    {
        Some((name, _)) => cases.iter().position(|case| case.input.name == name.trim()),
        None => line.parse().ok().filter(|_| file.is_some()),
    };
    let failures = Failures {
        runs: logs.iter().map(|log| log.lines().filter_map(number).collect()).collect(),
        is_unchanged,
    };
    let (tests, mut assertions) = recipe
        .units
        .as_mut()
        .zip(file)
        .map_or((0, 0), |(units, file)| leave_out(units, &file, &failures));
    for (_, case) in cases.iter().enumerate().filter(|it| failures.are_unstable(it.0..it.0 + 1)) {
        assertions += usize::from(recipe.printed.remove(&case.input.name).is_some());
    }
    let parts = [(assertions, "assertion"), (tests, "test")].into_iter().filter(|it| it.0 > 0);
    let parts = Vec::from_iter(parts.map(|(count, noun)| counted(count, noun))).join(" and ");
    if !parts.is_empty() {
        session
            .monitor()
            .note(&format!("Left out as not the same in every build and run: {parts}."));
    }
    if is_unchanged {
        recipe.unconfirmed = None;
        // A folder that cannot be written is only checked again.
        let _ = save::write(recipe, extras);
    }
    Ok(())
}

/// Removes each unstable assertion, and each test of which anything else is unstable. Returns how many
/// tests and assertions those are.
fn leave_out(units: &mut Units, file: &UnitFile, failures: &Failures) -> (usize, usize) {
    let (before, mut assertions, mut places) = (units.tests.len(), 0, file.tests.iter());
    units.tests.retain_mut(|test| {
        let Some(&(first, ref lines)) = places.next() else { return true };
        let failing: Vec<_> =
            (0..lines.len()).filter(|&index| failures.are_unstable(lines[index].clone())).collect();
        let is_plain = |&index: &usize| matches!(test.statements[index], Statement::Plain(_));
        if failures.are_unstable(first..first + 1) || failing.iter().any(is_plain) {
            return false;
        }
        for &index in failing.iter().rev() {
            if let Statement::CheckedCall(check) = test.statements.remove(index) {
                test.statements.insert(index, Statement::Plain(format!("{};", check.actual)));
            }
        }
        assertions += failing.len();
        true
    });
    (before - units.tests.len(), assertions)
}
