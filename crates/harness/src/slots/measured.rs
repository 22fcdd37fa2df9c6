//! Blocks that come with a length, and those lengths.

use super::{List, SIDE, zeroed};
use crate::layout::{Computed, Group};
use crate::names;
use crate::types::{Extent, Kind, Type};
use crate::values::{pointer_to, terminated, unused};

/// The most that a number is which is added to a length.
const OFFSET: u64 = 256;

impl List<'_, '_> {
    /// Hands the `size_t` variable of a length on to its slot.
    fn pass_count(&mut self, index: usize) {
        let (ty, count) = (&self.slots[index].ty, self.variables[index].clone());
        match ty.target() {
            _ if self.is_member() => self.set(index, Ok(count)),
            Some(target) if self.writer.is_sequence => {
                self.passed[index] = format!("slalom_cell({}, {count})", target.name)
            }
            Some(target) if target.name == "size_t" => self.passed[index] = format!("&{count}"),
            Some(target) => self.passed[index] = format!("&({}){{{count}}}", target.name),
            None if ty.name != "size_t" => self.passed[index] = format!("({}){count}", ty.name),
            None => {}
        }
    }

    fn count(&mut self, index: usize, least: u64, most: impl std::fmt::Display) {
        self.lines
            .push(format!("size_t {} = slalom_urange({least}, {most});", self.variables[index]));
    }

    pub(super) fn group(&mut self, group: &Group) {
        let (block, size) = (&self.slots[group.block], &self.slots[group.size]);
        let Some(element) = block.ty.element() else { return };
        let most = self.writer.most(element, self.is_member()).min(size.greatest());
        let count = self.variables[group.size].clone();
        let is_output = !self.is_member() && !element.is_const && names::is_output(&block.name);
        let is_capacity = self.is_member() && names::is_capacity(&size.name);
        let is_stated = matches!(block.ty.kind, Kind::Array(_, Extent::Variable { .. }));
        let is_named =
            !names::is_weak_length(&size.name) || names::is_named_after(&size.name, &block.name);
        if !is_named && !is_stated {
            let guess = format!("taken for the length of `{}`, by its place alone", block.name);
            self.warn(group.size, &guess);
        }
        if element.is_byte() && !is_output && !is_capacity {
            self.bytes(group, element, most);
        } else {
            let may_be_single = !element.is_byte()
                && !element.is_const
                && !block.uses.as_array
                && !self.is_member();
            let least = may_be_single
                || is_capacity
                || is_stated
                || block.name == "argv"
                || block.uses.as_object;
            self.count(group.size, u64::from(least).min(most), most);
            self.elements(group.block, &count, is_output);
        }
        self.pass_count(group.size);
        for &other in &group.others {
            match self.slots[other]
                .ty
                .element()
                .is_some_and(|one| one.is_character() && one.is_byte())
            {
                true => self.set(other, Ok(terminated(&count))),
                false => self.elements(other, &count, false),
            }
        }
        (self.counts[group.block], self.counts[group.size]) = (Some(count), Some(String::new()));
    }

    /// A block whose length is a formula, and the integers in that.
    pub(super) fn computed(&mut self, Computed { block, formula, .. }: &Computed) {
        let slots = self.slots;
        let place = |name: &str| slots.iter().position(|slot| slot.name == name);
        let count =
            formula.text(|name| place(name).map_or("0".into(), |at| self.variables[at].clone()));
        for (name, is_side) in formula.names() {
            let is_open = |&at: &usize| self.counts[at].is_none() && slots[at].given.is_none();
            let Some(index) = place(name).filter(is_open) else { continue };
            let (least, most) = if is_side { (1, SIDE) } else { (0, OFFSET) };
            self.count(index, least, most.min(self.slots[index].greatest()));
            self.pass_count(index);
            self.counts[index] = Some(String::new());
        }
        let (slot, count) =
            (&self.slots[*block], if formula.is_sum() { format!("({count})") } else { count });
        let is_const = slot.ty.element().is_some_and(|element| element.is_const);
        self.elements(
            *block,
            &count,
            !self.is_member() && !is_const && names::is_output(&slot.name),
        );
        self.counts[*block] = Some(count);
    }

