//! How to build and start a program without Slalom.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use slalom_model::{DataModel, Entry, StandIn};
use slalom_tools::{Language, is_cxx};

use super::case::{Printed, Sanitizer};
use super::units::Units;

/// The header with the macros of AFL++'s persistent mode, in the output folder.
pub const AFL_HEADER_FILE: &str = "slalom-afl.h";

/// What a run saves for `slalom export`. Names and flags keep their bytes, as a summary's do not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// The run's working folder, to which the paths below are relative.
    pub directory: OsString,
    /// The sources, objects and libraries.
    pub files: Vec<OsString>,
    /// The linked programs that were named. Only the user knows what they are made of.
    pub binaries: Vec<OsString>,
    /// The flags for the compiler and the linker: the user's, and those that a harness needs.
    pub flags: Vec<OsString>,
    /// Whether a source includes `slalom.h`.
    pub uses_header: bool,
    /// Whether the harness includes a source of a project, whose own flags are not known.
    pub lacks_flags: bool,
    /// The data model that the tests are for.
    pub data_model: DataModel,
    /// The program's streams.
    pub entry: Entry,
    /// The arguments that every test starts with.
    pub arguments: Vec<OsString>,
    /// The variables that every test has, each as `NAME=VALUE`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<OsString>,
    /// The name of the input's file, if it has one of the user's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_name: Option<String>,
    /// Whether a source uses the macros of [`AFL_HEADER_FILE`].
    #[serde(default)]
    pub uses_afl: bool,
    /// The flags that a compilation database gives the exported file, and most sources.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub project_flags: Vec<OsString>,
    /// The sources that have others, by their place in `files`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub own_flags: BTreeMap<usize, Vec<OsString>>,
    /// What the build had to define.
    pub stand_ins: Vec<StandIn>,
    /// The limit on one run's memory, in bytes.
    pub memory: u64,
    /// The limit on one run's time.
    pub time: Duration,
    /// Whether the run had AddressSanitizer, and so a pattern in each local variable that is not set.
    #[serde(default)]
    pub has_address_sanitizer: bool,
    /// Whether the program needs the C++ library.
    #[serde(default)]
    pub has_cxx: bool,
    /// Whether the run had no sandbox.
    #[serde(default)]
    pub is_unconfined: bool,
    /// The tests as C, if they are those of a generated harness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub units: Option<Units>,
    /// What each test prints, by its name, if that is checked.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub printed: BTreeMap<String, Printed>,
    /// The sources as the run had them, until plain builds of those have confirmed its assertions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfirmed: Option<Fingerprint>,
}

/// Some files, and the hash of their contents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    files: Vec<OsString>,
    hash: String,
}

impl Fingerprint {
    /// Reads the files, which are relative to `folder`. One that cannot be read counts as empty.
    pub fn new(files: Vec<OsString>, folder: &Path) -> Self {
        let hashes = files
            .iter()
            .map(|file| Sha256::digest(fs::read(folder.join(file)).unwrap_or_default()));
        let hash = hex::encode(Sha256::digest(hashes.flatten().collect::<Vec<_>>()));
        Self { files, hash }
    }

    /// Whether the files are still the same.
    pub fn holds(&self, folder: &Path) -> bool {
        *self == Self::new(self.files.clone(), folder)
    }
}

impl Recipe {
    /// The words of the command that builds `source` and the program into `binary`: those
    /// before the place for further objects, and those after it. `out` has `slalom.h`. The
    /// compiler is `clang` if that is given, and otherwise `cc`.
    pub fn command(
        &self,
        source: &Path,
        binary: &Path,
        out: &Path,
        sanitizers: &BTreeSet<Sanitizer>,
        clang: Option<&str>,
    ) -> (Vec<OsString>, Vec<OsString>) {
        let mut words = self.compiler(sanitizers, clang);
        words.extend(["-Wl,--gc-sections".into(), "-o".into(), operand(binary)]);
        words.extend(self.files.iter().enumerate().map(
            |(index, file)| match self.is_apart(index) {
                true => object(binary, index),
                false => operand(file.as_ref()),
            },
        ));
        // Constructors run in the order of their files, and the fuzzer entry's must be the last.
        let mut after = [vec![operand(source)], self.flags_for(None, out)].concat();
        if self.has_cxx {
            let is_sanitized = clang.is_some() && !sanitizers.is_empty();
            after.extend(is_sanitized.then(|| "-fsanitize-link-c++-runtime".into()));
            after.push("-lstdc++".into());
        }
        after.push("-lm".into());
        (words, after)
    }

