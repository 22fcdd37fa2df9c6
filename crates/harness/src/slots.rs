//! Writes the C that makes a function's arguments, or a struct's members.

mod alone;
mod given;
mod indexes;
mod measured;

use crate::layout::{Layout, Role, Scope};
use crate::names;
use crate::types::{Extent, Function, Kind, Slot, Type, declaration};
use crate::values::{Why, Writer, assignment, described, pointer_to, unused};

/// The most rows, and the most columns, of a table.
const SIDE: u64 = 16;
/// An output of unknown length has room for this many times the longest input.
const ROOM: u64 = 8;

/// The body of `main`.
pub struct Arguments {
    pub lines: Vec<String>,
    /// What is passed for each parameter.
    pub passed: Vec<String>,
    /// The parameters that the user must make, each with the reason.
    pub gaps: Vec<String>,
}

/// Declares a variable for each parameter.
pub fn parameters<'a>(writer: &mut Writer<'a>, function: &'a Function) -> Arguments {
    let mut list =
        List::new(writer, &function.parameters, Scope::Parameters, "", &function.name, 0);
    list.function = Some(function);
    let List { lines, passed, mut gaps, .. } = list.write();
    if function.is_variadic && !function.parameters.last().is_some_and(|it| is_format(it, function))
    {
        let why = "nothing tells how many arguments must follow, or of which types";
        gaps.push(format!("the variable arguments (...): {why}"));
        let todo = "#error \"TODO: add the variable arguments to the call and remove this line\"";
        return Arguments { lines: [lines, vec![todo.into()]].concat(), passed, gaps };
    }
    Arguments { lines, passed, gaps }
}

/// Whether a parameter tells a function like `printf` which further arguments it has.
fn is_format(slot: &Slot, function: &Function) -> bool {
    let is_named = names::is_format(&slot.name) || function.name.ends_with("printf");
    let is_last = function.parameters.last().is_some_and(|last| last.name == slot.name);
    function.is_variadic && is_last && is_named && slot.is_string()
}

/// Fills the zeroed struct `owner`, whose members are reached through `prefix`.
pub fn members(
    writer: &mut Writer<'_>,
    number: usize,
    prefix: &str,
    owner: &str,
    depth: usize,
) -> Vec<String> {
    let slots = &writer.records[number].members;
    List::new(writer, slots, Scope::Members(number), prefix, owner, depth).write().lines
}

struct List<'a, 'w> {
    writer: &'w mut Writer<'a>,
    slots: &'a [Slot],
    scope: Scope,
    /// The function, if they are its parameters.
    function: Option<&'a Function>,
    prefix: &'w str,
    /// The name of the function or the struct.
    owner: &'w str,
    /// How many loops this is in.
    depth: usize,
    /// The name of each slot's variable, if it needs one.
    variables: Vec<String>,
    /// For each block that has been made, an expression for its length. A length has an empty one.
    counts: Vec<Option<String>>,
    lines: Vec<String>,
    passed: Vec<String>,
    gaps: Vec<String>,
}

impl<'a, 'w> List<'a, 'w> {
    fn new(
        writer: &'w mut Writer<'a>,
        slots: &'a [Slot],
        scope: Scope,
        prefix: &'w str,
        owner: &'w str,
        depth: usize,
    ) -> Self {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let in_types = slots.iter().flat_map(|slot| {
            let name =
                &slot.ty.element().filter(|_| slot.ty.target().is_none()).unwrap_or(&slot.ty).name;
            let is_tag = name.contains("struct ") || name.contains("enum ");
            name.split(move |letter| !is_word(letter)).filter(move |_| !is_tag)
        });
        let mut taken: Vec<_> = in_types.chain(["main", owner]).map(str::to_owned).collect();
        if scope != Scope::Parameters {
            taken.extend(["p", "i", "j", "k", "items"].map(str::to_owned));
        }
        let mut variables = Vec::new();
        for slot in slots {
            variables.push(unused(&slot.name, |name| taken.iter().any(|other| other == name)));
            taken.extend(variables.last().cloned());
        }
        Self {
            writer,
            slots,
            scope,
            function: None,
            prefix,
            owner,
            depth,
            passed: variables.clone(),
            variables,
            counts: vec![None; slots.len()],
            lines: Vec::new(),
            gaps: Vec::new(),
        }
    }

