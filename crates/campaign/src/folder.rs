//! The campaign's folder: the names of its files, its lock, and how a file is written whole.

use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use slalom_output::{Opening, OutputError, is_task_file, read_task, remove, write_whole};

use crate::outcome::Outcome;
use crate::plan::FORMAT_VERSION;
use crate::{Error, Plan};

const PLAN: &str = "campaign.json";
const LOCK: &str = ".slalom-lock";
const TASKS: &str = "tasks";
const SLURM: &str = "slurm";
const TABLES: [&str; 3] = ["table.txt", "table.csv", "table.html"];
const RESULT: &str = "result.json";
const LOG: &str = "log.txt";
const MAX_JSON_BYTES: u64 = 256 << 20;

/// The contents of `result.json`.
#[derive(Serialize, Deserialize)]
struct Record {
    campaign: String,
    /// The hash of the program that was searched, if that is known.
    #[serde(default)]
    program: Option<String>,
    #[serde(flatten)]
    outcome: Outcome,
}

/// A campaign on disk.
#[derive(Debug)]
pub struct Folder {
    /// As the user named it.
    shown: PathBuf,
    root: PathBuf,
    pub(crate) plan: Plan,
    /// The id of the campaign that `--force` has just replaced.
    pub(crate) replaced: Option<String>,
    _lock: Option<File>,
}

/// Whether `folder` is a campaign's.
pub fn has_plan(folder: &Path) -> bool {
    folder.join(LOCK).exists() && folder.join(PLAN).exists()
}

/// The path of a task's log from the campaign's folder.
pub fn log_name(task: &str) -> String {
    format!("{TASKS}/{task}/{LOG}")
}

impl Folder {
    /// Locks `out`, making it if need be, and leaves `plan` in it, or the same plan from earlier.
    pub fn open(out: &Path, opening: Opening, plan: Plan) -> Result<Self, Error> {
        let name = out.display();
        // A folder that is not ours is refused before the lock's file is made in it.
        read_plan(out)?;
        let lock = lock(out)?;
        let root = path::absolute(out).map_err(|error| Error::unreadable(out, error))?;
        let mut folder = Self { shown: out.into(), root, plan, replaced: None, _lock: Some(lock) };
        match (read_plan(out)?, opening) {
            (Some(_), Opening::New) => {
                return Err(Error::Usage(format!(
                    "{name} already holds a campaign: pass --resume to go on with it, --force to \
                     replace it, or another --out"
                )));
            }
            (Some(earlier), Opening::Resume) => {
                if let Some(how) = earlier.difference(&folder.plan) {
                    return Err(Error::Usage(format!(
                        "the campaign in {name} was started {how}: resume it as it was started, \
                         or pass --force to replace it, or another --out"
                    )));
                }
                folder.plan = earlier;
            }
            (earlier, _) => {
                folder.replaced = earlier.map(|earlier| earlier.id);
                TABLES.iter().try_for_each(|table| remove(&folder.root.join(table)))?;
                write_json(&folder.root.join(PLAN), &folder.plan)?;
            }
        }
        Ok(folder)
    }

