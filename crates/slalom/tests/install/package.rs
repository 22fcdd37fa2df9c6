//! The Debian package, made from the binaries under test.

use std::path::Path;
use std::process::Command;

use crate::support::{Desk, in_repository};

#[test]
fn the_package_declares_its_tools_and_runs_its_example() {
    let desk = Desk::with("");
    let run = |command: &mut Command| {
        desk.expect(0, command.current_dir(desk.path("")).env("TMPDIR", desk.path("tmp")))
    };
    let binaries = Path::new(env!("CARGO_BIN_EXE_slalom")).parent().unwrap();
    let mut script = Command::new(in_repository("scripts/deb"));
    let package = run(script.args(["--fast", "--out", "out", "--binaries"]).arg(binaries)).stdout;
    let package = package.trim_end();

    let field = |name| run(Command::new("dpkg-deb").args(["--field", package, name]));
    field("Depends").has("libllvm19").has("clang-19").has("binutils").has("libclang-rt-19-dev");
    field("Recommends").has("z3").has("gcc-multilib");

    run(Command::new("dpkg-deb").args(["--extract", package, "root"]));
    for file in [
        "bin/slalom-cc",
        "bin/slalom-c++",
        "share/doc/slalom/examples/settings.cc",
        "include/slalom.h",
        "share/man/man1/slalom-run.1.gz",
        "share/bash-completion/completions/slalom",
        "share/zsh/vendor-completions/_slalom",
        "share/fish/vendor_completions.d/slalom.fish",
        "share/doc/slalom/docs/reference/commands.md",
    ] {
        assert!(desk.path("root/usr").join(file).is_file(), "{file}");
    }
    assert!(desk.read("root/usr/share/doc/slalom/copyright").contains("clap_builder"));
    let example = "root/usr/share/doc/slalom/examples/triangle.c";
    let mut slalom = Command::new(desk.path("root/usr/bin/slalom"));
    run(slalom.args(["run", example, "--max-executions", "500"]));
    assert!(desk.tests().len() > 1);
}
