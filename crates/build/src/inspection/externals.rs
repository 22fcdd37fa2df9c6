//! Sends calls of the C library to the harness, or past the flag that ends a process after its run.

use std::fmt::Write;

use crate::ir::{Linkage, Module};
use crate::runtime;

/// Starts the name of the harness's stand-in for a function.
const PREFIX: &str = "__slalom_inspect_";

const REPLACED: &str = "exit _exit _Exit abort __assert __assert_fail __VERIFIER_assume sleep \
                        usleep nanosleep clock_nanosleep mkdtemp mkstemp mkstemp64 mkstemps \
                        mkstemps64 mkostemp mkostemp64 mkostemps mkostemps64 tmpfile tmpfile64";

/// Beside the pure functions and the allocator: those whose traces the harness clears or bounds.
const REPEATABLE: &str = "
    printf vprintf fprintf vfprintf __printf_chk __fprintf_chk puts fputs putc fputc putchar fwrite
    fflush perror write _IO_putc putc_unlocked putchar_unlocked fputc_unlocked fputs_unlocked
    fwrite_unlocked asprintf vasprintf
    fopen fopen64 fdopen fmemopen open open64 fclose close read pread pread64 fread fgets getc fgetc
    getchar ungetc getline getdelim _IO_getc getc_unlocked fgetc_unlocked getchar_unlocked
    fread_unlocked fgets_unlocked scanf fscanf __isoc99_scanf __isoc99_fscanf __isoc23_scanf
    __isoc23_fscanf fseek fseeko fseeko64 ftell ftello ftello64 rewind lseek lseek64 stat stat64
    fstat fstat64 lstat lstat64 mmap mmap64 munmap
    qsort strtok strerror getenv localeconv time gettimeofday clock_gettime rand srand random
    srandom getopt getopt_long getopt_long_only";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// Redirects the functions that the program declares.
pub fn redirect(module: &Module) {
    let mut thunks = String::new();
    for (index, function) in module.declarations().into_iter().enumerate() {
        let name = function.name();
        let is_harmless = ["__slalom_", "__ubsan_"].iter().any(|start| name.starts_with(start))
            || runtime::is_pure(&name)
            || runtime::is_allocator(&name)
            || lists(REPEATABLE, &name);
        if lists(REPLACED, &name) {
            function.set_name(&format!("{PREFIX}{name}"));
        } else if function.is_used() && !is_harmless {
            // A jump leaves the stack as it is, which `vfork`, `printf` and unwinding all need.
            let thunk = format!("__slalom_dirty_{index}");
            let _ = writeln!(thunks, "{thunk}: movb $1, __slalom_dirty\njmp \"{name}\"");
            function.set_name(&thunk);
            function.set_linkage(Linkage::LLVMExternalLinkage);
        }
    }
    if !thunks.is_empty() {
        module.append_assembly(&format!(".pushsection .text\n{thunks}.popsection\n"));
    }
}

/// Lets the harness see a bad access before AddressSanitizer spends time on its report.
pub fn redirect_reports(module: &Module) {
    let reporters = ["load", "store"].into_iter().flat_map(|access| {
        ["1", "2", "4", "8", "16", "_n"].map(|size| format!("__asan_report_{access}{size}_noabort"))
    });
    for name in reporters.chain(["cpy", "move", "set"].map(|end| format!("__asan_mem{end}"))) {
        if let Some(function) = module.function(&name) {
            function.set_name(&format!("{PREFIX}{name}"));
        }
    }
}
