//! Prints the calls of a run as straight-line C.
//!
//! The arguments are printed from the memory that they had, by their types. So a test says what was
//! passed, however the harness has made it.

mod scalars;

use std::collections::BTreeSet;

use slalom_model::Quoted;

use crate::library::Library;
use crate::sequence::{invocation, jumps};
use crate::transcript::{Block, Call, Transcript, word};
use crate::types::{Extent, Function, Given, Kind, Slot, Type, declaration};
use crate::values::{pointer_to, unused};

/// A block of more bytes than this is static, so that a test's stack holds all of the others.
const MAX_ON_STACK: u64 = 4096;
/// The most elements of one block that are printed, and how far pointers are followed.
const MAX_ELEMENTS: u64 = 1 << 16;
const MAX_DEPTH: usize = 200;

/// Gives a block that the library may free.
pub const COPY: &str = "static void *slalom_copy(const void *bytes, size_t size) {
  return __builtin_memcpy(__builtin_malloc(size), bytes, size);
}";

/// The statements of a test.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// One declaration or call each. A long string goes on for several lines.
    pub statements: Vec<String>,
    /// The definitions that they need beside the library's, each after those that it needs.
    pub support: Vec<String>,
}

/// A variable, and the memory that it stands for.
struct Variable {
    address: u64,
    size: u64,
    name: String,
    /// The type of the pointer, and the expression for it.
    ty: String,
    pointer: String,
    is_declared: bool,
}

/// A call whose result gets a variable only if a later one needs that.
struct Result {
    statement: usize,
    name: String,
    assigning: String,
}

struct Printer<'a> {
    library: &'a Library,
    freed: &'a BTreeSet<u32>,
    listing: Listing,
    variables: Vec<Variable>,
    results: Vec<Result>,
    names: BTreeSet<String>,
    /// The assignments that close the cycles among this call's blocks.
    links: Vec<String>,
    depth: usize,
}

/// The statements that make the same calls as a run.
pub fn listing(library: &Library, transcript: &Transcript) -> Listing {
    let (listing, variables, results, names, links, depth) = Default::default();
    let mut printer = Printer {
        library,
        freed: &transcript.freed,
        listing,
        variables,
        results,
        names,
        links,
        depth,
    };
    for call in transcript.made() {
        library.function(call.id).inspect(|function| printer.call(function, call));
    }
    printer.listing
}

impl Printer<'_> {
    fn call(&mut self, function: &Function, call: &Call) {
        let (library, mut arguments) = (self.library, Vec::new());
        for (place, slot) in function.parameters.iter().enumerate() {
            let bytes = call.arguments.get(place).map_or(&[][..], Vec::as_slice);
            arguments.push(self.argument(call, slot, bytes));
        }
        self.listing.statements.append(&mut self.links);
        function.external_definition().inspect(|text| self.support(text));
        let text = invocation(function, &arguments);
        let jumps = jumps(function, &library.types, library.jump.as_deref(), &arguments);
        let jump = jumps.iter().find(|(place, _)| place.is_none_or(|place| call.bits(place) != 0));
        let guard = jump.map_or(String::new(), |(_, target)| format!("if (!setjmp({target})) "));
        for &(address, place) in &call.objects {
            let (name, ty) = match (place, function.gives) {
                (None, Some((ty, _))) => {
                    let (name, statement) =
                        (self.name(&library.types[ty].name), self.listing.statements.len());
                    let variable = declaration(&function.result.name, &name);
                    let assigning = match jump {
                        Some(_) => format!("{variable} = NULL;\n{guard}{name} = {text};"),
                        None => format!("{variable} = {text};"),
                    };
                    self.results.push(Result { statement, name: name.clone(), assigning });
                    (name, &function.result)
                }
                (Some(place), _) => match (
                    function.parameters.get(place).and_then(|it| it.ty.target()),
                    arguments.get(place),
                ) {
                    (Some(ty), Some(argument)) if ty.target().is_some() => {
                        (argument.trim_start_matches('&').to_owned(), ty)
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let (ty, pointer) = (ty.name.clone(), name.clone());
            self.variables.push(Variable {
                address,
                size: 0,
                name,
                ty,
                pointer,
                is_declared: true,
            });
        }
        self.listing.statements.push(format!("{guard}{text};"));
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
                    parts.extend((!is_zero(&text)).then(|| format!(".{} = {text}", slot.name)));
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
        if let Some(Result { statement, assigning, .. }) =
            self.results.iter().find(|it| it.name == variable.name)
        {
            self.listing.statements[*statement].clone_from(assigning);
        }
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
        let alignment = if element.size == 0 { "_Alignas(16) " } else { "" };
        let declared = if is_single { name.clone() } else { format!("{name}[{}]", count.max(1)) };
        let statement =
            format!("{storage}{alignment}{} = {value};", declaration(type_name, &declared));
        self.listing.statements.push(statement);
        self.variables[index].is_declared = true;
        if self.freed.contains(&block.number) {
            let copy = self.name(&format!("{name}_copy"));
            let ty = if element.size == 0 { "void *".into() } else { pointer_to(element) };
            self.listing
                .statements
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
        if !self.listing.support.iter().any(|known| known == text) {
            self.listing.support.push(text.to_owned());
        }
    }

    fn name(&mut self, stem: &str) -> String {
        let name =
            unused(stem, |name| self.names.contains(name) || self.library.reserved.contains(name));
        self.names.insert(name.clone());
        name
    }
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
