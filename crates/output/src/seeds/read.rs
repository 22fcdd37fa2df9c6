//! Reads seeds: Test-Comp tests and, for a program with streams, the raw files of other fuzzers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use slalom_model::{Entry, Stream};

use super::layout::{Inputs, Purpose, Role};
use super::source::{Member, Source};
use crate::folder::{Folder, check_version, stream_name};
use crate::formats::limits::{SEED_BYTES, VALUES};
use crate::formats::{ReadError, Seed, TestFile};

const NO_TESTS: &str = "it holds no Test-Comp tests, which are .xml files with a <testcase>. This \
    program has no stream to take raw files: pass --input stdin, file or argv, or define \
    LLVMFuzzerTestOneInput";

/// Refuses what [`read_seeds`] would refuse for any program, as far as that is quick to see.
pub fn check_seeds(path: &Path) -> Result<(), ReadError> {
    if path.is_dir() {
        let version = check_version(&Folder::new(path));
        return version.map(drop).map_err(|error| ReadError::new(path, error));
    }
    let Inputs { mut source, files, .. } = Inputs::find(path, Purpose::Search, true)?;
    match &files[..] {
        [(member, Role::Test)] => source.values(member).map(drop),
        _ => Ok(()),
    }
}

/// Reads the seeds in a file, a folder or a zip, sorted by name, for a program whose streams hold
/// at most `max_length` bytes.
pub fn read_seeds(
    path: &Path,
    entry: &Entry,
    max_length: u32,
    purpose: Purpose,
) -> Result<Vec<Seed>, ReadError> {
    if path.is_dir() {
        check_seeds(path)?;
    }
    let takes_raw = !entry.0.is_empty();
    let Inputs { mut source, files, has_suite } = Inputs::find(path, purpose, takes_raw)?;
    let tests = files.iter().filter(|(_, role)| *role == Role::Test);
    source.check_unpacking(tests.map(|(member, _)| member.size).fold(0, u64::saturating_add))?;
    let mut found = Found { entry, max_length, seeds: Vec::new(), joined: HashMap::new() };
    let (mut bytes, mut values) = (0, 0);
    for (member, role) in &files {
        if let Some(seed) = found.add(&mut source, member, *role)? {
            bytes += seed.bytes() as u64;
            values += seed.rest.len();
        }
        if bytes > SEED_BYTES || values > VALUES {
            let cause = format!(
                "it holds more than {} MiB or {VALUES} values of seeds: give fewer, or a lower \
                 --max-length",
                SEED_BYTES >> 20
            );
            return Err(ReadError::new(path, cause));
        }
    }
    // A corpus or a suite may be empty, but any other place is most likely the wrong one.
    if found.seeds.is_empty() && !takes_raw && !has_suite {
        return Err(ReadError::new(path, NO_TESTS));
    }
    Ok(found.seeds)
}

/// The seeds found so far.
struct Found<'a> {
    entry: &'a Entry,
    max_length: u32,
    seeds: Vec<Seed>,
    /// The seeds whose streams are in a folder each, by their path without that folder.
    joined: HashMap<PathBuf, usize>,
}

impl Found<'_> {
    /// Takes a file, and gives the seed that it has become part of.
    fn add(
        &mut self,
        source: &mut Source,
        member: &Member,
        role: Role,
    ) -> Result<Option<&Seed>, ReadError> {
        let name = member.name.to_string_lossy().into_owned();
        let values = match role {
            Role::Test => source.values(member)?,
            Role::TestOrRaw if let Ok(Some(values)) = source.values(member) => Some(values),
            _ => return self.add_raw(source, member, name).map(Some),
        };
        let Some(values) = values else { return Ok(None) };
        self.seeds.push(Seed::of_test(TestFile { name, values }, self.entry, self.max_length));
        Ok(self.seeds.last())
    }

    /// Gives a raw file to the stream that its folder is named after, or else to the program's
    /// file, its standard input or its arguments.
    fn add_raw(
        &mut self,
        source: &mut Source,
        member: &Member,
        name: String,
    ) -> Result<&Seed, ReadError> {
        let (path, streams) = (source.path(member), &self.entry.0);
        let folder = path.parent().unwrap_or(&path);
        let named = streams.iter().position(|&stream| folder.ends_with(stream_name(stream)));
        let next = self.seeds.len();
        let index = match (named, path.file_name()) {
            (Some(_), Some(file)) => {
                *self.joined.entry(folder.with_file_name(file)).or_insert(next)
            }
            _ => next,
        };
        if index == next {
            self.seeds.push(Seed::empty(name, streams.len()));
        }
        let stream = named.or_else(|| streams.iter().position(|&stream| stream != Stream::Argv));
        let seed = &mut self.seeds[index];
        seed.streams[stream.unwrap_or(0)] = source.read(member, self.max_length.into())?;
        seed.note_length(member.size, self.max_length);
        Ok(seed)
    }
}
