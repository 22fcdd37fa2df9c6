//! Writes a harness for some C functions, prints its runs as C, and holds `slalom.h`.
//!
//! | Modules | Job |
//! |---|---|
//! | `find`, `select` | Which functions are called, and which files are included |
//! | `read`, `uses`, `code`, `macros`, `survey` | Their types, and what their bodies do |
//! | `objects`, `layout`, `contracts` | Which parameters are objects, and which go together |
//! | `surroundings` | Their stubs, public variables and registers |
//! | `slots`, `values`, `shapes`, `sequence`, `writing` | The C of a harness |
//! | `transcript`, `print`, `recording`, `library` | What one of its runs has called, and what came of that |

mod code;
mod contracts;
mod error;
mod find;
mod formula;
mod layout;
mod library;
mod macros;
mod names;
mod objects;
mod outline;
mod print;
mod read;
mod recording;
mod request;
mod select;
mod sequence;
mod shapes;
mod slots;
mod surroundings;
mod survey;
mod transcript;
mod types;
mod uses;
mod values;
mod writing;

use std::collections::BTreeSet;

use clang::{Clang, Entity, EntityKind, Index, PrintingPolicyFlag, TranslationUnit};

use crate::code::{Access, Code};
pub use crate::contracts::{Contract, Contracts, HEADING as CONTRACTS_HEADING, Rule};
pub use crate::error::Error;
pub use crate::formula::Formula;
pub use crate::library::{Integer, Library, Owner};
pub use crate::outline::{Outline, outline};
pub use crate::recording::{Assertions, Key, Recording, Verdict};
pub use crate::request::{ENTRIES, Harness, Include, Request, Unit};
pub use crate::sequence::CALLER;
use crate::surroundings::Undefined;
pub use crate::transcript::{Block, Call, Transcript};
pub use crate::types::Stated;

/// The text of `slalom.h`.
pub const HEADER: &str = include_str!("../include/slalom.h");
/// The text of `slalom-calls.h`.
pub const CALLS_HEADER: &str = include_str!("../include/slalom-calls.h");

/// Writes a harness. It makes one call if that is all that it takes, and otherwise a sequence.
pub fn generate(request: &Request<'_>) -> Result<Harness, Error> {
    let clang = Clang::new().map_err(Error::Missing)?;
    let index = Index::new(&clang, false, false);
    let headers =
        (!request.headers.is_empty()).then(|| select::of_headers(&index, request)).transpose()?;
    let parsed = request
        .units
        .iter()
        .map(|unit| find::parse(&index, unit))
        .collect::<Result<Vec<_>, _>>()?;
    let roots: Vec<_> = parsed.iter().map(TranslationUnit::get_entity).collect();
    let mut code = Code::default();
    roots.iter().enumerate().for_each(|(unit, &root)| code.add(unit, root));
    let is_unasked = request.functions.is_empty() && request.headers.is_empty();
    if is_unasked && ENTRIES[..2].iter().any(|name| code.get(name).is_some()) {
        return Err(Error::HasEntry);
    }

    let mut named = Vec::new();
    for pattern in request.functions {
        named.extend(find::named(&code, &roots, pattern)?.into_iter().map(str::to_owned));
    }
    if is_unasked {
        named.extend(
            find::named(&code, &roots, "*")
                .map_err(|_| Error::NoFunctions)?
                .into_iter()
                .map(str::to_owned),
        );
    }
    let view = headers.unwrap_or_else(|| {
        select::of_functions(
            &index,
            request,
            &code,
            &roots,
            &Vec::from_iter(named.iter().map(String::as_str)),
        )
    });
    let undefined = Undefined::find(&code, &roots, request.link);
    let headers = undefined.headers(view.root(&roots).ok_or(Error::NoFunctions)?);
    let wider = select::with_headers(&index, request, &view, headers);
    let view = wider.as_ref().unwrap_or(&view);
    let root = view.root(&roots).ok_or(Error::NoFunctions)?;
    // A header's inline functions are there even if no source includes it.
    code.add(usize::MAX, root);
    let warnings = request
        .functions
        .iter()
        .filter_map(|name| find::namesake(&roots, code.get(name)?.entity, name));
    let warnings = warnings.collect();
    let harness = choose_and_write(request, root, (&code, &undefined), named)?;
    let included =
        |it: &Include| if let Include::Unit(unit) = it { Some(roots[*unit]) } else { None };
    let sources: Vec<_> = view.includes.iter().filter_map(included).collect();
    let is_declared = |entry: &&str| {
        sources.iter().any(|&it| find::functions(it).any(|(name, _)| name == *entry))
    };
    let included_files = roots.iter().flat_map(|root| root.get_children());
    let files = included_files.filter(|it| it.get_kind() == EntityKind::InclusionDirective);
    let files = files
        .filter_map(|it| it.get_file())
        .filter(|it| !it.get_location(1, 1).is_in_system_header());
    Ok(Harness {
        includes: view.includes.clone(),
        files: files
            .map(|it| it.get_path())
            .chain(request.units.iter().map(|it| it.path.clone()))
            .collect(),
        entries: ENTRIES
            .into_iter()
            .filter(|it| is_declared(it) && !request.functions.iter().any(|name| name == it))
            .collect(),
        externals: sources.iter().flat_map(|&root| externals(root)).collect(),
        macros: (root.get_children().into_iter())
            .filter(|it| it.get_kind() == EntityKind::MacroDefinition)
            .filter_map(|it| it.get_name())
            .collect(),
        has_main: code.get("main").is_some(),
        warnings: [warnings, harness.warnings.clone()].concat(),
        ..harness
    })
}

