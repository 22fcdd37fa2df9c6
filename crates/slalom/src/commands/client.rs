//! `slalom client`, which works for a run on another machine, and `slalom worker`, which is one of
//! a run's own jobs.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use slalom_cluster::net::Address;
use slalom_driver::client::Machine;
use slalom_driver::{Error, Session};

use crate::args::secret::SecretArgs;
use crate::args::units::{self, Jobs};
use crate::failure::Failure;
use crate::process::Process;

#[derive(Debug, Args)]
pub struct ClientArgs {
    /// The server's HOST:PORT, or its PORT on this machine
    #[arg(value_name = "ADDRESS")]
    address: Address,
    #[command(flatten)]
    secret: SecretArgs,
    /// How many clients to run on this machine, each on a core; auto takes every core
    #[arg(long, value_name = "N|auto", default_value = "1", value_parser = Jobs::parser(Jobs::MAX_LOCAL))]
    jobs: Jobs,
    /// How long to wait for a server that is not there yet, or is lost
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = units::time)]
    wait: Duration,
    #[command(flatten)]
    machine: MachineArgs,
}

/// What each machine decides for itself.
#[derive(Debug, Args)]
pub struct MachineArgs {
    /// The SMT solver, for what has no slope [default: z3, or else cvc5]
    #[arg(long, value_name = "z3|cvc5|none|PATH")]
    solver: Option<PathBuf>,
    /// Let the program change files, use the network and signal other processes
    #[arg(long)]
    no_sandbox: bool,
    #[arg(long, hide = true)]
    core: Option<usize>,
}

impl MachineArgs {
    fn machine<'a>(&self, session: &'a Session) -> Result<Machine<'a>, Error> {
        Machine::new(self.solver.as_deref(), !self.no_sandbox, self.core, session)
    }
}

/// Runs a local worker, whose link is its standard input. Its run tells the user of its faults.
pub fn worker(args: &MachineArgs, session: &Session) -> Result<(), Failure> {
    let stream = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from);
    let stream = stream.ok().filter(|stream| stream.local_addr().is_ok()).ok_or_else(|| {
        Failure::usage("only `slalom run --jobs` starts workers: see `slalom client`")
    })?;
    args.machine(session)?.work(stream).map_err(|error| match error {
        Error::Interrupted => error.into(),
        _ => Failure::Silent(4),
    })
}

/// Runs the command.
pub fn client(args: &ClientArgs, process: &Process) -> Result<(), Failure> {
    let (text, secret) = args.secret.read(process)?;
    let machine = args.machine.machine(&process.session)?;
    let code = match args.jobs.count() {
        1 => return Ok(machine.join(&args.address, &secret, args.wait)?),
        jobs => machine.join_with_jobs(jobs, &args.address, &text, args.wait)?,
    };
    code.map_or(Ok(()), |code| Err(Failure::Silent(code)))
}
