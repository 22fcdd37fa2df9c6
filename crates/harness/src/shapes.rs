//! The table by which the runtime follows the pointers that a call has left.

use std::collections::BTreeMap;

use crate::types::{Function, Given, Kind, Record, Role, Type};

/// Each entry is a size, a number of pointers, and the offset and the entry of each. The first is for
/// a string.
pub struct Shapes<'a> {
    records: &'a [Record],
    table: Vec<u64>,
    /// The entry of each type, by its name.
    entries: BTreeMap<String, u64>,
}

impl<'a> Shapes<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        Self { records, table: vec![0, 0], entries: BTreeMap::new() }
    }

    /// The statements that note what a call has returned, and what it has left behind its arguments.
    pub fn observe(&mut self, function: &Function, arguments: &[String]) -> Vec<String> {
        let result = match function.result.target() {
            Some(target) => self.of_target(target).map(|entry| (entry, "slalom_result")),
            None => is_in_memory(&function.result)
                .then(|| (self.entry(&function.result), "&slalom_result")),
        };
        let mut roots = Vec::from_iter(result);
        for (slot, argument) in function.parameters.iter().zip(arguments) {
            let is_gone = matches!(
                slot.given,
                Some(Given::Object(_, Role::Destroys | Role::Ends | Role::Part))
            );
            let target = slot.ty.target().filter(|it| !it.is_const && !it.is_byte() && !is_gone);
            let target = target.filter(|it| slot.given.is_some() || it.has_pointer(self.records));
            roots
                .extend(target.and_then(|it| self.of_target(it)).map(|entry| (entry, &**argument)));
        }
        let see = |(entry, pointer)| {
            format!("__slalom_see(slalom_shapes, {entry}, (const void *){pointer});")
        };
        roots.into_iter().filter(|_| function.members.is_empty()).map(see).collect()
    }

    pub fn definition(&self) -> String {
        let rows = self
            .table
            .chunks(24)
            .map(|row| Vec::from_iter(row.iter().map(u64::to_string)).join(", "));
        format!(
            "__attribute__((unused)) static const unsigned slalom_shapes[] = {{{}}};",
            Vec::from_iter(rows).join(",\n  ")
        )
    }

    fn of_target(&mut self, target: &Type) -> Option<u64> {
        match is_followed(target, self.records) {
            true if target.is_byte() => Some(0),
            true => Some(self.entry(target)),
            false => None,
        }
    }

    fn entry(&mut self, ty: &Type) -> u64 {
        if let Some(&entry) = self.entries.get(&ty.name) {
            return entry;
        }
        let (entry, mut links) = (self.table.len(), Vec::new());
        self.entries.insert(ty.name.clone(), entry as u64);
        pointers(ty, 0, self.records, &mut links);
        self.table.extend([ty.size, links.len() as u64]);
        self.table.extend(links.iter().flat_map(|it| [it.0, 0]));
        for (index, (_, target)) in links.iter().enumerate() {
            self.table[entry + 3 + 2 * index] = self.of_target(target).unwrap_or(0);
        }
        entry as u64
    }
}

/// Whether a result is noted by its address, and not by its bits.
pub fn is_in_memory(result: &Type) -> bool {
    matches!(result.kind, Kind::Struct(_) | Kind::Scalar("slalom_float()" | "slalom_double()"))
}

/// Whether a test looks at what a pointer to this type points at.
pub fn is_followed(target: &Type, records: &[Record]) -> bool {
    match target.kind {
        Kind::Struct(number) => records[number].is_public() && target.size > 0,
        Kind::Pointer(_) => true,
        _ => target.is_character() && target.is_byte(),
    }
}

/// Adds the offset and the target of each pointer in a value that is followed.
fn pointers(ty: &Type, offset: u64, records: &[Record], all: &mut Vec<(u64, Type)>) {
    match &ty.kind {
        Kind::Pointer(target) if is_followed(target, records) => {
            all.push((offset, (**target).clone()))
        }
        Kind::Struct(number) if records[*number].is_public() => {
            for slot in &records[*number].members {
                pointers(&slot.ty, offset + slot.offset / 8, records, all);
            }
        }
        _ => {}
    }
}
