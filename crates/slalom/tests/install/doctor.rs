//! `slalom doctor` on a sound machine, and with each thing broken.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use crate::support::{Desk, Printed};

fn real(tool: &str) -> PathBuf {
    let folders = env::var_os("PATH").unwrap();
    env::split_paths(&folders).map(|folder| folder.join(tool)).find(|path| path.exists()).unwrap()
}

/// A desk whose `bin` has these of the machine's tools.
fn with_tools(tools: &[&str]) -> Desk {
    let desk = Desk::with("");
    fs::create_dir(desk.path("bin")).unwrap();
    for tool in tools {
        symlink(real(tool), desk.path("bin").join(tool)).unwrap();
    }
    desk
}

fn fake(desk: &Desk, path: &str, script: &str) {
    desk.write(path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(desk.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

fn doctor(desk: &Desk) -> Command {
    let mut command = desk.command("doctor");
    command.env("PATH", desk.path("bin"));
    command
}

#[track_caller]
fn expect_failed(desk: &Desk, command: &mut Command, checks: &str) -> Printed {
    let printed = desk.expect(4, command);
    printed.has(&format!("these checks failed: {checks}\n"));
    assert_eq!(printed.stdout.matches("Fix: ").count(), checks.split(',').count());
    printed
}

#[test]
fn a_sound_machine_passes_every_check() {
    let printed = Desk::with("").slalom(0, "doctor");
    let lines = printed.stdout.lines().map(|line| line.strip_prefix("ok").unwrap());
    let names: Vec<_> = lines.filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(
        names,
        ["clang", "32-bit", "C++", "sanitizers", "libclang", "objcopy", "solver", "sandbox"]
    );
}

#[test]
fn missing_tools_are_named_with_their_packages() {
    let desk = with_tools(&[]);
    let printed = expect_failed(&desk, &mut doctor(&desk), "clang, solver");
    printed.has("Fix: apt install clang-19").has("Fix: apt install z3");
    printed.has("skipped  32-bit").has("ok       sandbox");
}

#[test]
fn a_missing_linker_fails_the_compilers_check() {
    let desk = with_tools(&["clang-19", "z3"]);
    expect_failed(&desk, &mut doctor(&desk), "clang").has("ld was not found");
}

#[test]
fn tools_that_only_claim_success_are_found_out() {
    let desk = with_tools(&[]);
    fake(&desk, "bin/clang-19", "exit 0");
    fake(&desk, "bin/z3", "echo sat");
    expect_failed(&desk, &mut doctor(&desk), "clang, solver").has("gave no answer");
}

#[test]
fn a_solver_that_is_slow_to_answer_passes() {
    let desk = with_tools(&["sleep"]);
    let script = format!(
        "while IFS= read -r line; do\n\
         case $line in *check-sat-assuming*) sleep 0.3;; esac; printf '%s\\n' \"$line\"\n\
         done | {} \"$@\"",
        real("z3").display()
    );
    fake(&desk, "bin/z3", &script);
    expect_failed(&desk, &mut doctor(&desk), "clang").has("z3 solved an equation");
}

#[test]
fn each_optional_part_fails_by_itself() {
    let desk = with_tools(&["ld", "z3"]);
    let script = format!(
        "case \"$*\" in *-m32*) set -- -nostdlibinc \"$@\";; -print-resource-dir) exit;; esac\n\
         exec {} \"$@\"",
        real("clang-19").display()
    );
    fake(&desk, "bin/clang-19", &script);
    fake(&desk, "bin/objcopy", "exit 0");
    let mut command = doctor(&desk);
    command.env("LIBCLANG_PATH", desk.path("bin"));
    let printed = expect_failed(&desk, &mut command, "32-bit, sanitizers, libclang, objcopy");
    for package in ["gcc-multilib", "libclang-rt-19-dev", "libclang1-19", "binutils"] {
        printed.has(&format!("Fix: apt install {package}"));
    }
}

#[test]
fn a_kernel_without_landlock_fails_the_sandboxs_check() {
    let desk = with_tools(&["z3"]);
    let mut command = doctor(&desk);
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(hide_landlock) };
    expect_failed(&desk, &mut command, "clang, sandbox").has("the kernel has no Landlock");
}

/// Makes Landlock's first call fail in this process, as it does on an old kernel.
fn hide_landlock() -> io::Result<()> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_landlock_create_ruleset as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the filter and its steps outlive the calls.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[test]
fn a_bundle_beside_the_binary_comes_before_path() {
    let desk = with_tools(&["clang-19", "z3"]);
    // A link to it would be followed.
    let (built, copy) = (env!("CARGO_BIN_EXE_slalom"), desk.path("bin/slalom"));
    assert!(Command::new("cp").arg(built).arg(&copy).status().unwrap().success());
    fake(&desk, "slalom-tools/usr/bin/clang-19", "echo the bundled one >&2; exit 1");
    fake(&desk, "slalom-tools/usr/bin/z3", &format!("exec {} \"$@\"", real("z3").display()));
    let mut command = Command::new(copy);
    command.arg("doctor").env("PATH", desk.path("bin")).env("TMPDIR", desk.path("tmp"));
    let printed = expect_failed(&desk, &mut command, "clang");
    printed.has("the bundled one").has("unpack the archive again");
    printed.has("slalom-tools/usr/bin/z3 solved");
}
