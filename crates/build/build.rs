//! Compiles the C runtime and the plain harness for both data models, and lists the hooks.

use std::path::{Path, PathBuf};
use std::process::Command;

const FLAGS: &[&str] =
    &["-std=gnu11", "-O2", "-fno-pic", "-fno-pie", "-Wall", "-Wextra", "-Werror"];

/// Each becomes `NAME32.o` and `NAME64.o`.
const OBJECTS: &[(&str, &str)] = &[
    ("runtime", "runtime/runtime.c"),
    ("shadow", "shadow/shadow.c"),
    ("plain", "harness/plain.c"),
    ("inspect", "harness/inspect.c"),
    ("temporary", "harness/temporary.c"),
];

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=harness");
    println!("cargo::rerun-if-changed=shadow");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for (name, source) in OBJECTS {
        for (bits, machine) in [(32, &["-m32", "-msse2"][..]), (64, &["-m64"])] {
            let object = out.join(format!("{name}{bits}.o"));
            run(Command::new("clang-19")
                .args(FLAGS)
                .args(machine)
                .args(["-c", source, "-o"])
                .arg(object))?;
        }
    }
    list_hooks(&out)
}

fn list_hooks(out: &Path) -> Result<(), String> {
    let symbols =
        run(Command::new("nm").args(["-g", "--defined-only"]).arg(out.join("runtime64.o")))?;
    let hooks: Vec<_> =
        symbols.split_whitespace().filter_map(|one| one.strip_prefix("__slalom_hook_")).collect();
    std::fs::write(out.join("hooked.txt"), hooks.join("\n")).map_err(|error| error.to_string())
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
