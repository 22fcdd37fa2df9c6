//! Writes events to the runtime's log, from within one function.

use slalom_model::{Outcome, SiteId};

use super::watch::Watch;
use crate::ir::Opcode::{LLVMAdd, LLVMLShr, LLVMShl, LLVMSub};
use crate::ir::{Builder, IntPredicate, Module, Type, Value};

const EVENT_BYTES: u32 = 24;

/// The runtime's variables, and the tags that keep them apart from the program's memory.
pub struct Globals {
    cursor: Value,
    limit: Value,
    pub context: Value,
    pub depth: Value,
    pub max_depth: Value,
    pub log_tag: Value,
    pub program_tag: Value,
}

impl Globals {
    pub fn new(module: &Module) -> Self {
        let variable = |name: &str, bits| {
            module.add_hidden_variable(&format!("__slalom_{name}"), module.int(bits))
        };
        let (root, offset) = (module.node(&[module.string("slalom")]), module.int(64).zero());
        let tag = |name| {
            let ty = module.node(&[module.string(name), root, offset]);
            module.node(&[ty, ty, offset])
        };
        Self {
            cursor: variable("cursor", 32),
            limit: variable("limit", 32),
            context: variable("context", 32),
            depth: variable("depth", 32),
            max_depth: variable("max_depth", 32),
            log_tag: tag("log"),
            program_tag: tag("program"),
        }
    }
}

/// One function's way to the log.
///
/// Unoptimised code calls the runtime for each event. Optimised code stores events itself, through
/// a copy of the cursor that lives in a register. It publishes that copy only before something that
/// could end the run or write events of its own.
pub struct Log<'a> {
    builder: &'a Builder<'a>,
    globals: &'a Globals,
    /// Absent where events hold only their outcome.
    context: Option<Value>,
    /// The local that holds the copy.
    copy: Option<Value>,
    /// Whether the copy may be ahead of the runtime's cursor here.
    pub is_ahead: bool,
}

impl<'a> Log<'a> {
    /// Opens the log at the function's first instruction, `start`.
    pub fn new(
        builder: &'a Builder,
        globals: &'a Globals,
        context: Option<Value>,
        inline: bool,
        start: Value,
    ) -> Self {
        let copy = inline.then(|| builder.local(builder.module.pointer(), start));
        let log = Self { builder, globals, context, copy, is_ahead: false };
        log.reload();
        log
    }

    fn cursor(&self) -> Value {
        let (builder, module) = (self.builder, self.builder.module);
        match self.copy {
            Some(copy) => {
                builder.convert(builder.load(module.pointer(), copy), module.int(32), false)
            }
            None => builder.load(module.int(32), self.globals.cursor),
        }
    }

    /// Brings the runtime's cursor up to date.
    pub fn publish(&mut self) {
        if std::mem::take(&mut self.is_ahead) {
            self.builder.store(self.cursor(), self.globals.cursor).volatile();
        }
    }

    /// Follows the runtime's cursor, after a call that may have moved it.
    pub fn reload(&self) {
        let (builder, module) = (self.builder, self.builder.module);
        if let Some(copy) = self.copy {
            let cursor = builder.load(module.int(32), self.globals.cursor);
            builder.store(builder.convert(cursor, module.pointer(), false), copy);
        }
    }

    /// Makes room in the log, if it is full, before `place`. The replay build has a `watch`.
    pub fn check(&mut self, place: Value, watch: Option<Watch>) {
        let (builder, was_ahead) = (self.builder, self.is_ahead);
        let limit = builder.load(builder.module.int(32), self.globals.limit).volatile();
        let is_full = builder.compare(IntPredicate::LLVMIntUGE, self.cursor(), limit);
        builder.rarely(is_full, place, || {
            self.publish();
            match watch {
                Some(watch) => watch.call(builder),
                None => _ = builder.run("__slalom_flush", &[]),
            }
            self.reload();
        });
        self.is_ahead = was_ahead;
    }

    /// Takes a step that has no event, and then checks the limit.
    pub fn take_step(&self, place: Value, watch: Watch) {
        let (builder, int) = (self.builder.before(place), self.builder.module.int(32));
        let unchecked = builder.module.node(&[]);
        let own = |access: Value| {
            builder.module.attach(access, "nosanitize", unchecked);
            access
        };
        let limit = own(builder.load(int, self.globals.limit));
        let lowered = builder.with(LLVMSub, limit, EVENT_BYTES.into());
        own(builder.store(lowered, self.globals.limit));
        let cursor = own(builder.load(int, self.globals.cursor));
        let is_spent = builder.compare(IntPredicate::LLVMIntUGE, cursor, lowered);
        builder.rarely(is_spent, place, || watch.call(builder));
    }

    /// Records an event, whose outcome is the site's first plus `direction`. The operands are
    /// integers of up to 64 bits, and zero where left out.
    pub fn record(&mut self, site: SiteId, direction: Option<Value>, operands: &[Value]) {
        let (builder, module) = (self.builder, self.builder.module);
        let (int, long) = (module.int(32), module.int(64));
        let outcome = |ty: Type| {
            let base = Outcome::new(site, false).0.into();
            direction.map_or(ty.constant(base), |bit| {
                builder.with(LLVMAdd, builder.convert(bit, ty, false), base)
            })
        };
        let operand = |index: usize, ty: Type| {
            operands.get(index).map_or(ty.zero(), |&value| builder.convert(value, ty, false))
        };
        let Some(context) = self.context else {
            builder.run("__slalom_mark", &[outcome(int)]);
            return;
        };
        let Some(copy) = self.copy else {
            let is_wide = operands.iter().any(|value| value.ty().bits() > Some(32));
            let (name, ty) =
                if is_wide { ("__slalom_record64", long) } else { ("__slalom_record32", int) };
            builder.run(name, &[outcome(int), context, operand(0, ty), operand(1, ty)]);
            return;
        };

        let event = builder.load(module.pointer(), copy);
        let put = |offset, value| {
            let store = builder.store(value, builder.offset(event, offset)).volatile();
            module.attach(store, "tbaa", self.globals.log_tag);
        };
        if module.is_64_bit() {
            let high = builder.with(LLVMShl, builder.convert(context, long, false), 32);
            put(0, builder.binary(LLVMAdd, high, outcome(long)));
            put(8, operand(0, long));
            put(16, operand(1, long));
        } else {
            put(0, outcome(int));
            put(4, context);
            // Code generation is slow to split 64-bit stores, and does it badly for constants.
            for (index, offset) in [(0, 8), (1, 16)] {
                put(offset, operand(index, int));
                let wide = operands.get(index).filter(|value| value.ty().bits() > Some(32));
                let high = wide.map(|&value| builder.with(LLVMLShr, value, 32));
                put(offset + 4, high.map_or(int.zero(), |high| builder.convert(high, int, false)));
            }
        }
        builder.store(builder.offset(event, EVENT_BYTES), copy);
        self.is_ahead = true;
    }
}