    /// Scalars are read first, so that a change of some length does not move them.
    fn write(mut self) -> Self {
        let Layout { roles, groups, computed, .. } = Layout::new(self.slots, self.scope);
        self.given();
        let alone = (0..roles.len()).filter(|&index| roles[index] == Role::Alone);
        let (scalars, others): (Vec<_>, Vec<_>) = alone.partition(|&index| {
            matches!(self.slots[index].ty.kind, Kind::Integer(_) | Kind::Scalar(_) | Kind::Enum(_))
        });
        let (scalars, sizes): (Vec<_>, Vec<_>) =
            scalars.into_iter().partition(|&index| !self.is_in_extent(index));
        scalars.into_iter().for_each(|index| self.alone(index));
        sizes.into_iter().for_each(|index| self.set(index, Ok(format!("slalom_range(1, {SIDE})"))));
        groups.iter().for_each(|group| self.group(group));
        computed.iter().for_each(|computed| self.computed(computed));
        for (index, role) in roles.iter().copied().enumerate() {
            match role {
                Role::Within(block) => self.within(index, block),
                Role::Start(end) => self.span(index, end),
                _ => {}
            }
        }
        others.into_iter().for_each(|index| self.alone(index));
        self.indexes(&roles);
        self.link_back();
        self.leave_out();
        self
    }

    fn is_member(&self) -> bool {
        self.scope != Scope::Parameters
    }

    /// Whether an array's length is computed from this slot.
    fn is_in_extent(&self, index: usize) -> bool {
        self.slots.iter().any(|slot| {
            matches!(&slot.ty.kind, Kind::Array(_, Extent::Variable { names, .. })
                if names.contains(&self.slots[index].name))
        })
    }

    fn place(&self, index: usize) -> String {
        match self.is_member() {
            true => format!("{}{}", self.prefix, self.slots[index].name),
            false => self.variables[index].clone(),
        }
    }

    fn warn(&mut self, index: usize, text: &str) {
        let owner = if self.is_member() { self.owner } else { "" };
        self.writer.warn(owner, &self.slots[index], text);
    }

    /// Gives a slot its value. A member that has none stays zero, and a parameter is a gap.
    fn set(&mut self, index: usize, value: Result<String, Why>) {
        let (slot, place) = (&self.slots[index], self.place(index));
        let ty = match &slot.ty.kind {
            Kind::Array(element, _)
                if element.element().is_some() && element.target().is_none() =>
            {
                "void *".into()
            }
            Kind::Array(element, _) => pointer_to(element),
            _ => slot.ty.name.clone(),
        };
        let value = match value {
            Ok(_) if slot.ty.is_const && slot.width.is_some() => {
                Err("it is a constant bit-field".into())
            }
            other => other,
        };
        match value {
            Ok(value) if self.is_member() => self.lines.push(assignment(&place, &slot.ty, &value)),
            Ok(value) => self.lines.push(format!("{} = {value};", declaration(&ty, &place))),
            Err(why) if self.is_member() => {
                let zero = if slot.ty.target().is_some() { "NULL" } else { "zero" };
                self.warn(index, &format!("left {zero}, since {why}"));
                self.lines.push(format!("/* {place} stays {zero}, since {why}. */"));
            }
            Err(why) => {
                self.gaps.push(format!("{}: {why}", described("", slot)));
                self.lines.push(format!(
                    "#error \"TODO: give `{place}` a value and remove this line: {why}\""
                ));
                self.lines.push(format!("{};", declaration(&ty, &place)));
            }
        }
    }
}

/// A block of `count` elements that are not searched.
fn zeroed(element: &Type, count: &str) -> String {
    match count {
        _ if element.is_byte() => format!("slalom_alloc({count})"),
        "1" => format!("slalom_alloc(sizeof({}))", element.name),
        _ => format!("slalom_alloc({count} * sizeof({}))", element.name),
    }
}
