//! Finds the mistake behind a stack: the frame that is to blame, and the line that stands for it.
//!
//! The answer depends on the report and the sources alone. It is the same whichever input comes
//! first, and whichever build ran it.

mod accesses;
mod helpers;
mod macros;
mod parse;
mod program;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use self::macros::Undefined;
pub use self::program::Unit;
use self::program::{Key, Program};
use self::tree::{Function, Position};
use crate::Frame;
use crate::project::Project;

/// The most stacks whose answers are remembered.
const MAX_REMEMBERED: usize = 4096;
/// How deeply functions that only load are followed into one another.
const ACCESSOR_DEPTH: u32 = 3;

/// How a run failed, which decides what can be a helper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Failure {
    /// A bad use of memory.
    Access,
    /// One that is the innermost function's own, such as an overflow or an endless loop.
    Local,
    /// The frames are one round of a recursion.
    Recursion,
    /// Any other, such as an abort, an exit or a leak. The call that failed tells which.
    Call,
}

/// Where a mistake is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// How many frames are those of helpers. The next is the place that users are shown.
    pub helpers: usize,
    /// The file, relative to the project.
    pub file: String,
    /// The function or the macro.
    pub function: String,
    /// The line that stands for all those on which the mistake can show.
    pub line: u32,
    /// The function's first line, if its syntax is known.
    pub start: Option<u32>,
    /// The outermost loop of the function that the place is in.
    pub in_loop: Option<Position>,
    /// The path of the file, if the mistake is a macro's.
    pub macro_file: Option<String>,
}

impl Origin {
    /// That of a stack with none of the user's frames.
    pub fn at(frame: &Frame) -> Self {
        let file = Project::default().name(Path::new(&frame.file));
        Self { file, function: frame.function.clone(), line: frame.line, ..Self::default() }
    }
}

/// The program's sources. Clones share what has been read of them.
///
/// The default has none, as on a client. It knows no helpers, and tells bugs apart by their lines.
#[derive(Clone, Debug, Default)]
pub struct Sources(Arc<Mutex<Analysis>>);

#[derive(Debug, Default)]
struct Analysis {
    program: Program,
    project: Project,
    origins: HashMap<(Failure, Vec<Frame>), Origin>,
}

impl Sources {
    /// `units` are what is compiled, and `files` are the user's own C files that they come from.
    pub fn new(units: Vec<Unit>, files: &[PathBuf]) -> Self {
        let (program, project) = (Program::new(units), Project::of(files));
        Self(Arc::new(Mutex::new(Analysis { program, project, origins: HashMap::new() })))
    }

    /// Why some of the sources could not be read, if that is so.
    pub(crate) fn fault(&self) -> Option<String> {
        self.lock().program.fault.clone()
    }

    /// `frames` are the user's own, innermost first.
    pub(crate) fn origin(&self, failure: Failure, frames: Vec<Frame>) -> Origin {
        let (mut analysis, question) = (self.lock(), (failure, frames));
        if let Some(origin) = analysis.origins.get(&question) {
            return origin.clone();
        }
        let origin = analysis.origin(failure, &question.1).unwrap_or_default();
        if analysis.origins.len() == MAX_REMEMBERED {
            analysis.origins.clear();
        }
        analysis.origins.insert(question, origin.clone());
        origin
    }

    /// That of undefined behaviour in the first of `frames`, if it is a macro's own mistake.
    pub(crate) fn macro_origin(
        &self,
        undefined: Undefined<'_>,
        frames: &[Frame],
    ) -> Option<Origin> {
        let mut analysis = self.lock();
        let function = analysis.program.function(frames)?;
        let spelling = undefined.spelling(&function.operations, position(frames.first()?))?;
        let path = spelling.file.strip_prefix(".").unwrap_or(&spelling.file).to_string_lossy();
        let file = analysis.program.file(&path);
        Some(Origin {
            file: analysis.project.name(&file),
            function: spelling.name.clone(),
            line: spelling.line,
            start: Some(spelling.start),
            macro_file: Some(path.into_owned()),
            ..Origin::default()
        })
    }

    fn lock(&self) -> MutexGuard<'_, Analysis> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Analysis {
    fn origin(&mut self, failure: Failure, frames: &[Frame]) -> Option<Origin> {
        if failure == Failure::Recursion {
            let members = self.program.component(frames).into_iter();
            let (file, function) =
                members.map(|(file, name)| (self.project.name(&file), name)).min()?;
            return Some(Origin { file, function, ..Origin::default() });
        }
        let helpers = if failure == Failure::Local { 0 } else { self.helpers(frames) };
        let frame = frames.get(helpers)?;
        let syntax = self.program.function(&frames[helpers..]);
        let accessing = syntax.as_deref().filter(|_| failure == Failure::Access);
        Some(Origin {
            helpers,
            file: self.project.name(&self.program.file(&frame.file)),
            function: frame.function.clone(),
            line: accessing
                .and_then(|it| accesses::leading_line(it, position(frame)))
                .unwrap_or(frame.line),
            start: syntax.as_ref().map(|function| function.line),
            in_loop: accessing.and_then(|it| accesses::loop_around(it, position(frame))),
            macro_file: None,
        })
    }

    /// How many of the innermost frames are those of helpers. Each has a caller to take the blame.
    fn helpers(&mut self, frames: &[Frame]) -> usize {
        // Whether the program ends itself, and whether this frame's call does so in every case.
        let (mut is_ending, mut is_fatal) = (false, false);
        for (depth, frame) in frames.iter().enumerate() {
            let Some(function) = self.program.function(&frames[depth..]) else { return depth };
            let callee = depth.checked_sub(1).map(|inner| frames[inner].function.as_str());
            let mut site = helpers::call_at(&function, position(frame), callee);
            if depth == 0
                && let Some(ending) = helpers::ending_at(&function, position(frame))
            {
                (site, is_ending, is_fatal) = (Some(ending), true, true);
            }
            let is_helper = match site {
                Some(site) if is_fatal && helpers::always_reaches(&function, site) => true,
                Some(site) if is_fatal && helpers::only_forwards(&function, site) => true,
                Some(site) if helpers::only_allocates(&function, site) => true,
                Some(site) if is_ending => {
                    helpers::only_checks(&function, site, mem::take(&mut is_fatal))
                }
                None if is_ending => false,
                site => {
                    let key = self.program.key(frame);
                    self.only_accesses(&key, &function, site, ACCESSOR_DEPTH)
                }
            };
            if !is_helper || self.program.function(&frames[depth + 1..]).is_none() {
                return depth;
            }
        }
        0
    }

    fn only_accesses(
        &self,
        key: &Key,
        function: &Function,
        site: Option<usize>,
        depth: u32,
    ) -> bool {
        helpers::only_accesses(function, site, &|name| {
            let callee = self.program.neighbour(key, name).filter(|_| depth > 0);
            callee.is_some_and(|(key, callee)| self.only_accesses(key, callee, None, depth - 1))
        })
    }
}

fn position(frame: &Frame) -> Position {
    (frame.line, frame.column)
}
