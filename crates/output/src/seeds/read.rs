//! Reads seeds: Test-Comp tests and, for a program with streams, the raw files of other fuzzers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use slalom_model::{Entry, Stream};

use super::layout::{Layout, Purpose, Role};
use super::source::{Member, Source};
use super::suite::{is_output_folder, read_tests};
use crate::folder::stream_folder;
use crate::formats::limits::{SEED_BYTES, TEST_BYTES, VALUES};
use crate::formats::tree::{has_ending, is_xml};
use crate::formats::{ReadError, Seed, TestFile, read_test};

/// Refuses what [`read_seeds`] would refuse for any program, as far as that is quick to see.
pub fn check_seeds(path: &Path) -> Result<(), ReadError> {
    if path.is_dir() {
        return is_output_folder(path).map(drop);
    }
    let (mut source, members) = Source::open(path)?;
    match members.as_slice() {
        [member] if is_xml(path) && source.starts_as_test(member)? => {
            read_test(path, TEST_BYTES).map(drop)
        }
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
    if entry.0.is_empty() {
        let tests = read_tests(path).map_err(|error| explain(error, path))?;
        return Ok(tests.into_iter().map(|test| Seed::of_test(test, entry, max_length)).collect());
    }
    check_seeds(path)?;
    let (mut source, members) = Source::open_delivered(path)?;
    let layout = Layout::of(&mut source, &members)?;
    let mut found = Found { entry, max_length, seeds: Vec::new(), joined: HashMap::new() };
    let (mut bytes, mut values) = (0, 0);
    for member in &members {
        let role = layout.role(&member.name, &source.path(member), purpose);
        if let Some(seed) = found.add(&mut source, member, role)? {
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
    Ok(found.seeds)
}

/// Says what raw files need, if they are why a program without streams cannot have `path`.
fn explain(error: ReadError, path: &Path) -> ReadError {
    let Ok((mut source, members)) = Source::open(path) else { return error };
    let is_raw = |member: &Member| !is_xml(&member.name) && !has_ending(&member.name, "zip");
    let mut is_test = |member| source.starts_as_test(member).is_ok_and(|is_test| is_test);
    if !members.iter().all(is_raw) || members.first().is_none_or(&mut is_test) {
        return error;
    }
    let cause = "it holds no Test-Comp tests, and this program has no stream to take raw files: \
                 pass --input stdin, file or argv, or define LLVMFuzzerTestOneInput";
    ReadError::new(path, cause)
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
            Role::Skipped => None,
            Role::Test => source.values(member)?,
            Role::Input => {
                let may_be_test = is_xml(&member.name) && source.starts_as_test(member)?;
                match may_be_test.then(|| source.values(member)) {
                    Some(Ok(Some(values))) => Some(values),
                    _ => return self.add_raw(source, member, name).map(Some),
                }
            }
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
        let named = streams.iter().position(|&stream| folder.ends_with(stream_folder(stream)));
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
