//! Describes the stub for a function that nothing defines: what it is given, and what it gives.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind, TypeKind};
use slalom_model::{StandIn, StandInKind};

use super::Undefined;
use super::call_sites::CallSites;
use crate::code::{Code, is_device};
use crate::layout::is_length_pointer;
use crate::read::{Reader, has_pointer};
use crate::types::{Extent, Function, Kind, Record, Slot, Type};
use crate::{find, names};

/// The most bytes of an output that are searched. Any more are zeroes.
const MAX_OUTPUT: u64 = 256;
/// The most members of a struct that a stub checks.
const MAX_MEMBERS: usize = 12;

#[derive(Debug)]
pub struct Stub {
    pub function: Function,
    /// The name by which the code calls it: its own, or that of the member which points at it.
    pub callee: String,
    /// Its arguments, then its outputs, and last its result.
    pub fields: Vec<Field>,
    /// The most replies that are read before a call.
    pub room: u32,
    /// Whether it never returns.
    pub stops: bool,
    /// What it does if it is an allocator, which is neither searched nor checked.
    pub body: Option<String>,
    sites: CallSites,
    /// For each parameter, whether it points at registers.
    is_device: Vec<bool>,
    /// For each, the size of the struct that it points at, if a test has to give that as bytes.
    hidden_bytes: Vec<Option<u64>>,
}

/// One thing that a test says about a call of a stub.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    /// The type of the value, or of an output's element.
    pub ty: Type,
    /// The expression in the stub for the value, or for the pointer to it.
    pub place: String,
    pub part: Part,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Part {
    /// A number that it is given.
    Number,
    /// The address of registers that it is given.
    Address,
    Text,
    /// As many bytes as this expression says.
    Bytes(String),
    /// One value that it stores, which is at most this if it is a length.
    Output(Option<u64>),
    /// As many elements as the expression says, of which up to that many are searched.
    Outputs(String, u64),
    /// What it returns: whether that may be NULL, and the length that it does not exceed.
    Result(bool, Option<String>),
}

impl Part {
    pub fn is_reply(&self) -> bool {
        matches!(self, Self::Output(_) | Self::Outputs(..) | Self::Result(..))
    }
}

/// The stubs for the undefined functions that are `reached`. They have no fields yet.
pub fn find<'a>(
    reader: &mut Reader<'a>,
    root: Entity<'a>,
    code: &Code<'a>,
    undefined: &Undefined<'a>,
    reached: &BTreeSet<String>,
) -> Vec<Stub> {
    let declared =
        root.get_children().into_iter().filter(|it| it.get_kind() == EntityKind::FunctionDecl);
    let visible: BTreeMap<_, _> = declared.filter_map(|it| Some((it.get_name()?, it))).collect();
    let wanted = undefined.declarations.iter().filter(|it| reached.contains(it.0));
    let stub = |(name, &elsewhere): (&String, &Entity<'a>)| {
        let declaration = visible.get(name).copied().unwrap_or(elsewhere);
        let mut function = reader.function(declaration, elsewhere)?;
        let arguments = declaration.get_arguments()?;
        let mut hidden_bytes = vec![None; arguments.len()];
        if !visible.contains_key(name) {
            function.result = built_in(&function.result)?;
            hidden_bytes = arguments.iter().map(|&it| plain_struct_size(it)).collect();
            for (slot, size) in function.parameters.iter_mut().zip(&hidden_bytes) {
                if let (Kind::Pointer(target), Some(_)) = (&mut slot.ty.kind, size) {
                    **target = Type { is_const: target.is_const, ..super::registers::unsigned(1) };
                }
                slot.ty = built_in(&slot.ty)?;
                slot.written.clone_from(&slot.ty.name);
            }
        }
        let points_at_device = |parameter: Entity<'_>| {
            let ty = parameter.get_type().map(|ty| ty.get_canonical_type());
            ty.and_then(|ty| ty.get_pointee_type()).is_some_and(is_device)
        };
        let is_device = arguments.into_iter().map(points_at_device).collect();
        let sites = CallSites::of(code, name, function.parameters.len());
        let (stops, body) = (undefined.stopping.contains(name), allocator(&function));
        let is_named = function.result.is_named() && find::is_external(declaration);
        is_named.then_some(Stub {
            function,
            callee: name.clone(),
            hidden_bytes,
            fields: Vec::new(),
            room: 0,
            stops,
            body,
            sites,
            is_device,
        })
    };
    wanted.filter_map(stub).collect()
}

