//! Parameters and members that come with no length.

use super::{List, ROOM, SIDE, is_format, zeroed};
use crate::layout::{Scope, is_length_pointer};
use crate::names;
use crate::types::{Extent, Kind, Slot, Stated, Type, declaration};
use crate::values::{Why, assignment, repeat, terminated};

/// The name of the file that `--input file` gives.
const FILE_NAME: &str = "/dev/fd/63";
/// The most that a struct has for a size or a count of no block of its own.
const SETTING: u64 = 4096;
/// The bytes of a block that the library is to work in.
const WORKSPACE: u64 = 512 << 10;

impl List<'_, '_> {
    pub(super) fn alone(&mut self, index: usize) {
        let slot = &self.slots[index];
        match &slot.ty.kind {
            Kind::Integer(integer)
                if slot.width.is_some_and(|width| width < integer.bits.min(64)) =>
            {
                let most = slot.greatest();
                let least = if integer.is_signed { -i128::from(most) - 1 } else { 0 };
                self.set(index, Ok(format!("slalom_range({least}, {most})")));
            }
            // A library allocates as much as its settings say.
            Kind::Integer(_)
                if self.writer.is_sequence
                    && self.is_member()
                    && names::measured(&slot.name).is_some() =>
            {
                self.set(index, Ok(format!("slalom_urange(0, {})", SETTING.min(slot.greatest()))));
            }
            Kind::Enum(enumerators) if slot.uses.as_bits && are_bits(enumerators) => {
                let names: Vec<_> = enumerators.iter().map(|(name, _)| name.as_str()).collect();
                self.set(index, Ok(format!("slalom_ulonglong() & ({})", names.join(" | "))));
            }
            Kind::Struct(_) => self.in_place(index),
            Kind::Pointer(_) if slot.ty.callback().is_some() => {
                let value = self.callback(index);
                self.set(index, value);
            }
            Kind::Pointer(_) | Kind::Array(..) if self.is_member() => self.member(index),
            Kind::Pointer(element) | Kind::Array(element, _) => {
                let value = self.pointer_parameter(index, element);
                self.set(index, value);
            }
            _ => {
                let value = self.writer.value(&slot.ty, &slot.name, true);
                self.set(index, value);
            }
        }
    }

    fn in_place(&mut self, index: usize) {
        let (slot, place) = (&self.slots[index], self.place(index));
        let ty = Type { is_const: slot.ty.is_const && self.is_member(), ..slot.ty.clone() };
        match self.writer.fill(&place, &ty, &slot.name, self.depth) {
            Ok(lines) => {
                if !self.is_member() {
                    self.lines.push(format!("{} = {{0}};", declaration(&ty.name, &place)));
                }
                self.lines.extend(lines);
            }
            Err(why) => self.set(index, Err(why)),
        }
    }

    fn member(&mut self, index: usize) {
        let slot = &self.slots[index];
        let Some(element) = slot.ty.element() else { return };
        if self.writer.leads_back(element, self.scope) {
            if let Err(why) = self.link(index) {
                self.set(index, Err(why));
            }
        } else if slot.ty.target().is_none() {
            self.in_place(index);
        } else {
            let value = self.writer.value(&slot.ty, &slot.name, true);
            if value.is_ok() {
                self.warn_of_guess(index, element);
            }
            self.set(index, value);
        }
    }

    /// A pointer that leads back to its own struct, or an array of them. Each may be NULL.
    fn link(&mut self, index: usize) -> Result<(), Why> {
        let (slot, place) = (&self.slots[index], self.place(index));
        let (pointer, count) = match &slot.ty.kind {
            Kind::Array(element, Extent::Fixed(count)) => (&**element, Some(count)),
            _ => (&slot.ty, None),
        };
        if pointer.target().is_none() {
            self.in_place(index);
        } else if !names::is_back_link(&slot.name) {
            let (another, value) =
                (self.writer.another()?, self.writer.value(pointer, &slot.name, true)?);
            let set =
                |place: &str| format!("if ({another}) {}", assignment(place, pointer, &value));
            let each = format!("{place}[link]");
            self.lines.extend(match (count, &self.counts[index]) {
                (Some(_), Some(used)) => {
                    repeat("link", used, vec![assignment(&each, pointer, &value)])
                }
                (Some(count), None) => repeat("link", &count.to_string(), vec![set(&each)]),
                (None, _) => vec![set(&place)],
            });
        }
        Ok(())
    }

