//! The formula build, which is made later than the others and from the same bitcode.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::codegen::{finish_generating, generate, scratch_in, with_bitcode};
use crate::emit::shadow;
use crate::link::Linker;
use crate::plan::Plan;
use crate::script::Script;
use crate::{Error, Options, Replay, Sanitizers, prepare};

/// All that is needed to make a program's formula build. It is cheap to clone.
#[derive(Clone)]
pub struct FormulaRecipe {
    pub(crate) options: Options,
    pub(crate) bitcodes: Arc<[Vec<u8>]>,
    pub(crate) instructions: usize,
}

/// A finished formula build.
#[derive(Clone, Debug)]
pub struct FormulaBuild {
    /// The executable. It has the events build's events, and notes between them.
    pub binary: PathBuf,
    /// What the notes mean.
    pub script: Arc<Script>,
}

impl fmt::Debug for FormulaRecipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FormulaRecipe").field("options", &self.options).finish_non_exhaustive()
    }
}

impl FormulaRecipe {
    /// The size of the program, with which the time to build it grows.
    pub fn instructions(&self) -> usize {
        self.instructions
    }

    /// Makes the build, and leaves its executable in `dir`.
    pub fn build(&self, dir: &Path) -> Result<FormulaBuild, Error> {
        let (options, scratch) = (&self.options, scratch_in(dir)?);
        with_bitcode(options, &self.bitcodes, |module| {
            let linker = Linker::new(options, Sanitizers::NONE, scratch.path())?;
            let prepared = prepare::module(module, &linker, options, Replay::default())?;
            options.check_stop()?;
            let plan = Plan::new(module, &prepared);
            module.strip_debug_info();
            let (script, late_notes) = shadow::script(module, &plan);

            let objects = ["notes.o", "program.o"].map(|one| scratch.path().join(one));
            let job =
                generate(&objects[1], || shadow::object(module, &prepared, &plan, &late_notes))?;
            std::fs::write(&objects[0], slalom_runtime::formula_object(options.data_model))?;
            finish_generating(job, options, None)?;
            let binary = std::path::absolute(dir.join("formula"))?;
            linker.finish(linker.start(&objects, &binary)?)?;
            Ok(FormulaBuild { binary, script: script.into() })
        })
    }
}