/// The size of the struct that a parameter points at, if that has no pointer in it.
fn plain_struct_size(parameter: Entity<'_>) -> Option<u64> {
    let target = parameter.get_type()?.get_canonical_type().get_pointee_type()?;
    let is_plain = target.get_kind() == TypeKind::Record && !has_pointer(target);
    Some(target.get_sizeof().ok()? as u64).filter(|&size| is_plain && size > 0)
}

/// The stub called `name` for the function that a `member` points at.
pub fn behind(code: &Code<'_>, name: String, member: &Slot) -> Option<Stub> {
    let callback = member.ty.callback().filter(|it| it.result.is_named())?;
    let parameter = |(place, (ty, written)): (usize, &(Type, String))| {
        let own = callback.names.get(place).cloned().flatten();
        Slot::new(own.unwrap_or(format!("argument{}", place + 1)), ty.clone(), written.clone())
    };
    let parameters: Vec<_> = callback.parameters.iter().enumerate().map(parameter).collect();
    let (count, function) =
        (parameters.len(), Function::new(name, parameters, callback.result.clone()));
    Some(Stub {
        callee: member.name.clone(),
        fields: Vec::new(),
        room: 0,
        stops: false,
        body: allocator(&function),
        sites: CallSites::of(code, &member.name, count),
        is_device: vec![false; count],
        hidden_bytes: vec![None; count],
        function: Function { is_variadic: callback.is_variadic, ..function },
    })
}

/// A type that is passed in the same way, and that needs no declaration.
pub fn built_in(ty: &Type) -> Option<Type> {
    let integer = |is_signed: bool| {
        let name = ["char", "short", "int", "long long"].get(ty.size.checked_ilog2()? as usize)?;
        Some(format!("{}{name}", if is_signed { "" } else { "unsigned " }))
    };
    let (name, kind) = match &ty.kind {
        Kind::Void => ("void".into(), Kind::Void),
        Kind::Integer(it) if it.is_character && it.bits == 8 => ("char".into(), ty.kind.clone()),
        Kind::Integer(it) if it.is_signed && it.bits == 8 => {
            ("signed char".into(), ty.kind.clone())
        }
        Kind::Integer(it) => (integer(it.is_signed)?, ty.kind.clone()),
        Kind::Enum(all) => {
            let numbers = all.iter().map(|it| (it.1.to_string(), it.1)).collect();
            (integer(all.iter().any(|it| it.1 < 0))?, Kind::Enum(numbers))
        }
        Kind::Scalar("slalom_bool()") => ("unsigned char".into(), ty.kind.clone()),
        Kind::Scalar("slalom_float()") => ("float".into(), ty.kind.clone()),
        Kind::Scalar("slalom_double()") if ty.size == 8 => ("double".into(), ty.kind.clone()),
        Kind::Pointer(target) | Kind::Array(target, _) => {
            let unknown = Type {
                name: "void".into(),
                kind: Kind::Opaque(String::new()),
                size: 0,
                ..**target
            };
            let target = built_in(target).filter(|it| it.target().is_none()).unwrap_or(unknown);
            let name = format!("{}{} *", if target.is_const { "const " } else { "" }, target.name);
            let size = if ty.target().is_some() { ty.size } else { 0 };
            return Some(Type { name, is_const: false, kind: Kind::Pointer(target.into()), size });
        }
        _ => return None,
    };
    Some(Type { name, kind, ..*ty })
}

