//! The steps of a build, in order.
//!
//! Each variant is instrumented and compiled in a fork of this process. That copies the module at
//! no cost, lets the variants share the cores, and keeps a crash or a very slow pass of LLVM from
//! taking the whole run with it.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use slalom_model::Program;
use tempfile::TempDir;

use crate::clang::{self, operand};
use crate::ir::Module;
use crate::link::Linker;
use crate::plan::Plan;
use crate::process::Job;
use crate::{Build, Error, FormulaRecipe, Options, Replay, Variant, emit, prepare};

/// LLVM and the walks over graphs recurse as deeply as the program nests.
const STACK_BYTES: usize = 512 << 20;
/// The part of a run's time that optimising may be expected to take.
const OPTIMISING_SHARE: f64 = 0.1;
/// Optimising that overruns its share this many times, and `LEAST_PATIENCE`, is given up.
const OVERRUN: u32 = 3;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

/// A fork must not find one of LLVM's process-wide locks held by another build's thread.
static USING_LLVM: Mutex<()> = Mutex::new(());

pub(crate) fn scratch_in(dir: &Path) -> Result<TempDir, Error> {
    let in_dir = |error| Error::Fault(format!("cannot build in {}: {error}", dir.display()));
    std::fs::create_dir_all(dir).map_err(in_dir)?;
    tempfile::Builder::new().prefix("build").tempdir_in(dir).map_err(in_dir)
}

/// Links compiled sources, and hands their module to `work`.
pub(crate) fn with_bitcode<T: Send>(
    options: &Options,
    bitcodes: &[Vec<u8>],
    work: impl FnOnce(&Module) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let load_and_work = || {
        let _alone = USING_LLVM.lock().unwrap_or_else(PoisonError::into_inner);
        let mut module = Module::new();
        for bitcode in bitcodes {
            module.add_bitcode(bitcode)?;
            check_stop(options)?;
        }
        work(&module)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let result = thread.spawn_scoped(scope, load_and_work)?.join();
        result.unwrap_or_else(|_| Err(Error::Fault("the build panicked".to_owned())))
    })
}

pub(crate) fn check_stop(options: &Options) -> Result<(), Error> {
    if options.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}

/// Generates an object file in a fork.
pub(crate) fn generate(
    object: &Path,
    code: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<Job, Error> {
    Job::fork(|| Ok(std::fs::write(object, code()?)?))
}

pub(crate) fn finish_generating(
    job: Job,
    options: &Options,
    deadline: Option<Instant>,
) -> Result<(), Error> {
    let finished = job.wait(&options.stop, deadline)?;
    match finished.status.code() {
        Some(2) => Err(Error::Fault(format!("code generation failed: {}", finished.message))),
        _ => finished.check("code generation"),
    }
}

/// See [`crate::build`].
pub fn build(options: &Options, variants: &[Variant], dir: &Path) -> Result<Build, Error> {
    let alone = variants.iter().find(|variant| !variant.has_sites());
    let replay = alone.map_or_else(Replay::default, |variant| variant.replay());
    replay.sanitizers.check(options.data_model)?;
    let folder = scratch_in(dir)?;
    let scratch = folder.path();
    let bitcodes: Arc<[_]> = clang::compile_all(options, replay, scratch)?.into();
    with_bitcode(options, &bitcodes, |module| {
        let linker = Linker::new(options, scratch).with(replay.sanitizers);
        let prepared = prepare::module(module, &linker, options, replay)?;
        check_stop(options)?;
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

        let runtime = scratch.join("runtime.o");
        std::fs::write(&runtime, slalom_runtime::object(options.data_model))?;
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
            // The runtime comes first, so that no overflow of a variable reaches one of its own.
            let objects = [operand(&runtime).into(), operand(&object(variant)).into()];
            links.push(linker.start(&objects, &binary)?);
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
