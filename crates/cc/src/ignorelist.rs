//! Makes the lists of `-fsanitize-ignorelist` hold for a source under any name.
//!
//! A source that `slalom-cc` has kept, or that a harness includes, reaches clang under another name,
//! so the entries that name files would no longer match. clang is asked which functions and
//! variables they exclude, and those are listed instead.

use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use slalom_model::DataModel;
use tempfile::NamedTempFile;

use crate::arguments::Arguments;
use crate::binary::read_file;
use crate::record::MAX_BYTES;
use crate::{Error, clang};

/// A first line that makes a list's patterns regular expressions.
const VERSION_MARK: &str = "#!special-case-list-v1";

/// Runs clang on the source with these further flags, and gives its standard output.
type Clang<'a> = &'a dyn Fn(&[OsString]) -> Result<Vec<u8>, Error>;

/// Further flags with which the lists among `flags` hold for `source` when another file includes
/// it. They name new files in `folder`.
pub fn ignorelist_flags(
    source: &Path,
    flags: &[OsString],
    data_model: DataModel,
    folder: &Path,
) -> Result<Vec<OsString>, Error> {
    let clang = |more: &[OsString]| {
        let mut command = clang::unoptimised(slalom_tools::Language::C, flags, data_model);
        clang::output(command.args(more).args(["-x", "c", "--"]).arg(source))
    };
    let lists = by_names(Arguments::parse(flags).switches(), &clang)?;
    lists.iter().map(|list| save(list.as_bytes(), folder)).collect()
}

/// Writes a list to `folder`, and gives the flag that names it. The same list gets the same name,
/// so that the cache of builds knows the flag again.
pub fn save(list: &[u8], folder: &Path) -> Result<OsString, Error> {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(list);
    let path = folder.join(format!("ignorelist-{hash:016x}"));
    fs::write(&path, list)?;
    Ok(flag(&path))
}

fn flag(list: &Path) -> OsString {
    OsString::from_iter(["-fsanitize-ignorelist=".as_ref(), list.as_os_str()])
}

/// The lists that are in force after these `switches`, with no entries that name files.
pub fn by_names<'a>(
    switches: impl Iterator<Item = &'a str>,
    clang: Clang<'_>,
) -> Result<Vec<String>, Error> {
    let mut paths = Vec::new();
    for switch in switches {
        match switch.split_once('=') {
            Some(("-fsanitize-ignorelist" | "-fsanitize-blacklist", path)) => paths.push(path),
            None if ["-fno-sanitize-ignorelist", "-fno-sanitize-blacklist"].contains(&switch) => {
                paths.clear();
            }
            _ => {}
        }
    }
    // If a list cannot be read, clang says so.
    let lists = paths.into_iter().filter_map(|path| read_file(Path::new(path), MAX_BYTES).ok());
    lists.map(|list| without_files(&String::from_utf8_lossy(&list), clang)).collect()
}

/// The list with names in place of each section's `src:` and `mainfile:` entries.
fn without_files(list: &str, clang: Clang<'_>) -> Result<String, Error> {
    let mark = if list.starts_with(VERSION_MARK) { VERSION_MARK } else { "" };
    let (lines, mut result) = (Vec::from_iter(list.lines().map(str::trim)), Vec::new());
    for section in lines.chunk_by(|_, next| !next.starts_with('[')) {
        let (files, others): (Vec<&str>, Vec<&str>) = (section.iter())
            .partition(|line| line.starts_with("src:") || line.starts_with("mainfile:"));
        result.extend(others.into_iter().map(str::to_owned));
        if !files.is_empty() {
            let probe = NamedTempFile::new()?;
            fs::write(&probe, format!("{mark}\n{}\n", files.join("\n")))?;
            result.extend(excluded_names(&instrumented(probe.path(), clang)?));
        }
    }
    Ok(result.join("\n") + "\n")
}

/// The source's LLVM IR under the list. `safe-stack` marks every function that is not excluded, and
/// sources have no attribute against it. `address` marks every variable that is.
fn instrumented(list: &Path, clang: Clang<'_>) -> Result<String, Error> {
    let with = |sanitizers: &str| {
        let own =
            [format!("-fsanitize={sanitizers}").into(), flag(list), "-disable-llvm-passes".into()];
        let own = own.into_iter().flat_map(|flag| ["-Xclang".into(), flag]);
        clang(&Vec::from_iter(own.chain(["-S", "-emit-llvm", "-o", "-"].map(OsString::from))))
    };
    // A source can have other functions with AddressSanitizer, or not compile with it.
    let ir = [with("safe-stack,address").unwrap_or_default(), with("safe-stack")?].concat();
    Ok(String::from_utf8_lossy(&ir).into_owned())
}

/// A `fun:` or `global:` entry for each definition that the IR shows to be excluded.
fn excluded_names(ir: &str) -> Vec<String> {
    let entry = |(before, line): (&str, &str)| {
        let kind = match line {
            _ if line.starts_with("define ") && !before.contains(" safestack") => "fun",
            _ if line.starts_with('@') && line.contains(", no_sanitize_address") => "global",
            _ => return None,
        };
        let name = line.split_once('@')?.1.split(['(', ' ']).next()?.trim_matches('"');
        // Any other character is escaped in the IR, or is special in a pattern.
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        is_plain.then(|| format!("{kind}:{name}"))
    };
    // A function's attributes are in a comment on the line before it.
    ir.lines().zip(ir.lines().skip(1)).filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The entries that stand for `list` in a source `own.c`, which includes `shared.h`.
    fn entries(list: &str, switch: &str) -> Vec<String> {
        let folder = tempfile::tempdir().expect("a folder");
        let write = |name: &str, text: &str| {
            let path = folder.path().join(name);
            fs::write(&path, text).map(|()| path).expect("a file")
        };
        write("shared.h", "int shared(int x) { return x; }");
        let source =
            write("own.c", "#include \"shared.h\"\nint table[2];\nint own(void) { return 1; }");
        let flags = [format!("{switch}={}", write("list", list).display()).into()];
        let new = ignorelist_flags(&source, &flags, DataModel::Lp64, folder.path()).expect("lists");
        let path = new[0].to_str().and_then(|flag| flag.strip_prefix("-fsanitize-ignorelist="));
        let text = fs::read_to_string(path.expect("a flag")).expect("a list");
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        lines.sort();
        lines.dedup();
        lines
    }

    #[test]
    fn entries_for_files_become_entries_for_their_names() {
        let entries = |list| entries(list, "-fsanitize-ignorelist");
        assert_eq!(entries("src:*/own.c"), ["fun:own", "global:table"]);
        assert_eq!(entries("mainfile:*/own.c"), ["fun:own", "fun:shared", "global:table"]);
        assert_eq!(entries("[null]\nsrc:*/other.c\nfun:o*"), ["[null]", "fun:o*"]);
    }

    #[test]
    fn a_list_of_regular_expressions_stays_one() {
        let list = format!("{VERSION_MARK}\nsrc:*/(shared|other).h");
        assert_eq!(entries(&list, "-fsanitize-blacklist"), [VERSION_MARK, "fun:shared"]);
    }
}
