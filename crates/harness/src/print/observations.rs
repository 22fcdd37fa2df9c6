//! Lists what a test could assert after a call: its result, and what is in memory that the test can name.
//!
//! Memory is read by its types, so padding is left out. Of a pointer, only whether it is NULL and what
//! else it equals are told.

use std::collections::BTreeMap;

use slalom_model::{Check, Quoted, Relation};

use super::{Printer, Variable, scalars, trimmed};
use crate::recording::{Observation, UNKNOWN};
use crate::shapes::{is_followed, is_in_memory};
use crate::surroundings::State;
use crate::transcript::{Call, word};
use crate::types::{Extent, Function, Kind, Record, Type};

/// The bytes of a block that the runtime notes, and those of them that one assertion has.
const MAX_NOTED: u64 = 1024;
const MAX_BYTES: usize = 256;
/// The most elements of an array, pointers on the way to a value, and values after one call.
const MAX_ELEMENTS: u64 = 64;
const MAX_DEPTH: usize = 8;
const MAX_LEAVES: usize = 400;
/// How many changes of memory are asserted after one call without being needed for a mutant.
const USUAL_CHANGES: usize = 6;

/// Walks through values.
struct Walk<'a> {
    records: &'a [Record],
    seen: &'a BTreeMap<u64, Vec<u8>>,
    variables: &'a [Variable],
    /// The expression by which each address was first come to.
    visited: BTreeMap<u64, String>,
    /// Each has the number of pointers that lead to it.
    leaves: Vec<(Check, usize)>,
}

impl Printer<'_> {
    fn walk<'w>(&'w self, seen: &'w BTreeMap<u64, Vec<u8>>) -> Walk<'w> {
        let (records, variables) = (&self.library.records, &self.variables);
        Walk { records, seen, variables, visited: BTreeMap::new(), leaves: Vec::new() }
    }

    pub(super) fn leaves_of_state(&self, state: &State, bytes: &[u8]) -> Vec<Check> {
        if state.address.is_some() {
            let value = word(bytes, 0, state.ty.size);
            let expected = if value > 9 { format!("{value:#x}") } else { value.to_string() };
            return vec![Check {
                relation: Relation::Integer,
                actual: state.name.clone(),
                expected,
            }];
        }
        let nothing = BTreeMap::new();
        let mut walk = self.walk(&nothing);
        walk.value(&state.ty, bytes, &state.name, 0);
        walk.leaves.into_iter().map(|it| it.0).collect()
    }

    /// The observations of a call that has returned. Its result has a name unless it is a number or NULL.
    pub(super) fn observe(
        &mut self,
        function: &Function,
        call: &Call,
        arguments: &[String],
        result: Option<&str>,
    ) -> Vec<Observation> {
        let nothing = BTreeMap::new();
        let mut before = self.walk(&nothing);
        let is_touched = |variable: &&Variable| {
            let Some((number, ..)) = &variable.block else { return false };
            let is_own = call.blocks.iter().any(|block| block.number == *number);
            !self.freed.contains(number)
                && (is_own || call.is_given(variable.address) || call.changed.contains_key(number))
        };
        let touched: Vec<_> = self.variables.iter().filter(is_touched).collect();
        touched.iter().for_each(|variable| before.block(variable, None));

        let mut walk = self.walk(&call.seen);
        let (ty, bits) = (&function.result, call.result.to_le_bytes());
        let bytes = if is_in_memory(ty) {
            call.seen.get(&call.result).map(|it| &it[..])
        } else {
            Some(&bits[..])
        };
        bytes.inspect(|bytes| walk.value(ty, bytes, result.unwrap_or_default(), 0));
        let results = walk.leaves.iter().take_while(|it| it.1 == 0).count();
        for variable in touched {
            walk.block(variable, variable.block.as_ref().and_then(|it| call.changed.get(&it.0)));
        }
        for (place, (slot, argument)) in function.parameters.iter().zip(arguments).enumerate() {
            let is_object = self.variables.iter().any(|it| it.size == 0 && it.name == *argument);
            if let Some(target) = slot.ty.target().filter(|_| is_object) {
                walk.follow(target, call.bits(place), argument, 0);
            }
        }

        let (earlier, leaves) = (before.leaves, walk.leaves);
        self.known
            .extend(earlier.into_iter().map(|it| (Observation::key_of(&it.0), it.0.expected)));
        let (mut all, mut changes) = (Vec::new(), 0);
        for (index, (check, depth)) in leaves.into_iter().enumerate() {
            let old = self.known.insert(Observation::key_of(&check), check.expected.clone());
            let is_filled = check.relation == Relation::Text || !super::is_zero(&check.expected);
            let is_new = old.map_or(is_filled, |old| old != check.expected);
            let is_in_block = |it: &Variable| it.size > 0 && check.expected.contains(&it.name);
            let is_telling = match check.relation {
                Relation::Pointer => self.variables.iter().any(is_in_block),
                Relation::Text => depth <= 2,
                _ => depth <= 1,
            };
            let is_result = index < results && check.relation != Relation::Pointer;
            let is_change = is_new && is_telling && changes < USUAL_CHANGES;
            changes += usize::from(is_change && !is_result);
            all.push(Observation { check, is_usual: is_result || is_change });
        }
        for (number, _, bytes) in self.variables.iter_mut().filter_map(|it| it.block.as_mut()) {
            call.changed.get(number).inspect(|new| bytes.clone_from(new));
        }
        all
    }

    /// What the calls have changed is usually asserted once, after the last of them.
    pub(super) fn observe_states(&mut self, call: &Call, is_last: bool) -> Vec<Observation> {
        let mut all = Vec::new();
        for (index, state) in self.library.surroundings.states.iter().enumerate() {
            let Some(old) = self.states.get(&index) else { continue };
            let before = self.leaves_of_state(state, old);
            let after = call.left.get(&index).map(|bytes| self.leaves_of_state(state, bytes));
            for check in after.unwrap_or_else(|| before.clone()) {
                self.changed.extend((!before.contains(&check)).then(|| check.actual.clone()));
                all.push(Observation {
                    is_usual: is_last && self.changed.contains(&check.actual),
                    check,
                });
            }
        }
        self.states.extend(call.left.clone());
        all
    }
}

