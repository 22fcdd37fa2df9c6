//! Chooses a program's sources among all of a project's, as a linker takes members of an archive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use slalom_compile::Symbols;
use slalom_harness::ENTRIES;

/// A source that may be part of the program.
pub struct Candidate<'a> {
    pub path: &'a Path,
    /// The folder of its object, unless it is no part of the project.
    pub target: Option<&'a Path>,
    pub symbols: Symbols,
}

impl Candidate<'_> {
    /// Whether it is where a program starts.
    pub fn has_entry(&self) -> bool {
        ENTRIES.iter().any(|&name| self.symbols.strong.contains(name))
    }
}

/// A name that several sources define.
pub struct Duplicate {
    pub name: String,
    pub sources: Vec<usize>,
    /// Whether each of them is needed for something else.
    pub are_needed: bool,
}

/// The sources that have been taken so far, by their places among the candidates.
pub struct Selection<'a> {
    candidates: &'a [Candidate<'a>],
    /// The names that the libraries define too.
    in_libraries: BTreeSet<String>,
    definers: BTreeMap<&'a str, Vec<usize>>,
    pub taken: Vec<usize>,
}

impl<'a> Selection<'a> {
    pub fn new(candidates: &'a [Candidate<'a>], in_libraries: BTreeSet<String>) -> Self {
        let mut definers = BTreeMap::<_, Vec<_>>::new();
        for (index, Candidate { symbols, .. }) in candidates.iter().enumerate() {
            for name in symbols.strong.iter().chain(&symbols.weak) {
                definers.entry(name.as_str()).or_default().push(index);
            }
        }
        Self { candidates, in_libraries, definers, taken: Vec::new() }
    }

    /// Takes a source, unless it repeats a definition. Entries are set aside later, and do not count.
    pub fn take(&mut self, index: usize) -> Result<(), Duplicate> {
        if self.taken.contains(&index) {
            return Ok(());
        }
        for name in self.candidates[index]
            .symbols
            .strong
            .iter()
            .filter(|it| !ENTRIES.contains(&it.as_str()))
        {
            let repeats =
                |other: &&usize| self.taken.contains(other) && self.is_strong(**other, name);
            if let Some(&other) = self.definers(name).iter().find(repeats) {
                return Err(Duplicate {
                    name: name.clone(),
                    sources: vec![other, index],
                    are_needed: true,
                });
            }
        }
        self.taken.push(index);
        Ok(())
    }

    /// Takes the sources that define the `wanted` names, and all that the taken ones need.
    pub fn complete(&mut self, wanted: &[&'a str]) -> Result<(), Duplicate> {
        let mut open: Vec<(&str, Option<usize>)> =
            wanted.iter().map(|&name| (name, None)).collect();
        let mut next = 0;
        loop {
            for &user in &self.taken[next..] {
                open.extend(
                    self.candidates[user].symbols.undefined.iter().map(|it| (&**it, Some(user))),
                );
            }
            next = self.taken.len();
            // A name with several definitions waits, since a source that is taken may settle it.
            let mut unsettled = Vec::new();
            for (name, user) in open {
                match self.choices(name, user)[..] {
                    [] => {}
                    [only] => self.take(only)?,
                    _ => unsettled.push((name, user)),
                }
            }
            open = unsettled;
            if next == self.taken.len() {
                let Some(&(name, user)) = open.first() else { return Ok(()) };
                let sources = self.choices(name, user);
                if self.is_strong(sources[0], name) {
                    return Err(Duplicate { name: name.into(), sources, are_needed: false });
                }
                self.take(sources[0])?;
            }
        }
    }

    /// The names that the taken sources use, and that no candidate defines.
    pub fn missing(&self) -> impl Iterator<Item = &String> {
        let used = self.taken.iter().flat_map(|&index| &self.candidates[index].symbols.undefined);
        used.filter(|name| self.definers(name).is_empty())
    }

    /// The sources from which a `user` may get a name, unless that has its definition.
    fn choices(&self, name: &str, user: Option<usize>) -> Vec<usize> {
        let mut choices = self.definers(name).to_vec();
        if choices.iter().any(|index| self.taken.contains(index)) {
            return Vec::new();
        }
        let target = user.and_then(|user| self.candidates[user].target);
        let is_beside = |index: usize| target.is_some() && self.candidates[index].target == target;
        let is_plain = |index: usize| !self.candidates[index].has_entry();
        if user.is_some() && self.in_libraries.contains(name) {
            // Another program's own `malloc` or `time` is not for this one.
            choices.retain(|&index| is_plain(index) && is_beside(index));
        }
        let is_strong = |index| self.is_strong(index, name);
        for is_better in [&is_plain as &dyn Fn(usize) -> bool, &is_strong, &is_beside] {
            if choices.iter().any(|&index| is_better(index)) {
                choices.retain(|&index| is_better(index));
            }
        }
        choices
    }

    fn definers(&self, name: &str) -> &[usize] {
        self.definers.get(name).map_or(&[], Vec::as_slice)
    }

    fn is_strong(&self, index: usize, name: &str) -> bool {
        self.candidates[index].symbols.strong.contains(name)
    }
}