    /// The commands that must come before that one: one for each source that cannot have the flags
    /// of the exported file.
    pub fn compilations(
        &self,
        binary: &Path,
        out: &Path,
        sanitizers: &BTreeSet<Sanitizer>,
        clang: Option<&str>,
    ) -> Vec<Vec<OsString>> {
        let command = |index: usize| {
            let source = operand(self.files[index].as_ref());
            let own = vec!["-c".into(), "-w".into(), "-o".into(), object(binary, index), source];
            [self.compiler(sanitizers, clang), own, self.flags_for(Some(index), out)].concat()
        };
        (0..self.files.len()).filter(|&index| self.is_apart(index)).map(command).collect()
    }

    fn is_apart(&self, index: usize) -> bool {
        let mut flags = self.project_flags.iter().chain(&self.flags);
        self.own_flags.contains_key(&index)
            || is_cxx(&self.files[index]) && flags.any(|flag| Language::of_standard(flag).is_some())
    }

    /// The compiler, and the flags that come before the user's.
    fn compiler(&self, sanitizers: &BTreeSet<Sanitizer>, clang: Option<&str>) -> Vec<OsString> {
        let mut words = vec![clang.unwrap_or("cc"), "-g"];
        words.extend((!self.files.iter().any(is_cxx)).then_some("-std=gnu11"));
        if clang.is_some() {
            // Old C that gcc accepts is an error otherwise.
            words.push("-Wno-everything");
            if self.has_address_sanitizer && !sanitizers.contains(&Sanitizer::Memory) {
                words.push("-ftrivial-auto-var-init=pattern");
            }
        }
        words.extend((self.data_model == DataModel::Ilp32).then_some("-m32"));
        // The tests were recorded with these two, but each hides bugs from one sanitizer.
        words.extend((!sanitizers.contains(&Sanitizer::Address)).then_some("-fcommon"));
        words.extend((!sanitizers.contains(&Sanitizer::Undefined)).then_some("-fwrapv"));
        words.extend(sanitizers.iter().flat_map(|sanitizer| sanitizer.flags(clang.is_some())));
        let checks_types = self.has_cxx && sanitizers.contains(&Sanitizer::Undefined);
        words.extend(checks_types.then_some("-fno-sanitize=vptr"));
        // As in Slalom's build, code that nothing reaches may use what nothing defines.
        words.extend(["-ffunction-sections", "-fdata-sections"]);
        words.into_iter().map(OsString::from).collect()
    }

    /// The flags for the source with this place in `files`, or else for the exported file.
    fn flags_for(&self, index: Option<usize>, out: &Path) -> Vec<OsString> {
        let language = index.map_or(Language::C, |index| Language::of(self.files[index].as_ref()));
        let listed = index.and_then(|it| self.own_flags.get(&it)).unwrap_or(&self.project_flags);
        let given = listed.iter().chain(&self.flags).filter(|it| language.takes(it));
        let mut after = Vec::from_iter(given.cloned());
        if self.uses_afl {
            after.extend(["-include".into(), operand(&out.join(AFL_HEADER_FILE))]);
        }
        // The exported file decides which reports end a test.
        if self
            .flags
            .iter()
            .any(|flag| flag.as_encoded_bytes().starts_with(b"-fno-sanitize-recover"))
        {
            after.push("-fsanitize-recover=pointer-overflow".into());
        }
        if self.uses_header {
            after.extend(["-idirafter".into(), operand(out)]);
        }
        after
    }
}

/// Where the source with this index is compiled to, on its way into `binary`.
fn object(binary: &Path, index: usize) -> OsString {
    OsString::from_iter([operand(binary), format!("-{index}.o").into()])
}

/// A path that a compiler does not take for an option or a response file.
fn operand(path: &Path) -> OsString {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path).into(),
        _ => path.into(),
    }
}