    /// Makes `prev` and `parent` agree with the pointers that go the other way.
    pub(super) fn link_back(&mut self) {
        let is_link = |slot: &&Slot| {
            let is_own =
                |one: &Type| matches!(one.kind, Kind::Struct(n) if self.scope == Scope::Members(n));
            !slot.ty.is_const && slot.ty.target().is_some_and(|one| is_own(one) && !one.is_const)
        };
        let links = self.slots.iter().filter(is_link).map(|slot| &slot.name);
        let (backward, forward): (Vec<_>, Vec<_>) =
            links.partition(|name| names::is_back_link(name));
        for back in backward.into_iter().filter(|_| self.prefix == "p->") {
            for link in forward.iter().filter(|link| names::are_opposite(link, back)) {
                self.lines.push(format!("if (p->{link}) p->{link}->{back} = p;"));
            }
        }
    }

    fn pointer_parameter(&mut self, index: usize, element: &Type) -> Result<String, Why> {
        let slot = &self.slots[index];
        let (name, most) = (slot.name.as_str(), self.writer.most(element, false));
        let is_array = slot.uses.as_array || slot.ty.target().is_none();
        let is_plain = matches!(element.kind, Kind::Void | Kind::Integer(_) | Kind::Scalar(_));
        let is_output = !element.is_const
            && (names::is_output(name)
                || (names::is_buffer(name) && index > 0 && !slot.uses.as_string));
        let is_sequence = self.writer.is_sequence;
        let room = ROOM * self.writer.most(element, false).max(32);
        let padded = format!("slalom_padded({most}, {room})");
        match (&slot.ty.kind, &element.kind) {
            _ if slot.stated == Some(Stated::Unknown) && element.is_byte() && is_sequence => {
                Ok(if is_output { zeroed(element, &room.to_string()) } else { padded })
            }
            _ if slot.stated == Some(Stated::Unknown) && is_output => {
                Ok(zeroed(element, &room.to_string()))
            }
            _ if slot.stated == Some(Stated::Unknown) => {
                self.writer.block(element, &most.to_string())
            }
            (_, Kind::Void) if is_sequence && names::is_workspace(name) && !element.is_const => {
                Ok(zeroed(element, &WORKSPACE.to_string()))
            }
            (_, Kind::File) if is_sequence => Ok(self.writer.open_file()),
            _ if slot.uses.as_path && is_sequence => Ok(format!("(void *){}", self.writer.path())),
            _ if is_sequence && self.function.is_some_and(|it| is_format(slot, it)) => {
                Ok(format!("(void *)slalom_format(slalom_string({most}))"))
            }
            _ if self.function.is_some_and(|it| is_format(slot, it)) => {
                Ok(self.writer.constant("\"text\"", false))
            }
            (_, Kind::File) if slot.uses.as_sink || names::is_sink(name) => {
                self.warn(index, "it seems to be written to, so it gets stdout");
                Ok(self.writer.constant("stdout", false))
            }
            (_, Kind::File) => Ok(self.writer.open_file()),
            _ if slot.uses.as_path => Ok(self.path(index, element)),
            (Kind::Array(_, Extent::Fixed(count)), _)
                if element.is_character() && element.is_byte() && *count > 0 =>
            {
                Ok(format!("slalom_bytes(slalom_alloc({count}), {})", count - 1))
            }
            (Kind::Array(_, Extent::Fixed(count)), _) => {
                self.writer.block(element, &count.to_string())
            }
            (Kind::Array(_, Extent::Variable { .. }), _) => {
                let count = (SIDE * SIDE).to_string();
                self.warn(index, &format!("its length is computed, so it gets {count} elements"));
                self.writer.block(element, &count)
            }
            (_, Kind::Void) if names::is_context(name) || self.has_callback() => {
                self.warn(index, "passed as NULL, since it seems to be the caller's own data");
                Ok("NULL".into())
            }
            _ if slot.uses.as_single
                && is_plain
                && !element.is_character()
                && !is_length_pointer(slot) =>
            {
                self.writer.block(element, "1")
            }
            _ if is_output
                && is_plain
                && (element.is_byte() || is_array || self.has_array_of(element)) =>
            {
                let count = room.to_string();
                self.warn(
                    index,
                    &format!("no length goes with it, so it gets room for {count} elements"),
                );
                Ok(zeroed(element, &count))
            }
            _ if is_length_pointer(slot) || (is_output && element.target().is_some()) => {
                Ok(zeroed(element, "1"))
            }
            (_, Kind::Pointer(_)) if !element.is_const && !is_array => {
                self.writer.block(element, "1").or_else(|why| {
                    self.warn(
                        index,
                        &format!(
                            "it points at NULL, as for a result; for the pointer there, {why}"
                        ),
                    );
                    Ok(zeroed(element, "1"))
                })
            }
            // The function may write to it, or read as much as a number says.
            _ if is_sequence && element.is_byte() && !(slot.is_string() && element.is_const) => {
                Ok(padded)
            }
            (_, Kind::Integer(_)) if slot.is_string() => {
                if names::is_path(name) {
                    let advice = format!(
                        "it gets a searched string; if it must name a file, make it \
                         \"{FILE_NAME}\", which is the file that --input file searches"
                    );
                    self.warn(index, &advice);
                }
                self.writer.string(element, most)
            }
            (_, Kind::Integer(_)) if element.is_byte() => {
                self.warn_of_guess(index, element);
                Ok(terminated(&self.writer.most(element, true).to_string()))
            }
            (_, Kind::Void | Kind::Unknown(_) | Kind::Opaque(_) | Kind::Jump) => {
                let pointer =
                    Type { kind: Kind::Pointer(Box::new(element.clone())), ..slot.ty.clone() };
                self.writer
                    .value(&pointer, name, false)
                    .inspect(|_| self.warn_of_guess(index, element))
            }
            (_, Kind::Pointer(row))
                if is_array && is_sequence && row.is_byte() && !row.is_character() =>
            {
                Ok(format!("slalom_rows({SIDE}, {padded})"))
            }
            (_, Kind::Pointer(_)) if is_array => {
                Err("nothing tells how many pointers it points at".into())
            }
            _ if is_array => {
                self.warn(index, &format!("no length goes with it, so it gets {most} elements"));
                self.writer.block(element, &most.to_string())
            }
            _ => self.writer.block(element, "1"),
        }
    }

