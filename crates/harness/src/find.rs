//! Finds the source that defines a function.

use std::collections::BTreeSet;
use std::fs;

use clang::diagnostic::Severity;
use clang::{Clang, Entity, EntityKind, Index, TranslationUnit};

use crate::types::Function;
use crate::{ENTRIES, Error, Unit, read};

/// How many similar names an error lists.
const LISTED: usize = 8;

pub struct Found {
    pub unit: usize,
    pub function: Function,
    /// The entries that the unit declares.
    pub entries: Vec<&'static str>,
    /// Says which is meant, if another unit has its own function of that name.
    pub warning: Option<String>,
}

/// Looks for the first of `units` that defines the function.
pub fn definition(units: &[Unit], name: &str) -> Result<Found, Error> {
    let clang = Clang::new().map_err(Error::Missing)?;
    let index = Index::new(&clang, false, false);
    // The others can have it only from a header or a macro, so they come last.
    let mut order: Vec<_> = units.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, unit)| !mentions(unit, name));
    let (mut defined, mut is_declared) = (BTreeSet::new(), false);
    for (number, unit) in order {
        let parsed = parse(&index, unit)?;
        let mut functions = parsed.get_entity().get_children();
        functions.retain(|one| one.get_kind() == EntityKind::FunctionDecl);
        for &function in &functions {
            let found = function.get_name().unwrap_or_default();
            is_declared |= found == name;
            if function.is_definition() && found == name {
                let names: Vec<_> = functions.iter().filter_map(Entity::get_name).collect();
                let mut entries = ENTRIES.to_vec();
                entries.retain(|&entry| entry != name && names.iter().any(|one| one == entry));
                let warning = namesake(&index, &units[number + 1..], function, name);
                let function = read::function(function);
                return Ok(Found { unit: number, function, entries, warning });
            } else if function.is_definition() && !function.is_in_system_header() {
                defined.insert(found);
            }
        }
    }
    Err(match is_declared {
        true => Error::OnlyDeclared(name.to_owned()),
        false => Error::Unknown { name: name.to_owned(), advice: advice(name, defined) },
    })
}

fn mentions(unit: &Unit, name: &str) -> bool {
    fs::read(&unit.path).is_ok_and(|text| String::from_utf8_lossy(&text).contains(name))
}

/// A warning if one of `others` defines another function with the name of `chosen`.
fn namesake(index: &Index<'_>, others: &[Unit], chosen: Entity<'_>, name: &str) -> Option<String> {
    let place = |function: Entity<'_>| {
        let (file, line, _) = function.get_location()?.get_presumed_location();
        Some((fs::canonicalize(&file).unwrap_or(file.clone().into()), line, file))
    };
    let (path, line, file) = place(chosen)?;
    others.iter().filter(|unit| mentions(unit, name)).find_map(|unit| {
        let parsed = parse(index, unit).ok()?;
        let function = parsed.get_entity().get_children().into_iter().find(|one| {
            one.get_kind() == EntityKind::FunctionDecl
                && one.is_definition()
                && one.get_name().is_some_and(|found| found == name)
        })?;
        let (other_path, other_line, other_file) = place(function)?;
        (other_path != path || other_line != line).then(|| {
            format!(
                "`{name}` is the one at {file}:{line}; to test the one at \
                 {other_file}:{other_line}, name its file first"
            )
        })
    })
}

fn parse<'a>(index: &'a Index<'_>, unit: &Unit) -> Result<TranslationUnit<'a>, Error> {
    let name = unit.path.display();
    let path = unit.path.to_str().ok_or_else(|| Error::Name(unit.path.clone()))?;
    let path = if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() };
    let bundle = slalom_tools::libclang_flags();
    let flags = bundle.iter().chain(&unit.flags).map(|flag| flag.to_string_lossy().into_owned());
    let flags: Vec<_> = flags.chain(["-x".into(), "c".into()]).collect();
    let parsed = index.parser(path).arguments(&flags).parse();
    let parsed =
        parsed.map_err(|_| Error::Compile(format!("clang cannot read {name}; check its flags")))?;
    let errors =
        parsed.get_diagnostics().into_iter().filter(|one| one.get_severity() >= Severity::Error);
    let errors: Vec<_> = errors.map(|one| one.to_string()).collect();
    if errors.is_empty() { Ok(parsed) } else { Err(Error::Compile(errors.join("\n"))) }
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
