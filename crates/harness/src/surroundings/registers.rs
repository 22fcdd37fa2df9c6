//! Finds the registers: the volatile objects whose addresses are numbers in the source.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind, EntityVisitResult, TypeKind};

use super::State;
use super::call_sites::calls_of;
use crate::code::{Code, is_address_cast, is_device};
use crate::types::{Integer, Kind, Type};
use crate::uses::{bare, constant, is_pointer};
use crate::values::unused;

/// Linux maps nothing below this, and an access there is taken for one through a null pointer.
const LOWEST: i64 = 0x10000;
/// How many values an index is taken to have, and the most addresses of one expression.
const INDEXES: i64 = 16;
const MAX_VALUES: usize = 64;
/// Through how many variables and calls an address is followed.
const MAX_DEPTH: usize = 4;

struct Register {
    size: u64,
    name: Option<String>,
    users: BTreeSet<String>,
}

struct Finder<'c, 'a> {
    code: &'c Code<'a>,
    reached: &'c BTreeSet<String>,
    found: BTreeMap<u64, Register>,
}

/// The registers that the `reached` functions may use.
pub fn find(code: &Code<'_>, reached: &BTreeSet<String>) -> Vec<State> {
    let mut finder = Finder { code, reached, found: BTreeMap::new() };
    for &variable in code.variables.iter().filter(|it| it.is_definition()) {
        finder.search(variable, None);
    }
    for (name, definition) in code.all().filter(|it| it.1.effects().has_volatile) {
        finder.search(definition.entity, Some(name));
    }
    let mut names = BTreeSet::new();
    let state = |(address, Register { size, name, users }): (u64, Register)| {
        let stem = name.unwrap_or(format!("REGISTER_{address:X}"));
        let name = unused(&stem, |name| names.contains(name));
        names.insert(name.clone());
        let readers = if users.is_empty() { reached.clone() } else { users };
        State {
            name,
            ty: unsigned(size),
            address: Some(address),
            is_hidden: true,
            is_macro: false,
            readers,
        }
    };
    let is_used = |it: &Register| it.users.is_empty() || !it.users.is_disjoint(reached);
    finder.found.into_iter().filter(|it| is_used(&it.1)).map(state).collect()
}

/// The unsigned type of 1, 2, 4 or 8 bytes.
pub fn unsigned(size: u64) -> Type {
    let (name, reader) = match size {
        1 => ("unsigned char", "slalom_uchar()"),
        2 => ("unsigned short", "slalom_ushort()"),
        4 => ("unsigned", "slalom_uint()"),
        _ => ("unsigned long long", "slalom_ulonglong()"),
    };
    let integer = Integer { reader, bits: 8 * size as u32, is_signed: false, is_character: false };
    Type { name: name.into(), is_const: false, kind: Kind::Integer(integer), size }
}

