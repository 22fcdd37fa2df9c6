//! Finds the solver that `--solver` names.

use std::path::Path;

use slalom_symbolic::smt::Program;

use crate::Error;

const MISSING: &str = "no solver was found, so checksums and puzzles may stay uncovered: install \
    one with `apt install z3`, or pass --solver none";

/// The solver with this name or path, or else the default one if that is installed.
pub fn find_solver(name: Option<&Path>) -> Result<Option<Program>, Error> {
    let Some(name) = name else {
        return Ok(["z3", "cvc5"].iter().find_map(|name| Program::find(Path::new(name))));
    };
    let advice = match (name.to_str(), Program::find(name)) {
        (Some("none"), _) => return Ok(None),
        (_, Some(program)) => return Ok(Some(program)),
        (Some(name @ ("z3" | "cvc5")), _) => {
            format!("it is not installed; install it with `apt install {name}`")
        }
        _ => "there is no such program; give z3, cvc5, none, or the path of an executable".into(),
    };
    Err(Error::Usage(format!("--solver {}: {advice}", name.display())))
}

/// The warning for a search that would use the default solver, if none is installed.
pub fn missing_warning(name: Option<&Path>, found: Option<&Program>) -> Option<String> {
    (name.is_none() && found.is_none()).then(|| MISSING.into())
}
