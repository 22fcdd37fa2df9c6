//! The rules that give a block a length which is more than one integer.

use super::signs::{is_index, is_number};
use super::{Computed, Layout, Role, Scope};
use crate::formula::Formula;
use crate::names;
use crate::types::{Fate, Stated};
use crate::uses::MAX_STRIDE;

impl Layout<'_> {
    fn compute(&mut self, block: usize, formula: Formula, is_guess: bool) {
        for (place, slot) in self.slots.iter().enumerate() {
            if place == block || formula.names().any(|(name, _)| name == slot.name) {
                self.roles[place] = Role::InGroup;
            }
        }
        self.computed.push(Computed { block, formula, is_guess });
    }

    /// The sizes that the user has stated.
    pub(super) fn follow_contracts(&mut self) {
        let slots = self.slots;
        let stated = slots.iter().enumerate().filter_map(|(block, slot)| match &slot.stated {
            Some(Stated::Formula(formula)) if slot.given.is_none() => Some((block, formula)),
            _ => None,
        });
        // An integer that is in a formula stays small, and so cannot be a plain length too.
        let (plain, others): (Vec<_>, Vec<_>) = stated.partition(|it| it.1.single().is_some());
        for (block, formula) in others.into_iter().chain(plain) {
            let size = slots.iter().position(|slot| Some(&*slot.name) == formula.single());
            match size.filter(|&size| self.roles[size] == Role::Alone) {
                Some(size) => self.join(block, size, true),
                None => self.compute(block, formula.clone(), false),
            }
        }
    }

    /// `pixels, width, height`. The function's own factors say how many bytes a pixel has.
    pub(super) fn pair_sides(&mut self) {
        for block in self.blocks() {
            let is_free = |index: usize| {
                self.roles.get(index) == Some(&Role::Alone) && is_number(&self.slots[index])
            };
            let slot = &self.slots[block];
            let Some(element) = slot.ty.target() else { continue };
            let is_flat = !element.is_character() && element.element().is_none();
            let name = |index: usize| &*self.slots[index].name;
            let first =
                [Some(block + 1), block.checked_sub(2)].into_iter().flatten().find(|&one| {
                    (is_flat && is_free(one) && is_free(one + 1))
                        && names::are_sides(name(one), name(one + 1))
                        && (element.is_byte() || !names::is_room(name(one)))
                        && (element.is_byte() || !names::is_room(name(one + 1)))
                });
            let Some(first) = first else { continue };
            let sides = [name(first), name(first + 1)];
            let has_pixels = element.is_byte() && !sides.iter().any(|side| names::is_room(side));
            let is_guess = has_pixels && slot.uses.fate.has(Fate::PASSED_ON);
            let factor = match (is_guess, has_pixels) {
                (true, _) => MAX_STRIDE as u64,
                (false, true) => slot.uses.stride.max(1),
                (false, false) => 1,
            };
            self.compute(block, Formula::product(&sides, factor), is_guess);
        }
    }

    /// `buffer, offset, length`, where the function adds the offset and does not check it.
    pub(super) fn add_offsets(&mut self) {
        let slots = self.slots;
        for offset in if self.scope == Scope::Parameters { self.alone() } else { Vec::new() } {
            let slot = &slots[offset];
            let is_offset =
                is_index(slots, offset) && slot.uses.as_addend && !names::is_upper(&slot.name);
            let group = self.groups.iter().position(|group| {
                (group.block + 1, group.size) == (offset, offset + 1)
                    && group.others.is_empty()
                    && is_number(&slots[group.size])
                    && !slot.is_compared_with(group.size)
            });
            if let Some(group) = group.filter(|_| is_offset).map(|it| self.groups.remove(it)) {
                self.compute(
                    group.block,
                    Formula::sum(&[&slot.name, &slots[group.size].name]),
                    false,
                );
            }
        }
    }
}
