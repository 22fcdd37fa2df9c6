//! The rules that give a block its length.

use super::signs::{
    follows_result, is_index, is_length, is_length_pointer, is_number, is_plural, rank,
};
use super::{Group, Layout, Role, Scope};
use crate::names;
use crate::types::{Extent, Fate, Kind, Slot, Type};

impl Layout<'_> {
    /// Joins each block with the first integer that `fits` it. A capacity comes before a count.
    pub(super) fn pair(&mut self, fits: impl Fn(usize, usize) -> bool) {
        for block in self.blocks() {
            let holds_pointers =
                self.slots[block].ty.element().is_some_and(|e| e.target().is_some());
            let mut sizes = self.alone();
            sizes.retain(|&size| {
                let slot = &self.slots[size];
                let is_behind_pointer = self.scope == Scope::Parameters
                    && is_length_pointer(slot)
                    && !holds_pointers
                    && !follows_result(self.slots, size)
                    && slot.uses.fate.has(Fate::LOADED);
                (is_number(slot) || is_behind_pointer) && fits(block, size)
            });
            if let Some(size) = sizes.into_iter().min_by_key(|&size| rank(&self.slots[size])) {
                self.join(block, size, false);
            }
        }
    }

    pub(super) fn join(&mut self, block: usize, size: usize, is_exact: bool) {
        let is_fixed = match self.slots[block].ty.kind {
            Kind::Array(_, Extent::Fixed(_)) => true,
            Kind::Array(..) => self.scope != Scope::Parameters,
            _ => false,
        };
        if is_fixed {
            self.roles[size] = Role::Within(block);
        } else {
            (self.roles[block], self.roles[size]) = (Role::InGroup, Role::InGroup);
            self.groups.push(Group { block, size, is_exact, others: Vec::new() });
        }
    }

    /// `int values[n]`.
    pub(super) fn pair_stated(&mut self) {
        for (block, slot) in self.slots.iter().enumerate() {
            let Kind::Array(_, Extent::Variable { names, is_plain: true }) = &slot.ty.kind else {
                continue;
            };
            let is_named = |slot: &Slot| names.last() == Some(&slot.name) && is_number(slot);
            let Some(size) = self.slots.iter().position(is_named) else { continue };
            match self.groups.iter_mut().find(|group| group.size == size) {
                Some(group) => {
                    group.others.push(block);
                    self.roles[block] = Role::InGroup;
                }
                None => self.join(block, size, false),
            }
        }
    }

    /// `const char *begin, const char *end`.
    pub(super) fn pair_ends(&mut self) {
        for start in self.blocks() {
            let target = |index: usize| Some(&self.slots.get(index)?.ty.target()?.name);
            if target(start).is_some()
                && target(start) == target(start + 1)
                && self.roles[start] == Role::Alone
                && self.slots[start + 1].ty.target().is_some_and(|one| {
                    matches!(one.kind, Kind::Void | Kind::Integer(_) | Kind::Scalar(_))
                        || self.scope == Scope::Parameters
                            && names::is_start(&self.slots[start].name)
                })
                && names::is_end(&self.slots[start + 1].name)
            {
                (self.roles[start], self.roles[start + 1]) = (Role::Start(start + 1), Role::End);
            }
        }
    }

    /// `source, dest, source_size, dest_size`.
    pub(super) fn pair_in_order(&mut self) {
        let (slots, blocks) = (self.slots, self.blocks());
        for run in blocks.chunk_by(|one, next| one + 1 == *next).filter(|run| run.len() > 1) {
            let sizes = run.iter().map(|block| block + run.len());
            let is_size = |size: usize| {
                self.roles.get(size) == Some(&Role::Alone)
                    && is_number(&slots[size])
                    && is_length(&slots[size])
                    && !is_index(slots, size)
            };
            // Beside other bytes, `const char *` is more likely a name.
            let has_name = run.iter().any(|&it| {
                let target = |place: usize| slots[place].ty.target();
                target(it).is_some_and(|it| it.is_character() && it.is_const)
                    && !slots[it].uses.as_array
                    && run.iter().any(|&other| !target(other).is_some_and(Type::is_character))
            });
            let are_bytes =
                !has_name && run.iter().all(|&it| slots[it].ty.target().is_some_and(Type::is_byte));
            if self.scope == Scope::Parameters && are_bytes && sizes.clone().all(is_size) {
                run.iter().zip(sizes).for_each(|(&block, size)| self.join(block, size, true));
            }
        }
    }

    /// `source, dest, packed_size, dest_size` once `dest` has its size, and `source, dest, input_size`.
    pub(super) fn pair_by_direction(&mut self) {
        let slots = self.slots;
        for block in if self.scope == Scope::Parameters { self.blocks() } else { Vec::new() } {
            let Some(element) = slots[block].ty.target().filter(|it| it.is_byte()) else {
                continue;
            };
            let is_parallel = |size: usize| {
                self.groups.iter().any(|other| {
                    other.block.abs_diff(block) == 1
                        && other.size > other.block + 1
                        && other.size + block == size + other.block
                })
            };
            let is_read = |size: usize| {
                element.is_const
                    && names::is_input(&slots[block].name)
                    && names::is_input(&slots[size].name)
            };
            let size = self.alone().into_iter().find(|&size| {
                is_number(&slots[size])
                    && is_length(&slots[size])
                    && !is_index(slots, size)
                    && (is_parallel(size) || is_read(size))
            });
            if let Some(size) = size {
                self.join(block, size, true);
            }
        }
    }

    pub(super) fn pair_by_place(&mut self) {
        let (slots, blocks) = (self.slots, self.blocks());
        let is_writable = |&index: &usize| {
            slots[index].ty.target().is_some_and(|target| target.is_byte() && !target.is_const)
        };
        let has_writable = blocks.iter().any(is_writable);
        let is_member = self.scope != Scope::Parameters;
        // Plain lengths that stand beside no block, as `n` does in `values, limit, n`.
        let mut spare = self.alone();
        spare.retain(|&size| {
            let name = &slots[size].name;
            is_number(&slots[size])
                && names::is_generic(name)
                && !names::is_weak_length(name)
                && blocks.iter().all(|block| block.abs_diff(size) > 1)
        });
        let may_measure = |block: usize, size: usize| {
            let is_filled = is_writable(&block) || names::is_output(&slots[block].name);
            let is_room = is_filled && names::is_capacity(&slots[size].name);
            let is_weak = names::is_weak_length(&slots[size].name) && !is_room;
            if !is_member && (is_index(slots, size) || (is_weak && !spare.is_empty())) {
                return false;
            }
            let (block, size) = (&slots[block], &slots[size]);
            let is_input_text = block.ty.element().is_some_and(|e| e.is_character() && e.is_const);
            let is_for_another =
                names::is_capacity(&size.name) || (has_writable && names::is_room(&size.name));
            is_length(size)
                && !(is_input_text && is_for_another)
                && (!is_member || is_plural(block))
        };
        let is_generic = |size: usize| names::is_generic(&slots[size].name);
        // Structs come second, since a pointer to one is more often a handle than an array.
        let is_plain = |block: usize| {
            let is_struct =
                slots[block].ty.element().is_some_and(|e| matches!(e.kind, Kind::Struct(_)));
            !is_struct || slots[block].uses.as_array
        };
        if is_member && blocks.iter().filter(|&&block| is_plural(&slots[block])).count() == 1 {
            self.pair(|block, size| may_measure(block, size) && is_generic(size));
        }
        let first_length = self.alone().into_iter().find(|&size| is_length(&slots[size]));
        let lengths_lead = first_length < blocks.iter().copied().find(|&block| is_plain(block));
        for structs_too in [false, true] {
            for leads in [lengths_lead, !lengths_lead] {
                self.pair(|block, size| {
                    // `length, type, data`.
                    let is_heading =
                        names::is_label(&slots[block].name) && blocks.contains(&(block + 1));
                    let is_next =
                        if leads { size + 1 == block && !is_heading } else { block + 1 == size };
                    is_next && may_measure(block, size) && (structs_too || is_plain(block))
                });
            }
            self.pair(|block, size| {
                let is_text =
                    slots[block].ty.element().is_some_and(|e| e.is_character() && e.is_const);
                let is_sure = !is_text || slots[block].uses.as_array;
                may_measure(block, size)
                    && is_generic(size)
                    && is_plain(block)
                    && is_sure
                    && is_number(&slots[size])
            });
        }
        self.pair(|block, size| {
            let Some(element) = slots[block].ty.target() else { return false };
            let needs_one = slots[block].uses.as_array || (element.is_byte() && element.is_const);
            let is_beside = block + 1 == size || (block == size + 1 && size == 0);
            needs_one
                && is_beside
                && !element.is_character()
                && !names::is_position(&slots[size].name)
                && !is_index(slots, size)
                && !names::is_fixed_size(&slots[block].name)
        });
    }

    /// `data, length, capacity`: the block is as long as the capacity says.
    pub(super) fn prefer_capacities(&mut self) {
        for number in
            (0..self.groups.len()).filter(|_| self.scope != Scope::Parameters).collect::<Vec<_>>()
        {
            let Group { block, size, .. } = self.groups[number];
            let better = self.alone().into_iter().find(|&other| {
                let slot = &self.slots[other];
                let is_near = other.abs_diff(size) == 1 || other.abs_diff(block) == 1;
                is_near
                    && is_number(slot)
                    && names::is_generic(&slot.name)
                    && rank(slot) < rank(&self.slots[size])
            });
            if let Some(other) = better {
                (self.roles[size], self.roles[other]) = (Role::Within(block), Role::InGroup);
                self.groups[number].size = other;
            }
        }
    }

    /// `a, b, n`.
    pub(super) fn share(&mut self) {
        for block in self.blocks() {
            let slot = &self.slots[block];
            let Some(element) = slot.ty.element() else { continue };
            let is_array = match (self.scope, &slot.ty.kind) {
                (_, Kind::Array(_, Extent::Fixed(_))) => false,
                (Scope::Members(_), kind) => {
                    matches!(kind, Kind::Pointer(_)) && is_plural(slot) && !element.is_character()
                }
                _ if names::is_output(&slot.name) || names::is_fixed_size(&slot.name) => false,
                _ if slot.uses.as_string => false,
                _ if element.is_character() => slot.uses.as_array,
                _ => slot.uses.as_array || (element.is_const && !slot.uses.as_object),
            };
            let is_alike = |group: &&mut Group| {
                let other = self.slots[group.block].ty.element();
                let is_generic = !names::is_named_after(
                    &self.slots[group.size].name,
                    &self.slots[group.block].name,
                );
                is_generic
                    && other.is_some_and(|other| {
                        other.name == element.name
                            || (self.scope != Scope::Parameters && !element.is_byte())
                    })
            };
            if let Some(group) = self.groups.iter_mut().find(is_alike).filter(|_| is_array) {
                group.others.push(block);
                self.roles[block] = Role::InGroup;
            }
        }
    }
}
