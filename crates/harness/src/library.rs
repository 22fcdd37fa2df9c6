//! What is known of the functions that a harness of sequences calls.

use std::collections::{BTreeMap, BTreeSet};

use slalom_model::{Event, StandIn};

use crate::contracts::{Contract, Rule};
use crate::formula::Formula;
use crate::layout::{self, Layout, Scope};
use crate::objects::ObjectType;
use crate::print::record;
use crate::recording::Recording;
use crate::surroundings::Surroundings;
use crate::transcript::{Block, Call, Transcript, extended, word};
use crate::types::{Extent, Fate, Function, Given, Kind, Record, Role, Slot, Stated, Type};
use crate::values::Made;
use crate::{names, types};

/// The functions of a harness, their types and their contracts.
#[derive(Debug, Default)]
pub struct Library {
    pub(crate) functions: Vec<Function>,
    /// The place of each among them, by its id.
    pub(crate) places: BTreeMap<u32, usize>,
    pub(crate) records: Vec<Record>,
    pub(crate) types: Vec<ObjectType>,
    pub(crate) made: Vec<Made>,
    pub(crate) surroundings: Surroundings,
    /// A global `jmp_buf`, to which any call may jump.
    pub(crate) jump: Option<String>,
    /// The names that the included files have at their top.
    pub(crate) reserved: BTreeSet<String>,
    /// For each function, the assertions that it starts with, by their own function and line.
    pub(crate) assertions: BTreeMap<u32, Vec<(String, u32)>>,
    /// For each function, the lines that count on an assertion which is compiled out, with its text.
    pub(crate) disabled: BTreeMap<u32, Vec<(u32, String)>>,
    /// For each function, those that could prepare a call of it.
    pub(crate) earlier: BTreeMap<u32, Vec<u32>>,
    /// The functions that were asked for, and those of them that cannot be called, with the reason.
    pub(crate) targets: BTreeSet<String>,
    pub(crate) skipped: Vec<(String, String)>,
}

/// The parameter that a block was made for.
#[derive(Debug)]
pub struct Owner<'a> {
    /// Its name.
    pub parameter: &'a str,
    /// Whether the block is as large as the call says, and not as large as was guessed.
    pub is_honest: bool,
    /// Whether it has bytes, and the call has no number and no object that could say how many.
    pub is_all_input: bool,
    /// Whether its elements have pointers.
    pub has_pointers: bool,
    /// Whether the parameter only leads to it, through a member or an element.
    pub is_inner: bool,
    /// The parameter that says so, if one does, and the bytes of each element.
    pub length: Option<(&'a str, u64)>,
}

impl Owner<'_> {
    /// What to say of a block whose size was guessed, and was too small.
    pub fn too_small(&self) -> Rule {
        match self.is_inner {
            true => Rule::Note("a block that it leads to must be larger".into()),
            false => Rule::Size(Stated::Unknown),
        }
    }
}

/// An integer that a call was given.
#[derive(Debug)]
pub struct Integer<'a> {
    /// Its parameter.
    pub name: &'a str,
    /// Its value.
    pub value: i128,
    /// Whether the library compares it with anything.
    pub is_checked: bool,
    /// Whether the harness has made it the length of a block, or has bounded it otherwise.
    pub is_bounded: bool,
}

impl Library {
    pub(crate) fn function(&self, id: u32) -> Option<&Function> {
        self.places.get(&id).map(|&place| &self.functions[place])
    }

    fn parameters(&self, call: &Call) -> &[Slot] {
        self.function(call.id).map_or(&[], |function| &function.parameters)
    }

    /// The name of the function with this id.
    pub fn name(&self, id: u32) -> &str {
        self.function(id).map_or("", |function| &function.name)
    }

    /// The id of the function with this name, if the harness calls it.
    pub fn id(&self, name: &str) -> Option<u32> {
        self.function(types::id_of(name)).map(Function::id)
    }

