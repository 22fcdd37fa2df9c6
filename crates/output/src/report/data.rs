//! The data file: all that a report needs to know about a run. What there are many of is a tuple.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use slalom_model::{self as model, Operands, Predicate, SiteKind};

use super::decisions::Decision;
pub(crate) use super::place::Place;

/// The data file's name in the output folder.
pub const DATA_FILE: &str = "report-data.json";
pub(crate) const VERSION: u32 = 1;

/// What a run leaves for its report.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Data {
    pub(crate) format_version: u32,
    /// How the run was started.
    pub invocation: Invocation,
    /// A copy of `summary.json`.
    pub(crate) summary: serde_json::Value,
    pub(crate) files: Vec<File>,
    pub(crate) sites: Vec<Site>,
    pub(crate) flow: Vec<(u32, u32)>,
    /// Not every file of this format has these two.
    #[serde(default)]
    pub(crate) functions: Vec<Function>,
    #[serde(default)]
    pub(crate) lines: Vec<Line>,
    /// Only a run for MC/DC has these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) decisions: Vec<Decision>,
    pub(crate) tests: Vec<Test>,
    pub(crate) obstacles: Vec<Obstacle>,
    /// Seconds of search, and the branches that were covered by then.
    pub(crate) timeline: Vec<(f64, u32)>,
}

/// How a run was started.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The command line.
    pub command: String,
    /// The working directory.
    pub directory: String,
    /// The output folder, as it was given.
    pub out: String,
    /// The command that replays a test: the text before its path, and the text after it.
    pub replay: (String, String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct File {
    pub name: String,
    pub text: Option<String>,
    /// Whether the compiler was given it, and not led to it by a directive.
    pub compiled: bool,
    /// Whether Slalom made it, so that it is gone after the run.
    pub temporary: bool,
}

/// A file's index, a line that has a statement, and how many tests of the suite run it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Line(pub u32, pub u32, pub u32);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Function {
    pub name: String,
    pub place: Place,
    /// How many tests of the suite call it, unless it cannot be reached.
    pub tests: Option<u32>,
    /// Indices into the list of all lines.
    pub lines: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Site(pub Place, pub Role, pub Option<Comparison>);

/// Which of a site's outcomes tests are kept for, and which are branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// It decides nothing, and no test says whether it ran.
    Other,
    /// Neither direction is a branch.
    Condition,
    /// Only `true` is one: `false` leads to the next case of a switch.
    Case,
    /// Both are.
    Branch,
}

/// The relation, the operands' type, and the operand that is a constant.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Comparison(#[serde(with = "Relation")] pub Predicate, pub Type, pub Option<u64>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Predicate")]
enum Relation {
    #[serde(rename = "==")]
    Equal,
    #[serde(rename = "!=")]
    NotEqual,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    LessOrEqual,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    GreaterOrEqual,
    #[serde(rename = "unordered")]
    Unordered,
    #[serde(rename = "ordered")]
    Ordered,
}

/// The type of both operands. Integers have their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Type {
    #[serde(rename = "i")]
    Signed(u8),
    #[serde(rename = "u")]
    Unsigned(u8),
    Pointer,
    Float,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Test {
    /// Relative to the output folder.
    pub path: String,
    pub ending: String,
    pub input: Vec<InputPart>,
    /// The outcomes for which this test is the example. No two tests share one.
    pub outcomes: Vec<u32>,
}

/// What a stretch of an input is, and its text.
pub(crate) type InputPart = (String, String);

/// The missing outcome, the closest left and right operand, and whether input moves them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Obstacle(pub u32, pub u64, pub u64, pub Option<bool>);

impl Data {
    /// Reads a data file, and checks every index in it. The error says what to do.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Stated {
            format_version: u32,
        }
        let text = crate::formats::decode(bytes);
        if let Ok(Stated { format_version }) = serde_json::from_str(&text)
            && format_version > VERSION
        {
            return Err(format!("it has format {format_version}, which needs a newer Slalom"));
        }
        let cause = match serde_json::from_str::<Self>(&text) {
            Ok(data) if data.is_consistent() => return Ok(data),
            Ok(_) => "a number is out of range".into(),
            Err(error) => error.to_string(),
        };
        Err(format!("it is damaged ({cause}); repeat the `slalom run` command with --resume"))
    }

    fn is_consistent(&self) -> bool {
        let outcomes = 2 * self.sites.len();
        let nodes = outcomes + 2 * self.flow.len();
        let has_width = |Comparison(_, ty, _)| match ty {
            Type::Signed(bits) | Type::Unsigned(bits) => (1..=64).contains(&bits),
            Type::Pointer | Type::Float => true,
        };
        let is_sound = |&Site(Place(file, ..), _, comparison): &Site| {
            (file as usize) < self.files.len() && comparison.is_none_or(has_width)
        };
        let shown = self.tests.iter().flat_map(|test| test.outcomes.iter().copied());
        let mut named = shown.chain(self.obstacles.iter().map(|obstacle| obstacle.0));
        let is_placed = |function: &Function| {
            (function.place.0 as usize) < self.files.len()
                && function.lines.iter().all(|&line| (line as usize) < self.lines.len())
        };
        self.sites.iter().all(is_sound)
            && self.functions.iter().all(is_placed)
            && self.decisions.iter().all(|it| it.is_consistent(self.files.len(), outcomes))
            && self.lines.iter().all(|line| (line.0 as usize) < self.files.len())
            && self.flow.iter().all(|&(from, to)| (from.max(to) as usize) < nodes)
            && named.all(|outcome| (outcome as usize) < outcomes)
    }
}

impl Invocation {
    /// Where a file that the run knew by `name` was.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        PathBuf::from(&self.directory).join(name).components().collect()
    }
}

impl Site {
    /// `files` has the index in the data file of each of the program's files.
    pub fn new(site: &model::Site, files: impl FnOnce(u32) -> u32) -> Self {
        let role = match site.branches {
            [true, _] => Role::Branch,
            [false, true] => Role::Case,
            [false, false] if site.is_decision() => Role::Condition,
            [false, false] => Role::Other,
        };
        let comparison = match site.kind {
            SiteKind::Compare(model::Comparison { predicate, operands, constant }) => {
                Some(Comparison(predicate, operands.into(), constant))
            }
            _ => None,
        };
        let model::Location { file, line, column } = site.location;
        Self(Place(files(file), line, column), role, comparison)
    }

    /// Whether going in `direction` is a branch.
    pub fn is_branch(&self, direction: bool) -> bool {
        self.1 == Role::Branch || (self.1 == Role::Case && direction)
    }
}

impl From<Operands> for Type {
    fn from(operands: Operands) -> Self {
        match operands {
            Operands::Integer { bits, signed: true } => Self::Signed(bits),
            Operands::Integer { bits, signed: false } => Self::Unsigned(bits),
            Operands::Pointer => Self::Pointer,
            Operands::Float => Self::Float,
        }
    }
}
