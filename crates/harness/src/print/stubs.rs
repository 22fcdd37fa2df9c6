//! Prints what a call has had of its surroundings: its stubs' calls, and the variables that were set.

use slalom_model::{Quoted, Relation};

use super::{Printer, is_zero, trimmed};
use crate::recording::{StubCall, StubField};
use crate::surroundings::{Field, Part, environment};
use crate::transcript::{self, Call, word};

/// The most bytes for a stub that are written as numbers.
const MAX_HEXADECIMAL: usize = 32;

impl Printer<'_> {
    pub(super) fn stubs(&mut self, call: &Call) -> Vec<StubCall> {
        let (library, mut all) = (self.library, Vec::new());
        for (index, noted) in &call.stubs {
            let Some(stub) = library.surroundings.stubs.get(*index) else { continue };
            let fields = stub.fields.iter().zip(noted).map(|(field, noted)| {
                let (name, value) = (field.name.clone(), self.field(call, field, noted));
                // Left out, a field is zero. An argument is still worth showing.
                let is_parameter = stub.function.parameters.iter().any(|it| it.name == name);
                let is_shown = !is_zero(&value)
                    || field.part == Part::Text
                    || match field.part {
                        Part::Output(_) | Part::Outputs(..) => false,
                        Part::Result(..) => true,
                        _ => is_parameter,
                    };
                StubField { name, value, is_reply: field.part.is_reply(), is_shown }
            });
            all.push(StubCall { name: stub.name().to_owned(), fields: fields.collect() });
        }
        all
    }

    fn field(&mut self, call: &Call, field: &Field, noted: &transcript::Field) -> String {
        let (Some(size), bytes) = (noted.size, &noted.bytes) else { return "NULL".into() };
        match &field.part {
            Part::Address => format!("{:#x}", word(bytes, 0, 8)),
            Part::Text => Quoted(trimmed(bytes)).to_string(),
            Part::Bytes(_) => {
                let whole =
                    bytes.iter().copied().chain(std::iter::repeat(0)).take(size.min(1 << 10));
                let whole = Vec::from_iter(whole);
                let is_text = whole.len() > 3
                    && whole.iter().all(|it| it.is_ascii_graphic() || it.is_ascii_whitespace());
                match is_text || field.ty.is_character() || whole.len() > MAX_HEXADECIMAL {
                    true => Quoted(&whole).to_string(),
                    false => format!(
                        "\"{}\"",
                        String::from_iter(whole.iter().map(|it| format!("\\x{it:02x}")))
                    ),
                }
            }
            Part::Outputs(..) if field.ty.is_character() => Quoted(trimmed(bytes)).to_string(),
            Part::Outputs(_, most) => self.elements(call, &field.ty, bytes, *most, &field.name, ""),
            _ => self.value(call, &field.ty, bytes, 0, "reply", ""),
        }
    }

    /// Adds the statements that set variables and registers. Returns each place and its value.
    pub(super) fn settings(&mut self, call: &Call) -> Vec<(String, String)> {
        let mut inputs = Vec::new();
        for variable in &call.variables {
            let (name, value) = environment::split(variable);
            let statement = environment::setting(name, value);
            if self.environment.insert(name.to_vec(), statement.clone()).as_ref()
                != Some(&statement)
            {
                self.support(environment::EXPORTED);
                self.statements.push(statement);
                inputs.extend(
                    value.map(|it| (String::from_utf8_lossy(name).into(), Quoted(it).to_string())),
                );
            }
        }
        for (&index, bytes) in &call.set {
            let Some(state) = self.library.surroundings.states.get(index) else { continue };
            let old = self.states.insert(index, bytes.clone()).unwrap_or_default();
            let (before, after) =
                (self.leaves_of_state(state, &old), self.leaves_of_state(state, bytes));
            for (_, new) in before.into_iter().zip(after).filter(|(old, new)| old != new) {
                let (place, value) = (new.actual, new.expected);
                self.statements.push(match new.relation {
                    Relation::Bytes(size) => {
                        let clear =
                            format!("__builtin_memset((void *){place}, 0, sizeof {place});");
                        format!("{clear}\n__builtin_memcpy((void *){place}, {value}, {size});")
                    }
                    _ => format!("{place} = {value};"),
                });
                inputs.push((place, value));
            }
        }
        inputs
    }
}
