//! Decides which parameters, or members, belong together: a pointer and its length above all.

use crate::names;
use crate::types::{Extent, Kind, Slot};

/// Where a list of slots comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Parameters,
    /// The struct with this number.
    Members(usize),
}

/// A pointer, and the integer that says how many elements it points at.
pub struct Group {
    pub block: usize,
    pub size: usize,
    /// Another integer that `size` is multiplied by.
    pub side: Option<usize>,
    /// Further pointers to as many elements.
    pub others: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Alone,
    InGroup,
    /// A count or a position in this block or array.
    Within(usize),
    /// A parameter that is a place in this block.
    Index(usize),
    /// A pointer to the start of some elements, and the slot that points past the last.
    Start(usize),
    End,
}

pub struct Layout<'a> {
    slots: &'a [Slot],
    scope: Scope,
    pub roles: Vec<Role>,
    pub groups: Vec<Group>,
}

impl<'a> Layout<'a> {
    /// Goes from the surest signs to the weakest.
    pub fn new(slots: &'a [Slot], scope: Scope) -> Self {
        let roles = vec![Role::Alone; slots.len()];
        let mut layout = Self { slots, scope, roles, groups: Vec::new() };
        layout.pair_stated();
        layout.pair_ends();
        layout.pair(|block, size| names::is_named_after(&slots[size].name, &slots[block].name));
        layout.pair_sides();
        layout.pair_by_place();
        layout.prefer_capacities();
        layout.share();
        layout.bound_indexes();
        layout.bound_the_rest();
        layout
    }

    /// The slots that may yet be given a role.
    fn alone(&self) -> Vec<usize> {
        // Beside `min`, or in a struct, `max` is a value like any other.
        let has_limits =
            self.scope != Scope::Parameters || self.slots.iter().any(|one| one.name == "min");
        let is_limit =
            |index: usize| has_limits && ["max", "limit"].contains(&&*self.slots[index].name);
        (0..self.slots.len())
            .filter(|&index| self.roles[index] == Role::Alone && !is_limit(index))
            .collect()
    }

    /// The pointers and arrays that are still alone, and could have a length.
    fn blocks(&self) -> Vec<usize> {
        let mut blocks = self.alone();
        blocks.retain(|&index| {
            let Slot { ty, uses, name, .. } = &self.slots[index];
            ty.element().is_some_and(|element| match element.kind {
                Kind::Callback(_) | Kind::File | Kind::Unknown(_) => false,
                _ if uses.as_path => false,
                Kind::Void => !names::is_context(name),
                _ if uses.as_single => false,
                Kind::Struct(number) if self.scope == Scope::Members(number) => {
                    names::is_collection(name)
                }
                Kind::Struct(_) => uses.as_array || !uses.as_object,
                Kind::Integer(_) => !is_length_pointer(&self.slots[index]),
                _ => true,
            })
        });
        blocks
    }

    /// Joins each block with the first integer that `fits` it. A capacity comes before a count.
    fn pair(&mut self, fits: impl Fn(usize, usize) -> bool) {
        for block in self.blocks() {
            let holds_pointers =
                self.slots[block].ty.element().is_some_and(|e| e.target().is_some());
            let mut sizes = self.alone();
            sizes.retain(|&size| {
                let slot = &self.slots[size];
                let is_behind_pointer =
                    self.scope == Scope::Parameters && is_length_pointer(slot) && !holds_pointers;
                (is_number(slot) || is_behind_pointer) && fits(block, size)
            });
            if let Some(size) = sizes.into_iter().min_by_key(|&size| rank(&self.slots[size])) {
                self.join(block, size, None);
            }
        }
    }

    fn join(&mut self, block: usize, size: usize, side: Option<usize>) {
        let is_fixed = match self.slots[block].ty.kind {
            Kind::Array(_, Extent::Fixed(_)) => true,
            Kind::Array(..) => self.scope != Scope::Parameters,
            _ => false,
        };
        if is_fixed {
            for index in side.into_iter().chain([size]) {
                self.roles[index] = Role::Within(block);
            }
        } else {
            for index in side.into_iter().chain([block, size]) {
                self.roles[index] = Role::InGroup;
            }
            self.groups.push(Group { block, size, side, others: Vec::new() });
        }
    }