/// The harness of the `named` functions, or of all that the headers at `root` declare.
fn choose_and_write<'a>(
    request: &Request<'_>,
    root: Entity<'a>,
    (code, undefined): (&Code<'a>, &Undefined<'a>),
    named: Vec<String>,
) -> Result<Harness, Error> {
    let is_skipped = |name: &String| {
        request.skipped.iter().any(|pattern| find::matches(pattern, name))
            || ENTRIES.contains(&&**name) && !named.contains(name)
    };
    let is_public = !request.headers.is_empty();
    let mut wanted = BTreeSet::from_iter(match is_public {
        true => select::declared_in(root, request.headers, code)?,
        false if request.functions.is_empty() => Vec::new(),
        false => select::helpers(root, &Vec::from_iter(named.iter().map(String::as_str))),
    });
    if let Some(pattern) =
        request.skipped.iter().find(|&it| !code.all().any(|(name, _)| find::matches(it, name)))
    {
        return Err(Error::Skip(pattern.clone()));
    }
    let mut targets =
        if named.is_empty() { wanted.clone() } else { named.iter().cloned().collect() };
    wanted.extend(targets.clone());
    wanted.retain(|name| !is_skipped(name));
    targets.retain(|name| !is_skipped(name) && !undefined.declarations.contains_key(name));
    let mut library =
        survey::library(root, &wanted, (code, undefined), request.contracts, is_public)?;
    for function in &mut library.functions {
        function.is_named = !request.functions.is_empty() && targets.contains(&function.name);
    }
    if !request.functions.is_empty() {
        let needed = select::needed(&library.functions, code);
        library.functions.retain(|function| needed.contains(&function.name));
        library.surroundings.keep_for(&needed);
    }
    library.surroundings.fails_allocations = request.fails_allocations;
    library.surroundings.fix(request.environment);
    library.targets = targets;

    let is_one = !is_public && matches!(request.functions, [name] if !find::is_pattern(name));
    let target = library.functions.iter().position(|function| function.is_named).filter(|_| is_one);
    let has_state = |name: &str| {
        !code.globals(name, Access::READ).is_disjoint(&code.globals(name, Access::WRITTEN))
    };
    let stands_alone = |&target: &usize| {
        let function = &library.functions[target];
        library.functions.len() == 1
            && function.objects().next().is_none()
            && !has_state(&function.name)
            && !(library.surroundings.are_inputs() && writing::can_call(&library, function))
    };
    match target.filter(|target| request.is_single || stands_alone(target)) {
        Some(target) => Ok(writing::single(library, target, request.max_length)),
        None => writing::sequences(library, code, request),
    }
}

/// The functions and variables that a unit defines for other units. Each says whether it is a function
/// that nothing may replace.
fn externals(root: Entity<'_>) -> Vec<(String, bool)> {
    let is_defined = |it: &Entity<'_>| match it.get_kind() {
        EntityKind::FunctionDecl => it.is_definition() && !it.is_inline_function(),
        EntityKind::VarDecl => surroundings::has_storage(*it),
        _ => false,
    };
    let own = root
        .get_children()
        .into_iter()
        .filter(|it| is_defined(it) && find::is_external(*it) && !it.is_in_system_header());
    let is_strong = |it: Entity<'_>| {
        let text =
            it.get_pretty_printer().set_flag(PrintingPolicyFlag::UseTerseOutput, true).print();
        it.get_kind() == EntityKind::FunctionDecl
            && !text.contains("((weak")
            && !text.contains("asm(")
    };
    let named = own.filter_map(|it| Some((it.get_name()?, is_strong(it))));
    named.filter(|it| !ENTRIES.contains(&&*it.0)).collect()
}
