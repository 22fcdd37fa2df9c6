//! Makes the executables of variants from a program's units, or takes them from the cache.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use slalom_model::{Program, StandIn};

use crate::codegen::{finish_generating, generate, scratch_in, with_large_stack, with_module};
use crate::link::Linker;
use crate::plan::Plan;
use crate::process::Job;
use crate::units::Units;
use crate::{Error, Variant, binaries, emit, prepare};

/// Optimising that overruns its allowance this many times, and `LEAST_PATIENCE`, is given up.
const OVERRUN: u32 = 3;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// The counters build takes this many times as long as the optimised events build.
const COUNTERS_FACTOR: u32 = 2;

/// What is learnt about a program as it is built.
#[derive(Serialize, Deserialize)]
pub struct Table {
    pub program: Program,
    pub warnings: Vec<String>,
    pub stand_ins: Vec<StandIn>,
    pub size: Size,
}

/// What the time of a further build depends on.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Size {
    pub instructions: usize,
    /// Roughly how long the optimised events build takes.
    optimising: Duration,
}

impl Size {
    /// Whether a variant is optimised when that may take `allowance`.
    pub fn optimises(self, variant: Variant, allowance: Duration) -> bool {
        let factor = if variant == Variant::Counters { COUNTERS_FACTOR } else { 1 };
        variant.can_be_optimised() && self.optimising * factor <= allowance
    }
}

/// How much time optimising gets.
#[derive(Clone, Copy)]
pub struct Effort {
    pub allowance: Duration,
    /// Whether a variant that could be optimised is of use without that.
    pub takes_unoptimised: bool,
}

/// The code generation of some variants, which is under way.
struct Started {
    table: Table,
    can_keep: bool,
    /// Each says whether it optimises.
    jobs: Vec<(Variant, bool, Job)>,
}

/// Where a variant's executable goes.
pub fn path(variant: Variant, dir: &Path) -> PathBuf {
    dir.join(variant.name())
}

/// Takes a variant from the cache, unless [`make`] would give a better one. An optimised one is
/// taken whatever it has cost, if the run need not be repeatable.
pub fn restore(units: &Units, variant: Variant, effort: Effort, dir: &Path) -> Option<Table> {
    let take = |is_optimised: bool| {
        let suits = |table: &Table| {
            is_optimised == table.size.optimises(variant, effort.allowance)
                || is_optimised && !units.options.is_repeatable
        };
        binaries::restore(units, (variant, is_optimised), &path(variant, dir), suits)
    };
    match variant.can_be_optimised() {
        true => take(true).or_else(|| effort.takes_unoptimised.then(|| take(false))?),
        false => take(false),
    }
}

/// Makes the variants in `dir`, and adds them to the cache.
pub fn make(
    units: &Units,
    variants: &[Variant],
    effort: Effort,
    dir: &Path,
) -> Result<Table, Error> {
    let (options, folder) = (&*units.options, scratch_in(dir)?);
    let object = |variant| path(variant, folder.path()).with_extension("o");
    with_large_stack(|| {
        let linker = Linker::new(options, units.replay.sanitizers, folder.path())?;
        let Started { table, can_keep, jobs } =
            start(units, &linker, variants, Some(effort.allowance), &object)?;
        let deadline = Instant::now().checked_add((effort.allowance * OVERRUN).max(LEAST_PATIENCE));
        let deadline = deadline.filter(|_| effort.takes_unoptimised);
        let mut links = Vec::new();
        for (variant, mut is_optimised, job) in jobs {
            if let Err(error) = finish_generating(job, options, deadline.filter(|_| is_optimised)) {
                let is_bug = cfg!(debug_assertions) && error.to_string().contains("invalid IR");
                if !is_optimised || !effort.takes_unoptimised || is_bug {
                    return Err(error);
                }
                is_optimised = false;
                for (.., job) in start(units, &linker, &[variant], None, &object)?.jobs {
                    finish_generating(job, options, None)?;
                }
            }
            let link = linker.start(&[object(variant)], &path(variant, dir))?;
            links.push((variant, is_optimised, link));
        }
        for (variant, is_optimised, link) in links {
            if let Some(inputs) = linker.finish(link)?.filter(|_| can_keep) {
                binaries::keep(
                    units,
                    (variant, is_optimised),
                    &path(variant, dir),
                    &inputs,
                    &table,
                );
            }
        }
        Ok(table)
    })
}

/// Plans the program, and starts to generate each variant's `object`. With no `allowance`, none is
/// optimised.
fn start(
    units: &Units,
    linker: &Linker<'_>,
    variants: &[Variant],
    allowance: Option<Duration>,
    object: &dyn Fn(Variant) -> PathBuf,
) -> Result<Started, Error> {
    let (options, replay) = (&*units.options, units.replay);
    with_module(options, &units.bitcodes, |module| {
        let prepared = prepare::module(module, linker, options, replay)?;
        options.check_stop()?;
        let plan = Variant::Replay(replay).has_sites().then(|| Plan::new(module, &prepared));
        let size = plan.as_ref().map_or_else(Size::default, |plan| Size {
            instructions: plan.functions.iter().map(|one| one.size).sum(),
            optimising: emit::estimate(plan),
        });
        let optimises = |variant| allowance.is_some_and(|time| size.optimises(variant, time));
        // The slowest come last, so that the others are linked meanwhile.
        let mut variants = variants.to_vec();
        variants.sort_by_key(|variant| variant.can_be_optimised());
        let mut jobs = Vec::new();
        for variant in variants {
            options.check_stop()?;
            let job = generate(&object(variant), || match &plan {
                Some(plan) => emit::object(module, &prepared, plan, variant, optimises(variant)),
                None => emit::object_without_sites(module, &prepared, replay),
            })?;
            jobs.push((variant, optimises(variant), job));
        }
        let prepare::Prepared { kind, has_cxx, entry, warnings, stand_ins, .. } = prepared;
        let unplanned =
            || Program { kind, has_cxx, entry, ..Program::default() }.with_reads_alone();
        let program = plan.map_or_else(unplanned, |plan| plan.program);
        let table = Table { program, warnings, stand_ins, size };
        Ok(Started { table, can_keep: binaries::can_keep(units, module), jobs })
    })
}
