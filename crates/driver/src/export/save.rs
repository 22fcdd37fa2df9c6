//! What a run leaves in its output folder for `slalom export`.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{self, Path, PathBuf};

use slalom_compile::Source;
use slalom_model::Limits;
use slalom_output::export::{Fingerprint, Printed, Recipe, Units};
use slalom_output::{Extras, OutputError};

use crate::Error;
use crate::builds::Builds;
use crate::paths::{folder_of, is_source, source_text};

/// The name in the output folder of what a run saves.
pub const RECIPE: &str = "export-data.json";

/// What exported tests are to check beside how they end.
pub struct Assertions {
    pub units: Option<Units>,
    pub printed: BTreeMap<String, Printed>,
    /// The sources that those were recorded with.
    pub sources: Option<Fingerprint>,
}

/// The user's files as they are now.
pub fn fingerprint(builds: &Builds<'_>, temporary: &Path) -> Fingerprint {
    let (subject, named) = (builds.subject(), builds.subject().files());
    let included = subject.harness.iter().flat_map(|harness| harness.files()).map(PathBuf::as_path);
    let with_code = builds.program().files.iter().map(Path::new);
    let all = named.iter().map(PathBuf::as_path).chain(included).chain(with_code);
    let lasting: BTreeSet<_> = all.filter(|file| !file.starts_with(temporary)).collect();
    Fingerprint::new(lasting.into_iter().map(Into::into).collect(), Path::new(""))
}

/// Saves how the program is built and started. It gives a warning if a file is in the way.
pub fn save(
    builds: &Builds<'_>,
    limits: Limits,
    Assertions { units, printed, sources: recorded }: Assertions,
    extras: &Extras,
) -> Result<Option<String>, Error> {
    let (subject, named) = (builds.subject(), &builds.subject().files());
    let (libraries, binaries): (Vec<_>, Vec<_>) =
        named.iter().filter(|file| !is_source(file)).cloned().partition(|file| can_be_linked(file));
    // The other sources were taken from those binaries.
    let (generated, others) = subject.sources.split_at(subject.harness.is_some().into());
    // Tests that are written as calls need no harness.
    let harness = generated.iter().filter(|_| units.is_none());
    let others = others.iter().filter(|source| named.contains(&source.path));
    let mut sources: Vec<_> = harness.chain(others).collect();
    // The linker takes the first of two definitions, which must be the harness's.
    sources.sort_by_key(|source| has_flag(source, "-Dmain="));

    let uses_header = sources.iter().any(|source| source_text(&source.path).contains("slalom.h"));
    let lacks_flags = subject.database.is_none()
        && sources.iter().copied().chain(generated).any(|source| has_flag(source, "-iquote"));
    let mut flags = [&subject.conventions.macros()[..], &subject.options.clang_flags].concat();
    let flags_of = |source: &Source| subject.database.as_ref().map(|it| it.plain_flags(source));
    let project_flags =
        generated.iter().chain(sources.iter().copied()).find_map(flags_of).unwrap_or_default();
    let own_flags = sources.iter().enumerate().filter_map(|(index, source)| {
        Some((index, flags_of(source).filter(|own| *own != project_flags)?))
    });
    let own_flags = own_flags.collect();
    if lacks_flags || units.is_some() || sources.iter().any(|source| has_flag(source, "-idirafter"))
    {
        flags.extend(
            [if units.is_some() { "-iquote" } else { "-idirafter" }, "."].map(OsString::from),
        );
    }
    if lacks_flags {
        flags.extend(["-idirafter", "/"].map(OsString::from));
    }
    if uses_header && sources.len() + libraries.len() + binaries.len() > 1 {
        flags.push("-Wl,-z,muldefs".into());
    }
    for library in libraries.iter().filter(|file| is_shared_library(file)) {
        let folder = path::absolute(folder_of(library)).unwrap_or_default();
        flags.extend(["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()]);
    }

    let files = sources.iter().map(|source| source.path.clone()).chain(libraries);
    let mut stand_ins = builds.stand_ins().to_vec();
    for more in subject.unit_library().iter().flat_map(|library| library.stand_ins()) {
        stand_ins.extend(stand_ins.iter().all(|it| it.name != more.name).then_some(more));
    }
    let recipe = Recipe {
        directory: env::current_dir().unwrap_or_default().into(),
        files: files.map(PathBuf::into_os_string).collect(),
        binaries: binaries.into_iter().map(PathBuf::into_os_string).collect(),
        flags,
        uses_header,
        lacks_flags,
        data_model: subject.data_model,
        entry: builds.program().entry.clone(),
        arguments: subject.streams.arguments.clone(),
        environment: subject.streams.environment.clone(),
        file_name: subject.streams.file_name.clone(),
        uses_afl: subject.conventions.uses_afl,
        project_flags,
        own_flags,
        stand_ins,
        memory: limits.memory,
        time: limits.time,
        is_unconfined: !subject.options.sandbox,
        unconfirmed: recorded.filter(|_| units.is_some() || !printed.is_empty()),
        units,
        printed,
        has_cxx: subject.has_cxx(),
        has_address_sanitizer: builds.sanitizers().address,
    };
    write(&recipe, extras)
}

/// Writes the file. It gives a warning if the user's is in the way.
pub fn write(recipe: &Recipe, extras: &Extras) -> Result<Option<String>, Error> {
    let json = serde_json::to_vec(recipe).map_err(|e| Error::fault("write JSON", e))?;
    match extras.write(RECIPE, &json) {
        Ok(_) => Ok(None),
        Err(OutputError::Foreign(path)) => Ok(Some(format!(
            "{} has been changed, so it is kept: remove it and run again before `slalom export`",
            path.display()
        ))),
        Err(error) => Err(error.into()),
    }
}

fn has_flag(source: &Source, start: &str) -> bool {
    source.flags.iter().any(|flag| flag.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn is_shared_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so") || name.contains(".so.")
}

/// Whether a file is an object or a library, and not a program or one of libtool's scripts.
fn can_be_linked(path: &Path) -> bool {
    const RELOCATABLE: u8 = 1;
    let mut head = [0; 17];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok();
    let is_program = is_read && head.starts_with(b"\x7fELF") && head[16] != RELOCATABLE;
    is_shared_library(path) || (slalom_cc::is_binary(path) && !is_program)
}
