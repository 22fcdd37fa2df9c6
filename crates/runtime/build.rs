//! Compiles the C runtime for both data models, and lists the functions that it stands in for.

use std::path::{Path, PathBuf};
use std::process::Command;

const FLAGS: &[&str] = &["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror"];
/// The library names no C library, so any program can load it.
const LIBRARY_FLAGS: &[&str] =
    &["-Os", "-fPIC", "-shared", "-nostdlib", "-s", "-Wl,-z,now,-z,noseparate-code"];

/// Each `c/NAME.c` becomes `NAME32.o` and `NAME64.o`.
const OBJECTS: [&str; 2] = ["runtime", "formula"];

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-changed=c");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let clang = |machine: &[&str], source: &str, output: String| {
        let mut command = Command::new("clang-19");
        command.args(FLAGS).args(machine).arg(format!("c/{source}.c"));
        command.arg("-o").arg(out.join(output));
        command
    };
    let machines = [(32, &["-m32", "-msse2"][..]), (64, &["-m64"])];
    // Each runtime embeds both libraries, so these come first.
    for (bits, machine) in machines {
        run(clang(machine, "preload", format!("preload{bits}.so")).args(LIBRARY_FLAGS))?;
    }
    for (bits, machine) in machines {
        for name in OBJECTS {
            let mut command = clang(machine, name, format!("{name}{bits}.o"));
            run(command.args(["-fno-pic", "-fno-pie", "-c", "-I"]).arg(&out))?;
        }
    }
    list_symbols(&out)
}

fn list_symbols(out: &Path) -> Result<(), String> {
    let objects = OBJECTS.map(|name| out.join(format!("{name}64.o")));
    let symbols = run(Command::new("nm").args(["-g", "--defined-only", "-j"]).args(objects))?;
    std::fs::write(out.join("symbols.txt"), symbols).map_err(|error| error.to_string())
}

/// Runs a tool, and returns what it prints.
fn run(command: &mut Command) -> Result<String, String> {
    let tool = command.get_program().display().to_string();
    let advice = "building Slalom needs the Debian packages clang-19, llvm-19-dev and gcc-multilib";
    let output =
        command.output().map_err(|error| format!("cannot run {tool} ({error}); {advice}"))?;
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{tool} failed; {advice}"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