    /// The folder as one of its Slurm jobs sees it, which takes only its own task's lock.
    pub(crate) fn open_for_job(out: &Path) -> Result<Self, Error> {
        let plan = read_plan(out)?;
        let plan = plan.ok_or_else(|| Error::Usage(format!("{} has no {PLAN}", out.display())))?;
        Ok(Self { shown: out.into(), root: out.into(), plan, replaced: None, _lock: None })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// A task's folder has the path of its file, so no two are the same.
    pub(crate) fn task(&self, task: usize) -> PathBuf {
        self.root.join(TASKS).join(&self.plan.tasks[task])
    }

    pub(crate) fn log(&self, task: usize) -> PathBuf {
        self.shown.join(log_name(&self.plan.tasks[task]))
    }

    pub(crate) fn slurm(&self) -> PathBuf {
        self.root.join(SLURM)
    }

    /// The output folder of a task's runs.
    pub(crate) fn out(&self, task: usize) -> PathBuf {
        self.task(task).join("out")
    }

    /// How a task has ended in this campaign. A search or a refusal does not count while its output
    /// folder is damaged, since another run repairs that. Nothing counts for a program that has changed.
    pub(crate) fn outcome(&self, task: usize) -> Option<Outcome> {
        let record = self.read_record(task)?;
        let is_same =
            record.program.zip(self.program_hash(task)).is_none_or(|(old, new)| old == new);
        Some(record.outcome).filter(|_| is_same).filter(|outcome| {
            !matches!(outcome, Outcome::Done(_) | Outcome::BadTask)
                || !slalom_output::is_damaged(&self.out(task))
        })
    }

    /// What `result.json` says of a task in this campaign. A damaged one counts as none.
    pub(crate) fn recorded(&self, task: usize) -> Option<Outcome> {
        self.read_record(task).map(|record| record.outcome)
    }

    /// The hash of a task's file, and of the sources that it names.
    fn program_hash(&self, task: usize) -> Option<String> {
        let path = &self.plan.root.join(&self.plan.tasks[task]);
        let sources = if is_task_file(path) { read_task(path).ok()?.sources } else { Vec::new() };
        slalom_output::digest([path].into_iter().chain(&sources)).ok()
    }

    fn read_record(&self, task: usize) -> Option<Record> {
        let folder = self.task(task);
        // Opening the folder makes NFS look for files that another machine has just written.
        fs::read_dir(&folder).ok()?;
        let record: Record = serde_json::from_value(read_json(&folder.join(RESULT))?).ok()?;
        (record.campaign == self.plan.id).then_some(record)
    }

    pub(crate) fn record(&self, task: usize, outcome: Outcome) -> Result<(), Error> {
        let record =
            Record { campaign: self.plan.id.clone(), program: self.program_hash(task), outcome };
        write_json(&self.task(task).join(RESULT), &record)
    }

    /// Writes the table as text, CSV and HTML.
    pub fn write_tables(&self, forms: [Vec<u8>; 3]) -> Result<(), Error> {
        TABLES.iter().zip(forms).try_for_each(|(name, form)| write(&self.root.join(name), &form))
    }
}

/// The plan in `out`. Without one, nothing there may have the name of one of our files.
fn read_plan(out: &Path) -> Result<Option<Plan>, Error> {
    let path = out.join(PLAN);
    let in_the_way = |path: &Path| {
        Error::Usage(format!(
            "{} is in the way, and is damaged or not Slalom's own: move it, or pass another --out",
            path.display()
        ))
    };
    let Some(json) = read_json(&path) else {
        let mut ours = [PLAN, TASKS, SLURM].into_iter().chain(TABLES).map(|name| out.join(name));
        return ours
            .find(|path| path.symlink_metadata().is_ok())
            .map_or(Ok(None), |path| Err(in_the_way(&path)));
    };
    if let Some(version) = json["format_version"].as_u64().filter(|&found| found > FORMAT_VERSION) {
        return Err(Error::Usage(format!(
            "{} is in format version {version}, and this Slalom knows version {FORMAT_VERSION}: \
             use a newer Slalom, or another folder",
            out.display()
        )));
    }
    let plan = serde_json::from_value(json).ok().filter(Plan::is_safe);
    plan.map(Some).ok_or_else(|| in_the_way(&path))
}

/// Locks a file and not the folder, since only that lock reaches other machines over NFS.
fn lock(out: &Path) -> Result<File, Error> {
    let open = |()| File::options().create(true).append(true).open(out.join(LOCK));
    let file = fs::create_dir_all(out).and_then(open);
    Ok(slalom_output::lock(file.map_err(|error| OutputError::Unusable(out.into(), error))?, out)?)
}

/// The JSON in a file, if it has any.
pub fn read_json(path: &Path) -> Option<Value> {
    let bytes = slalom_output::read_bytes(path, MAX_JSON_BYTES).ok()?;
    serde_json::from_str(&slalom_output::decode(&bytes)).ok()
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let text = serde_json::to_string_pretty(value);
    write(path, (text.map_err(|error| Error::unwritable(path, error.into()))? + "\n").as_bytes())
}

/// Gives `path` all of `bytes`, or leaves it as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Ok(write_whole(path.parent().unwrap_or(path), path, |out| {
        out.write_all(bytes)?;
        out.flush()?;
        out.get_ref().sync_all()
    })?)
}
