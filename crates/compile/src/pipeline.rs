//! The steps of a build, in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use slalom_model::Program;

use crate::codegen::{finish_generating, generate, scratch_in, with_bitcode};
use crate::link::Linker;
use crate::plan::Plan;
use crate::{Error, FormulaRecipe, Options, Replay, Variant, clang, emit, prepare};

/// The part of a run's time that optimising may be expected to take.
const OPTIMISING_SHARE: f64 = 0.1;
/// Optimising that overruns its share this many times, and `LEAST_PATIENCE`, is given up.
const OVERRUN: u32 = 3;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

/// A finished build.
#[derive(Debug)]
pub struct Build {
    /// The site table.
    pub program: Program,
    /// What the user should know, one line each.
    pub warnings: Vec<String>,
    /// What had to be defined, beside the usual input functions.
    pub stand_ins: Vec<slalom_model::StandIn>,
    /// How to make the formula build, if that is ever needed.
    pub formula: FormulaRecipe,
    binaries: Vec<(Variant, PathBuf)>,
}

impl Build {
    /// A variant's executable, if it was asked for.
    pub fn binary(&self, variant: Variant) -> Option<&Path> {
        self.binaries.iter().find(|(built, _)| *built == variant).map(|(_, path)| path.as_path())
    }
}

/// Builds `variants` of a program, and leaves their executables in `dir`. One with sanitizers or
/// for a debugger must be built by itself.
pub fn build(options: &Options, variants: &[Variant], dir: &Path) -> Result<Build, Error> {
    let alone = variants.iter().find(|variant| !variant.has_sites());
    let replay = alone.map_or_else(Replay::default, |variant| variant.replay());
    replay.sanitizers.check(options.data_model)?;
    let folder = scratch_in(dir)?;
    let scratch = folder.path();
    let bitcodes: Arc<[_]> = clang::compile_all(options, replay, scratch)?.into();
    with_bitcode(options, &bitcodes, |module| {
        let linker = Linker::new(options, replay.sanitizers, scratch)?;
        let prepared = prepare::module(module, &linker, options, replay)?;
        options.check_stop()?;
        let plan = alone.is_none().then(|| Plan::new(module, &prepared));

        let allowance = options.time.mul_f64(OPTIMISING_SHARE);
        let is_quick = plan.as_ref().is_some_and(|plan| emit::estimate(plan) <= allowance);
        let optimises = |variant| variant == Variant::Events && is_quick;
        let deadline = Instant::now().checked_add((allowance * OVERRUN).max(LEAST_PATIENCE));
        let object = |variant: Variant| scratch.join(variant.name()).with_extension("o");
        let start = |variant, optimise| {
            generate(&object(variant), || match &plan {
                Some(plan) => emit::object(module, &prepared, plan, variant, optimise),
                None => emit::object_without_sites(module, &prepared, replay),
            })
        };
        // The slowest comes last, so that the others are linked meanwhile.
        let mut variants = variants.to_vec();
        variants.sort_by_key(|&variant| variant == Variant::Events);
        let jobs = variants.into_iter().map(|one| Ok((one, start(one, optimises(one))?)));
        let jobs = jobs.collect::<Result<Vec<_>, Error>>()?;

        let (mut links, mut binaries) = (Vec::new(), Vec::new());
        for (variant, job) in jobs {
            if !optimises(variant) {
                finish_generating(job, options, None)?;
            } else if let Err(error) = finish_generating(job, options, deadline) {
                if cfg!(debug_assertions) && error.to_string().contains("invalid IR") {
                    return Err(error);
                }
                finish_generating(start(variant, false)?, options, None)?;
            }
            let binary = std::path::absolute(dir.join(variant.name()))?;
            links.push(linker.start(&[object(variant)], &binary)?);
            binaries.push((variant, binary));
        }
        links.into_iter().try_for_each(|link| linker.finish(link))?;
        let instructions = plan.iter().flat_map(|plan| &plan.functions).map(|one| one.size).sum();
        let prepare::Prepared { kind, entry, warnings, stand_ins, .. } = prepared;
        let unplanned = || Program { kind, entry, ..Program::default() }.with_reads_alone();
        let program = plan.map_or_else(unplanned, |plan| plan.program);
        let formula =
            FormulaRecipe { options: options.clone(), bitcodes: bitcodes.clone(), instructions };
        Ok(Build { program, warnings, stand_ins, formula, binaries })
    })
}
