//! Parses the sources, and finds the functions that the user has asked for.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clang::diagnostic::Severity;
use clang::{Entity, EntityKind, Index, Linkage, TranslationUnit, Unsaved};
use glob::Pattern;

use crate::code::Code;
use crate::error::Error;
use crate::request::{ENTRIES, Unit};

/// How many similar names an error lists.
const LISTED: usize = 8;
/// The name under which a harness's includes are parsed. No folder has files beside it.
const INCLUDES: &str = "/dev/null/includes.c";

pub fn parse<'a>(index: &'a Index<'_>, unit: &Unit) -> Result<TranslationUnit<'a>, Error> {
    let path = unit.path.to_str().ok_or_else(|| Error::Name(unit.path.clone()))?;
    let path = if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() };
    parse_with(index, &path, &unit.flags, &[]).map_err(Error::Compile)
}

/// Parses some files as a harness that includes them would see them.
pub fn parse_together<'a>(
    index: &'a Index<'_>,
    files: &[&Path],
    flags: &[OsString],
) -> Result<TranslationUnit<'a>, String> {
    let mut text =
        String::from_iter(ENTRIES.map(|name| format!("#define {name} original_{name}\n")));
    for file in files {
        let path = std::path::absolute(file).map_err(|error| error.to_string())?;
        text += &format!("#include \"{}\"\n", path.display());
    }
    parse_with(index, INCLUDES, flags, &[Unsaved::new(INCLUDES, text)])
}

fn parse_with<'a>(
    index: &'a Index<'_>,
    path: &str,
    flags: &[OsString],
    unsaved: &[Unsaved],
) -> Result<TranslationUnit<'a>, String> {
    let bundle = slalom_tools::libclang_flags();
    let flags = bundle.iter().chain(flags).map(|flag| flag.to_string_lossy().into_owned());
    let flags: Vec<_> = flags.chain(["-x".into(), "c".into()]).collect();
    let mut parser = index.parser(path);
    let parsed =
        parser.arguments(&flags).unsaved(unsaved).detailed_preprocessing_record(true).parse();
    let parsed = parsed.map_err(|_| format!("clang cannot read {path}; check its flags"))?;
    let errors =
        parsed.get_diagnostics().into_iter().filter(|one| one.get_severity() >= Severity::Error);
    let errors: Vec<_> = errors.map(|one| one.to_string()).collect();
    if errors.is_empty() { Ok(parsed) } else { Err(errors.join("\n")) }
}

/// The declarations and definitions of functions at the top of a unit, outside system headers.
pub fn functions(root: Entity<'_>) -> impl Iterator<Item = (String, Entity<'_>)> {
    let own = root
        .get_children()
        .into_iter()
        .filter(|it| it.get_kind() == EntityKind::FunctionDecl && !it.is_in_system_header());
    own.filter_map(|entity| Some((entity.get_name()?, entity)))
}

/// The file that something is written in, as the compiler was told, and its line.
pub fn place(entity: Entity<'_>) -> (PathBuf, u32) {
    let (file, line, _) =
        entity.get_location().map(|it| it.get_presumed_location()).unwrap_or_default();
    (file.into(), line)
}

pub fn is_external(entity: Entity<'_>) -> bool {
    entity.get_linkage() == Some(Linkage::External)
}

pub fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

pub fn matches(pattern: &str, name: &str) -> bool {
    Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

/// The functions that a name or a pattern means. A pattern takes no static one, and no entry.
pub fn named<'c>(
    code: &'c Code<'_>,
    roots: &[Entity<'_>],
    pattern: &str,
) -> Result<Vec<&'c str>, Error> {
    let is_meant = |name: &str, entity| match is_pattern(pattern) {
        true => matches(pattern, name) && is_external(entity) && !ENTRIES.contains(&name),
        false => name == pattern,
    };
    let found: Vec<_> =
        code.all().filter(|(name, it)| is_meant(name, it.entity)).map(|it| it.0).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let is_declared = roots.iter().flat_map(|root| root.get_children()).any(|it| {
        it.get_kind() == EntityKind::FunctionDecl && it.get_name().as_deref() == Some(pattern)
    });
    Err(match is_declared {
        true => Error::OnlyDeclared(pattern.to_owned()),
        false => Error::Unknown {
            name: pattern.to_owned(),
            advice: advice(pattern, code.all().map(|it| it.0.to_owned()).collect()),
        },
    })
}

/// A warning if another unit defines another function with the name of `chosen`.
pub fn namesake(roots: &[Entity<'_>], chosen: Entity<'_>, name: &str) -> Option<String> {
    let real = |entity| {
        let (file, line) = place(entity);
        (fs::canonicalize(&file).unwrap_or(file), line)
    };
    let mut all = roots.iter().flat_map(|&root| functions(root));
    let (_, other) =
        all.find(|(own, it)| own == name && it.is_definition() && real(*it) != real(chosen))?;
    let ((file, line), (other_file, other_line)) = (place(chosen), place(other));
    Some(format!(
        "`{name}` is the one at {}:{line}; to test the one at {}:{other_line}, name its file first",
        file.display(),
        other_file.display()
    ))
}

/// Names the functions that the user may have meant.
fn advice(name: &str, defined: BTreeSet<String>) -> String {
    let wanted = name.to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        let is_part = other.contains(&wanted) || (other.len() > 3 && wanted.contains(&other));
        strsim::normalized_damerau_levenshtein(&wanted, &other) + if is_part { 0.5 } else { 0.0 }
    };
    let mut ranked: Vec<_> = defined.into_iter().map(|other| (likeness(&other), other)).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    let near = ranked.iter().take_while(|(likeness, _)| *likeness > 0.55).count();
    let list = |count: usize| {
        ranked
            .iter()
            .take(count.min(LISTED))
            .map(|(_, name)| &**name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (near, ranked.len()) {
        (_, 0) => "these sources define no function".into(),
        (0, all @ ..=LISTED) => format!("these sources define {}", list(all)),
        (0, all) => format!("these sources define {} and {} more", list(all), all - LISTED),
        _ => format!("did you mean {}?", list(near)),
    }
}
