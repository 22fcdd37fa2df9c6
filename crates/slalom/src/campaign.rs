//! `slalom campaign`: runs many programs, here or under Slurm, and gives one table.

mod args;
mod flags;

use std::path::Path;
use std::{env, thread};

use slalom_campaign::slurm::{self, Cluster};
use slalom_campaign::{Error, Folder, Plan, Runner, Tally, find_tasks, local};
use slalom_output::Opening;

pub use self::args::CampaignArgs;
use self::args::{Backend, Jobs};
use crate::console;
use crate::failure::Failure;
use crate::playback::interrupted;
use crate::session::Session;
use crate::text::counted;

/// Runs the command.
pub fn campaign(args: &CampaignArgs, session: &Session) -> Result<(), Failure> {
    let runner = Runner {
        slalom: env::current_exe().map_err(|error| Failure::fault("find Slalom itself", error))?,
        // The session's own folder is on this machine only, and jobs may outlive it.
        temporary: session.temporary().parent().unwrap_or(session.temporary()).into(),
        stop: session.stop_flag(),
        note: &console::note,
    };
    if let Some(element) = &args.element {
        return Ok(slurm::work(&runner, &args.out, element)?);
    }
    let settings = args.settings()?;
    // A large tree takes long to read, and a signal must end that too.
    let (inputs, property) = (args.inputs.clone(), args.property().map(Path::to_owned));
    let find = move || Ok(find_tasks(&inputs, property.as_deref(), &console::note));
    let tasks = session.until_stopped(find)?.ok_or_else(|| interrupted(session))??;
    let plan = Plan::new(&tasks, settings)?;
    let jobs = match args.jobs {
        Jobs::Auto => None,
        Jobs::Count(count) => Some(count),
    };
    let cluster = match args.backend {
        Backend::Local => None,
        Backend::Slurm => Some(Cluster::connect(&runner, &args.out, &args.sbatch, jobs)?),
    };

    let folder = Folder::open(&args.out, args.opening(), plan)?;
    let mut tally = Tally::new(&folder, args.retries, &console::note);
    let ran = match cluster {
        Some(mut cluster) => cluster.run(&mut tally).and_then(|()| match session.signal() {
            // A lost connection to the login node is no reason to throw the jobs away.
            None | Some(libc::SIGHUP) => Ok(()),
            Some(_) => cluster.cancel(&folder),
        }),
        None => {
            let cores = || thread::available_parallelism().map_or(1, usize::from);
            local::run(&mut tally, &runner, jobs.unwrap_or_else(cores))
        }
    };
    let table = tally.table();
    ran.and(folder.write_table(&table))?;
    let said = console::say(table.text().trim_end());
    conclude(&tally, args.opening(), session).and(said)
}

/// Fails if the table is not complete.
fn conclude(tally: &Tally<'_>, opening: Opening, session: &Session) -> Result<(), Failure> {
    let again = if opening == Opening::Resume { "give the same command" } else { "add --resume" };
    let (pending, failed) = (tally.pending().len(), tally.failed());
    if let Some(signal) = session.signal().filter(|_| pending > 0) {
        let pending = counted(pending, "task");
        console::note(&format!("Stopped with {pending} to go: {again} to go on."));
        return Err(Failure::Signal(signal));
    }
    if failed > 0 {
        let failed = counted(failed, "task");
        return Err(Failure::Fault(format!("{failed} failed: {again} to try again")));
    }
    Ok(())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(text) => Self::Usage(text),
            Error::Fault(text) => Self::Fault(text),
        }
    }
}
