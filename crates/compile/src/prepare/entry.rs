//! The ways into a program, and the three functions through which the runtime takes them.

use rustc_hash::FxHashSet;
use slalom_model::{Entry, Stream};

use super::{hint, reads};
use crate::ir::{Builder, Linkage, Module, Value};
use crate::{Error, Streams};

/// Runs the constructors, and the fuzzer entry's set-up.
pub const SETUP: &str = "__slalom_setup";
/// Reads the streams, and runs the program.
pub const MAIN: &str = "__slalom_main";
/// Runs the destructors.
pub const DESTRUCTORS: &str = "__slalom_destructors";

/// Calls the fuzzer entry of C++ before the snapshot.
pub const WARM_UP: &str = "__slalom_warm_up";

/// The functions that the runtime calls in every program.
pub const ROOTS: [&str; 3] = [SETUP, MAIN, DESTRUCTORS];

const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";
const FUZZER_SETUP: &str = "LLVMFuzzerInitialize";

/// How a program is started.
pub struct Start<'a> {
    /// The streams that are read first.
    pub entry: Entry,
    streams: &'a Streams,
    /// `main`, or the fuzzer entry.
    function: Value,
    /// What is called before the fuzzer entry.
    setup: Option<Value>,
}

impl<'a> Start<'a> {
    /// Chooses between `main` and the fuzzer entry.
    pub fn find(module: &Module, streams: &'a Streams) -> Result<Self, Error> {
        let defined = |name| module.function(name).filter(|one| !one.is_declaration());
        // An object from another compiler may define these.
        let promised = |name| module.function(name).filter(|&one| is_promised(one));
        let mut wanted = streams.wanted.clone();
        wanted.sort();
        wanted.dedup();
        let (function, setup) = match (defined("main"), promised(FUZZER_ENTRY)) {
            (Some(main), None) => (main, None),
            (Some(main), Some(fuzzer))
                if !wanted.is_empty() || is_harness(module, main, fuzzer) =>
            {
                (main, None)
            }
            (_, Some(fuzzer)) if wanted.is_empty() => {
                wanted.push(Stream::Data);
                (fuzzer, promised(FUZZER_SETUP))
            }
            (_, Some(_)) => {
                return Err(Error::Compile(format!(
                    "--input is for a program with a `main`, and this one has only \
                     `{FUZZER_ENTRY}`: leave out --input"
                )));
            }
            (None, None) => {
                return Err(Error::Compile(format!(
                    "the program has no `main` and no `{FUZZER_ENTRY}`. Give it a way in:\n  \
                     - name a header to test with --api HEADER, or a function with --function NAME\n  \
                     - define `int {FUZZER_ENTRY}(const uint8_t *data, size_t size)`\n  \
                     - add a `main` that reads input, and pass --input stdin, file or argv\n  \
                     - add a `main` that takes values from slalom.h or `__VERIFIER_nondet_int()`"
                )));
            }
        };
        Ok(Self { entry: Entry(wanted), streams, function, setup })
    }

    /// Defines [`SETUP`], which starts with `first`. Returns whether it needs the run's input.
    pub fn add_setup(&self, builder: &Builder, first: impl FnOnce()) -> bool {
        let module = builder.module;
        let (int, pointer) = (module.int(32), module.pointer());
        let adapter = module.declare(SETUP, module.void().function(&[pointer; 3]));
        let given: Vec<_> = adapter.parameters().collect();
        builder.define(adapter);
        builder.before(builder.ret_zero(module.void()));
        first();
        let arguments = [builder.load(int, given[0]), builder.load(pointer, given[1]), given[2]];
        let constructors = take_list(module, "llvm.global_ctors");
        for &constructor in &constructors {
            call(builder, constructor, &arguments);
        }
        if let Some(setup) = self.setup {
            call(builder, setup, &given[..2]);
        }
        self.entry.0.contains(&Stream::Argv)
            && constructors.iter().any(|one| one.parameters().next().is_some())
    }

    /// Defines [`MAIN`].
    pub fn add_main(&self, builder: &Builder) {
        let module = builder.module;
        let (int, pointer) = (module.int(32), module.pointer());
        let adapter = module.declare(MAIN, int.function(&[pointer]));
        builder.define(adapter);
        let end = builder.ret_zero(int);
        builder.before(end);

        let buffers: Vec<_> = self.entry.0.iter().map(|&one| self.read(builder, one)).collect();
        let (count, words) = (builder.local(int, end), builder.local(pointer, end));
        builder.run("__slalom_start", &[count, words]);
        if self.entry.0 == [Stream::Data] {
            let result = call(builder, self.function, &buffers[0]);
            end.set_operand(0, builder.convert(result, int, true));
        } else {
            let mut arguments = vec![builder.load(int, count), builder.load(pointer, words)];
            arguments.extend(adapter.parameters());
            let status = call(builder, self.function, &arguments);
            end.set_operand(0, builder.convert(status, int, true));
        }
    }

    /// Defines [`WARM_UP`], for a program that starts at its fuzzer entry.
    pub fn add_warm_up(&self, builder: &Builder) {
        let (module, void) = (builder.module, builder.module.void());
        let adapter = module.declare(WARM_UP, void.function(&[module.pointer(), module.word()]));
        builder.define(adapter);
        call(builder, self.function, &adapter.parameters().collect::<Vec<_>>());
        builder.ret_zero(void);
    }

    /// A warning if `main` looks for input where it is given none.
    pub fn hint(&self, module: &Module) -> Option<String> {
        let has_arguments = !self.streams.arguments.is_empty();
        self.entry.0.is_empty().then(|| hint::find(module, self.function, has_arguments))?
    }

    /// Reads a stream, and gives its address and its length.
    fn read(&self, builder: &Builder, stream: Stream) -> [Value; 2] {
        let (word, pointer) = (builder.module.word(), builder.module.pointer());
        let max = word.constant(self.streams.max_length.into());
        let length = builder.call_named(word, reads::LENGTH, &[max]);
        let kind = builder.u32(stream as u32);
        let bytes = builder.call_named(pointer, "__slalom_stream", &[kind, length]);
        builder.run(reads::MEMORY, &[bytes, length]);
        [bytes, length]
    }
}

/// Whether a function is defined, or is used and so has to be defined elsewhere.
pub fn is_promised(function: Value) -> bool {
    function.linkage() != Linkage::LLVMExternalWeakLinkage
}

/// Whether `main` leads to an input function by calls that do not pass through `fuzzer`.
fn is_harness(module: &Module, main: Value, fuzzer: Value) -> bool {
    let mut pending = reads::input_functions(module);
    let mut seen = FxHashSet::from_iter([fuzzer]);
    while let Some(function) = pending.pop() {
        let callers = function.calls().into_iter().map(|call| call.block().function());
        pending.extend(callers.filter(|&caller| seen.insert(caller)));
    }
    seen.contains(&main)
}

/// Defines [`DESTRUCTORS`].
pub fn add_destructors(builder: &Builder) {
    let (module, void) = (builder.module, builder.module.void());
    builder.define(module.declare(DESTRUCTORS, void.function(&[])));
    for destructor in take_list(module, "llvm.global_dtors").into_iter().rev() {
        call(builder, destructor, &[]);
    }
    builder.ret_zero(void);
}

/// Calls a function with as many of `offered` as it takes, and zeroes for the rest.
pub fn call(builder: &Builder, function: Value, offered: &[Value]) -> Value {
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
