//! `slalom report`.

use std::path::PathBuf;

use clap::Args;
use slalom_driver::{Session, report};
use slalom_output::text::quoted;

use crate::failure::Failure;
use crate::terminal;

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// The output folder of a run
    #[arg(value_name = "OUT", default_value = "slalom-out")]
    out: PathBuf,
    /// Where to write the page [default: OUT/report.html]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Where to write the coverage as LCOV [default: OUT/coverage.lcov]
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
}

/// Runs the command.
pub fn report(args: &ReportArgs, session: &Session) -> Result<(), Failure> {
    let (html, lcov) =
        report::write(&args.out, args.html.as_deref(), args.lcov.as_deref(), session)?;
    terminal::say(&format!("Page  {}\nLCOV  {}", quoted(html), quoted(lcov)))
}