    /// Bytes and their number. They get a terminator wherever the function may count on one.
    fn bytes(&mut self, group: &Group, element: &Type, most: u64) {
        let (block, size) = (&self.slots[group.block], &self.slots[group.size]);
        let (count, place) = (self.variables[group.size].clone(), self.place(group.block));
        let is_byte_count = names::is_named_after(&size.name, &block.name)
            || size.ty.name == "size_t"
            || group.is_exact
            || (names::is_byte_count(&size.name)
                && size.name != "n"
                && (names::is_generic(&size.name) || size.name.to_lowercase().contains("len")));
        let may_be_result = size.ty.target().is_some() && element.is_const;
        let is_text = element.is_character() && (!is_byte_count || may_be_result);
        if !block.uses.as_string && !is_text {
            self.lines.push(format!("size_t {count};"));
            return self.set(group.block, Ok(format!("slalom_buffer(&{count}, {most})")));
        }
        let is_room = !element.is_const && names::is_room(&size.name);
        let string = self.writer.string(element, most.saturating_sub(is_room.into()));
        self.set(group.block, string);
        let cast = if element.is_character() { "" } else { "(const char *)" };
        let length =
            format!("__builtin_strlen({cast}{place}){}", if is_room { " + 1" } else { "" });
        match is_byte_count || is_room || may_be_result {
            true => self.lines.push(format!("size_t {count} = {length};")),
            // A zero stands for all of the string, so that its bytes count from the start.
            false => {
                self.lines.push(format!("size_t {count} = {length} - slalom_urange(0, {length});"))
            }
        }
    }

    /// Points a slot at `count` elements, which are searched unless they are only for output.
    fn elements(&mut self, index: usize, count: &str, is_output: bool) {
        let slot = &self.slots[index];
        let Some(element) = slot.ty.element() else { return };
        let value = if is_output
            && matches!(element.kind, Kind::Void | Kind::Integer(_) | Kind::Scalar(_))
        {
            Ok(zeroed(element, count))
        } else if self.writer.leads_back(element, self.scope) {
            return self.recursive_elements(index, element, count);
        } else if slot.name == "argv" {
            let block = self.writer.block(element, &format!("{count} + 1"));
            let is_made = block.is_ok();
            self.set(index, block);
            let end = format!("(({}){})[{count}] = NULL;", pointer_to(element), self.place(index));
            return self.lines.extend(is_made.then_some(end));
        } else {
            self.writer.block(element, count)
        };
        if value.is_err() && self.is_member() && self.variables.iter().any(|one| one == count) {
            self.lines.push(format!("{count} = 0;"));
        }
        self.set(index, value);
    }

    /// Children, of which there are none once the input has had its share.
    fn recursive_elements(&mut self, index: usize, element: &Type, count: &str) {
        if let Ok(another) = self.writer.another() {
            let first = count.split(' ').next().unwrap_or(count);
            self.lines.push(format!("if (!{another}) {first} = 0;"));
        }
        let block = self.writer.block(element, count);
        self.set(index, block);
    }

    pub(super) fn within(&mut self, index: usize, block: usize) {
        let slot = &self.slots[index];
        let is_position = names::is_position(&slot.name);
        let most = match (&self.slots[block].ty.kind, &self.counts[block]) {
            (_, Some(count)) if is_position && names::is_capacity(count) => format!("{count} - 1"),
            (_, Some(count)) => count.clone(),
            (Kind::Array(element, Extent::Fixed(count)), _) => {
                let most = count.saturating_sub((is_position || element.is_character()).into());
                if names::is_capacity(&slot.name) && self.is_member() {
                    return self.set(index, Ok(most.min(slot.greatest()).to_string()));
                }
                most.min(slot.greatest()).to_string()
            }
            _ => return self.set(index, Ok("0".into())),
        };
        if slot.ty.target().is_some() {
            self.count(index, 0, most);
            return self.pass_count(index);
        }
        let mut value = format!("slalom_urange(0, {most})");
        let holds_links = matches!(&self.slots[block].ty.kind, Kind::Array(element, _) if self.writer.leads_back(element, self.scope));
        if holds_links
            && !is_position
            && self.counts[block].is_none()
            && let Ok(another) = self.writer.another()
        {
            value = format!("{another} ? {value} : 0");
            self.counts[block] = Some(format!("(size_t){}", self.place(index)));
        }
        self.set(index, Ok(value));
    }

    /// Pointers to the start and to the end of a block.
    pub(super) fn span(&mut self, start: usize, end: usize) {
        let Some(element) = self.slots[start].ty.element() else { return };
        let count = unused("length", |name| {
            self.variables.iter().any(|one| one == name)
                || self.counts.iter().flatten().any(|one| one == name)
        });
        let most = self.writer.most(element, self.is_member());
        if element.is_byte() {
            self.lines.push(format!("size_t {count};"));
            self.set(start, Ok(format!("slalom_buffer(&{count}, {most})")));
        } else {
            self.lines.push(format!("size_t {count} = slalom_urange(0, {most});"));
            self.elements(start, &count, false);
        }
        self.set(end, Ok(format!("{} + {count}", self.place(start))));
        self.counts[start] = Some(count);
    }
}