    /// The name of a file that the function opens.
    fn path(&mut self, index: usize, element: &Type) -> String {
        let slot = &self.slots[index];
        let (name, what) = match slot.uses.as_sink {
            true => ("/dev/null", "which drops what is written"),
            false => (FILE_NAME, "a file with searched contents"),
        };
        self.writer.has_file |= !slot.uses.as_sink;
        self.warn(index, &format!("it is opened, so it names {name}, {what}"));
        let text = match element.is_const && element.is_character() {
            true => format!("\"{name}\""),
            false => format!("(void *)(char[]){{\"{name}\"}}"),
        };
        self.writer.constant(&text, !slot.uses.as_sink)
    }

    fn has_callback(&self) -> bool {
        self.slots.iter().any(|slot| slot.ty.callback().is_some())
    }

    fn callback(&mut self, index: usize) -> Result<String, Why> {
        let slot = &self.slots[index];
        let is_allocator =
            |other: &Slot| other.ty.callback().is_some() && names::allocates(&other.name);
        self.warn(index, "a function pointer cannot be searched, so it gets a stand-in");
        self.writer.callback(&slot.ty, &slot.name, self.slots.iter().any(is_allocator))
    }

    /// Whether a block of such elements has been made, which an output may mirror.
    fn has_array_of(&self, element: &Type) -> bool {
        let made = self.slots.iter().zip(&self.counts).filter(|(_, count)| count.is_some());
        made.filter_map(|(slot, _)| slot.ty.element()).any(|other| other.name == element.name)
    }

    fn warn_of_guess(&mut self, index: usize, target: &Type) {
        if target.is_byte() && !target.is_character() {
            let count = self.writer.most(target, true);
            self.warn(
                index,
                &format!("no length goes with it, so it gets {count} bytes and a zero"),
            );
        }
    }
}

/// Whether several enumerators are single bits, and the others are made of those.
fn are_bits(enumerators: &[(String, i64)]) -> bool {
    let values = || enumerators.iter().map(|&(_, value)| value);
    let bits = values().filter(|value| value.count_ones() == 1).fold(0, |all, bit| all | bit);
    let counts_up = values().count() > 3 && values().zip(0..).all(|(value, place)| value == place);
    bits.count_ones() > 1 && values().all(|value| value & !bits == 0) && !counts_up
}