impl Walk<'_> {
    fn add(&mut self, relation: Relation, place: &str, expected: String, depth: usize) {
        if self.leaves.len() < MAX_LEAVES {
            self.leaves.push((Check { relation, actual: place.to_owned(), expected }, depth));
        }
    }

    /// A block, with its `changed` bytes if it has any.
    fn block(&mut self, variable: &Variable, changed: Option<&Vec<u8>>) {
        let Some((_, element, old)) = &variable.block else { return };
        let (bytes, size) = (changed.unwrap_or(old), variable.size.min(MAX_NOTED));
        let bytes = &bytes[..bytes.len().min(size as usize)];
        match variable.pointer.strip_prefix('&') {
            _ if size == 0 || element.size == 0 && !element.is_byte() => {}
            Some(name) => self.value(element, bytes, name, 1),
            None => self.array(element, bytes, size, &variable.name, 1),
        }
    }

    fn array(&mut self, element: &Type, bytes: &[u8], size: u64, place: &str, depth: usize) {
        if element.is_byte() {
            let text = trimmed(&bytes[..bytes.len().min(MAX_BYTES).min(size as usize)]);
            let size = (text.len() + usize::from(text.len() < MAX_BYTES)).min(size as usize);
            let is_cut = trimmed(bytes).len() > MAX_BYTES;
            let size = if is_cut { text.len() } else { size };
            return self.add(Relation::Bytes(size), place, Quoted(text).to_string(), depth);
        }
        for index in 0..(size / element.size.max(1)).min(MAX_ELEMENTS) {
            let own = bytes.get((index * element.size) as usize..).unwrap_or_default();
            self.value(element, own, &format!("{place}[{index}]"), depth);
        }
    }

    fn value(&mut self, ty: &Type, bytes: &[u8], place: &str, depth: usize) {
        let bytes = &bytes[..bytes.len().min(ty.size as usize)];
        match &ty.kind {
            Kind::Integer(_) | Kind::Enum(_) => {
                let expected = scalars::integer(ty, word(bytes, 0, 8), 8 * ty.size as u32);
                self.add(Relation::Integer, place, expected, depth);
            }
            Kind::Scalar("slalom_bool()") => {
                self.add(Relation::Integer, place, scalars::other(ty, bytes), depth)
            }
            Kind::Scalar("slalom_float()" | "slalom_double()") if ty.size <= 8 => {
                self.add(Relation::Real, place, scalars::other(ty, bytes), depth);
            }
            Kind::Array(element, Extent::Fixed(1..)) => {
                self.array(element, bytes, ty.size, place, depth)
            }
            Kind::Pointer(target) => self.pointer(target, word(bytes, 0, 8), place, depth),
            Kind::Struct(number) if self.records[*number].is_public() => {
                let owner = match place.strip_prefix('*') {
                    Some(pointer) if pointer.starts_with('*') => format!("({pointer})->"),
                    Some(pointer) => format!("{pointer}->"),
                    None => format!("{place}."),
                };
                for slot in self.records[*number]
                    .members
                    .iter()
                    .filter(|it| it.offset / 8 + it.ty.size <= MAX_NOTED)
                {
                    let own = bytes.get(slot.offset as usize / 8..).unwrap_or_default();
                    let place = format!("{owner}{}", slot.name);
                    match slot.width {
                        Some(width) => {
                            let expected = scalars::integer(
                                &slot.ty,
                                word(own, 0, 8) >> (slot.offset % 8),
                                width,
                            );
                            self.add(Relation::Integer, &place, expected, depth);
                        }
                        None => self.value(&slot.ty, own, &place, depth),
                    }
                }
            }
            _ => {}
        }
    }

    fn pointer(&mut self, target: &Type, address: u64, place: &str, depth: usize) {
        self.add(
            Relation::Null,
            place,
            if address == 0 { "NULL" } else { "not NULL" }.into(),
            depth,
        );
        if address == 0 || matches!(target.kind, Kind::Callback(_)) {
            return;
        }
        let same = self.variable_at(address).or_else(|| self.visited.get(&address).cloned());
        let is_known = same.is_some();
        self.add(Relation::Pointer, place, same.unwrap_or(UNKNOWN.into()), depth);
        if !is_known
            || target.is_byte() && !self.variables.iter().any(|it| it.has(address))
            || depth == 0
        {
            self.follow(target, address, place, depth);
        }
    }

    fn follow(&mut self, target: &Type, address: u64, pointer: &str, depth: usize) {
        let is_shown = is_followed(target, self.records) && depth < MAX_DEPTH;
        let Some(bytes) = self.seen.get(&address).filter(|_| is_shown) else { return };
        match target.is_byte() {
            true => {
                self.add(Relation::Text, pointer, Quoted(trimmed(bytes)).to_string(), depth + 1)
            }
            false if self.visited.contains_key(&address) => {}
            false => {
                self.visited.insert(address, pointer.to_owned());
                self.value(target, bytes, &format!("*{pointer}"), depth + 1);
            }
        }
    }

    fn variable_at(&self, address: u64) -> Option<String> {
        let variable = self.variables.iter().rfind(|it| it.has(address))?;
        Some(match address - variable.address {
            0 => variable.pointer.clone(),
            offset if variable.ty.contains("char") => format!("{} + {offset}", variable.pointer),
            offset => format!("(const char *){} + {offset}", variable.pointer),
        })
    }
}

impl Variable {
    /// Whether an address is in it, or just past it.
    fn has(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) <= self.size
    }
}