    /// The functions that were asked for and can be called.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|it| &*it.name).filter(|&name| self.targets.contains(name))
    }

    /// Those that cannot, each with the reason.
    pub fn skipped(&self) -> &[(String, String)] {
        &self.skipped
    }

    /// The types of the objects that a function needs.
    pub fn needs(&self, name: &str) -> Vec<&str> {
        let Some(function) = self.function(types::id_of(name)) else { return Vec::new() };
        let picked = function.objects().filter(|it| it.2.is_picked());
        let mut types: Vec<_> = picked.map(|it| &*function.parameters[it.0].written).collect();
        types.dedup();
        types
    }

    /// The calls of a run as C, and what each has left.
    pub fn record(&self, transcript: &Transcript) -> Recording {
        record(self, transcript)
    }

    /// The statements that make the same calls as a run, one on each line.
    pub fn listing(&self, notes: &[Event]) -> String {
        self.record(&Transcript::read(notes)).listing().join("\n")
    }

    /// The names of the functions that nothing defines, and whose results are searched.
    pub fn stubs(&self) -> impl Iterator<Item = &str> {
        self.surroundings.called().map(|stub| stub.name())
    }

    /// The definitions of the registers, the stubs and the like that an exported file needs.
    pub fn support(&self) -> Vec<String> {
        let (surroundings, jump) = (&self.surroundings, self.jump.as_deref());
        let stubs = surroundings.called().map(|stub| stub.exported(jump));
        let variables = crate::surroundings::environment::fixed(&surroundings.fixed_variables);
        surroundings.declarations(jump).into_iter().chain(variables).chain(stubs).collect()
    }

    /// What else that file has to define.
    pub fn stand_ins(&self) -> impl Iterator<Item = StandIn> {
        let uncalled =
            self.surroundings.stubs.iter().filter(|it| self.stubs().all(|name| name != it.name()));
        self.surroundings.stand_ins.iter().cloned().chain(uncalled.map(|stub| stub.stand_in()))
    }

    /// Whether the user has named the function itself, and so means any value of its parameters.
    pub fn is_named(&self, id: u32) -> bool {
        self.function(id).is_some_and(|function| function.is_named)
    }

    /// The functions that could prepare a call of this one, the likeliest first.
    pub fn earlier(&self, id: u32) -> &[u32] {
        self.earlier.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Whether a call starts with the assertion at this line of this function.
    pub fn asserts_at_entry(&self, id: u32, function: &str, line: u32) -> bool {
        self.assertions
            .get(&id)
            .is_some_and(|all| all.iter().any(|it| it.0 == function && it.1 == line))
    }

    /// The assertion that is compiled out, and that would guard this line of a call's own function.
    pub fn disabled_assertion(&self, id: u32, function: &str, line: u32) -> Option<&str> {
        let all = self.disabled.get(&id).filter(|_| self.name(id) == function)?;
        all.iter().find(|it| it.0 == line).map(|it| &*it.1)
    }

    /// Whether a step sets a number in an object.
    pub fn is_setting(&self, id: u32) -> bool {
        self.function(id).is_some_and(|function| function.members.len() == 1)
    }

    /// Whether a function is named as if it ended the use of the whole library.
    pub fn is_teardown(&self, id: u32) -> bool {
        self.function(id).is_some_and(|it| it.parameters.is_empty() && names::destroys(&it.name))
    }

    /// Whether a call has several objects, or makes one from another.
    pub fn relates_objects(&self, id: u32) -> bool {
        self.function(id).is_some_and(|it| it.needs().count() + it.products().count() > 1)
    }

    /// Whether a function works on an object, and neither makes nor destroys one.
    pub fn is_use(&self, id: u32) -> bool {
        let is_use = |it: &Function| it.needs().count() > 0 && it.products().count() == 0;
        self.function(id).is_some_and(|it| is_use(it) && !it.is_destructor())
    }

    /// Whether two functions fill different things from one object, which they change.
    pub fn are_rival_readers(&self, one: u32, other: u32) -> bool {
        let kinds = |id: u32| {
            let objects = self.function(id)?.objects();
            let source = objects.clone().find(|it| it.2 == Role::Changes)?.1;
            Some((source, objects.clone().find(|it| it.2 == Role::Initialises)?.1))
        };
        kinds(one)
            .zip(kinds(other))
            .is_some_and(|(one, other)| one.0 == other.0 && one.1 != other.1)
    }

    /// Whether two calls give bytes to the same object, and have room for what it makes of them.
    pub fn feed_one_object(&self, one: &Call, other: &Call) -> bool {
        let object = |call: &Call| {
            let function = self.function(call.id)?;
            let plain = function.parameters.iter().filter(|it| it.given.is_none());
            let buffers = plain.filter(|it| it.ty.target().is_some_and(Type::is_byte)).count();
            let (place, ..) = function.objects().find(|it| it.2 == Role::Changes)?;
            (buffers > 1).then(|| call.bits(place))
        };
        object(one).is_some() && object(one) == object(other)
    }

    /// Whether a function is named as if it made one object refer to another.
    pub fn makes_reference(&self, id: u32) -> bool {
        let is_new = |it: &Function| it.gives.is_some() && names::refers(&it.name);
        self.function(id)
            .is_some_and(|it| is_new(it) || it.objects().any(|it| it.2 == Role::Shares))
    }

    /// Whether the header says that a function is no longer to be used, and the user has not named it.
    pub fn is_deprecated(&self, id: u32) -> bool {
        self.function(id).is_some_and(|it| it.is_deprecated && !it.is_named)
    }

    /// For a constructor, one for each other destructor that objects of its type have.
    pub fn rival_constructors(&self, id: u32) -> Vec<u32> {
        let kind = |it: &'_ Function| Some((it.products().next()?.0, it.destructor.clone()?));
        let Some((ty, own)) = self.function(id).and_then(kind) else { return Vec::new() };
        let mut all: Vec<_> = self.functions.iter().filter(|it| it.needs().count() == 0).collect();
        all.sort_by_key(|it| it.parameters.len());
        let mut seen = BTreeSet::from([own]);
        all.retain(|it| kind(it).is_some_and(|(other, name)| other == ty && seen.insert(name)));
        all.into_iter().map(Function::id).collect()
    }

    /// The length in a call that has no block, and the function that lends the block that it is of.
    pub fn commits(&self, call: &Call) -> Option<(&str, &str)> {
        let length = |function: &'_ Function| {
            let slots = &function.parameters;
            let is_length = |it: &Slot| it.ty.integer().is_some() && names::is_generic(&it.name);
            let has_block = slots.iter().any(|it| it.given.is_none() && it.ty.element().is_some());
            slots.iter().position(is_length).filter(|_| !has_block)
        };
        let lends =
            |it: &Function| it.result.target().is_some_and(|it| it.is_byte() && !it.is_const);
        let function = self.function(call.id).filter(|it| !lends(it))?;
        let (place, ty) = (length(function)?, function.needs().next()?);
        let is_lender = |it: &&Function| {
            lends(it)
                && length(it).is_some()
                && it.needs().next() == Some(ty)
                && names::is_buffer(&it.name)
        };
        let is_commit = names::is_buffer(&function.name) && call.bits(place) != 0;
        let lender = self.functions.iter().find(is_lender).filter(|_| is_commit)?;
        Some((&function.parameters[place].name, &lender.name))
    }

    /// What one of a call's blocks was made for.
    pub fn owner(&self, call: &Call, block: &Block) -> Option<Owner<'_>> {
        let slots = self.parameters(call);
        let is_pointer = |place: &usize| slots[*place].ty.element().is_some();
        let Some(place) =
            (0..slots.len()).filter(is_pointer).find(|&it| call.bits(it) == block.address)
        else {
            let holder = slots.iter().find(|it| {
                it.given.is_none() && it.ty.element().unwrap_or(&it.ty).has_pointer(&self.records)
            });
            return Some(Owner {
                parameter: &holder?.name,
                is_honest: false,
                is_all_input: false,
                has_pointers: false,
                is_inner: true,
                length: None,
            });
        };
        let (slot, layout) = (&slots[place], Layout::new(slots, Scope::Parameters));
        let element = slot.ty.element()?;
        let group = layout.groups.iter().find(|it| it.block == place || it.others.contains(&place));
        let has_length =
            slots.iter().any(|it| it.ty.integer().is_some() && names::measured(&it.name).is_some());
        let is_honest = match (
            layout.computed.iter().find(|it| it.block == place),
            &slot.ty.kind,
            &element.kind,
        ) {
            (Some(computed), ..) => !computed.is_guess,
            _ if slot.stated.is_some() => slot.stated != Some(Stated::Unknown),
            _ if group.is_some() => {
                group.is_some_and(|it| is_sure(slot, &slots[it.block], &slots[it.size]))
            }
            _ if matches!(layout.roles[place], layout::Role::Start(_)) => true,
            (_, Kind::Array(_, Extent::Fixed(_)), _) => true,
            (_, _, Kind::Struct(number)) => {
                let is_open = |it: &Slot| {
                    matches!(it.ty.kind, Kind::Array(_, Extent::Open | Extent::Fixed(0 | 1)))
                };
                !slot.uses.as_array && !self.records[*number].members.last().is_some_and(is_open)
            }
            _ => slot.is_string() && element.is_const && (slot.uses.as_string || !has_length),
        };
        let length = group.map(|group| (&*slots[group.size].name, element.size.max(1)));
        let has_object = slots.iter().any(|it| matches!(it.given, Some(Given::Object(..))));
        let is_all_input = element.is_byte() && !has_length && !has_object;
        let (parameter, has_pointers) = (&slot.name, element.has_pointer(&self.records));
        Some(Owner { parameter, is_honest, is_all_input, has_pointers, is_inner: false, length })
    }

    /// The integers that a call was given, directly or as a length behind a pointer.
    pub fn integers(&self, call: &Call) -> Vec<Integer<'_>> {
        let slots = self.parameters(call);
        let roles = Layout::new(slots, Scope::Parameters).roles;
        let integer = |(place, slot): (usize, &'_ Slot)| {
            let (integer, bits) = match slot.ty.target() {
                Some(target) if layout::is_length_pointer(slot) => (
                    target.integer()?,
                    word(&call.block_at(call.bits(place))?.bytes, 0, target.size),
                ),
                _ => (slot.ty.integer()?, call.bits(place)),
            };
            Some((place, extended(bits, integer.bits, integer.is_signed)))
        };
        let described =
            slots.iter().enumerate().filter_map(integer).map(|(place, value)| Integer {
                name: &slots[place].name,
                value,
                is_checked: slots[place].uses.fate.has(Fate::TESTED),
                is_bounded: roles[place] != layout::Role::Alone,
            });
        described.collect()
    }

    /// A parameter that was NULL in a call only because it seemed that it may be.
    pub fn left_out(&self, call: &Call) -> Option<&str> {
        let mut slots = self.parameters(call).iter().enumerate();
        let seems_optional = |slot: &Slot| slot.is_optional && slot.uses.fate.has(Fate::TESTED);
        slots
            .find(|(place, slot)| seems_optional(slot) && call.bits(*place) == 0)
            .map(|it| &*it.1.name)
    }

    /// Whether any function takes or gives an object.
    pub fn has_objects(&self) -> bool {
        self.functions.iter().any(|it| it.needs().count() + it.products().count() > 0)
    }

    /// A parameter of a call that has a struct which the harness has made up.
    pub fn made_up(&self, call: &Call) -> Option<&str> {
        let slots = self.parameters(call).iter().enumerate().filter(|it| it.1.given.is_none());
        let structs = slots.filter_map(|(place, slot)| {
            let ty = slot.ty.element().filter(|_| call.bits(place) != 0).unwrap_or(&slot.ty);
            matches!(ty.kind, Kind::Struct(_)).then(|| (&*slot.name, ty.has_pointer(&self.records)))
        });
        structs.max_by_key(|it| it.1).map(|it| it.0)
    }

    /// Whether a call has made an object from a struct whose pointers the harness has made up.
    pub fn derives_from_made_up(&self, call: &Call) -> bool {
        let is_borrowed = |it: &Function| {
            it.needs().count() == 0 && !names::makes(&it.name) && !names::initialises(&it.name)
        };
        let is_made_up = |it: &Slot| {
            it.given.is_none()
                && it
                    .ty
                    .target()
                    .is_some_and(|it| it.target().is_none() && it.has_pointer(&self.records))
        };
        !call.objects.is_empty()
            && self.function(call.id).is_some_and(is_borrowed)
            && self.parameters(call).iter().any(is_made_up)
    }

    /// A call's only parameter, if it is a `void *` at which nothing says what must be.
    pub fn lone_pointer(&self, call: &Call) -> Option<&str> {
        let [slot] = self.parameters(call) else { return None };
        (slot.given.is_none() && matches!(slot.ty.target()?.kind, Kind::Void)).then_some(&slot.name)
    }

    /// A parameter of a call that has a stand-in for a callback.
    pub fn callback(&self, call: &Call) -> Option<&str> {
        let mut slots = self.parameters(call).iter().enumerate();
        slots
            .find(|(place, slot)| slot.ty.callback().is_some() && call.bits(*place) != 0)
            .map(|it| &*it.1.name)
    }

    /// What the harness keeps to, as far as a user may want to correct it.
    pub fn contracts(&self) -> Vec<Contract> {
        let mut all = Vec::new();
        for function in self.functions.iter().filter(|it| it.members.is_empty()) {
            let (slots, layout) =
                (&function.parameters, Layout::new(&function.parameters, Scope::Parameters));
            let mut add = |parameter: Option<&str>, rule| {
                all.push(Contract::new(&function.name, parameter, rule))
            };
            function.gives.inspect(|it| add(None, Rule::Returns(it.1)));
            function.after.iter().for_each(|other| add(None, Rule::After(other.clone())));
            for (place, slot) in slots.iter().enumerate() {
                let group =
                    layout.groups.iter().find(|it| it.block == place && it.others.is_empty());
                let is_stated = slot.stated.is_some();
                let group = group.filter(|it| is_stated || is_sure(slot, slot, &slots[it.size]));
                let plain = group.map(|group| Formula::sum(&[&slots[group.size].name]));
                let formula = plain.or(layout
                    .computed
                    .iter()
                    .find(|it| it.block == place && !it.is_guess)
                    .map(|it| it.formula.clone()));
                let size = formula.map(Stated::Formula).or(slot.stated.clone()).map(Rule::Size);
                let given = match slot.given {
                    Some(Given::Object(_, Role::Reads | Role::Changes | Role::Owner)) => None,
                    Some(Given::Object(_, role)) => Some(Rule::Role(role)),
                    Some(Given::Range(least, most)) => Some(Rule::Range(least, most)),
                    _ => None,
                };
                let null = slot.is_optional.then_some(Rule::Null(true));
                [size, given, null]
                    .into_iter()
                    .flatten()
                    .for_each(|rule| add(Some(&slot.name), rule));
            }
        }
        all
    }
}

/// Whether it is more than a guess that `size` is the length of `slot`, which shares it with `block`.
fn is_sure(slot: &Slot, block: &Slot, size: &Slot) -> bool {
    let element = |it: &Slot| it.ty.element().map(|it| (it.size, it.is_character()));
    let is_short_name = names::is_label(&slot.name)
        && element(slot) == Some((1, false))
        && !slot.uses.fate.has(Fate::PASSED_ON);
    let is_alike =
        slot.name == block.name || element(slot) == element(block) && !names::is_text(&slot.name);
    let is_named = !names::is_weak_length(&size.name) || size.ty.name == "size_t";
    let is_foreign =
        slot.ty.element().is_some_and(Type::is_byte) && names::counts_others(&size.name);
    names::is_named_after(&size.name, &slot.name)
        || is_alike && is_named && !is_short_name && !is_foreign
}
