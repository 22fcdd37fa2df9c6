//! Decides which parameters, or members, belong together: a pointer and its length above all.

mod formulas;
mod pairs;
mod signs;

pub use self::signs::is_length_pointer;
use self::signs::{is_index, is_number, is_plural};
use crate::formula::Formula;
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
    /// Whether `size` counts bytes, whatever it is called.
    pub is_exact: bool,
    /// Further pointers to as many elements.
    pub others: Vec<usize>,
}

/// A pointer to as many elements as several integers make.
pub struct Computed {
    pub block: usize,
    pub formula: Formula,
    /// Whether that is only meant to be enough.
    pub is_guess: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Alone,
    /// It needs no guess.
    Given,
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
    pub computed: Vec<Computed>,
}

impl<'a> Layout<'a> {
    /// Goes from the surest signs to the weakest.
    pub fn new(slots: &'a [Slot], scope: Scope) -> Self {
        let role = |slot: &Slot| if slot.given.is_some() { Role::Given } else { Role::Alone };
        let roles = slots.iter().map(role).collect();
        let mut layout = Self { slots, scope, roles, groups: Vec::new(), computed: Vec::new() };
        layout.follow_contracts();
        layout.pair_stated();
        layout.pair_ends();
        layout.pair(|block, size| names::is_named_after(&slots[size].name, &slots[block].name));
        layout.pair_sides();
        layout.pair_in_order();
        layout.pair_by_direction();
        layout.pair_by_place();
        layout.add_offsets();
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
                Kind::Opaque(_) | Kind::Jump => false,
                _ if uses.as_path || self.slots[index].stated.is_some() => false,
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
