//! What a slot's name, type and uses suggest that it is.

use crate::names;
use crate::types::{Kind, Slot};

/// Orders lengths by how likely each is to tell the size of the whole block.
pub fn rank(slot: &Slot) -> (bool, bool) {
    (!names::is_capacity(&slot.name), !names::is_room(&slot.name))
}

pub fn is_number(slot: &Slot) -> bool {
    slot.ty.integer().is_some() && !slot.ty.is_character()
}

/// Whether it is named like a place in a block, or is a subscript and not named like a length.
pub fn is_index(slots: &[Slot], index: usize) -> bool {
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

/// Whether it is the length in `unsigned char **out, size_t *out_size`.
pub fn follows_result(slots: &[Slot], index: usize) -> bool {
    let before = index.checked_sub(1).and_then(|it| slots[it].ty.target());
    before.is_some_and(|it| it.target().is_some())
}

pub fn is_length(slot: &Slot) -> bool {
    is_length_name(slot) || (slot.ty.name == "size_t" && !names::is_position(&slot.name))
}

/// Whether a member may hold a varying number of things, as a name or a single struct does not.
pub fn is_plural(slot: &Slot) -> bool {
    match (&slot.ty.kind, slot.ty.element()) {
        (_, Some(element)) if element.is_character() => !names::is_label(&slot.name),
        (Kind::Pointer(target), _) if matches!(target.kind, Kind::Struct(_)) => {
            names::is_collection(&slot.name)
        }
        _ => true,
    }
}
