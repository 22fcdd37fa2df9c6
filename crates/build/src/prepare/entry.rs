//! The two functions through which the runtime enters a program.

use crate::Error;
use crate::ir::{Builder, Module, Value};

/// Runs the constructors and `main`.
pub const MAIN: &str = "__slalom_main";
/// Runs the destructors.
pub const DESTRUCTORS: &str = "__slalom_destructors";

/// The streams that were asked for.
#[derive(Clone, Debug)]
pub struct Streams {
    /// Those for a program with a `main`. SKELETON: not used yet.
    pub wanted: Vec<slalom_model::Stream>,
    /// The most bytes in each.
    pub max_length: u32,
}

impl Default for Streams {
    fn default() -> Self {
        Self { wanted: Vec::new(), max_length: 4096 }
    }
}

/// The program's `main`.
pub fn find_main(module: &Module) -> Result<Value, Error> {
    module.function("main").filter(|main| !main.is_declaration()).ok_or_else(|| {
        Error::Compile(
            "the program has no `main` function; add one that calls the code to test".into(),
        )
    })
}

/// Defines [`MAIN`] and [`DESTRUCTORS`].
pub fn add(builder: &Builder, main: Value) {
    let module = builder.module;
    let (int, pointer, void) = (module.int(32), module.pointer(), module.void());

    let adapter = module.declare(MAIN, int.function(&[int, pointer, pointer]));
    let arguments: Vec<_> = adapter.parameters().collect();
    builder.define(adapter);
    for constructor in take_list(module, "llvm.global_ctors") {
        call(builder, constructor, &arguments);
    }
    builder.ret(builder.convert(call(builder, main, &arguments), int, true));

    builder.define(module.declare(DESTRUCTORS, void.function(&[])));
    for destructor in take_list(module, "llvm.global_dtors").into_iter().rev() {
        call(builder, destructor, &[]);
    }
    builder.ret_zero(void);
}

/// Calls a function with as many of `offered` as it takes, and zeroes for the rest.
fn call(builder: &Builder, function: Value, offered: &[Value]) -> Value {
    let adapt = |(index, parameter): (usize, Value)| match offered.get(index) {
        Some(&value) => builder.convert(value, parameter.ty(), true),
        None => parameter.ty().zero(),
    };
    let arguments: Vec<_> = function.parameters().enumerate().map(adapt).collect();
    builder.call(function.content_type().result(), function, &arguments)
}

/// Removes one of LLVM's lists of functions, and returns them by priority.
fn take_list(module: &Module, name: &str) -> Vec<Value> {
    let Some(list) = module.variable(name) else { return Vec::new() };
    let mut entries: Vec<_> = list.initializer().into_iter().flat_map(Value::operands).collect();
    entries.sort_by_key(|entry| entry.operand(0).integer());
    list.delete_variable();
    entries.into_iter().map(|entry| entry.operand(1)).filter(|one| one.is_function()).collect()
}
