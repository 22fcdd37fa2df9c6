//! Prints the calls of a run as straight-line C.
//!
//! The arguments are printed from the memory that they had, by their types. So a test says what was
//! passed, however the harness has made it.

mod observations;
mod scalars;
mod stubs;

use std::collections::{BTreeMap, BTreeSet};

use slalom_model::Quoted;

use crate::library::Library;
use crate::recording::{Recording, Step};
use crate::sequence::{invocation, jumps};
use crate::surroundings::{FAILING_ALLOCATOR, STOP};
use crate::transcript::{Block, Call, States, Transcript, word};
use crate::types::{Extent, Function, Given, Kind, Slot, Type, declaration};
use crate::values::{ANSWERS, pointer_to, unused};

/// A block of more bytes than this is static, so that a test's stack holds all of the others.
const MAX_ON_STACK: u64 = 4096;
/// The most elements of one block that are printed, and how far pointers are followed.
const MAX_ELEMENTS: u64 = 1 << 16;
const MAX_DEPTH: usize = 200;

/// Gives a block that the library may free.
pub const COPY: &str = "static void *slalom_copy(const void *bytes, size_t size) {
  return __builtin_memcpy(__builtin_malloc(size), bytes, size);
}";

/// A variable, and the memory that it stands for.
struct Variable {
    address: u64,
    size: u64,
    name: String,
    /// The type of the pointer, and the expression for it.
    ty: String,
    pointer: String,
    is_declared: bool,
    /// If it is a block that a call may change: its number, the type of its elements and its bytes.
    block: Option<(u32, Type, Vec<u8>)>,
}

struct Printer<'a> {
    library: &'a Library,
    freed: &'a BTreeSet<u32>,
    /// The statements that come before the present call.
    statements: Vec<String>,
    support: Vec<String>,
    variables: Vec<Variable>,
    names: BTreeSet<String>,
    /// The assignments that close the cycles among this call's blocks.
    links: Vec<String>,
    depth: usize,
    states: States,
    /// The last statement that has set each environment variable.
    environment: BTreeMap<Vec<u8>, String>,
    /// The parts of those that calls have changed.
    changed: BTreeSet<String>,
    /// The last value of each expression that has been observed.
    known: BTreeMap<String, String>,
}

/// The statements that make the same calls as a run, and what each call has left.
pub fn record(library: &Library, transcript: &Transcript) -> Recording {
    let (statements, support, variables, names, links, depth, changed, known) = Default::default();
    let (freed, states) = (&transcript.freed, transcript.initial.clone());
    let mut printer = Printer {
        library,
        freed,
        statements,
        support,
        variables,
        names,
        links,
        depth,
        states,
        environment: BTreeMap::new(),
        changed,
        known,
    };
    let calls = transcript.made().filter_map(|call| Some((library.function(call.id)?, call)));
    let last = transcript.made().rfind(|call| call.start.is_some());
    let is_last = |call| last.is_some_and(|last| std::ptr::eq(last, call));
    let steps = calls.map(|(function, call)| printer.call(function, call, is_last(call))).collect();
    Recording { steps, support: printer.support }
}

