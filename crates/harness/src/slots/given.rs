//! Slots whose values are not guessed: objects, descriptors, and what a contract or a macro says.

use super::List;
use crate::types::{Fate, Given, Role, declaration, id_of};

impl List<'_, '_> {
    /// The object that the call is about comes first, since the others are picked to go with it.
    pub(super) fn given(&mut self) {
        let mut order: Vec<_> = (0..self.slots.len()).collect();
        order.sort_by_key(|&index| match self.slots[index].given {
            Some(Given::Object(_, Role::Destroys)) => 0,
            Some(Given::Object(_, Role::Reads | Role::Changes | Role::Pins)) => 1,
            _ => 2,
        });
        for index in order {
            let value = match &self.slots[index].given {
                None => continue,
                Some(Given::Fixed(text)) => text.clone(),
                Some(Given::Range(least, most)) => format!("slalom_range({least}, {most})"),
                Some(Given::Descriptor { is_socket }) => self.writer.descriptor(*is_socket),
                Some(Given::Object(ty, role)) => self.object(index, *ty, *role),
            };
            self.set(index, Ok(value));
        }
    }

    fn object(&self, index: usize, ty: usize, role: Role) -> String {
        let slot = &self.slots[index];
        let how = match role {
            Role::Makes(_) | Role::Initialises | Role::Borrows => {
                return format!(
                    "slalom_alloc(sizeof *({})0)",
                    declaration(&slot.ty.name, "").trim()
                );
            }
            Role::Reads => "READS",
            Role::Changes => "CHANGES",
            Role::Takes => "TAKES",
            Role::Shares | Role::Ends => "SHARES",
            Role::Pins => "PINS",
            Role::Part => "PART",
            Role::Destroys => "DESTROYS",
            Role::Owner => "OWNER",
        };
        let Some(function) = self.function else { return "0".into() };
        let is_first_type = function.needs().next() == Some(ty) && role != Role::Owner;
        let family = function.family.as_ref().filter(|_| is_first_type || role == Role::Destroys);
        let more = match role {
            Role::Destroys if family != Some(&function.name) => " | SLALOM_MAY_FAIL",
            _ if slot.is_optional => " | SLALOM_OPTIONAL",
            _ => "",
        };
        // A destructor is also called when the input is over, so it reads nothing.
        let choice = if function.is_destructor() { "0" } else { "slalom_uchar()" };
        let family = family.map_or(0, |name| id_of(name));
        let pick = format!("__slalom_pick({ty}, {family:#x}, SLALOM_{how}{more}, {choice})");
        match slot.ty.target().filter(|target| target.target().is_some()) {
            Some(pointer) => format!("slalom_cell({}, {pick})", pointer.name),
            None => pick,
        }
    }

    /// Makes NULL of the pointers that may be, now and then. A single call does so only for hooks.
    pub(super) fn leave_out(&mut self) {
        for (index, slot) in self.slots.iter().enumerate() {
            let place = self.place(index);
            let is_length = self.counts[index].as_ref().is_some_and(String::is_empty);
            if !slot.is_optional
                || is_length
                || slot.given.is_some()
                || slot.ty.is_const && self.is_member()
            {
                continue;
            }
            if self.writer.is_sequence {
                // No caller has elements at NULL.
                let count =
                    self.counts[index].as_ref().map_or(String::new(), |it| format!(" * !({it})"));
                self.lines.push(format!(
                    "{place} = __slalom_optional((void *){place}, slalom_uchar(){count});"
                ));
            } else if slot.ty.callback().is_some() && slot.uses.fate.has(Fate::TESTED) {
                let (name, place) = (self.writer.unless(), &place);
                self.lines.push(format!("{place} = {name}((void *){place}, slalom_bool());"));
            }
        }
    }
}
