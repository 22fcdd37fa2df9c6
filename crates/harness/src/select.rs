//! Chooses what a harness includes, and which functions it calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use clang::{Entity, Index, TranslationUnit};

use crate::code::{Access, Code};
use crate::error::Error;
use crate::find::{self, is_external};
use crate::names;
use crate::request::{Include, Request};
use crate::types::{Function, Ownership, Role};

/// The most functions that are called before a named one, beside those that make its objects.
const EARLIER: usize = 16;

/// The files that a harness includes, and how they parse together. There is no `unit` if they are
/// one source, which has been parsed already.
pub struct View<'a> {
    pub includes: Vec<Include>,
    pub unit: Option<TranslationUnit<'a>>,
}

impl<'a> View<'a> {
    /// The top of its unit, which may be one of the sources' `roots`.
    pub fn root(&'a self, roots: &[Entity<'a>]) -> Option<Entity<'a>> {
        match (&self.unit, &self.includes[..]) {
            (Some(unit), _) => Some(unit.get_entity()),
            (None, [Include::Unit(unit), ..]) => Some(roots[*unit]),
            (None, _) => None,
        }
    }
}

/// The view of a library through its headers.
pub fn of_headers<'a>(index: &'a Index<'_>, request: &Request<'_>) -> Result<View<'a>, Error> {
    for header in request.headers {
        fs::File::open(header)
            .and_then(|mut file| std::io::Read::read(&mut file, &mut [0]))
            .map_err(|error| Error::Header(header.clone(), error.to_string()))?;
    }
    let files: Vec<_> = request.headers.iter().map(PathBuf::as_path).collect();
    let unit = find::parse_together(index, &files, request.header_flags).map_err(|why| {
        let bad = files.iter().rev().find(|file| {
            file.file_name().is_some_and(|name| why.contains(&*name.to_string_lossy()))
        });
        Error::Header(
            bad.unwrap_or(&files[0]).to_path_buf(),
            format!("it does not parse by itself with these flags\n{why}"),
        )
    })?;
    Ok(View {
        includes: request.headers.iter().cloned().map(Include::Header).collect(),
        unit: Some(unit),
    })
}

/// The view that shows most of some `targets`: the source of the first, and then the header or else
/// the source of each other, as far as they can stand in one file.
pub fn of_functions<'a>(
    index: &'a Index<'_>,
    request: &Request<'_>,
    code: &Code<'_>,
    roots: &[Entity<'_>],
    targets: &[&str],
) -> View<'a> {
    let definitions = || targets.iter().filter_map(|&name| Some((name, code.get(name)?)));
    let first = definitions().map(|it| it.1.unit).min().unwrap_or(0);
    let visible: BTreeSet<_> = find::functions(roots[first]).map(|it| it.0).collect();
    let mut wanted = vec![Include::Unit(first)];
    for (name, definition) in definitions().filter(|it| !visible.contains(it.0)) {
        let declared = definition
            .entity
            .get_canonical_entity()
            .get_location()
            .and_then(|it| it.get_file_location().file);
        let header = declared
            .map(|it| it.get_path())
            .filter(|path| path.extension().is_some_and(|it| it == "h"));
        let include = header
            .filter(|_| code.get(name).is_some_and(|it| is_external(it.entity)))
            .map_or(Include::Unit(definition.unit), Include::Header);
        wanted.extend((!wanted.contains(&include)).then_some(include));
    }
    let parse = |includes: &[Include]| {
        let files: Vec<_> = includes.iter().map(|include| include.path(request.units)).collect();
        find::parse_together(index, &files, &request.units[first].flags).ok()
    };
    let mut view = View { includes: wanted[..1].to_vec(), unit: None };
    if let Some(unit) = (wanted.len() > 1).then(|| parse(&wanted)).flatten() {
        return View { includes: wanted, unit: Some(unit) };
    }
    for include in wanted.into_iter().skip(1) {
        let includes = [view.includes.clone(), vec![include]].concat();
        if let Some(unit) = parse(&includes) {
            view = View { includes, unit: Some(unit) };
        }
    }
    view
}

/// A view that has some further headers too, if they can stand in one file with its own.
pub fn with_headers<'a>(
    index: &'a Index<'_>,
    request: &Request<'_>,
    view: &View<'_>,
    headers: BTreeSet<PathBuf>,
) -> Option<View<'a>> {
    let flags = match view.includes.first().filter(|_| !headers.is_empty())? {
        Include::Unit(first) => &request.units[*first].flags[..],
        Include::Header(_) => request.header_flags,
    };
    let includes = Vec::from_iter(
        view.includes.iter().cloned().chain(headers.into_iter().map(Include::Header)),
    );
    let files: Vec<_> = includes.iter().map(|include| include.path(request.units)).collect();
    let unit = find::parse_together(index, &files, flags).ok()?;
    Some(View { includes, unit: Some(unit) })
}

