//! Chooses the solver that `--solver` names.

use std::path::Path;

use slalom_symbolic::smt::Program;

use crate::failure::Failure;

/// What the search has for a solver.
pub enum Choice {
    Use(Program),
    Unwanted,
    /// None was named, and none is installed.
    Missing,
}

impl Choice {
    /// A `name` is checked even if no solver `is_wanted`.
    pub fn new(name: Option<&Path>, is_wanted: bool) -> Result<Self, Failure> {
        let program = match name {
            Some(name) if name == Path::new("none") => return Ok(Self::Unwanted),
            Some(name) => Some(Program::find(name).ok_or_else(|| not_found(name))?),
            None => ["z3", "cvc5"].iter().find_map(|name| Program::find(Path::new(name))),
        };
        if !is_wanted {
            return Ok(Self::Unwanted);
        }
        Ok(program.map_or(Self::Missing, Self::Use))
    }

    pub fn program(&self) -> Option<&Program> {
        match self {
            Self::Use(program) => Some(program),
            Self::Unwanted | Self::Missing => None,
        }
    }

    /// What the user should know.
    pub fn warning(&self) -> Option<String> {
        let text = "no solver was found, so checksums and puzzles may stay uncovered: install one \
            with `apt install z3`, or pass --solver none";
        matches!(self, Self::Missing).then(|| text.into())
    }
}

fn not_found(name: &Path) -> Failure {
    let advice = match name.to_str() {
        Some(name @ ("z3" | "cvc5")) => {
            format!("it is not installed; install it with `apt install {name}`")
        }
        _ => "there is no such program; give z3, cvc5, none, or the path of an executable".into(),
    };
    Failure::Usage(format!("--solver {}: {advice}", name.display()))
}
