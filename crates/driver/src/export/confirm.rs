//! Leaves out the assertions that do not hold in every plain build and every run.

use std::collections::BTreeSet;
use std::path::Path;

use slalom_model::Statement;
use slalom_output::Extras;
use slalom_output::export::{Format, Recipe, UnitFile, Units};
use slalom_output::text::counted;

use super::{commands, save, trial};
use crate::paths::canonical;
use crate::{Error, Session};

/// Confirms a recipe's assertions, unless that has been done, and saves the result.
///
/// If the sources have changed since the run, what fails in all runs may be that change, and stays.
pub fn confirm(recipe: &mut Recipe, extras: &Extras, session: &Session) -> Result<(), Error> {
    let Some(fingerprint) = &recipe.unconfirmed else { return Ok(()) };
    let here = canonical(Path::new("."));
    let (folder, out) = (commands::folder(recipe, &here).to_owned(), canonical(extras.dir()));
    let is_unchanged = fingerprint.holds(&folder);
    let Some(units) = recipe.units.as_ref().filter(|units| !units.tests.is_empty()) else {
        return Ok(());
    };
    let found = |name: &String| {
        Some(folder.join(name))
            .filter(|it| it.exists())
            .map_or(name.clone(), |it| it.to_string_lossy().into())
    };
    let units = Units { includes: units.includes.iter().map(found).collect(), ..units.clone() };
    let file = UnitFile::new(recipe, &units, &[], Format::Trial, "");

    session.monitor().note("Checking the tests under gcc and clang, at -O0 and -O2");
    let runs = match trial::run(recipe, &file.text, (&folder, &out), session)? {
        Ok(runs) => runs,
        Err(why) => {
            session.warn([format!(
                "the tests were not checked in plain builds, so some may fail there: {why}"
            )]);
            return Ok(());
        }
    };
    let is_unstable = |lines: std::ops::Range<usize>| {
        let count = runs.iter().filter(|run| run.range(lines.clone()).next().is_some()).count();
        count > 0 && (is_unchanged || count < runs.len())
    };
    let (tests, assertions) =
        recipe.units.as_mut().map_or((0, 0), |units| leave_out(units, &file, is_unstable));
    if tests + assertions > 0 {
        let (tests, assertions) = (counted(tests, "test"), counted(assertions, "assertion"));
        session.monitor().note(&format!(
            "Left out {assertions} and {tests} that do not hold in every build and run."
        ));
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
fn leave_out(
    units: &mut Units,
    file: &UnitFile,
    is_unstable: impl Fn(std::ops::Range<usize>) -> bool,
) -> (usize, usize) {
    let (before, mut assertions) = (units.tests.len(), 0);
    let mut places = file.tests.iter();
    units.tests.retain_mut(|test| {
        let Some(&(first, ref lines)) = places.next() else { return true };
        let failing: BTreeSet<_> =
            (0..lines.len()).filter(|&index| is_unstable(lines[index].clone())).collect();
        if is_unstable(first..first + 1)
            || failing.iter().any(|&it| matches!(test.statements[it], Statement::Plain(_)))
        {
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
