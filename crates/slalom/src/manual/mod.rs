//! What is made from the definition of the command line: manual pages, the reference, completions.

mod pages;

use std::path::PathBuf;

use clap::{ArgGroup, Args, Command, Subcommand};
use clap_complete::Shell;
use slalom_driver::Error;

use crate::failure::Failure;
use crate::terminal::print;

const REFERENCE: &str = "# Reference

This is the `--help` of every command. [Usage](usage.md) has the units, the exit codes and what the flags do
together. [`slalom-cc`](../guides/projects.md) takes the arguments of `clang-19`.

<!-- Generated: cargo run -- manual reference > docs/reference/commands.md -->
";

#[derive(Debug, Args)]
pub struct ManualArgs {
    #[command(subcommand)]
    form: Form,
}

#[derive(Debug, Subcommand)]
enum Form {
    /// Write a manual page for each command
    Pages {
        /// The folder for the pages
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print docs/reference/commands.md
    Reference,
}

pub fn manual(args: &ManualArgs, all: &Command) -> Result<(), Failure> {
    let mut command = public_command(all).disable_help_subcommand(true).term_width(100);
    command.build();
    match &args.form {
        Form::Pages { folder } => pages::write(&command, folder).map_err(|error| {
            Error::fault(format!("write the manual pages in {}", folder.display()), error).into()
        }),
        Form::Reference => {
            let sections = [&command].into_iter().chain(command.get_subcommands()).map(section);
            print((REFERENCE.to_owned() + &String::from_iter(sections)).as_bytes())
        }
    }
}

/// The part of the reference for a command that has been built.
fn section(command: &Command) -> String {
    let name = command.get_bin_name().unwrap_or(command.get_name());
    format!("\n## `{name}`\n\n```\n{}```\n", command.clone().render_help())
}

#[derive(Debug, Args)]
pub struct CompletionArgs {
    /// The shell that is to load them
    shell: Shell,
}

pub fn completions(args: &CompletionArgs, all: &Command) -> Result<(), Failure> {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    let mut command = public_command(all).mut_subcommands(without_hidden_flags);
    clap_complete::generate(args.shell, &mut command, "slalom", &mut script);
    print(&script)
}

/// The command line without its hidden commands, which the generator of completions would offer.
fn public_command(all: &Command) -> Command {
    Command::new("slalom")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .subcommand_required(true)
        .subcommands(all.get_subcommands().filter(|one| !one.is_hide_set()).cloned())
}

/// The generator would offer hidden flags too, and clap has no way to remove one.
fn without_hidden_flags(command: Command) -> Command {
    let (hidden, shown): (Vec<_>, _) = command.get_arguments().partition(|arg| arg.is_hide_set());
    if hidden.is_empty() {
        return command;
    }
    Command::new(command.get_name().to_owned())
        .about(command.get_about().cloned().unwrap_or_default())
        .args(shown)
        // Other flags may refer to the hidden ones.
        .groups(hidden.iter().map(|arg| ArgGroup::new(arg.get_id())))
}
