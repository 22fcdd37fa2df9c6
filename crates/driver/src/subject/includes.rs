//! Lets a harness include one of the program's sources, and take the place of its `main`.
//!
//! A generated harness gets no more than one that was edited or written by hand, which is why the
//! saved copy builds the same program.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use slalom_compile::Source;
use slalom_harness::{ENTRIES, Outline, Unit};
use slalom_model::DataModel;

use crate::paths::{folder_of, has_extension, is_same_file, is_source, source_text};
use crate::{Error, Session};

/// The folders that the compiler searches before the working one.
const SYSTEM_HEADERS: [&str; 2] = ["/usr/include", "/usr/local/include"];

/// For each source that was taken from a `slalom-cc` binary into a temporary file, where it was.
pub type Originals = BTreeMap<PathBuf, PathBuf>;

/// The flags that a source needs wherever it is read.
pub fn flags_of(source: &Source) -> Vec<OsString> {
    let is_preprocessed = has_extension(&source.path, &["i"]);
    let undefined = ["-Ulinux", "-Uunix", "-Ui386"].into_iter().filter(|_| is_preprocessed);
    undefined.map(Into::into).chain(source.flags.iter().cloned()).collect()
}

/// The flags that make the files in `dir` seem to be in `shown`.
pub fn shown_as(dir: &Path, shown: &Path) -> Vec<OsString> {
    let [dir, shown] = [dir, shown].map(|one| one.join("").into_os_string());
    let can_be_mapped = !dir.as_encoded_bytes().contains(&b'=');
    let flag = OsString::from_iter(["-ffile-prefix-map=".into(), dir, "=".into(), shown]);
    can_be_mapped.then_some(flag).into_iter().collect()
}

/// The name by which a harness includes `unit`: its path as it was given, unless that could mean
/// another file.
pub fn name_for(unit: &Unit, originals: &Originals) -> Result<String, slalom_harness::Error> {
    let given: PathBuf = unit.path.components().filter(|&part| part != Component::CurDir).collect();
    let flags = unit.flags.iter().filter_map(|flag| flag.to_str());
    let is_shadowed = flags.chain(SYSTEM_HEADERS).any(|flag| {
        let dir = ["-I", "-iquote", "-isystem"].iter().find_map(|start| flag.strip_prefix(start));
        let other = Path::new(dir.unwrap_or(flag)).join(&given);
        other.exists() && !is_same_file(&other, &given)
    });
    let is_unsure = is_shadowed
        || given.components().any(|part| part == Component::ParentDir)
        || given.to_string_lossy().starts_with("harness");
    let name = match recorded_name(&unit.path, originals) {
        Some(name) => name,
        None if is_unsure => folder_of(&given)
            .canonicalize()
            .map_or(given.clone(), |dir| dir.join(given.file_name().unwrap_or_default())),
        None => given,
    };
    let text = name.to_str().filter(|text| !text.contains(['"', '\n', '\r']));
    Ok(text.ok_or_else(|| slalom_harness::Error::Name(unit.path.clone()))?.to_owned())
}

/// A lasting name for a source that was taken from a binary.
fn recorded_name(path: &Path, originals: &Originals) -> Option<PathBuf> {
    let original = originals.get(path)?;
    let here = env::current_dir().ok()?;
    let parts = original.strip_prefix(here).unwrap_or(original).components();
    Some(parts.filter(|part| matches!(part, Component::Normal(_))).collect())
}

/// The outline of a file, if it is a harness: it includes `slalom.h` and has a `main`. Of its
/// includes, only the sources are left.
pub fn as_harness(path: &Path) -> Result<Option<Outline>, Error> {
    let text = source_text(path);
    if !text.contains("slalom.h") {
        return Ok(None);
    }
    let mut outline = slalom_harness::outline(&text)?;
    let has_header = outline.includes.iter().any(|name| name.ends_with("slalom.h"));
    outline.includes.retain(|name| is_source(name));
    Ok((has_header && outline.functions.contains("main")).then_some(outline))
}

/// What it takes to make a source part of a harness.
pub struct Resolver<'a> {
    pub originals: &'a Originals,
    /// The flags that all sources are compiled with.
    pub flags: &'a [OsString],
    pub data_model: DataModel,
    pub session: &'a Session,
}

impl Resolver<'_> {
    /// Finds the first harness among the sources. Those that it includes are not compiled again, and
    /// the others lose their own entries.
    pub fn resolve(&self, sources: &mut Vec<Source>) -> Result<(), Error> {
        let read = |(place, source): (usize, &Source)| {
            Some((place, as_harness(&source.path).transpose()?))
        };
        let Some((place, outline)) = sources.iter().enumerate().find_map(read) else {
            return Ok(());
        };
        let (Outline { includes, functions }, mut harness) = (outline?, sources.remove(place));
        for name in includes {
            let flags = self.absorb(&name, &harness.path, sources)?;
            harness.flags.splice(..0, flags);
        }
        let hidden = ENTRIES.iter().filter(|&&name| name == "main" || !functions.contains(name));
        for (number, source) in sources.iter_mut().enumerate() {
            let own = source_text(&source.path);
            let names = hidden.clone().filter(|&name| own.contains(name));
            source
                .flags
                .extend(names.map(|name| format!("-D{name}=original_{name}{number}").into()));
        }
        sources.insert(place.min(sources.len()), harness);
        Ok(())
    }

    /// Removes the source that `name` means, and returns the flags with which a harness includes it.
    fn absorb(
        &self,
        name: &Path,
        harness: &Path,
        sources: &mut Vec<Source>,
    ) -> Result<Vec<OsString>, Error> {
        let Self { originals, flags: common, data_model, session } = *self;
        let beside = folder_of(harness).join(name);
        let file = if beside.exists() { &beside } else { name };
        let is_recorded =
            |source: &Source| recorded_name(&source.path, originals).is_some_and(|one| one == name);
        let mut flags: Vec<OsString> = Vec::new();
        if let Some(place) = sources.iter().position(is_recorded) {
            let source = sources.remove(place);
            let dir = session.temporary().join("recorded");
            session.write(dir.join(name), &format!("#include \"{}\"\n", source.path.display()))?;
            return Ok([flags_of(&source), vec!["-iquote".into(), dir.into()]].concat());
        }
        if let Some(place) = sources.iter().position(|source| is_same_file(&source.path, file)) {
            let source = sources.remove(place);
            flags = flags_of(&source);
            let all = [&flags, common].concat();
            flags.extend(slalom_cc::ignorelist_flags(
                &source.path,
                &all,
                data_model,
                session.temporary(),
            )?);
            if name.is_absolute() {
                flags.extend(shown_as(folder_of(name), source.path.parent().unwrap_or(name)));
            }
        }
        if !beside.exists() {
            flags.extend(["-idirafter".into(), ".".into()]);
            flags.extend(shown_as(Path::new("."), Path::new("")));
        }
        Ok(flags)
    }
}
