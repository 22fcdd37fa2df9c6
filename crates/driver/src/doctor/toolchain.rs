//! Tries the compiler, the linker and their libraries on small programs of our own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use slalom_compile::{CLANG, Sanitizers};
use slalom_harness::{Contracts, Request, Unit};
use slalom_model::{DataModel, ExecError, Limits, Termination};

use crate::replay::{Options, trace};
use crate::{ProgramOptions, Session};

/// Uses the C library's and the kernel's headers, and returns its input plus a pointer's size.
const SUM: &str = "#include <errno.h>
#include <stdio.h>
extern unsigned char __VERIFIER_nondet_uchar(void);
int sum(size_t first) { return first + sizeof(void *); }
int main(void) { return sum(__VERIFIER_nondet_uchar()); }
";
const INPUT: u8 = 30;

/// Uses the C++ library and libFuzzer's header, and returns its input by way of an exception.
const THROWER: &str = "#include <fuzzer/FuzzedDataProvider.h>
#include <string>
extern \"C\" unsigned char __VERIFIER_nondet_uchar(void);
int main() {
  try {
    throw std::string(__VERIFIER_nondet_uchar(), 'x');
  } catch (const std::string &text) {
    return text.size();
  }
}
";

/// Has one bug for each sanitizer.
const FAULTY: &str = "#include <stdlib.h>
int main(int count, char **words) {
  volatile int large = 2147483647;
  large += count;
  volatile char *bytes = malloc(1);
  return bytes[count];
}
";

/// Builds a program as `slalom trace` does, and checks what it computes.
pub fn build_and_run(session: &Session, data_model: DataModel) -> Result<String, String> {
    let pointer_bytes = if data_model == DataModel::Ilp32 { 4 } else { 8 };
    expect(session, write(session, "sum.c", SUM)?, data_model, INPUT + pointer_bytes)?;
    Ok(format!("{CLANG} compiled, linked and ran a {}-bit program", 8 * pointer_bytes))
}

/// The same for C++.
pub fn cxx(session: &Session) -> Result<String, String> {
    expect(session, write(session, "thrower.cc", THROWER)?, DataModel::Lp64, INPUT)?;
    Ok("a C++ program threw and caught an exception".into())
}

fn expect(
    session: &Session,
    source: PathBuf,
    data_model: DataModel,
    status: u8,
) -> Result<(), String> {
    let program = ProgramOptions {
        files: vec![source],
        m32: data_model == DataModel::Ilp32,
        // The sandbox has a check of its own, and this program is harmless.
        sandbox: false,
        ..ProgramOptions::default()
    };
    let tests =
        write(session, "test.xml", &format!("<testcase><input>{INPUT}</input></testcase>"))?;
    let limits = Limits { time: Duration::from_secs(30), ..Limits::default() };
    let options = Options { program, tests, limits, show_output: false, keep_binary: None };
    let result =
        trace(&options, session, |_, run, _, _| (run.ending.termination, run.ending.returned))
            .map_err(|error| ExecError::from(error).to_string())?;
    if result != (Termination::Returned, status) {
        return Err("a program was built, but it gave a wrong result".into());
    }
    Ok(())
}

/// Checks that both sanitizers report a bug.
pub fn sanitizers(session: &Session) -> Result<String, String> {
    let both = Sanitizers { address: true, undefined: true, ..Sanitizers::NONE };
    both.check(DataModel::Lp64).map_err(|error| error.to_string())?;
    let (source, binary) =
        (write(session, "faulty.c", FAULTY)?, session.temporary().join("faulty"));
    let mut clang = slalom_tools::command(CLANG);
    clang.arg(format!("-fsanitize={}", both.names())).args(["-no-pie", "-static-libgcc", "-o"]);
    succeed(clang.arg(&binary).arg(source))?;
    let settings = ["ASAN_OPTIONS", "UBSAN_OPTIONS"].map(|name| (name, "symbolize=0"));
    let report = output(Command::new(binary).env_clear().envs(settings))?.stderr;
    let report = String::from_utf8_lossy(&report);
    if !report.contains("signed integer overflow") || !report.contains("heap-buffer-overflow") {
        return Err(format!("the sanitizers did not report two planted bugs\n{report}"));
    }
    Ok("the address and undefined sanitizers each reported a planted bug".into())
}

/// Writes a harness, as `--function` does.
pub fn libclang(session: &Session) -> Result<String, String> {
    let unit = Unit { path: write(session, "sum.c", SUM)?, flags: Vec::new() };
    let request = Request {
        units: &[unit],
        headers: &[],
        header_flags: &[],
        functions: &["sum".into()],
        skipped: &[],
        contracts: &Contracts::default(),
        max_length: 1,
        is_single: true,
        fails_allocations: false,
        environment: &[],
        link: &|_| Vec::new(),
    };
    slalom_harness::generate(&request).map_err(|error| error.to_string())?;
    Ok("it read a function's signature".into())
}

/// Adds a section to an object, as `slalom-cc` does.
pub fn objcopy(session: &Session) -> Result<String, String> {
    let source = write(session, "sum.c", SUM)?;
    let object = source.with_extension("o");
    succeed(slalom_tools::command(CLANG).args(["-c", "-o"]).args([&object, &source]))?;
    let mut objcopy = slalom_tools::command("objcopy");
    objcopy.current_dir(session.temporary());
    succeed(objcopy.args(["--add-section", ".source=sum.c", "sum.o"]))?;
    match fs::read(object).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(SUM)) {
        true => Ok("it added a section to an object".into()),
        false => Err("objcopy did not add a section to an object".into()),
    }
}

fn write(session: &Session, name: &str, text: &str) -> Result<PathBuf, String> {
    session.write(name, text).map_err(|error| error.to_string())
}

fn output(command: &mut Command) -> Result<Output, String> {
    let output = command.stdin(Stdio::null()).output();
    output.map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))
}

fn succeed(command: &mut Command) -> Result<(), String> {
    let Output { status, stderr, .. } = output(command)?;
    if status.success() {
        return Ok(());
    }
    let tool = command.get_program().display();
    Err(format!("{tool} ended with {status}\n{}", String::from_utf8_lossy(&stderr)))
}
