//! The build in which findings are confirmed: unoptimised, with line tables and the real C library,
//! and with sanitizers if they are asked for. `harness/inspect.c` runs it.

mod externals;
mod steps;

use std::path::Path;

use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use slalom_model::DataModel;

use crate::clang::{CLANG, Purpose, operand};
use crate::ir::{Builder, Linkage, Module};
use crate::link::Linker;
use crate::pipeline::{finish_generating, generate, with_module};
use crate::{Error, Options, prepare};

/// The sanitizers of a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sanitizers {
    /// AddressSanitizer.
    pub address: bool,
    /// UndefinedBehaviorSanitizer.
    pub undefined: bool,
}

impl Sanitizers {
    /// Whether there is one at all.
    pub fn any(self) -> bool {
        self.address || self.undefined
    }

    /// Their names, with commas between them.
    pub fn names(self) -> String {
        let names = [self.address.then_some("address"), self.undefined.then_some("undefined")];
        names.into_iter().flatten().collect::<Vec<_>>().join(",")
    }

    /// Checks that their libraries are installed.
    pub fn check(self, model: DataModel) -> Result<(), Error> {
        if !self.any() {
            return Ok(());
        }
        let library = if self.address { "asan" } else { "ubsan_standalone" };
        let machine = if model == DataModel::Ilp32 { "i386" } else { "x86_64" };
        // If there is no clang, the build says so.
        let Ok(answer) = slalom_tools::command(CLANG).arg("-print-resource-dir").output() else {
            return Ok(());
        };
        let dir = Path::new(String::from_utf8_lossy(&answer.stdout).trim()).join("lib");
        let places = [
            format!("linux/libclang_rt.{library}-{machine}.a"),
            format!("{machine}-pc-linux-gnu/libclang_rt.{library}.a"),
            format!("{machine}-unknown-linux-gnu/libclang_rt.{library}.a"),
        ];
        if places.iter().any(|place| dir.join(place).exists()) {
            return Ok(());
        }
        Err(Error::Missing(
            "--sanitize needs the sanitizers' libraries; install them with \
             `apt install libclang-rt-19-dev`"
                .into(),
        ))
    }
}

/// Builds the program as `binary`.
pub fn build(options: &Options, sanitizers: Sanitizers, binary: &Path) -> Result<(), Error> {
    sanitizers.check(options.data_model)?;
    let purpose = Purpose::Inspection(sanitizers);
    with_module(options, purpose, &std::env::temp_dir(), |module, scratch| {
        // The harness takes stacks with libgcc's unwinder.
        let mut linker = Linker::new(options, scratch).with("-static-libgcc");
        if sanitizers.any() {
            linker = linker.with(format!("-fsanitize={}", sanitizers.names()));
        }
        prepare::for_target(module, &linker, options)?;
        let objects = ["program.o", "harness.o", "temporary.o"].map(|one| scratch.join(one));
        let job = generate(&objects[0], || instrument(module, sanitizers))?;
        finish_generating(job, options, None)?;
        std::fs::write(&objects[1], harness_object(options.data_model))?;
        std::fs::write(&objects[2], temporary_object(options.data_model))?;
        linker.finish(linker.start(&objects.map(|one| operand(&one).into()), binary)?)
    })
}

/// Runs in a fork, since it sets options for the whole of LLVM.
fn instrument(module: &Module, sanitizers: Sanitizers) -> Result<Vec<u8>, Error> {
    let builder = Builder::new(module);
    module.run_passes("always-inline")?;
    externals::redirect(module);
    steps::count(&builder);
    list_globals(&builder);
    if sanitizers.address {
        let words = [c"slalom", c"-asan-recover", c"-asan-use-after-scope"].map(|w| w.as_ptr());
        // SAFETY: the list holds that many C strings, and this process has one thread.
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
        module.run_passes("asan")?;
        externals::redirect_reports(module);
    }
    if cfg!(debug_assertions) {
        module.verify()?;
    }
    module.object(false)
}

/// Defines the function that tells the harness what to restore between runs.
fn list_globals(builder: &Builder) {
    let module = builder.module;
    builder.define(module.declare("__slalom_list_globals", module.void().function(&[])));
    for variable in module.variables() {
        // Private ones are the compiler's: with them UBSan remembers what it has reported.
        let is_the_programs = !variable.is_declaration()
            && variable.linkage() != Linkage::LLVMPrivateLinkage
            && !variable.name().starts_with("llvm.");
        if is_the_programs && !variable.is_read_only() {
            let size = module.word().constant(module.size_of(variable.content_type()));
            builder.run("__slalom_keep_global", &[variable, size]);
        }
    }
    builder.ret_zero(module.void());
}

fn harness_object(model: DataModel) -> &'static [u8] {
    match model {
        DataModel::Ilp32 => include_bytes!(concat!(env!("OUT_DIR"), "/inspect32.o")),
        DataModel::Lp64 => include_bytes!(concat!(env!("OUT_DIR"), "/inspect64.o")),
    }
}

fn temporary_object(model: DataModel) -> &'static [u8] {
    match model {
        DataModel::Ilp32 => include_bytes!(concat!(env!("OUT_DIR"), "/temporary32.o")),
        DataModel::Lp64 => include_bytes!(concat!(env!("OUT_DIR"), "/temporary64.o")),
    }
}
