//! Runs LLVM: on a thread with a large stack, and in forks for generating code.
//!
//! A fork copies the module at no cost, lets the builds share the cores, and keeps a crash or a very
//! slow pass of LLVM from taking the whole run with it.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use tempfile::TempDir;

use crate::ir::Module;
use crate::process::Job;
use crate::{Error, Options};

/// LLVM and the walks over graphs recurse as deeply as the program nests.
const STACK_BYTES: usize = 512 << 20;
/// Each link walks all of the module that it adds to, so sources are linked in groups of this many.
const GROUP: usize = 32;

/// A fork must not find one of LLVM's process-wide locks held by another build's thread.
static USING_LLVM: Mutex<()> = Mutex::new(());

pub fn scratch_in(dir: &Path) -> Result<TempDir, Error> {
    let in_dir = |error| Error::Fault(format!("cannot build in {}: {error}", dir.display()));
    std::fs::create_dir_all(dir).map_err(in_dir)?;
    tempfile::Builder::new().prefix("build").tempdir_in(dir).map_err(in_dir)
}

/// Does `work` on a thread that can use LLVM. Forks end with that thread.
pub fn with_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let result = thread.spawn_scoped(scope, work)?.join();
        result.unwrap_or_else(|_| Err(Error::Fault("the build panicked".to_owned())))
    })
}

/// Links compiled sources, and hands their module to `work`. Other builds wait meanwhile, so it
/// should start its forks and not wait for them.
pub fn with_module<T>(
    options: &Options,
    bitcodes: &[Vec<u8>],
    work: impl FnOnce(&Module) -> Result<T, Error>,
) -> Result<T, Error> {
    let _alone = USING_LLVM.lock().unwrap_or_else(PoisonError::into_inner);
    let mut module = Module::new();
    if options.has_mcdc {
        module.keep_names();
    }
    for group in bitcodes.chunks(GROUP) {
        options.check_stop()?;
        module.add_bitcodes(group)?;
    }
    work(&module)
}

/// Generates an object file in a fork.
pub fn generate(
    object: &Path,
    code: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<Job, Error> {
    Job::fork(|| Ok(std::fs::write(object, code()?)?))
}

pub fn finish_generating(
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