/// The body of a function that is named and shaped like `malloc`, `realloc` or `free`.
fn allocator(function: &Function) -> Option<String> {
    let is_block = |ty: &Type| ty.target().is_some_and(|it| matches!(it.kind, Kind::Void));
    let sizes =
        function.parameters.iter().filter(|it| it.ty.integer().is_some_and(|it| it.bits >= 32));
    let sizes: Vec<_> = sizes.map(|it| &*it.name).collect();
    let block = function.parameters.iter().rfind(|it| is_block(&it.ty)).map(|it| &it.name);
    let (name, gives) = (function.name.to_lowercase(), is_block(&function.result));
    let is_void = matches!(function.result.kind, Kind::Void);
    match (block, &sizes[..]) {
        (Some(block), [.., size]) if gives && name.contains("realloc") => {
            Some(format!("return __builtin_realloc({block}, {size});"))
        }
        (_, [count, size]) if gives && name.contains("calloc") => {
            Some(format!("return __builtin_calloc({count}, {size});"))
        }
        (_, [first, ..]) if gives && names::allocates(&name) => {
            let size = sizes.iter().find(|it| names::measured(it).is_some()).unwrap_or(first);
            Some(format!("return __builtin_calloc(1, {size});"))
        }
        (Some(block), []) if is_void && name.ends_with("free") => {
            Some(format!("__builtin_free({block});"))
        }
        _ => None,
    }
}

impl Stub {
    pub fn name(&self) -> &str {
        &self.function.name
    }

    pub fn has_reply(&self) -> bool {
        self.fields.iter().any(|field| field.part.is_reply())
    }

    pub fn stand_in(&self) -> StandIn {
        StandIn { name: self.name().to_owned(), kind: StandInKind::Function }
    }

    pub(super) fn describe(&mut self, records: &[Record]) {
        if self.body.is_some() {
            return;
        }
        let Function { parameters, result, name, .. } = &self.function;
        let mut fields = Vec::new();
        for (place, slot) in parameters.iter().enumerate() {
            if !names::is_source_position(&slot.name) && !self.sites.is_line[place] {
                fields.extend(self.parameter(place, slot, records));
            }
        }
        // A length is checked before the bytes that it counts.
        fields.sort_by_key(|it| (it.part.is_reply(), matches!(it.part, Part::Bytes(_))));
        if !matches!(result.kind, Kind::Void | Kind::Unknown(_)) {
            let counts = result.integer().is_some() && names::transfers(name);
            let length = (0..parameters.len()).find_map(|place| self.length_of(place));
            let part = Part::Result(self.sites.tests_result, length.filter(|_| counts));
            fields.push(Field {
                name: "returns".into(),
                ty: result.clone(),
                place: String::new(),
                part,
            });
        }
        self.fields = fields;
    }

    /// The parameter that says how many elements the one at `place` points at.
    fn length_of(&self, place: usize) -> Option<String> {
        let slots = &self.function.parameters;
        let element = slots[place].ty.element().filter(|it| it.size > 0 || it.is_byte())?;
        if self.hidden_bytes[place].is_some() {
            return None;
        }
        let is_length = |it: &&Slot| {
            it.ty.integer().is_some()
                && (names::is_generic(&it.name)
                    || names::is_named_after(&it.name, &slots[place].name))
        };
        let is_unnamed = |it: &&Slot| it.ty.integer().is_some() && it.name.starts_with("argument");
        let next = slots
            .get(place + 1)
            .filter(|it| is_length(it) || is_unnamed(it) && self.sites.bytes[place].is_some());
        // Beside a buffer of a known type, a `void *` is the caller's own data.
        let is_typed = |it: &Type| it.is_byte() && !matches!(it.kind, Kind::Void);
        let has_typed = slots.iter().any(|it| it.ty.element().is_some_and(is_typed));
        let is_buffer = element.is_byte() && (is_typed(element) || !has_typed);
        let other = || slots[place..].iter().chain(slots).find(is_length).filter(|_| is_buffer);
        next.or_else(other).map(|it| it.name.clone())
    }