impl<'a> Finder<'_, 'a> {
    /// Looks through a function, or through the initialiser of a variable.
    fn search(&mut self, top: Entity<'a>, function: Option<&str>) {
        top.visit_children(|node, parent| {
            use EntityKind::*;
            let ty = node.get_type().map(|ty| ty.get_canonical_type());
            let operand =
                || node.get_child(0).filter(|&it| is_pointer(bare(it)) || is_address_cast(it));
            match (node.get_kind(), ty) {
                (CStyleCastExpr | UnexposedExpr, Some(ty)) if is_address_cast(node) => {
                    let variable = parent.get_name().filter(|_| parent.get_kind() == VarDecl);
                    let name = macro_at(node)
                        .or(variable.map(|it| format!("{}_REGISTER", it.to_uppercase())));
                    let addresses = self.values(node, 0);
                    ty.get_pointee_type()
                        .inspect(|&ty| self.object(&addresses, ty, name, function));
                }
                (UnaryOperator | ArraySubscriptExpr, Some(ty)) if is_device(ty) => {
                    let Some(pointer) = operand() else { return EntityVisitResult::Recurse };
                    let starts = self.values(pointer, 0);
                    let addresses = match node.get_child(1) {
                        Some(index) => {
                            let size = ty.get_sizeof().unwrap_or(1) as i64;
                            cross(&starts, &self.values(index, 0), |a, b| {
                                a.wrapping_add(b.wrapping_mul(size))
                            })
                        }
                        None => starts,
                    };
                    self.object(&addresses, ty, None, function);
                }
                _ => {}
            }
            EntityVisitResult::Recurse
        });
    }

    /// The values that an integer or a pointer may have. An unknown integer is taken for an index.
    fn values(&self, expression: Entity<'a>, depth: usize) -> Vec<i64> {
        use EntityKind::*;
        let node = bare(expression);
        if let Some(value) = constant(node) {
            return vec![value];
        }
        let inner = |it: Entity<'a>| self.values(it, depth + 1);
        let mut values = match (node.get_kind(), &node.get_children()[..]) {
            _ if depth > 2 * MAX_DEPTH => Vec::new(),
            (BinaryOperator, &[left, right]) => {
                let target =
                    node.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
                let step = target.and_then(|ty| ty.get_sizeof().ok()).unwrap_or(1) as i64;
                let (left, right) = (inner(left), inner(right));
                match node.get_name().as_deref() {
                    Some("+") => cross(&left, &right, |a, b| a.wrapping_add(b.wrapping_mul(step))),
                    Some("|") => cross(&left, &right, |a, b| a | b),
                    Some("*") => cross(&left, &right, i64::wrapping_mul),
                    Some("<<") => cross(&left, &right, |a, b| a.wrapping_shl(b as u32)),
                    _ => Vec::new(),
                }
            }
            (ConditionalOperator, &[_, one, other]) => [inner(one), inner(other)].concat(),
            (ArraySubscriptExpr, &[table, _]) if !is_pointer(bare(table)) => inner(table),
            (InitListExpr, items) => {
                items.iter().take(MAX_VALUES).flat_map(|&it| inner(it)).collect()
            }
            (DeclRefExpr, _) => self.sources(node).into_iter().flat_map(inner).collect(),
            _ => Vec::new(),
        };
        if values.is_empty() && !is_pointer(node) {
            values.extend(0..INDEXES);
        }
        let mut seen = BTreeSet::new();
        values.retain(|&value| seen.len() < MAX_VALUES && seen.insert(value));
        values
    }

    /// The arguments that a parameter gets, or the initialiser of a variable that is no mere index.
    fn sources(&self, reference: Entity<'a>) -> Vec<Entity<'a>> {
        let Some(variable) = reference.get_reference() else { return Vec::new() };
        if variable.get_kind() != EntityKind::ParmDecl {
            let value = variable.get_definition().and_then(|it| it.get_children().pop());
            let is_address =
                |it: &Entity<'_>| it.is_expression() && constant(*it).is_none_or(|it| it >= LOWEST);
            return Vec::from_iter(value.filter(is_address));
        }
        let function = variable.get_semantic_parent();
        let place =
            function.and_then(|it| it.get_arguments()?.iter().position(|&it| it == variable));
        let calls = function.and_then(|it| it.get_name()).map(|name| calls_of(self.code, &name));
        let argument = |it: (Entity<'a>, _)| it.0.get_arguments()?.get(place?).copied();
        calls.unwrap_or_default().into_iter().filter_map(argument).collect()
    }

    fn object(
        &mut self,
        addresses: &[i64],
        ty: clang::Type<'a>,
        name: Option<String>,
        user: Option<&str>,
    ) {
        let name = name.filter(|_| addresses.len() == 1);
        // An address that is negative as an `int` has come from a 32-bit machine.
        let addresses = addresses.iter().map(|&it| if it < 0 { i64::from(it as u32) } else { it });
        for address in addresses.filter(|address| (LOWEST..1 << 40).contains(address)) {
            self.parts(
                address as u64,
                ty,
                name.clone(),
                &BTreeSet::from_iter(user.map(str::to_owned)),
            );
        }
    }

    /// Adds an object's scalars. Of a struct, only the members that the code names count.
    fn parts(
        &mut self,
        address: u64,
        ty: clang::Type<'a>,
        name: Option<String>,
        users: &BTreeSet<String>,
    ) {
        let ty = ty.get_canonical_type();
        let size = ty.get_sizeof().unwrap_or(0) as u64;
        match ty.get_kind() {
            TypeKind::Record => {
                for field in ty.get_fields().unwrap_or_default() {
                    self.member(address, field, name.as_deref());
                }
            }
            TypeKind::ConstantArray => {
                let Some((element, count)) = ty.get_element_type().zip(ty.get_size()) else {
                    return;
                };
                for index in 0..(count as u64).min(INDEXES as u64) {
                    let name = name.as_ref().map(|name| format!("{name}_{index}"));
                    self.parts(address + index * size / count as u64, element, name, users);
                }
            }
            _ if size.is_power_of_two() && size <= 8 => {
                let new = Register { size, name: None, users: BTreeSet::new() };
                let register = self.found.entry(address / size * size).or_insert(new);
                register.name = register.name.take().or(name);
                register.users.extend(users.iter().cloned());
            }
            _ => {}
        }
    }

    fn member(&mut self, start: u64, field: Entity<'a>, owner: Option<&str>) {
        let (Some(ty), Ok(bits)) = (field.get_type(), field.get_offset_of_field()) else { return };
        let key = field.get_usr().map(|usr| usr.0).unwrap_or_default();
        let names_it = |name: &&String| {
            self.code.get(name).is_some_and(|it| it.effects().members.contains_key(&key))
        };
        let users: BTreeSet<_> = self.reached.iter().filter(names_it).cloned().collect();
        let is_anonymous = ty.get_declaration().is_some_and(|it| it.is_anonymous_record_decl());
        let name = match field.get_name().filter(|_| !is_anonymous && !field.is_bit_field()) {
            Some(member) => {
                owner.map(|owner| format!("{}_{member}", owner.trim_end_matches("_REGISTER")))
            }
            None => owner.map(str::to_owned),
        };
        if is_anonymous || !users.is_empty() {
            self.parts(start + bits as u64 / 8, ty, name, &users);
        }
    }
}

fn cross(left: &[i64], right: &[i64], operation: impl Fn(i64, i64) -> i64) -> Vec<i64> {
    let pairs = left.iter().flat_map(|&one| right.iter().map(move |&other| (one, other)));
    pairs.map(|(one, other)| operation(one, other)).collect()
}

/// The name of the macro without parameters that an expression comes from.
fn macro_at(expression: Entity<'_>) -> Option<String> {
    let place = expression.get_range()?.get_start().get_file_location();
    let text = place.file?.get_contents()?;
    let rest = text.get(place.offset as usize..)?;
    let (name, after) =
        rest.split_at(rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_')?);
    let is_name =
        name.starts_with(|it: char| !it.is_ascii_digit()) && !after.trim_start().starts_with('(');
    is_name.then(|| name.to_owned())
}
