//! Links, with one more object that has the records of the link and of its own sources.

use std::io::{self, Write};
use std::path::{self, Path};
use std::process::{ExitStatus, Output, Stdio};

use object::{Architecture, BinaryFormat, Endianness, SectionKind};
use slalom_model::DataModel;

use super::call::Call;
use super::{stand_in, unit};
use crate::Error;
use crate::arguments::{Argument, Input, Language, Meaning};
use crate::binary::{Binary, Kind, read_file};
use crate::clang::{self, CLANG};
use crate::libraries::{Request, requests};
use crate::record::{self, Link, MAX_BYTES, Object, Packed, Record};

pub fn link(call: &Call<'_>) -> Result<ExitStatus, Error> {
    let (mut records, mut lost) = (Vec::new(), Vec::new());
    for input in call.arguments.inputs() {
        if input.is_kept() {
            match unit::capture(call, input) {
                Ok(unit) => {
                    records.push(Record::Unit(unit));
                    continue;
                }
                Err(Error::Compile(why)) => lost.push((input, why)),
                Err(other) => return Err(other),
            }
        }
        if input.is_kept() || input.language == Language::Other {
            // If it does not compile, the link says why.
            if let Ok(bytes) = compile_alone(call, input) {
                records.push(foreign(&input.path, &bytes)?);
            }
        }
    }
    add_libraries(call, &mut records)?;
    let object = call.write("records.o", object_with(&records, call.data_model)?)?;

    let mut result = attempt(call, &[&object])?;
    if !result.status.success()
        && let Some(stand_in) = stand_in::build(call, &result.stderr)?
    {
        let second = attempt(call, &[&object, &stand_in])?;
        if second.status.success() || !stand_in::lacks_harness(&second.stderr) {
            result = second;
        }
    }
    let _ = io::stderr().write_all(&result.stderr);
    if result.status.success() {
        lost.iter().for_each(|(input, why)| unit::warn_of_loss(input, why));
    }
    Ok(result.status)
}

fn attempt(call: &Call<'_>, objects: &[&Path]) -> Result<Output, Error> {
    let mut command = call.clang(objects)?;
    command.stdout(Stdio::inherit()).output().map_err(|error| clang::not_started(&command, error))
}

/// The object of one of the link's sources, which clang would not leave behind.
fn compile_alone(call: &Call<'_>, input: &Input) -> Result<Vec<u8>, Error> {
    let is_shared = |argument: &&Argument| match &argument.meaning {
        Meaning::Input(_) => false,
        Meaning::Valued(flag, _) => {
            !["-o", "--output", "-x"].contains(flag) && !flag.starts_with("-M")
        }
        Meaning::Switch(switch) => !switch.starts_with("-M"),
    };
    let object = call.write("alone.o", "")?;
    let mut command = slalom_tools::command(CLANG);
    command.args(call.arguments.0.iter().filter(is_shared).flat_map(|one| &one.words));
    command.args(["-w", "-Qunused-arguments", "-fno-lto", "-c", "-o"]).arg(&object);
    command.arg("-x").arg(&input.stated).arg(&input.path);
    call.give_stdin(&mut command)?;
    clang::output(&mut command)?;
    Ok(read_file(&object, MAX_BYTES)?)
}

fn foreign(path: &Path, bytes: &[u8]) -> io::Result<Record> {
    Ok(Record::Object(Object { name: path.display().to_string(), bytes: Packed::new(bytes)? }))
}

/// Adds the objects that have no source, and where the libraries are.
fn add_libraries(call: &Call<'_>, records: &mut Vec<Record>) -> Result<(), Error> {
    let mut link = Link::default();
    for (_, request) in requests(&call.arguments) {
        match request {
            Request::Wrap(name) => link.wrapped.extend(name.into_string()),
            Request::System(name) => {
                link.system.extend(name.into_string().ok().filter(|n| record::is_library_name(n)));
            }
            Request::File(path, name) => match Binary::read(&path) {
                Ok(Binary::Archive(members)) => {
                    let has_foreign = (members.iter())
                        .any(|(_, elf)| elf.as_ref().is_none_or(|elf| elf.records.is_empty()));
                    link.archives.push((path::absolute(path)?.into(), has_foreign));
                }
                Ok(Binary::Elf(elf)) if elf.kind != Kind::Object => {
                    link.shared.push((elf.soname.unwrap_or(name), path::absolute(path)?.into()));
                }
                Ok(Binary::Elf(elf)) if elf.records.is_empty() => {
                    if let Ok(bytes) = read_file(&path, MAX_BYTES) {
                        records.push(foreign(&path, &bytes)?);
                    }
                }
                // An object brings its own records, and the linker reports a damaged file.
                Ok(Binary::Elf(_)) | Err(_) => {}
            },
        }
    }
    records.push(Record::Link(link));
    Ok(())
}

fn object_with(records: &[Record], data_model: DataModel) -> io::Result<Vec<u8>> {
    let architecture = match data_model {
        DataModel::Ilp32 => Architecture::I386,
        DataModel::Lp64 => Architecture::X86_64,
    };
    let mut object =
        object::write::Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let section = object.add_section(Vec::new(), record::SECTION.into(), SectionKind::Note);
    object.set_section_data(section, record::encode(records)?, 4);
    // Without this, the program's stack would be executable.
    object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    object.write().map_err(io::Error::other)
}