    fn parameter(&self, place: usize, slot: &Slot, records: &[Record]) -> Vec<Field> {
        let (name, sites) = (&slot.name, &self.sites);
        let field = |ty: &Type, place: &str, part| {
            let ty = Type { is_const: false, ..ty.clone() };
            vec![Field { name: name.clone(), ty, place: place.to_owned(), part }]
        };
        let Some(element) = slot.ty.element() else {
            return given(&slot.ty, name, name, &|place| place.to_owned(), records);
        };
        let size = element.size.max(1);
        let capacity = match slot.ty.kind {
            Kind::Array(_, Extent::Fixed(count)) => Some(count),
            _ => self.hidden_bytes[place].or(sites.bytes[place].map(|bytes| bytes / size)),
        };
        let length = self.length_of(place);
        let count = length.clone().or(capacity.map(|it| it.to_string()));
        let is_written = !element.is_const
            && !sites.is_constant[place]
            && names::direction(name).unwrap_or(!names::only_reads(self.name()));
        let is_plain = !element.has_pointer(records);
        let bytes = |count: &str| {
            Part::Bytes(if size == 1 { count.into() } else { format!("{count} * sizeof *{name}") })
        };
        match (&element.kind, count) {
            _ if self.is_device[place] => field(&slot.ty, name, Part::Address),
            (
                Kind::Opaque(_) | Kind::File | Kind::Jump | Kind::Callback(_) | Kind::Unknown(_),
                _,
            ) => vec![],
            (Kind::Struct(number), _) if records[*number].is_object => vec![],
            _ if !is_written && element.is_character() && size == 1 && length.is_none() => {
                field(element, name, Part::Text)
            }
            (_, Some(count)) if !is_written && is_plain => field(element, name, bytes(&count)),
            _ if !is_written => {
                let guard = |place: &str| format!("{name} ? {place} : 0");
                given(element, name, &format!("*{name}"), &guard, records)
            }
            (_, Some(count)) if is_plain => {
                let most = capacity.unwrap_or(u64::MAX).min(MAX_OUTPUT / size).max(1);
                let mut sent = field(element, name, bytes(&count));
                sent.retain(|_| names::exchanges(self.name()) && names::direction(name).is_none());
                sent.iter_mut().for_each(|it| it.name.push_str("_before"));
                sent.extend(field(&byte_for_void(element), name, Part::Outputs(count, most)));
                sent
            }
            (Kind::Void, _) => vec![],
            _ if element.is_character() => vec![],
            _ if is_length_pointer(slot) => {
                let buffer = place
                    .checked_sub(1)
                    .filter(|&it| self.function.parameters[it].ty.element().is_some());
                field(element, name, Part::Output(buffer.map(|it| sites.bytes[it].unwrap_or(0))))
            }
            _ if is_plain || element.target().is_some() => field(element, name, Part::Output(None)),
            _ => vec![],
        }
    }
}

fn byte_for_void(element: &Type) -> Type {
    match element.kind {
        Kind::Void => super::registers::unsigned(1),
        _ => element.clone(),
    }
}

/// The fields of a value that a stub is given: itself, or its members. `guard` makes their expressions safe.
fn given(
    ty: &Type,
    name: &str,
    place: &str,
    guard: &dyn Fn(&str) -> String,
    records: &[Record],
) -> Vec<Field> {
    let field = |part| {
        let ty = Type { is_const: false, ..ty.clone() };
        vec![Field { name: name.to_owned(), ty, place: guard(place), part }]
    };
    match &ty.kind {
        Kind::Integer(_) | Kind::Enum(_) | Kind::Scalar(_) if ty.size <= 8 && ty.is_named() => {
            field(Part::Number)
        }
        Kind::Array(element, Extent::Fixed(_)) if element.is_character() && element.size == 1 => {
            field(Part::Text)
        }
        Kind::Array(element, Extent::Fixed(_)) if element.is_byte() => {
            field(Part::Bytes(ty.size.to_string()))
        }
        Kind::Struct(number) if !records[*number].is_system => {
            let owner = place.strip_prefix('*').map_or(format!("{place}."), |it| format!("{it}->"));
            let member = |slot: &Slot| {
                let (name, place) =
                    (format!("{name}_{}", slot.name), format!("{owner}{}", slot.name));
                given(&slot.ty, &name, &place, guard, records)
            };
            records[*number].members.iter().flat_map(member).take(MAX_MEMBERS).collect()
        }
        _ => Vec::new(),
    }
}
