//! Takes from archives the members that define what is still undefined.

use std::collections::HashMap;
use std::path::Path;

use super::gather::{Archive, Project};
use crate::Error;
use crate::binary::Elf;
use crate::record::{Record, Unit};

/// Where a program starts, if it names no function. A harness is preferred.
const ENTRIES: [&str; 2] = ["LLVMFuzzerTestOneInput", "main"];

/// The numbers of an archive and of one of its members.
type Place = (usize, usize);

impl Project {
    /// Takes the members that the program needs, or all that a library has beside its `functions`.
    /// As between `--start-group` and `--end-group`, only the order among archives matters.
    pub(super) fn take_members(&mut self, functions: Option<&[String]>) -> Result<(), Error> {
        let mut index = HashMap::new();
        for (place, elf) in self.members() {
            for name in defined_by(elf) {
                index.entry(name.clone()).or_insert(place);
            }
        }
        let is_started = ENTRIES.iter().any(|entry| self.defines(entry));
        let entry = ENTRIES.into_iter().find(|&entry| index.contains_key(entry));
        for name in functions
            .unwrap_or_default()
            .iter()
            .filter(|name| !self.defines(name))
            .collect::<Vec<_>>()
        {
            match index.contains_key(name) {
                true => self.undefined.push(name.clone()),
                false => self.take_mentions(name)?,
            }
        }
        if functions.is_none() && !is_started {
            self.undefined.extend(entry.map(str::to_owned));
        }
        self.take_needed(&index)?;
        if functions.is_some() || !is_started && entry.is_none() {
            // Any member may make the objects. One that repeats a definition is another variant.
            let places: Vec<_> =
                self.members().filter(|(_, elf)| elf.has_sources()).map(|it| it.0).collect();
            for place in places {
                let is_repeated = |elf: &Elf| {
                    defined_by(elf).any(|name| self.defines(name) || ENTRIES.contains(&&**name))
                };
                let is_useful = |elf: &Elf| defined_by(elf).next().is_some() && !is_repeated(elf);
                if self.members().any(|(at, elf)| at == place && is_useful(elf)) {
                    self.take(place)?;
                }
            }
        }
        self.take_needed(&index)
    }

    /// Takes the members that define what is undefined, from an `index` of their symbols.
    fn take_needed(&mut self, index: &HashMap<String, Place>) -> Result<(), Error> {
        let mut next = 0;
        while let Some(name) = self.undefined.get(next) {
            next += 1;
            if let Some(&place) = index.get(name).filter(|_| !self.defines(name)) {
                self.take(place)?;
            }
        }
        Ok(())
    }

    /// The source that was at `path`. If it is in an archive, its member is taken.
    pub(super) fn take_source(&mut self, path: &Path) -> Result<Option<&Unit>, Error> {
        let is_it = |record: &Record| matches!(record, Record::Unit(unit) if unit.path == path);
        let found = self.members().find(|(_, elf)| elf.records.iter().any(is_it));
        let is_taken = self.units.iter().any(|(_, unit)| unit.path == path);
        if let Some(place) = found.map(|(place, _)| place).filter(|_| !is_taken) {
            self.take(place)?;
        }
        Ok(self.units.iter().map(|(_, unit)| unit).find(|unit| unit.path == path))
    }

    /// Whether any code that has been taken defines `name`.
    pub(super) fn defines(&self, name: &str) -> bool {
        self.scopes.iter().any(|scope| scope.defined.contains(name))
    }

    fn members(&self) -> impl Iterator<Item = (Place, &Elf)> {
        self.archives.iter().enumerate().flat_map(|(number, archive)| {
            let members = archive.members.iter().enumerate();
            members.filter_map(move |(index, member)| Some(((number, index), &member.as_ref()?.1)))
        })
    }

    /// Takes the members that may have a static function called `name`.
    fn take_mentions(&mut self, name: &str) -> Result<(), Error> {
        let mentions = |record: &Record| {
            let Record::Unit(unit) = record else { return false };
            let text = unit.text.unpack().unwrap_or_default();
            let mut words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
            words.any(|word| word == name.as_bytes())
        };
        let found = self.members().filter(|(_, elf)| elf.records.iter().any(mentions));
        let places: Vec<_> = found.map(|(place, _)| place).collect();
        places.into_iter().try_for_each(|place| self.take(place))
    }

    fn take(&mut self, (archive, member): Place) -> Result<(), Error> {
        let Archive { path, scope, has_sources, members } = &mut self.archives[archive];
        let Some((name, elf)) = members[member].take() else { return Ok(()) };
        let (path, scope, has_sources) = (path.clone(), *scope, *has_sources);
        if elf.records.is_empty() {
            let member = if has_sources { format!("({name})") } else { String::new() };
            self.add_foreign(format!("{}{member}", path.display()), &elf.symbols, scope);
            return Ok(());
        }
        self.add_records(elf.records, &path, scope).map(drop)
    }
}

fn defined_by(elf: &Elf) -> impl Iterator<Item = &String> {
    let units = elf.records.iter().filter_map(|record| match record {
        Record::Unit(unit) => Some(&unit.symbols),
        _ => None,
    });
    units.chain([&elf.symbols]).flat_map(|symbols| &symbols.defined)
}