/// The functions that some `headers` declare. One that declares none stands for those that it includes.
pub fn declared_in(
    root: Entity<'_>,
    headers: &[PathBuf],
    code: &Code<'_>,
) -> Result<Vec<String>, Error> {
    let mut real = BTreeMap::new();
    let declared: Vec<_> = find::functions(root)
        .map(|(name, entity)| {
            let file = entity
                .get_location()
                .and_then(|it| it.get_expansion_location().file)
                .map(|it| it.get_path());
            let file =
                real.entry(file).or_insert_with_key(|file| fs::canonicalize(file.as_ref()?).ok());
            (name, file.clone())
        })
        .collect();
    let mut found = Vec::new();
    for header in headers {
        let file = fs::canonicalize(header).ok();
        let has_own = declared.iter().any(|it| it.1 == file);
        let own: Vec<_> =
            declared.iter().filter(|it| !has_own || it.1 == file).map(|it| it.0.clone()).collect();
        if !own.iter().any(|name| code.get(name).is_some()) {
            let why = match own.first() {
                Some(name) => format!(
                    "the sources define none of its functions, such as `{name}`; add the C files that do"
                ),
                None => "it declares no function".into(),
            };
            return Err(Error::Header(header.clone(), why));
        }
        found.extend(own);
    }
    Ok(found)
}

/// The functions that may be called on the way to some named ones: those of the same header, or the
/// external ones if there is none. Any other may expect things that only its own library knows.
pub fn helpers(root: Entity<'_>, targets: &[&str]) -> Vec<String> {
    let mut first = BTreeMap::new();
    find::functions(root).for_each(|(name, entity)| _ = first.entry(name).or_insert(entity));
    let file = |entity: &Entity<'_>| find::place(*entity).0;
    let is_header = |path: &Path| path.extension().is_some_and(|it| it == "h");
    let headers: Vec<_> = targets
        .iter()
        .filter_map(|&name| first.get(name))
        .map(file)
        .filter(|it| is_header(it))
        .collect();
    let is_near = |name: &str, entity: &Entity<'_>| match headers.is_empty() {
        true => is_external(*entity) || names::makes(name) || names::destroys(name),
        false => headers.contains(&file(entity)),
    };
    first.iter().filter(|(name, entity)| is_near(name, entity)).map(|it| it.0.clone()).collect()
}

/// Of the `functions`, the named ones and all that it takes to give them their objects and state.
pub fn needed(functions: &[Function], code: &Code<'_>) -> BTreeSet<String> {
    let mut chosen: BTreeSet<_> =
        functions.iter().filter(|it| it.is_named).map(|it| it.name.clone()).collect();
    for target in functions.iter().filter(|it| it.is_named) {
        let mut earlier: Vec<_> = functions
            .iter()
            .filter(|other| !other.is_named && prepares(other, target, code))
            .collect();
        let shared = |other: &str| {
            target.name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()
        };
        earlier.sort_by_key(|it| {
            Reverse((
                it.parameters.len() > 2 && !it.members.is_empty(),
                names::configures(&it.name),
                shared(&it.name),
            ))
        });
        chosen.extend(
            earlier.into_iter().take(EARLIER).map(|it| it.name.clone()).chain(target.after.clone()),
        );
    }
    loop {
        let mut more = BTreeSet::new();
        for function in
            functions.iter().filter(|it| chosen.contains(&it.name) && it.members.is_empty())
        {
            more.extend(function.destructor.clone());
            for ty in function.needs().filter(|_| !function.is_destructor() || function.is_named) {
                let makers = functions.iter().filter(|it| it.products().any(|made| made.0 == ty));
                let suits = |it: &&Function| {
                    let is_own_type = function.needs().next() == Some(ty);
                    it.products().any(|made| made.0 == ty && made.1 != Ownership::Borrowed)
                        && (function.family.is_none()
                            || !is_own_type
                            || it.destructor == function.family)
                };
                let is_made = makers.clone().any(|it| suits(&it));
                // One that an earlier call needs gets any constructor that the named ones have.
                let is_there =
                    !function.is_named && makers.clone().any(|it| chosen.contains(&it.name));
                // One that makes it from another object would need calls to prepare it.
                let is_direct = |it: &&Function| it.needs().next().is_none();
                let has_direct = makers.clone().any(|it| suits(&it) && is_direct(&it));
                more.extend(
                    makers
                        .filter(|it| !is_there && (!is_made || suits(it)))
                        .filter(|it| !has_direct || is_direct(it))
                        .map(|it| it.name.clone()),
                );
            }
        }
        if more.is_subset(&chosen) {
            return chosen;
        }
        chosen.extend(more);
    }
}

/// Whether a function works in the memory of what `target` initialises, with the same other
/// parameters, as one that formats a volume does for one that mounts it.
fn has_same_structs(function: &Function, target: &Function) -> bool {
    let types = |it: &Function| Vec::from_iter(it.parameters.iter().map(|it| it.ty.name.clone()));
    function.objects().any(|it| it.2 == Role::Borrows) && types(function) == types(target)
}

/// Whether a call of one function can change what a later call of `target` does.
pub fn prepares(function: &Function, target: &Function, code: &Code<'_>) -> bool {
    let Some(ty) = target.needs().next() else {
        let read = code.globals(&target.name, Access::READ);
        return function.needs().next().is_none()
            && function.products().next().is_none()
            && (!read.is_disjoint(&code.globals(&function.name, Access::WRITTEN))
                || has_same_structs(function, target));
    };
    let is_kin =
        function.family.is_none() || target.family.is_none() || function.family == target.family;
    let changes = function
        .objects()
        .find(|it| it.2.is_picked())
        .is_some_and(|it| (it.1, it.2) == (ty, Role::Changes));
    is_kin && changes
}
