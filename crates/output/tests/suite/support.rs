//! What the tests share.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use slalom_model::{DataModel, Entry, Fuel, Goal, Outcome, Termination, Test, Value, ValueType};
use slalom_output::{
    Metadata, Opening, Output, OutputError, Property, Purpose, ReadError, Seed, TestFile,
    read_seeds,
};
use tempfile::TempDir;

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// A scratch folder with an awkward name, and a `program.c` in it.
pub struct Place(TempDir);

impl Place {
    pub fn new() -> Self {
        let place = Self(TempDir::with_prefix("größe [1] & co ").unwrap());
        place.write("program.c", "abc");
        place
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The sorted names in a folder.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Opens the output folder `out`.
    pub fn open(&self, opening: Opening) -> Result<Output, OutputError> {
        Output::open(&self.path("out"), opening, &metadata(self.root()))
    }

    /// The first value of each test in `out`.
    pub fn ids(&self) -> Vec<i128> {
        read_tests(&self.path("out")).unwrap().iter().map(|test| test.values[0].integer).collect()
    }

    /// Why `read` refuses a file called `name` that holds `bytes`, without the folder's path.
    pub fn refusal<T, E: ToString>(
        &self,
        read: fn(&Path) -> Result<T, E>,
        name: &str,
        bytes: impl AsRef<[u8]>,
    ) -> String {
        let message = read(&self.write(name, bytes)).err().unwrap().to_string();
        message.replace(&format!("{}/", self.root().display()), "")
    }
}

/// The tests at `path`, for a program without streams.
pub fn read_tests(path: &Path) -> Result<Vec<TestFile>, ReadError> {
    Ok(read_seeds(path, &Entry::default(), 0, Purpose::Replay)?.iter().map(Seed::test).collect())
}

pub fn metadata(root: &Path) -> Metadata {
    Metadata {
        program: root.join("program.c"),
        data_model: DataModel::Ilp32,
        property: Property::Branches,
        version: "1.2.3".to_owned(),
    }
}

pub fn reach(number: u32) -> Goal {
    Goal::Reach(Outcome(number))
}

/// A test that returns from `main`, and whose only value is `id`.
pub fn test(id: u32, goals: &[u32]) -> Test {
    Test {
        notes: Vec::new(),
        steps: Fuel(0),
        values: vec![Value::new(ValueType::U32, id.into())],
        goals: goals.iter().copied().map(reach).collect(),
        segments: Vec::new(),
        termination: Termination::Returned,
        returned: 0,
        reaches_error: false,
    }
}

/// `text` as some editor saves it, with `comment` on lines of its own.
pub fn saved(text: String, comment: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let ends = prop::sample::select(&["\n", "\r\n", "\r"][..]);
    (ends, any::<[bool; 4]>(), 0..5).prop_map(move |(end, [blank, note, pad, cut], encoding)| {
        let mut result = String::new();
        for line in text.lines() {
            result += if blank { end } else { "" };
            result.extend([line, if pad { "  " } else { "" }, end]);
            if note {
                result.extend([comment, end]);
            }
        }
        let result = if cut { result.trim_end() } else { &result };
        let marked = format!("\u{feff}{result}");
        match encoding {
            0 => result.into(),
            1 => marked.into(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            3 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => result.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        }
    })
}

/// `bytes` with a few of them changed, added or removed.
pub fn damaged(bytes: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec((any::<usize>(), any::<u8>(), 0..3), 1..5).prop_map(move |edits| {
        let mut bytes = bytes.clone();
        for (at, byte, kind) in edits {
            let at = at % bytes.len();
            match kind {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, byte),
                _ => drop(bytes.remove(at)),
            }
        }
        bytes
    })
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}
