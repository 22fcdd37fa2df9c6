//! The arguments of `slalom campaign`.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use slalom_campaign::{Settings, slurm};
use slalom_output::{Opening, Property};

use super::flags;
use crate::cli::time_limit;
use crate::failure::Failure;
use crate::units::{self, Scale};

#[derive(Debug, Args)]
pub struct CampaignArgs {
    /// .set files, .yml tasks, .c and .i files, and folders of tasks
    #[arg(value_name = "INPUT", required_unless_present = "element")]
    pub inputs: Vec<PathBuf>,
    /// What to reach. A property file also leaves out the tasks that list only others
    #[arg(long, value_name = "branches|error|FILE.prp", default_value = "branches")]
    goal: PathBuf,
    /// How long each task may take [default: 60s, or no limit with --max-executions]
    #[arg(long, value_parser = units::time)]
    time: Option<Duration>,
    /// Stop each task after this many executions
    #[arg(long, value_name = "N", value_parser = Scale::Count.parser(1..=10u64.pow(18)))]
    max_executions: Option<u64>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many tasks run at once; auto is one for each core, or as many as Slurm allows
    #[arg(long, value_name = "N|auto", default_value = "auto", value_parser = jobs)]
    pub jobs: Jobs,
    /// The folder for the table and for each task's output
    #[arg(long, value_name = "DIR", default_value = "slalom-campaign")]
    pub out: PathBuf,
    /// Go on with the campaign in the output folder
    #[arg(long, conflicts_with = "force")]
    resume: bool,
    /// Replace the campaign in the output folder
    #[arg(long)]
    force: bool,
    /// Where the tasks run
    #[arg(long, value_name = "NAME", default_value = "local")]
    pub backend: Backend,
    /// How often to run a task again that crashed, or was killed or pre-empted
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub retries: u32,
    /// An option for sbatch, as in --sbatch=--mem=4G (repeatable)
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    #[arg(value_parser = slurm::check_option)]
    pub sbatch: Vec<String>,
    /// More flags for each `slalom run`
    #[arg(last = true, value_name = "RUN FLAGS")]
    flags: Vec<String>,
    /// Run one task, as an element of a job array
    #[arg(long, hide = true)]
    pub element: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    Local,
    Slurm,
}

#[derive(Clone, Copy, Debug)]
pub enum Jobs {
    Auto,
    Count(usize),
}

fn jobs(text: &str) -> Result<Jobs, &'static str> {
    match text.parse() {
        Ok(count @ 1..=1_000_000) => Ok(Jobs::Count(count)),
        _ if text == "auto" => Ok(Jobs::Auto),
        _ => Err("give a whole number from 1 to 1000000, or auto"),
    }
}

impl CampaignArgs {
    pub fn opening(&self) -> Opening {
        match (self.resume, self.force) {
            (true, _) => Opening::Resume,
            (_, true) => Opening::Force,
            _ => Opening::New,
        }
    }

    /// The property file, if the goal is one.
    pub fn property(&self) -> Option<&Path> {
        (!matches!(self.goal.to_str(), Some("branches" | "error"))).then_some(&self.goal)
    }

    /// Checks the arguments, and gives those that are for each run.
    pub fn settings(&self) -> Result<Settings, Failure> {
        if self.backend != Backend::Slurm && !self.sbatch.is_empty() {
            return Err(Failure::Usage("--sbatch needs --backend slurm".into()));
        }
        flags::check(&self.flags, self.backend != Backend::Slurm)?;
        let goal = match crate::run::property(&self.goal)? {
            Property::Branches => "branches",
            Property::Error => "error",
        };
        let time = time_limit(self.time, self.max_executions);
        let directory = (!self.flags.is_empty()).then(env::current_dir).transpose();
        Ok(Settings {
            goal: goal.into(),
            // Whole milliseconds read back from JSON as the same number.
            time_seconds: time.map(|time| time.as_millis() as f64 / 1e3),
            max_executions: self.max_executions,
            seed: self.seed,
            flags: self.flags.clone(),
            directory: directory.map_err(|error| Failure::fault("find this folder", error))?,
        })
    }
}
