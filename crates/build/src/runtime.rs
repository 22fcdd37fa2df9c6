//! The C code that is linked with a program, and what it does about each library function.

use slalom_model::DataModel;

/// Starts the name of the runtime's stand-in for a library function.
pub const HOOK: &str = "__slalom_hook_";

const HOOKED: &str = include_str!(concat!(env!("OUT_DIR"), "/hooked.txt"));
const PURE: &str = include_str!("../runtime/pure.txt");
const ALLOCATOR: &str = "malloc calloc realloc reallocarray free aligned_alloc posix_memalign \
                         memalign valloc strdup strndup malloc_usable_size";

/// The object file of a target's runtime.
pub fn target_object(model: DataModel) -> &'static [u8] {
    match model {
        DataModel::Ilp32 => include_bytes!(concat!(env!("OUT_DIR"), "/runtime32.o")),
        DataModel::Lp64 => include_bytes!(concat!(env!("OUT_DIR"), "/runtime64.o")),
    }
}

/// The object file that feeds a test file to a plain build.
pub fn plain_object(model: DataModel) -> &'static [u8] {
    match model {
        DataModel::Ilp32 => include_bytes!(concat!(env!("OUT_DIR"), "/plain32.o")),
        DataModel::Lp64 => include_bytes!(concat!(env!("OUT_DIR"), "/plain64.o")),
    }
}

fn lists(list: &str, name: &str) -> bool {
    let lines = list.lines().filter_map(|line| line.split('#').next());
    list.contains(name) && lines.flat_map(str::split_whitespace).any(|listed| listed == name)
}

/// Whether the runtime has a stand-in for a function.
pub fn is_hooked(name: &str) -> bool {
    lists(HOOKED, name)
}

/// Whether a function changes nothing that reset cannot undo.
pub fn is_pure(name: &str) -> bool {
    lists(PURE, name)
}

/// Whether a function belongs to the allocator, which only the fast build replaces.
pub fn is_allocator(name: &str) -> bool {
    lists(ALLOCATOR, name)
}
