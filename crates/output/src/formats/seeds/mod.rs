//! Seeds: Test-Comp tests and, for a program with streams, the raw files of other fuzzers.

mod layout;
mod longest;
mod source;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use slalom_model::{Entry, Literal, Stream};

use self::layout::{Layout, Role};
pub use self::longest::longest_input;
use self::source::{Member, Source};
use super::error::ReadError;
use super::limits::{SEED_BYTES, TEST_BYTES, VALUES, check_size};
use super::suite::{TestFile, is_xml, read_test, read_tests};
use super::testcase::{self, Document};
use super::text::{self, open_file};
use super::tree::has_ending;
use crate::folder::{Folder, stream_folder};

/// What seeds are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An output folder gives all its inputs, and what other tools have added to its corpus.
    Search,
    /// An output folder gives its suite alone.
    Replay,
    /// An output folder gives its suite, its findings and the tests that are kept aside.
    Resume,
}

/// An input, with each byte of its streams kept as one byte.
#[derive(Clone, Debug, PartialEq)]
pub struct Seed {
    /// Its path within the folder or zip that was read, or else its file name.
    pub name: String,
    /// The bytes of the program's streams, in the order of its [`Entry`]. A test that ends within
    /// a stream has fewer.
    pub streams: Vec<Vec<u8>>,
    /// The values after them.
    pub rest: Vec<Literal>,
    /// How long its longest stream was, if that had to be cut.
    pub cut_from: Option<u64>,
}

impl Seed {
    /// Takes the streams of `entry` out of a test's values, and cuts each to `max_length` bytes.
    pub fn of_test(test: TestFile, entry: &Entry, max_length: u32) -> Self {
        let mut seed = Self::empty(test.name, 0);
        let mut values = test.values.as_slice();
        for _ in &entry.0 {
            let Some((length, rest)) = values.split_first() else { break };
            let Some((bytes, rest)) = rest.split_at_checked(length.integer as u32 as usize) else {
                break;
            };
            let kept = bytes.iter().take(max_length as usize).map(|byte| byte.integer as u8);
            seed.streams.push(kept.collect());
            seed.note_length(bytes.len() as u64, max_length);
            values = rest;
        }
        seed.rest = if seed.streams.is_empty() { test.values } else { values.to_vec() };
        seed
    }

    fn empty(name: String, streams: usize) -> Self {
        Self { name, streams: vec![Vec::new(); streams], rest: Vec::new(), cut_from: None }
    }

    fn note_length(&mut self, length: u64, max_length: u32) {
        self.cut_from = self.cut_from.max(Some(length).filter(|&it| it > max_length.into()));
    }

    /// The number of bytes in its streams.
    pub fn bytes(&self) -> usize {
        self.streams.iter().map(Vec::len).sum()
    }

    /// The seed as a test, which takes 32 times the memory.
    pub fn test(&self) -> TestFile {
        let literal = |n: usize| Literal { integer: n as i128, double: n as f64, single: n as f32 };
        let mut values = Vec::with_capacity(self.streams.len() + self.bytes() + self.rest.len());
        for bytes in &self.streams {
            values.push(literal(bytes.len()));
            values.extend(bytes.iter().map(|&byte| literal(byte.into())));
        }
        values.extend(&self.rest);
        TestFile { name: self.name.clone(), values }
    }
}

/// Refuses what [`read_seeds`] would refuse for any program, as far as that is quick to see.
pub fn check_seeds(path: &Path) -> Result<(), ReadError> {
    if path.is_dir() {
        let version = Folder::new(path).check_version();
        return version.map(drop).map_err(|error| ReadError::new(path, error));
    }
    open_file(path).map_err(|error| ReadError::new(path, error))?;
    let (mut source, members) = Source::open(path)?;
    match members.as_slice() {
        [member] if is_xml(path) && starts_as_test(&source.read(member, 4096)?) => {
            read_test(path, TEST_BYTES).map(drop)
        }
        _ => Ok(()),
    }
}

/// Whether a file is meant as a Test-Comp test. Other formats have a `<testcase>` too.
fn starts_as_test(bytes: &[u8]) -> bool {
    let text = text::decode(bytes.get(..4096).unwrap_or(bytes));
    text.contains("sosy-lab.org//DTD test-format testcase")
        || text.split_once("<testcase").is_some_and(|(before, after)| {
            let is_root = before.split('<').skip(1).all(|tag| tag.starts_with(['?', '!']));
            is_root && after.contains("<input")
        })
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
    let (mut source, members) = Source::open(path)?;
    if let Some(zip) = delivered(path, &members) {
        return read_seeds(&zip, entry, max_length, purpose);
    }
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

/// The zip that a folder stands for: Test-Comp tools deliver one that holds `test-suite.zip`.
fn delivered(path: &Path, members: &[Member]) -> Option<PathBuf> {
    let zip = path.join("test-suite.zip");
    (zip.is_file() && !members.iter().any(|member| is_xml(&member.name))).then_some(zip)
}

/// Says what raw files need, if they are why a program without streams cannot have `path`.
fn explain(error: ReadError, path: &Path) -> ReadError {
    let Ok((mut source, members)) = Source::open(path) else { return error };
    let is_raw = |member: &Member| !is_xml(&member.name) && !has_ending(&member.name, "zip");
    let mut is_test = |member| source.read(member, 4096).is_ok_and(|bytes| starts_as_test(&bytes));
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
        let (path, name) = (source.path(member), member.name.to_string_lossy().into_owned());
        let values = match role {
            Role::Skipped => return Ok(None),
            Role::Test => {
                check_size(member.size, TEST_BYTES)
                    .map_err(|cause| ReadError::new(&path, cause))?;
                let document = testcase::parse(&source.read(member, TEST_BYTES)?);
                match document.map_err(|problem| problem.in_file(&path))? {
                    Document::Test(values) => values,
                    Document::Other(_) => return Ok(None),
                }
            }
            Role::Input if is_xml(&path) && starts_as_test(&source.read(member, 4096)?) => {
                match testcase::parse(&source.read(member, TEST_BYTES)?) {
                    Ok(Document::Test(values)) => values,
                    _ => return self.add_raw(source, member, name).map(Some),
                }
            }
            Role::Input => return self.add_raw(source, member, name).map(Some),
        };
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
