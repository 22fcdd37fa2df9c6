//! Tells C from C++.

use std::ffi::OsStr;
use std::path::Path;

/// The language of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// C, which may have been preprocessed.
    C,
    /// C++.
    Cxx,
}

impl Language {
    /// That of a file, if its extension is a source's.
    pub fn of_source(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" | "i" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" => Some(Self::Cxx),
            _ => None,
        }
    }

    /// That in which a file is compiled.
    pub fn of(path: &Path) -> Self {
        Self::of_source(path).unwrap_or(Self::C)
    }

    /// That of the standard which a flag names, if it is a `-std=`.
    pub fn of_standard(flag: impl AsRef<OsStr>) -> Option<Self> {
        let flag = flag.as_ref().to_str()?;
        let standard = flag.strip_prefix("-std=").or(flag.strip_prefix("--std="))?;
        Some(if standard.contains("++") { Self::Cxx } else { Self::C })
    }

    /// Whether a source in this language gets a flag. clang refuses another language's standard.
    pub fn takes(self, flag: impl AsRef<OsStr>) -> bool {
        Self::of_standard(flag).is_none_or(|language| language == self)
    }

    /// Its value of `-x`.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cxx => "c++",
        }
    }
}

/// Whether a file is a C++ source.
pub fn is_cxx(path: impl AsRef<Path>) -> bool {
    Language::of(path.as_ref()) == Language::Cxx
}
