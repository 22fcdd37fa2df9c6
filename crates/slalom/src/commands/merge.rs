//! `slalom merge`.

use std::path::PathBuf;

use clap::Args;
use slalom_driver::Session;
use slalom_driver::merge::{self, Merged, Options};
use slalom_output::text::{counted, printable};

use crate::args::limits::{LimitArgs, with_replay_limit};
use crate::args::program::{ClangArgs, ProgramArgs, SanitizeArgs, followed_by};
use crate::failure::Failure;
use crate::terminal;

#[derive(Debug, Args)]
#[command(mut_args(followed_by("each corpus: a folder or a zip")), mut_args(with_replay_limit))]
pub struct MergeArgs {
    #[command(flatten)]
    program: ProgramArgs,
    /// Take these inputs too: a folder, a zip or one file (repeatable)
    #[arg(long, value_name = "PATH")]
    seeds: Vec<PathBuf>,
    /// The folder for the merged corpus, which must be new or empty
    #[arg(long, value_name = "DIR", default_value = "merged-corpus")]
    out: PathBuf,
    #[command(flatten)]
    clang: ClangArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Runs the command.
pub fn merge(mut args: MergeArgs, session: &Session) -> Result<(), Failure> {
    let corpora = [args.program.take_corpora(), args.seeds].concat();
    let program = args.program.options(SanitizeArgs::default(), args.clang);
    // A corpus that is missing has been taken for one of the program's files, and the error names it.
    if corpora.is_empty() && program.files.iter().all(|file| file.exists()) {
        return Err(Failure::usage(
            "name the program first, and then each corpus, as in `slalom merge a.c old new --out small`",
        ));
    }
    let options = Options { program, corpora, out: args.out, limits: args.limits.get() };
    let Merged { inputs, kept, branches, failing } = merge::merge(&options, session)?;
    let left_out = |(name, end): &(String, _)| format!("{} is left out: it {end}", printable(name));
    terminal::warn(&Vec::from_iter(failing.iter().map(left_out)));
    terminal::say(&format!(
        "Kept {kept} of {} in {}. Coverage: {}.",
        counted(inputs, "input"),
        options.out.display(),
        terminal::branch_share(branches.covered, branches.total)
    ))
}
