//! The builds of a run without its search, so that the cache has them.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use slalom_compile::Variant;
use slalom_output::{Opening, Output, Property, Purpose};

use super::harness;
use crate::builds::{Builds, Timing};
use crate::later::Later;
use crate::subject::{ProgramOptions, Subject};
use crate::{Error, Session};

/// Those of a run's options that its builds depend on.
#[allow(missing_docs, reason = "the fields are the flags of their names")]
pub struct Options {
    pub program: ProgramOptions,
    pub seeds: Vec<PathBuf>,
    pub out: PathBuf,
    pub resume: bool,
}

/// What has been built.
pub struct Built {
    /// How many sources the program has.
    pub sources: usize,
    /// How many of them were not in the cache.
    pub compiled: usize,
    /// The cache's folder, if the builds could be written there.
    pub cache: Option<PathBuf>,
    /// What the user should know, one line each.
    pub warnings: Vec<String>,
}

/// Makes every build that a run with these options can need.
pub fn build(options: &Options, session: &Session) -> Result<Built, Error> {
    options.seeds.iter().try_for_each(|path| slalom_output::check_seeds(path))?;
    let seeds = options.seeds.iter().map(|path| (path.as_path(), Purpose::Search));
    let earlier = options.resume.then_some((&*options.out, Purpose::Resume));
    let mut subject =
        Subject::new(&options.program, &Vec::from_iter(seeds.chain(earlier)), session)?;
    subject.check_sanitizers()?;
    if subject.harness.is_none() {
        return build_all(&subject, session);
    }

    // A run builds a generated harness from its output folder.
    let output = Output::open(&options.out, Opening::Force, &subject.metadata(Property::Branches))?;
    let gaps = subject.harness.iter().flat_map(|harness| harness.gaps());
    if let Some(gap) = gaps.into_iter().next().filter(|_| output.holds_results()) {
        return Err(Error::Usage(format!(
            "cannot make every argument\n  {gap}\n{} has results, so no harness is saved there: give \
             another --out",
            options.out.display()
        )));
    }
    let backup = harness::save(&mut subject, &options.out, &output.extras(), session)?;
    let built = build_all(&subject, session);
    if output.holds_results() {
        backup.restore(&output.extras())?;
    }
    built
}

fn build_all(subject: &Subject, session: &Session) -> Result<Built, Error> {
    session.monitor().build_started(&format!("Building {}", subject.title()), None);
    let variants = [Variant::Events, Variant::REPLAY];
    let builds = Builds::new(subject, &variants, Timing::default(), session)?;
    builds.start_sanitized();
    let counters = builds.start_counters();
    let mut warnings = builds.warnings().to_vec();
    warnings.extend(subject.harness.iter().flat_map(|harness| harness.warnings()));
    // A search can do without these two.
    if let Err(error) = builds.formula(&AtomicBool::new(false)) {
        session.check_signal()?;
        warnings.push(format!("the build for the solver failed: {error}"));
    }
    if let Some(Err(error)) = counters.map(Later::wait) {
        session.check_signal()?;
        warnings.push(format!("the counters build failed: {error}"));
    }
    builds.sanitized()?;
    if let Some(Err(error)) = builds.start_mutants().map(Later::wait) {
        session.check_signal()?;
        warnings.push(format!("the mutants build failed: {error}"));
    }

    let cache = session.cache_dir();
    warnings.extend(cache.as_ref().err().map(|why| format!("the builds are not kept: {why}")));
    let (sources, compiled) = (subject.compiled_sources()?.len(), builds.compiled());
    Ok(Built { sources, compiled, cache: cache.ok().map(Into::into), warnings })
}
