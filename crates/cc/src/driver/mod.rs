//! `slalom-cc`: clang does all that it is asked, and the result gets its records.

mod link;
mod markers;
mod stand_in;
mod unit;
mod variants;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use slalom_model::DataModel;
use tempfile::TempDir;

use crate::arguments::{Arguments, Input, Language};
use crate::clang::{self, CLANG};
use crate::record::{self, Record};
use crate::{Error, is_binary};

/// With one of these, clang makes no x86-64 or i386 object and links nothing.
const NO_OBJECT: &str = "-E -S -M -MM -fsyntax-only -emit-llvm -emit-ast --analyze --preprocess \
    --assemble --precompile -### --version --help -help -dumpversion -dumpmachine -mx32 -m16";

/// One call of `slalom-cc`.
struct Call<'a> {
    words: &'a [OsString],
    arguments: Arguments,
    data_model: DataModel,
    scratch: TempDir,
    /// A copy of standard input, if that is a source: it is read more than once.
    stdin: Option<PathBuf>,
}

/// Does what clang does with these arguments, and gives its exit code.
pub fn compile(words: &[OsString]) -> Result<u8, Error> {
    let arguments = Arguments::parse(words);
    let Some(data_model) = data_model(&arguments).filter(|_| makes_code(&arguments)) else {
        let mut command = slalom_tools::command(CLANG);
        let error = command.args(words).exec();
        return Err(clang::not_started(&command, error));
    };
    let scratch = tempfile::Builder::new().prefix("slalom-cc").tempdir()?;
    let reads_stdin = arguments.inputs().any(Input::is_stdin);
    let stdin = reads_stdin.then(|| scratch.path().join("stdin"));
    if let Some(copy) = &stdin {
        io::copy(&mut io::stdin(), &mut File::create(copy)?)?;
    }
    let call = Call { words, arguments, data_model, scratch, stdin };
    let links = !call.arguments.has("-c") && !call.arguments.has("--compile");
    let status = if links { link::link(&call) } else { call.make_objects() }?;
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

impl Input {
    fn is_stdin(&self) -> bool {
        self.path == Path::new("-") || self.path == Path::new("/dev/stdin")
    }

    fn is_c(&self) -> bool {
        matches!(self.language, Language::C | Language::Preprocessed)
    }
}

impl Call<'_> {
    /// clang as the user called it, with some objects linked in `first`.
    fn clang(&self, first: &[&Path]) -> Result<Command, Error> {
        let mut command = slalom_tools::command(CLANG);
        for object in first {
            command.arg("-Xlinker").arg(object);
        }
        command.args(self.words);
        // Bitcode has no sections to keep a source in.
        if self.arguments.switches().any(|switch| switch.starts_with("-flto")) {
            command.arg("-fno-lto");
        }
        self.give_stdin(&mut command)?;
        Ok(command)
    }

    fn give_stdin(&self, command: &mut Command) -> io::Result<()> {
        if let Some(copy) = &self.stdin {
            command.stdin(File::open(copy)?);
        }
        Ok(())
    }

    /// A new file in the scratch folder.
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let path = std::path::absolute(self.scratch.path().join(name))?;
        fs::write(&path, content).map(|()| path)
    }

    fn make_objects(&self) -> Result<ExitStatus, Error> {
        let mut command = self.clang(&[])?;
        let status = command.status().map_err(|error| clang::not_started(&command, error))?;
        let named = self.arguments.values(&["-o", "--output"]).last();
        for input in self.arguments.inputs().filter(|input| status.success() && input.is_c()) {
            let usual =
                || Path::new(input.path.file_name().unwrap_or_default()).with_extension("o");
            let object = named.map_or_else(usual, |(_, path)| path.into());
            if is_binary(&object) {
                // If it stayed without its source, make would take it for finished.
                self.add_source(input, &object).inspect_err(|_| drop(fs::remove_file(&object)))?;
            }
        }
        Ok(status)
    }

    fn add_source(&self, input: &Input, object: &Path) -> Result<(), Error> {
        let unit = match unit::capture(self, input) {
            Ok(unit) => unit,
            Err(Error::Compile(why)) => {
                warn_of_loss(input, &why);
                return Ok(());
            }
            Err(other) => return Err(other),
        };
        let mut section = OsString::from(format!("{}=", record::SECTION));
        section.push(self.write("section", record::encode(&[Record::Unit(unit)])?)?);
        let mut command = slalom_tools::command("objcopy");
        command.args(["--remove-section", record::SECTION, "--add-section"]).arg(section);
        clang::output(command.arg(Path::new(".").join(object))).map(drop)
    }
}

fn warn_of_loss(input: &Input, why: &str) {
    let _ = writeln!(
        io::stderr(),
        "slalom-cc: warning: {} does not compile at -O0, so Slalom will not instrument it:\n{why}",
        input.path.display()
    );
}
