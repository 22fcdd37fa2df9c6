//! `slalom-cc`: clang does all that it is asked, and the result gets its records.

mod call;
mod link;
mod markers;
mod stand_in;
mod unit;
mod variants;

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::ExitStatus;

use slalom_model::DataModel;

use self::call::Call;
use crate::arguments::{Arguments, Input, Language};
use crate::clang::{self, CLANG};
use crate::record::{self, Record};
use crate::{Error, is_binary};

/// With one of these, clang makes no x86-64 or i386 object and links nothing.
const NO_OBJECT: &str = "-E -S -M -MM -fsyntax-only -emit-llvm -emit-ast --analyze --preprocess \
    --assemble --precompile -### --version --help -help -dumpversion -dumpmachine -mx32 -m16";

/// Does what clang does with these arguments, and gives its exit code.
pub fn compile(words: &[OsString]) -> Result<u8, Error> {
    let arguments = Arguments::parse(words);
    let Some(data_model) = data_model(&arguments).filter(|_| makes_code(&arguments)) else {
        let mut command = slalom_tools::command(CLANG);
        let error = command.args(words).exec();
        return Err(clang::not_started(&command, error));
    };
    let call = Call::new(words, arguments, data_model)?;
    let links = !call.arguments.has("-c") && !call.arguments.has("--compile");
    let status = if links { link::link(&call) } else { make_objects(&call) }?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn makes_code(arguments: &Arguments) -> bool {
    let stops = |switch: &str| {
        NO_OBJECT.split_whitespace().any(|known| known == switch)
            || switch.trim_start_matches('-').starts_with("print-")
    };
    let has_code = arguments.inputs().any(|input| input.language != Language::Header)
        || arguments.values(&["-l"]).next().is_some();
    let matters = |input: &Input| {
        input.language != Language::Binary
            || input.path.as_os_str().as_encoded_bytes().starts_with(b"@")
    };
    // A pipe can be read only once, and a response file that is still here was not understood.
    let is_plain = |input: &Input| input.is_stdin() || input.path.is_file();
    has_code
        && arguments.inputs().filter(|input| matters(input)).all(is_plain)
        && !arguments.switches().any(stops)
}

/// There is none if the code is for another processor.
fn data_model(arguments: &Arguments) -> Option<DataModel> {
    let target = arguments.values(&["-target", "--target"]).last();
    let target = target.map_or("x86_64".into(), |(_, target)| target.to_string_lossy());
    let usual = match target.split('-').next()? {
        "x86_64" => DataModel::Lp64,
        "i386" | "i486" | "i586" | "i686" => DataModel::Ilp32,
        _ => return None,
    };
    let stated = arguments.switches().filter_map(|switch| match switch {
        "-m32" => Some(DataModel::Ilp32),
        "-m64" => Some(DataModel::Lp64),
        _ => None,
    });
    Some(stated.last().unwrap_or(usual))
}

fn make_objects(call: &Call<'_>) -> Result<ExitStatus, Error> {
    let mut command = call.clang(&[])?;
    let status = command.status().map_err(|error| clang::not_started(&command, error))?;
    let named = call.arguments.values(&["-o", "--output"]).last();
    for input in call.arguments.inputs().filter(|input| status.success() && input.is_kept()) {
        let usual = || Path::new(input.path.file_name().unwrap_or_default()).with_extension("o");
        let object = named.map_or_else(usual, |(_, path)| path.into());
        if is_binary(&object) {
            // If it stayed without its source, make would take it for finished.
            add_source(call, input, &object).inspect_err(|_| drop(fs::remove_file(&object)))?;
        }
    }
    Ok(status)
}

fn add_source(call: &Call<'_>, input: &Input, object: &Path) -> Result<(), Error> {
    let unit = match unit::capture(call, input) {
        Ok(unit) => unit,
        Err(Error::Compile(why)) => {
            unit::warn_of_loss(input, &why);
            return Ok(());
        }
        Err(other) => return Err(other),
    };
    let mut section = OsString::from(format!("{}=", record::SECTION));
    section.push(call.write("section", record::encode(&[Record::Unit(unit)])?)?);
    let mut command = slalom_tools::command("objcopy");
    command.args(["--remove-section", record::SECTION, "--add-section"]).arg(section);
    clang::output(command.arg(Path::new(".").join(object))).map(drop)
}