impl Printer<'_> {
    fn call(&mut self, function: &Function, call: &Call, is_last: bool) -> Step {
        let (library, mut arguments, mut inputs) = (self.library, Vec::new(), Vec::new());
        for (place, slot) in function.parameters.iter().enumerate() {
            let bytes = call.arguments.get(place).map_or(&[][..], Vec::as_slice);
            let text = self.argument(call, slot, bytes);
            if slot.given.is_none()
                && self.variables.iter().all(|it| !text.contains(&it.name) || text.starts_with('"'))
            {
                inputs.push((slot.name.clone(), text.clone()));
            }
            arguments.push(text);
        }
        let stubs = self.stubs(call);
        self.statements.append(&mut self.links);
        let settings = self.settings(call);
        function.external_definition().inspect(|text| self.support(text));
        let jumps = jumps(function, &library.types, library.jump.as_deref(), &arguments);
        let jump = jumps.iter().find(|(place, target)| {
            place.is_none_or(|place| call.bits(place) != 0) && (call.has_jumped || target != STOP)
        });
        let guard = jump.map_or(String::new(), |(_, target)| format!("if (!setjmp({target})) "));

        let is_kept =
            function.result.target().is_some() || matches!(function.result.kind, Kind::Struct(_));
        let stem = function.gives.map_or("result", |it| &library.types[it.0].name);
        let result = (is_kept && call.result != 0).then(|| self.name(stem));
        let mut observations = self.observe(function, call, &arguments, result.as_deref());
        observations.extend(self.observe_states(call, is_last));
        observations.retain(|_| call.is_success.is_some() && function.members.is_empty());
        self.adopt(function, call, &arguments, result.as_deref());
        let last = self.interventions(call);
        Step {
            function: function.name.clone(),
            is_incidental: call.start.is_none() || !function.members.is_empty(),
            inputs,
            settings,
            before: std::mem::take(&mut self.statements),
            stubs,
            last,
            guard,
            call: invocation(function, &labelled(function, arguments)),
            result: result.map(|name| (declaration(&function.result.name, &name), name)),
            observations,
        }
    }

    /// The statements that say what allocations and callbacks do in a call.
    fn interventions(&mut self, call: &Call) -> Vec<String> {
        let mut statements = Vec::new();
        if let Some(number) = call.refusal {
            self.support(FAILING_ALLOCATOR);
            statements.push(format!("FAIL_ALLOCATION({number});"));
        }
        if let Some(last) = call.answers.iter().rposition(|answer| answer.to_bits() != 0) {
            self.support(ANSWERS);
            let answers = call.answers[..=last].iter().map(|&answer| scalars::real(answer, false));
            statements.push(format!("ANSWERS({});", Vec::from_iter(answers).join(", ")));
        }
        statements
    }

    /// Takes the objects that a call has given for variables.
    fn adopt(
        &mut self,
        function: &Function,
        call: &Call,
        arguments: &[String],
        result: Option<&str>,
    ) {
        for &(address, place) in &call.objects {
            let slot =
                place.and_then(|place| function.parameters.get(place).zip(arguments.get(place)));
            let (name, ty) = match (place, result, slot) {
                (None, Some(name), _) => (name, &function.result),
                (.., Some((slot, argument))) => {
                    match slot.ty.target().filter(|it| it.target().is_some()) {
                        Some(ty) => (argument.trim_start_matches('&'), ty),
                        None => continue,
                    }
                }
                _ => continue,
            };
            let (ty, name, pointer) = (ty.name.clone(), name.to_owned(), name.to_owned());
            self.variables.push(Variable {
                address,
                size: 0,
                name,
                ty,
                pointer,
                is_declared: true,
                block: None,
            });
        }
    }

    fn argument(&mut self, call: &Call, slot: &Slot, bytes: &[u8]) -> String {
        match (&slot.given, &slot.ty.kind) {
            (Some(Given::Fixed(text)), Kind::Pointer(_)) if text == "0" => "NULL".into(),
            (Some(Given::Fixed(text)), _) => text.clone(),
            (_, Kind::Array(element, _)) => {
                self.pointer(call, element, None, word(bytes, 0, 8), &slot.name, "")
            }
            (_, Kind::Struct(_)) => {
                format!("({}){}", slot.ty.name, self.member(call, slot, bytes, 0, ""))
            }
            _ => self.member(call, slot, bytes, 0, ""),
        }
    }

    /// The value of a slot whose struct starts at `offset`, and which C calls `place`.
    fn member(
        &mut self,
        call: &Call,
        slot: &Slot,
        bytes: &[u8],
        offset: u64,
        place: &str,
    ) -> String {
        let offset = offset + slot.offset / 8;
        match (&slot.given, slot.width) {
            (Some(Given::Descriptor { .. }), _) => {
                self.made(call, word(bytes, offset, slot.ty.size)).unwrap_or("-1".into())
            }
            (_, Some(width)) => {
                scalars::integer(&slot.ty, word(bytes, offset, 8) >> (slot.offset % 8), width)
            }
            _ => self.value(call, &slot.ty, bytes, offset, &slot.name, place),
        }
    }

    fn value(
        &mut self,
        call: &Call,
        ty: &Type,
        bytes: &[u8],
        offset: u64,
        name: &str,
        place: &str,
    ) -> String {
        let own = bytes.get(offset as usize..).unwrap_or_default();
        let own = &own[..own.len().min(ty.size as usize)];
        match &ty.kind {
            Kind::Pointer(target) => {
                self.pointer(call, target, Some(ty), word(own, 0, ty.size), name, place)
            }
            Kind::Array(element, _) if element.is_byte() => Quoted(trimmed(own)).to_string(),
            Kind::Array(element, Extent::Fixed(count)) => {
                self.elements(call, element, own, *count, name, place)
            }
            Kind::Struct(number) => {
                let (library, mut parts) = (self.library, Vec::new());
                let is_set = |slot: &&Slot| {
                    let rest = own.iter().skip(slot.offset as usize / 8);
                    slot.width.is_some() || rest.take(slot.ty.size as usize).any(|&byte| byte != 0)
                };
                for slot in library.records[*number].members.iter().filter(is_set) {
                    let text =
                        self.member(call, slot, bytes, offset, &format!("{place}.{}", slot.name));
                    // An empty string is not a null pointer.
                    let is_zero = is_zero(&text) && (slot.ty.target().is_none() || text == "NULL");
                    parts.extend((!is_zero).then(|| format!(".{} = {text}", slot.name)));
                }
                braces(&parts)
            }
            Kind::Integer(_) | Kind::Enum(_) => {
                scalars::integer(ty, word(own, 0, 8), 8 * ty.size as u32)
            }
            Kind::Scalar(_) => scalars::other(ty, own),
            _ => "{0}".into(),
        }
    }

    fn elements(
        &mut self,
        call: &Call,
        element: &Type,
        bytes: &[u8],
        count: u64,
        name: &str,
        place: &str,
    ) -> String {
        let used = (trimmed(bytes).len() as u64)
            .div_ceil(element.size.max(1))
            .min(count)
            .min(MAX_ELEMENTS);
        let value = |at| {
            self.value(call, element, bytes, at * element.size, name, &format!("{place}[{at}]"))
        };
        braces(&(0..used).map(value).collect::<Vec<_>>())
    }

    /// An expression for an address, whose block is declared now if that is still to do.
    fn pointer(
        &mut self,
        call: &Call,
        target: &Type,
        ty: Option<&Type>,
        address: u64,
        name: &str,
        place: &str,
    ) -> String {
        if address == 0 {
            return "NULL".into();
        }
        if let Some(text) = self.made(call, address) {
            return text;
        }
        let block = call.block_at(address);
        let is_known = |block: &Block| self.names.contains(&format!("#{}", block.number));
        if let Some(block) = block.filter(|block| !is_known(block) && self.depth < MAX_DEPTH) {
            let text = trimmed(&block.bytes);
            let is_string =
                target.is_const && target.is_character() && text.len() as u64 + 1 == block.size;
            let is_shared = call
                .arguments
                .iter()
                .any(|it| (1..=block.size).contains(&word(it, 0, 8).wrapping_sub(address)));
            if is_string
                && target.is_byte()
                && block.address == address
                && !is_shared
                && !self.freed.contains(&block.number)
            {
                return Quoted(text).to_string();
            }
            self.declare(call, block, target, name);
        }
        let start = block.map_or(address, |block| block.address);
        let Some(variable) =
            self.variables.iter().rfind(|it| it.address == start && address - start <= it.size)
        else {
            return "NULL".into();
        };
        let is_alike =
            block.is_none() || variable.ty == target.name || matches!(target.kind, Kind::Void);
        let cast = ty.filter(|_| !is_alike).map_or(String::new(), |ty| format!("({})", ty.name));
        let text = match address - start {
            0 => format!("{cast}{}", variable.pointer),
            offset if is_alike => format!("{} + {}", variable.pointer, offset / target.size.max(1)),
            offset => format!("{cast}((char *){} + {offset})", variable.pointer),
        };
        if variable.is_declared {
            return text;
        }
        self.links.push(format!("{place} = {text};"));
        "NULL".into()
    }

    /// Declares a block as an array of `element`, or as one.
    fn declare(&mut self, call: &Call, block: &Block, element: &Type, name: &str) {
        self.names.insert(format!("#{}", block.number));
        let name = self.name(name);
        let is_bytes = element.is_byte() || element.size == 0;
        let count = if is_bytes { block.size } else { block.size.div_ceil(element.size) };
        let is_single = count == 1 && !is_bytes;
        let type_name = if element.size == 0 { "unsigned char" } else { &element.name };
        let pointer = match count {
            0 => format!("{name} + 1"),
            _ if is_single => format!("&{name}"),
            _ => name.clone(),
        };
        let (index, address, size) = (self.variables.len(), block.address, block.size);
        let ty = element.name.clone();
        self.variables.push(Variable {
            address,
            size,
            name: name.clone(),
            ty,
            pointer: pointer.clone(),
            is_declared: false,
            block: (!element.is_const)
                .then(|| (block.number, element.clone(), block.bytes.clone())),
        });

        self.depth += 1;
        let text = trimmed(&block.bytes);
        let value = match () {
            _ if is_bytes => Quoted(text).to_string(),
            _ if is_single => self.value(call, element, &block.bytes, 0, &name, &name),
            _ => self.elements(call, element, &block.bytes, count, &name, &name),
        };
        self.depth -= 1;
        let is_constant = is_bytes || text.is_empty();
        let storage = if size > MAX_ON_STACK && is_constant { "static " } else { "" };
        let alignment = if element.size == 0 { "__attribute__((aligned(16))) " } else { "" };
        let declared = if is_single { name.clone() } else { format!("{name}[{}]", count.max(1)) };
        let statement =
            format!("{storage}{alignment}{} = {value};", declaration(type_name, &declared));
        self.statements.push(statement);
        self.variables[index].is_declared = true;
        if self.freed.contains(&block.number) {
            let copy = self.name(&format!("{name}_copy"));
            let ty = if element.size == 0 { "void *".into() } else { pointer_to(element) };
            self.statements
                .push(format!("{} = slalom_copy({pointer}, {size});", declaration(&ty, &copy)));
            self.variables[index].pointer = copy;
            self.support(COPY);
        }
    }

    /// The expression by which the harness has made a value, if it has.
    fn made(&mut self, call: &Call, value: u64) -> Option<String> {
        let own = call.made.iter().rfind(|made| made.value == value)?;
        let made = self.library.made.get(own.index)?;
        made.printed_support().for_each(|text| self.support(&text));
        let block = call.blocks.iter().find(|block| block.address == own.data);
        let mut bytes = block.map_or(Vec::new(), |block| block.bytes.clone());
        bytes.resize(block.map_or(0, |block| block.size.min(MAX_ELEMENTS << 4)) as usize, 0);
        Some(made.expression(
            &own.result.to_string(),
            &Quoted(&bytes).to_string(),
            &bytes.len().to_string(),
        ))
    }

    fn support(&mut self, text: &str) {
        if !self.support.iter().any(|known| known == text) {
            self.support.push(text.to_owned());
        }
    }

    fn name(&mut self, stem: &str) -> String {
        let name =
            unused(stem, |name| self.names.contains(name) || self.library.reserved.contains(name));
        self.names.insert(name.clone());
        name
    }
}

/// The arguments, with the name of its parameter before each constant.
fn labelled(function: &Function, arguments: Vec<String>) -> Vec<String> {
    let label = |(slot, text): (&Slot, String)| {
        let is_constant = text == "NULL"
            || text.starts_with(|it: char| it.is_ascii_digit() || "-'\"".contains(it));
        let is_plain =
            slot.ty.element().is_none() && !matches!(slot.ty.kind, Kind::Enum(_) | Kind::Struct(_));
        let is_named = function.members.is_empty() && !slot.name.starts_with("argument");
        if (is_constant || is_plain) && is_named {
            format!("/* {} */ {text}", slot.name)
        } else {
            text
        }
    };
    function.parameters.iter().zip(arguments).map(label).collect()
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn is_zero(text: &str) -> bool {
    ["0", "0.0", "NULL", "{0}", "\"\""].contains(&text)
}

fn braces(parts: &[String]) -> String {
    if parts.is_empty() { "{0}".into() } else { format!("{{{}}}", parts.join(", ")) }
}
