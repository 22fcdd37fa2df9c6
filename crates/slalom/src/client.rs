//! `slalom client`, which works for a run on another machine, and `slalom worker`, which is one of
//! a run's own jobs.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use clap::Args;
use slalom_cluster::net::Address;
use slalom_cluster::{Supervised, Worker, WorkerError, supervise};
use slalom_exec::Core;

use crate::failure::Failure;
use crate::jobs::{self, Jobs};
use crate::run::solver::Choice;
use crate::secret::SecretArgs;
use crate::session::Session;
use crate::{console, units};

#[derive(Debug, Args)]
pub struct ClientArgs {
    /// The server's HOST:PORT, or its PORT on this machine
    #[arg(value_name = "ADDRESS")]
    address: Address,
    #[command(flatten)]
    secret: SecretArgs,
    /// How many clients to run on this machine, each on a core; auto takes every core
    #[arg(long, value_name = "N|auto", default_value = "1")]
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

/// The [`MachineArgs`] of a child.
pub fn machine_flags(core: usize, solver: Option<&Path>, no_sandbox: bool) -> Vec<OsString> {
    let mut solver_flag = OsString::from("--solver=");
    solver_flag.push(solver.unwrap_or(Path::new("none")));
    let flags = [format!("--core={core}").into(), solver_flag];
    flags.into_iter().chain(no_sandbox.then(|| "--no-sandbox".into())).collect()
}

impl MachineArgs {
    fn member(&self, session: &Session) -> Result<Worker, Failure> {
        let solver = Choice::new(self.solver.as_deref(), true)?;
        console::warn(solver.warning().as_slice());
        Ok(Worker {
            sandbox: !self.no_sandbox,
            solver: solver.program().cloned(),
            core: self.core,
            stop: session.stop_flag(),
        })
    }
}

/// Runs a local worker, whose connection is its standard input. Its server tells the user of its faults.
pub fn worker(args: &MachineArgs, session: &Session) -> Result<(), Failure> {
    let stream = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from);
    let stream = stream.ok().filter(|stream| stream.local_addr().is_ok()).ok_or_else(|| {
        Failure::Usage("only `slalom run --jobs` starts workers: see `slalom client`".into())
    })?;
    args.member(session)?.work(stream).map_err(|_| Failure::Told(4))?;
    session.signal().map_or(Ok(()), |signal| Err(Failure::Signal(signal)))
}

/// Runs the command.
pub fn client(args: &ClientArgs, session: &Session) -> Result<(), Failure> {
    let (text, secret) = args.secret.read(session)?;
    let member = args.machine.member(session)?;
    if args.jobs.count() > 1 {
        run_jobs(args, &member, &text, session)?;
    } else {
        let visited = member.run_client(&args.address, &secret, args.wait, &console::note);
        visited.map_err(|error| match error {
            WorkerError::Refused(reason) => Failure::Usage(reason),
            WorkerError::Fault(reason) => Failure::Fault(reason),
        })?;
    }
    session.signal().map_or(Ok(()), |signal| Err(Failure::Signal(signal)))
}

/// Runs a client process for each job, and replaces those that die.
fn run_jobs(
    args: &ClientArgs,
    member: &Worker,
    secret: &[u8],
    session: &Session,
) -> Result<(), Failure> {
    let solver = member.solver.as_ref().map(|solver| solver.path());
    let run_one = |core| {
        let (input, mut pipe) = io::pipe()?;
        // A secret fits into a pipe, so this does not wait.
        pipe.write_all(secret)?;
        drop(pipe);
        let mut command = jobs::own_command("client");
        command.arg(args.address.to_string()).arg("--secret-file=/dev/stdin");
        command.arg(format!("--wait={}", args.wait.as_secs_f64()));
        command.args(machine_flags(core, solver, args.machine.no_sandbox)).stdin(input);
        Supervised::spawn(command)?.wait(|| session.is_stopped())
    };
    let job = |core| {
        let code = supervise(|| {
            let status = run_one(core).map_err(|error| error.to_string())?;
            match status.code() {
                _ if session.is_stopped() => Ok(0),
                Some(code @ ..128) => Ok(code),
                _ => {
                    console::note(&format!("A job is replaced: it ended with {status}"));
                    Err(status.to_string())
                }
            }
        });
        match code.map_err(|reason| Failure::fault("keep a job running", reason))? {
            0 => Ok(()),
            code => Err(Failure::Told(code)),
        }
    };
    thread::scope(|scope| {
        let cores = Core::all().into_iter().cycle().take(args.jobs.count());
        let threads: Vec<_> = cores
            .map(|core| thread::Builder::new().spawn_scoped(scope, move || job(core)))
            .collect();
        threads.into_iter().try_for_each(|thread| {
            let thread = thread.map_err(|error| Failure::fault("start a thread", error))?;
            thread.join().unwrap_or_else(|_| Err(Failure::Fault("this is a bug in Slalom".into())))
        })
    })
}
