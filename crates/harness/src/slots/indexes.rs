//! Parameters that are places in a block.

use super::List;
use crate::layout::Role;
use crate::names;
use crate::types::{Extent, Kind};

impl List<'_, '_> {
    /// Keeps each index inside its block, and `hi` at or after `lo` unless the function checks that.
    pub(super) fn indexes(&mut self, roles: &[Role]) {
        for (index, &role) in roles.iter().enumerate() {
            let Role::Index(block) = role else { continue };
            let slot = &self.slots[index];
            let lower = index.checked_sub(1).filter(|&lower| {
                roles[lower] == role && names::is_upper(&slot.name) && !slot.is_compared_with(lower)
            });
            let first = lower.map_or("0".into(), |lower| self.place(lower));
            let last = self.last_place(block);
            let name = &self.slots[block].name;
            self.warn(index, &format!("it seems to be a place in `{name}`, so it stays inside"));
            self.set(index, Ok(format!("slalom_urange({first}, {last})")));
        }
    }

    /// An expression for the greatest index of a block that has been made.
    fn last_place(&mut self, block: usize) -> String {
        let slot = &self.slots[block];
        if let Some(count) = &self.counts[block] {
            let assumption = format!("slalom_assume({count} > 0);");
            if !self.lines.contains(&assumption) {
                self.lines.push(assumption);
            }
            return format!("{count} - 1");
        }
        let count = match (&slot.ty.kind, slot.ty.element()) {
            (Kind::Array(_, Extent::Fixed(count)), _) => *count,
            (_, Some(element))
                if element.is_byte() && names::is_output(&slot.name) && !element.is_const =>
            {
                self.writer.most(element, true)
            }
            (_, Some(element)) if slot.is_string() && element.is_byte() => {
                return format!("__builtin_strlen((const char *){})", self.place(block));
            }
            (_, Some(element)) => self.writer.most(element, element.is_byte()),
            (_, None) => 1,
        };
        count.saturating_sub(1).to_string()
    }
}
