//! `slalom merge`: reduces corpora to a small one with the same coverage.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use slalom_compile::Variant;
use slalom_model::{Entry, Limits, Outcome, Program, Run, Termination, Value};
use slalom_output::{Purpose, stream_name};

use crate::builds::{Builds, Timing};
use crate::paths::{canonical, folder_of};
use crate::replay::TestRunner;
use crate::subject::{ProgramOptions, Subject};
use crate::summary::Share;
use crate::{Error, Session, seeds};

/// What to merge.
pub struct Options {
    /// The program.
    pub program: ProgramOptions,
    /// Folders, zips and single inputs. None of them is changed.
    pub corpora: Vec<PathBuf>,
    /// The folder to make.
    pub out: PathBuf,
    /// The limits on each input.
    pub limits: Limits,
}

/// What a merge has done.
pub struct Merged {
    /// How many inputs the corpora have.
    pub inputs: usize,
    /// How many of them were kept.
    pub kept: usize,
    /// What those cover.
    pub branches: Share,
    /// The names of the inputs that crash or hit a limit, which a fuzzer could not start from.
    pub failing: Vec<(String, Termination)>,
}

/// Runs every input, and writes a set of them that has all of their branches, conditions and lines.
pub fn merge(options: &Options, session: &Session) -> Result<Merged, Error> {
    let Options { program, corpora, out, limits } = options;
    check_destination(out)?;
    corpora.iter().try_for_each(|path| slalom_output::check_seeds(path))?;
    let purposes: Vec<_> = corpora.iter().map(|path| (path.as_path(), Purpose::Search)).collect();
    let subject = Subject::new(program, &purposes, session)?;
    let builds = Builds::new(&subject, &[Variant::REPLAY], Timing::default(), session)?;
    let (program, max_length) = (builds.program(), subject.streams.max_length);
    let inputs = seeds::read(corpora, &program.entry, max_length)?;
    session.warn(seeds::cut_warning(&inputs, max_length));

    let mut runner = TestRunner::start(&builds, Variant::REPLAY, (*limits, false), session)?;
    let (mut sets, mut failing) = (Vec::new(), Vec::new());
    for input in &inputs {
        let literals = seeds::encode(&input.test().values);
        let (end, set) =
            runner.run(&literals, |run| (run.ending.termination, features(program, run)))?;
        let fails = end.is_crash() || matches!(end, Termination::Limit(_));
        failing.extend(fails.then(|| (input.name.clone(), end)));
        sets.push(if fails || end == Termination::Declined { Vec::new() } else { set });
    }
    let (kept, covered) = cover(&sets);

    let unwritable =
        |error: io::Error| Error::Usage(format!("cannot write {}: {error}", out.display()));
    let target = canonical(out);
    fs::create_dir_all(folder_of(&target)).map_err(unwritable)?;
    let mut partial = tempfile::Builder::new();
    let partial = partial.prefix(".slalom-partial").permissions(Permissions::from_mode(0o777));
    let partial = partial.tempdir_in(folder_of(&target)).map_err(unwritable)?;
    for &index in &kept {
        let literals = seeds::encode(&inputs[index].test().values);
        let values: Vec<_> = runner.run(&literals, |run| run.values(program).collect())?;
        write(partial.path(), &program.entry, &values).map_err(unwritable)?;
    }
    // This fails if the folder has got a file meanwhile.
    fs::rename(partial.path(), &target).map_err(unwritable)?;

    let outcomes = (0..program.outcomes() as u32).filter(|it| covered.contains(it));
    let covered = outcomes.filter(|&outcome| program.is_branch(Outcome(outcome))).count();
    let branches = Share { covered, total: program.branches() };
    Ok(Merged { inputs: inputs.len(), kept: kept.len(), branches, failing })
}

fn check_destination(out: &Path) -> Result<(), Error> {
    match !out.exists() || fs::read_dir(out).is_ok_and(|mut files| files.next().is_none()) {
        true => Ok(()),
        false => Err(Error::Usage(format!(
            "{} exists, and a merge changes no file: give --out a new or empty folder",
            out.display()
        ))),
    }
}

/// A run's goals, and then its segments, as numbers.
fn features(program: &Program, run: &Run<'_>) -> Vec<u32> {
    let goals = run.outcomes().filter(|&it| program.site(it).is_goal()).map(|it| it.0);
    let segments = run.segments.iter().map(|segment| program.outcomes() as u32 + segment);
    let mut features: Vec<_> = goals.chain(segments).collect();
    features.sort_unstable();
    features.dedup();
    features.shrink_to_fit();
    features
}

/// A greedy cover of some sets, and their union. Of two that add as much, it takes the earlier.
fn cover(sets: &[Vec<u32>]) -> (Vec<usize>, HashSet<u32>) {
    let (mut kept, mut covered) = (Vec::new(), HashSet::new());
    let mut queue: BinaryHeap<_> = sets.iter().map(Vec::len).zip((0..).map(Reverse)).collect();
    while let Some((promised, Reverse(index))) = queue.pop().filter(|it| it.0 > 0) {
        let set: &Vec<u32> = &sets[index];
        match set.iter().filter(|it| !covered.contains(*it)).count() {
            gain if gain < promised => queue.push((gain, Reverse(index))),
            _ => {
                covered.extend(set);
                kept.push(index);
            }
        }
    }
    (kept, covered)
}

/// Writes an input under its hash: as a raw file for each stream, or as a test if it has other values.
fn write(folder: &Path, entry: &Entry, values: &[Value]) -> io::Result<()> {
    let hash = Sha256::digest(slalom_model::bytes_of(values.iter().copied()));
    let (name, (streams, rest)) = (hex::encode(&hash[..20]), entry.split(values));
    if streams.is_empty() || !rest.is_empty() {
        let name = name + ".xml";
        return fs::write(folder.join(&name), slalom_output::test_xml(&name, values));
    }
    for (stream, bytes) in &streams {
        let folder = folder.join(if streams.len() > 1 { stream_name(*stream) } else { "" });
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(&name), bytes)?;
    }
    Ok(())
}
