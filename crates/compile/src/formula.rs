//! The formula build, which is made later than the others and from the same bitcode.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::codegen::{finish_generating, generate, scratch_in, with_large_stack, with_module};
use crate::emit::shadow;
use crate::link::Linker;
use crate::plan::Plan;
use crate::script::Script;
use crate::units::Units;
use crate::{Error, Replay, Sanitizers, binaries, prepare};

const NAME: &str = "formula";

/// A finished formula build.
#[derive(Clone, Debug)]
pub struct FormulaBuild {
    /// The executable. It has the events build's events, and notes between them.
    pub binary: PathBuf,
    /// What the notes mean.
    pub script: Arc<Script>,
}

/// Makes the build or takes it from the cache, and leaves its executable in `dir`.
pub fn build(units: &Units, dir: &Path) -> Result<FormulaBuild, Error> {
    let (options, scratch, binary) = (&*units.options, scratch_in(dir)?, dir.join(NAME));
    if let Some(script) = binaries::restore(units, NAME, &binary, |_| true) {
        return Ok(FormulaBuild { binary, script });
    }
    with_large_stack(|| {
        let linker = Linker::new(options, Sanitizers::NONE, scratch.path())?;
        let objects = ["notes.o", "program.o"].map(|one| scratch.path().join(one));
        let (script, job, can_keep) = with_module(options, &units.bitcodes, |module| {
            let prepared = prepare::module(module, &linker, options, Replay::default())?;
            options.check_stop()?;
            let plan = Plan::new(module, &prepared);
            module.strip_debug_info();
            let (script, late_notes) = shadow::script(module, &plan);
            let job =
                generate(&objects[1], || shadow::object(module, &prepared, &plan, &late_notes))?;
            Ok((script, job, binaries::can_keep(units, module)))
        })?;
        std::fs::write(&objects[0], slalom_runtime::formula_object(options.data_model))?;
        finish_generating(job, options, None)?;
        if let Some(inputs) = linker.finish(linker.start(&objects, &binary)?)?.filter(|_| can_keep)
        {
            binaries::keep(units, NAME, &binary, &inputs, &script);
        }
        Ok(FormulaBuild { binary, script: script.into() })
    })
}
