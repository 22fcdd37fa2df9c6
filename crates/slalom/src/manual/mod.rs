//! What is made from the definition of the command line: manual pages, the reference, completions.

mod pages;
mod reference;

use std::path::PathBuf;

use clap::{ArgGroup, Args, Command, Subcommand, ValueEnum};
use slalom_driver::Error;

use crate::failure::Failure;
use crate::terminal::print;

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
    let mut command = public_command(all).disable_help_subcommand(true);
    command.build();
    match &args.form {
        Form::Pages { folder } => pages::write(&command, folder).map_err(|error| {
            Error::fault(format!("write the manual pages in {}", folder.display()), error).into()
        }),
        Form::Reference => print(reference::markdown(&command).as_bytes()),
    }
}

#[derive(Debug, Args)]
pub struct CompletionArgs {
    /// The shell that is to load them
    shell: Shell,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn completions(args: &CompletionArgs, all: &Command) -> Result<(), Failure> {
    let shell = match args.shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
    };
    // The generator panics if a write fails.
    let mut script = Vec::new();
    let mut command = public_command(all).mut_subcommands(without_hidden_flags);
    clap_complete::generate(shell, &mut command, "slalom", &mut script);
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