    /// `int values[n]`.
    fn pair_stated(&mut self) {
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
                None => self.join(block, size, None),
            }
        }
    }

    /// `const char *begin, const char *end`.
    fn pair_ends(&mut self) {
        for start in self.blocks() {
            let target = |index: usize| Some(&self.slots.get(index)?.ty.target()?.name);
            if target(start).is_some()
                && target(start) == target(start + 1)
                && self.roles[start] == Role::Alone
                && self.slots[start + 1].ty.target().is_some_and(|one| {
                    matches!(one.kind, Kind::Void | Kind::Integer(_) | Kind::Scalar(_))
                })
                && names::is_end(&self.slots[start + 1].name)
            {
                (self.roles[start], self.roles[start + 1]) = (Role::Start(start + 1), Role::End);
            }
        }
    }

    /// `pixels, width, height`.
    fn pair_sides(&mut self) {
        for block in self.blocks() {
            let is_free = |index: usize| {
                self.roles.get(index) == Some(&Role::Alone) && is_number(&self.slots[index])
            };
            let Some(element) = self.slots[block].ty.target() else { continue };
            let is_flat = !element.is_character() && element.element().is_none();
            let first =
                [Some(block + 1), block.checked_sub(2)].into_iter().flatten().find(|&one| {
                    (is_flat && is_free(one) && is_free(one + 1))
                        && names::are_sides(&self.slots[one].name, &self.slots[one + 1].name)
                        && (element.is_byte() || !names::is_room(&self.slots[one].name))
                        && (element.is_byte() || !names::is_room(&self.slots[one + 1].name))
                });
            if let Some(first) = first {
                self.join(block, first, Some(first + 1));
            }
        }
    }

    fn pair_by_place(&mut self) {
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
                    let is_next = if leads { size + 1 == block } else { block + 1 == size };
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
    fn prefer_capacities(&mut self) {
        for number in
            (0..self.groups.len()).filter(|_| self.scope != Scope::Parameters).collect::<Vec<_>>()
        {
            let Group { block, size, side: None, .. } = self.groups[number] else { continue };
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
    fn share(&mut self) {
        for block in self.blocks() {
            let slot = &self.slots[block];
            let Some(element) = slot.ty.element() else { continue };
            let is_array = match (self.scope, &slot.ty.kind) {
                (_, Kind::Array(_, Extent::Fixed(_))) => false,
                (Scope::Members(_), kind) => {
                    matches!(kind, Kind::Pointer(_)) && is_plural(slot) && !element.is_character()
                }
                _ if names::is_output(&slot.name) || names::is_fixed_size(&slot.name) => false,
                _ if element.is_character() => slot.uses.as_array && !slot.uses.as_string,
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

    /// `values, lo, hi`. An index that the function compares with the length is left to it.
    fn bound_indexes(&mut self) {
        let slots = self.slots;
        let is_indexed = |&block: &usize| {
            slots[block].uses.as_array
                && !slots[block].uses.as_path
                && matches!(self.roles[block], Role::Alone | Role::InGroup)
                && !matches!(slots[block].ty.kind, Kind::Array(_, Extent::Variable { .. }))
                && slots[block].ty.element().is_some_and(|e| e.is_byte() || !e.is_character())
        };
        let blocks: Vec<_> = (0..slots.len()).filter(is_indexed).collect();
        for index in self.alone().into_iter().filter(|_| self.scope == Scope::Parameters) {
            let before = blocks.iter().rfind(|&&block| block < index);
            let Some(&block) = before.or(blocks.first()) else { return };
            let is_checked = self.groups.iter().any(|one| slots[index].is_compared_with(one.size));
            if is_index(slots, index) && !is_checked {
                self.roles[index] = Role::Index(block);
            }
        }
    }

    /// Keeps the other counts, and a struct's positions, inside the nearest block.
    fn bound_the_rest(&mut self) {
        let is_member = self.scope != Scope::Parameters;
        let arrays = (0..self.slots.len()).filter(|&index| {
            let slot = &self.slots[index];
            is_member && matches!(slot.ty.kind, Kind::Array(..)) && is_plural(slot)
        });
        let blocks: Vec<_> = self.groups.iter().map(|group| group.block).chain(arrays).collect();
        for index in self.alone().into_iter().filter(|&index| is_number(&self.slots[index])) {
            let name = &self.slots[index].name;
            let is_generic = names::is_generic(name);
            let is_bounded = match is_member {
                true => is_generic || names::is_position(name),
                false => is_generic && names::is_byte_count(name) && name != "n",
            };
            let named =
                blocks.iter().find(|&&one| names::is_named_after(name, &self.slots[one].name));
            let nearest = blocks.iter().min_by_key(|&&block| block.abs_diff(index));
            if let Some(&block) = named.or(nearest.filter(|_| is_bounded)) {
                self.roles[index] = Role::Within(block);
            }
        }
    }
}

/// Orders lengths by how likely each is to tell the size of the whole block.
fn rank(slot: &Slot) -> (bool, bool) {
    (!names::is_capacity(&slot.name), !names::is_room(&slot.name))
}

fn is_number(slot: &Slot) -> bool {
    slot.ty.integer().is_some() && !slot.ty.is_character()
}

/// Whether it is named like a place in a block, or is a subscript and not named like a length.
fn is_index(slots: &[Slot], index: usize) -> bool {
    let slot = &slots[index];
    // Alone, `left` counts what remains.
    let is_rest = slot.name == "left" && !slots.iter().any(|one| one.name == "right");
    let is_subscript = slot.uses.as_subscript && !is_length_name(slot);
    is_number(slot) && !is_rest && (names::is_index(&slot.name) || is_subscript)
}

fn is_length_name(slot: &Slot) -> bool {
    names::measured(&slot.name).is_some()
}

/// `size_t *length`.
pub fn is_length_pointer(slot: &Slot) -> bool {
    let is_wide = slot.ty.target().is_some_and(|one| one.integer().is_some() && !one.is_byte());
    is_wide && !slot.uses.as_array && is_length_name(slot) && names::is_byte_count(&slot.name)
}

fn is_length(slot: &Slot) -> bool {
    is_length_name(slot) || (slot.ty.name == "size_t" && !names::is_position(&slot.name))
}

/// Whether a member may hold a varying number of things, as a name or a single struct does not.
fn is_plural(slot: &Slot) -> bool {
    match (&slot.ty.kind, slot.ty.element()) {
        (_, Some(element)) if element.is_character() => !names::is_label(&slot.name),
        (Kind::Pointer(target), _) if matches!(target.kind, Kind::Struct(_)) => {
            names::is_collection(&slot.name)
        }
        _ => true,
    }
}
