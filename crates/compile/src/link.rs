//! Links objects into executables, and knows what the libraries define.

use std::ffi::{CString, OsString};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use slalom_model::DataModel;

use crate::clang::{self, CLANG, operand};
use crate::process::{Finished, Job};
use crate::{Error, Options, Sanitizers};

const GCC_DIRS: &str = "usr/lib/gcc/x86_64-linux-gnu";

/// Whether this machine's libc or libm defines a name.
pub fn is_in_libc(name: &str) -> bool {
    let Ok(name) = CString::new(name) else { return false };
    // SAFETY: both strings are C strings, and the handle is used only while it is open. A search of
    // libm goes on to libc, on which it depends.
    unsafe {
        let libm = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY);
        if libm.is_null() {
            return false;
        }
        let is_found = !libc::dlsym(libm, name.as_ptr()).is_null();
        libc::dlclose(libm);
        is_found
    }
}

/// The linker for one build.
pub struct Linker<'a> {
    options: &'a Options,
    dir: &'a Path,
    /// The user's libraries.
    flags: Vec<OsString>,
    /// Where the C library and gcc's support files are, if `ld` can be called without clang.
    layout: Option<(PathBuf, PathBuf)>,
}

/// Finds the start-up files where Debian keeps them, and so a bundle too.
fn debian_layout(model: DataModel) -> Option<(PathBuf, PathBuf)> {
    let root = slalom_tools::bundle().unwrap_or(Path::new("/"));
    let (libc, variant) = match model {
        DataModel::Ilp32 => ("usr/lib32", "32"),
        DataModel::Lp64 => ("usr/lib/x86_64-linux-gnu", ""),
    };
    let versions = std::fs::read_dir(root.join(GCC_DIRS)).ok()?.flatten();
    let gcc = versions
        .map(|one| one.path().join(variant))
        .filter(|dir| dir.join("crtbegin.o").exists())
        .max()?;
    let libc = root.join(libc);
    libc.join("crt1.o").exists().then_some((libc, gcc))
}

impl<'a> Linker<'a> {
    pub fn new(options: &'a Options, dir: &'a Path) -> Self {
        let flags = clang::split_flags(&options.clang_flags).1;
        let layout = if flags.is_empty() { debian_layout(options.data_model) } else { None };
        Self { options, dir, flags, layout }
    }

    /// The same linker with the libraries of these sanitizers, which clang knows how to add.
    pub fn with(mut self, sanitizers: Sanitizers) -> Self {
        if sanitizers.any() {
            self.flags.push(sanitizers.linker_flag().into());
            self.layout = None;
        }
        self
    }

    /// Starts a link. `inputs` are objects, or options for `ld`.
    pub fn start(&self, inputs: &[OsString], output: &Path) -> Result<Job, Error> {
        let is_32_bit = self.options.data_model == DataModel::Ilp32;
        let output = operand(output);
        let Some((libc, gcc)) = &self.layout else {
            let mut command = slalom_tools::command(CLANG);
            command.args([if is_32_bit { "-m32" } else { "-m64" }, "-no-pie", "-Wl,-z,now", "-o"]);
            command
                .arg(output)
                .args(inputs.iter().flat_map(|one| ["-Xlinker".as_ref(), one.as_os_str()]));
            // The runtime takes stacks with libgcc's unwinder.
            command.args(&self.flags).args(["-lm", "-static-libgcc"]);
            return Job::spawn(command, CLANG);
        };
        let (emulation, loader) = match is_32_bit {
            true => ("elf_i386", "/lib/ld-linux.so.2"),
            false => ("elf_x86_64", "/lib64/ld-linux-x86-64.so.2"),
        };
        let mut command = slalom_tools::command("ld");
        command.args([
            "-m",
            emulation,
            "-dynamic-linker",
            loader,
            "-z",
            "now",
            "-z",
            "noexecstack",
        ]);
        if is_32_bit && slalom_tools::bundle().is_some() {
            // The machine may have no 32-bit loader or libraries. The last loader named counts.
            command.arg("-dynamic-linker").arg(libc.join("ld-linux.so.2"));
            command.args(["--disable-new-dtags", "-rpath"]).arg(libc);
        }
        command.args(["--hash-style=gnu", "--eh-frame-hdr", "-o"]).arg(output);
        command.arg("-L").arg(gcc).arg("-L").arg(libc);
        command
            .args([libc.join("crt1.o"), libc.join("crti.o"), gcc.join("crtbegin.o")])
            .args(inputs);
        command.args(["--as-needed", "-lm", "-lgcc", "-lgcc_eh", "-lc"]);
        command.args([gcc.join("crtend.o"), libc.join("crtn.o")]);
        Job::spawn(command, "binutils")
    }

    fn wait(&self, job: Job) -> Result<Finished, Error> {
        let finished = job.wait(&self.options.stop, None)?;
        let lacks = |file: &str| finished.message.contains(&format!("cannot find {file}"));
        if ["crt1.o", "crtbegin.o", "-lgcc"].into_iter().any(lacks) {
            return Err(clang::missing_library(self.options.data_model));
        }
        Ok(finished)
    }

    /// Waits for a link.
    pub fn finish(&self, job: Job) -> Result<(), Error> {
        self.wait(job)?.check("the linker")
    }

    /// Those of `names` that no library defines. Only if libc lacks one is the linker asked.
    pub fn undefined<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<FxHashSet<String>, Error> {
        // The compiler calls UBSan's handlers only in a build that is linked with them.
        let doubtful =
            names.filter(|name| !name.starts_with("__ubsan_handle_") && !is_in_libc(name));
        let demands: Vec<OsString> =
            doubtful.map(|name| format!("--require-defined={name}").into()).collect();
        if demands.is_empty() {
            return Ok(FxHashSet::default());
        }
        let message = self.wait(self.start(&demands, &self.dir.join("probe"))?)?.message;
        let named = |line: &str| {
            Some(line.split_once("required symbol `")?.1.rsplit_once('\'')?.0.to_owned())
        };
        Ok(message.lines().filter_map(named).collect())
    }
}
