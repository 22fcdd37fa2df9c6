//! Decides which types are the library's objects, and what each function does with them.
//!
//! A type is an object if the library has a function that makes one. No caller would make it up.

mod destructors;
mod members;

use std::collections::{BTreeMap, BTreeSet};

pub use self::members::{presets, settings};
use crate::contracts::{Contracts, Rule};
use crate::names;
use crate::types::{Fate, Function, Given, Kind, Ownership, Record, Role, Slot, Type};

/// What is known of the objects of one type.
#[derive(Clone, Debug)]
pub struct ObjectType {
    key: Key,
    /// What most parameters of the type are called.
    pub name: String,
    /// The `jmp_buf` to which a call on one jumps at an error. `{}` stands for the object.
    pub jump: Option<String>,
    /// A member and the macro that it must hold before the object is initialised.
    pub version: Option<(String, String)>,
    /// The members that its caller sets before that.
    pub presets: Vec<Preset>,
}

/// A member that only the caller sets.
#[derive(Clone, Debug)]
pub struct Preset {
    pub member: Slot,
    /// The index of the stub that it points at, if it is a callback.
    pub stub: Option<usize>,
}

/// What a pointer to an object points at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Record(usize),
    /// An opaque struct, or a name for `void *`.
    Named(String),
    /// A name for `char *`. If the library makes and frees such strings, it keeps more around them.
    Text(String),
}

impl Key {
    fn of(pointer: &Type, records: &[Record]) -> Option<Self> {
        let name = pointer.name.to_lowercase();
        match &pointer.target()?.kind {
            Kind::Struct(number) if !records[*number].is_system => Some(Self::Record(*number)),
            Kind::Opaque(tag) => Some(Self::Named(tag.clone())),
            Kind::Void if !["*", "void", "ptr", "pointer"].iter().any(|it| name.contains(it)) => {
                Some(Self::Named(pointer.name.clone()))
            }
            Kind::Integer(integer) if integer.is_character && !name.contains('*') => {
                Some(Self::Text(pointer.name.clone()))
            }
            _ => None,
        }
    }

    /// That of the object whose address a parameter can take.
    fn behind(slot: &Slot, records: &[Record]) -> Option<Self> {
        Self::of(slot.ty.target().filter(|it| !it.is_const && !slot.uses.as_array)?, records)
    }
}

impl ObjectType {
    /// Its record, if its members are known.
    pub fn record(&self) -> Option<usize> {
        if let Key::Record(number) = self.key { Some(number) } else { None }
    }
}

/// Finds the object types, and gives the functions their roles.
pub fn assign(
    functions: &mut [Function],
    records: &mut [Record],
    contracts: &Contracts,
) -> Vec<ObjectType> {
    let keys = object_keys(functions, records, contracts);
    let number = |key: Option<Key>| keys.iter().position(|(known, _)| Some(known) == key.as_ref());
    for function in functions.iter_mut() {
        let initialised =
            initialised(function, records, |key| keys.iter().any(|it| it.0 == *key && it.1));
        let is_ending = names::destroys(&function.name);
        for (place, slot) in function.parameters.iter_mut().enumerate() {
            let is_const = slot.ty.target().is_some_and(|target| target.is_const);
            slot.given =
                match (number(Key::of(&slot.ty, records)), number(Key::behind(slot, records))) {
                    (Some(ty), _) => {
                        let role = initialised.filter(|it| it.0 == place).map(|it| it.1);
                        Some(Given::Object(
                            ty,
                            role.unwrap_or(if is_const { Role::Reads } else { Role::Changes }),
                        ))
                    }
                    (_, Some(ty)) if is_ending => Some(Given::Object(ty, Role::Changes)),
                    (_, Some(ty)) => Some(Given::Object(ty, Role::Makes(Ownership::Owned))),
                    _ => slot.given.take(),
                };
        }
        let ownership = ownership(function);
        let is_const = function.result.target().is_some_and(|it| it.is_const && !it.is_character());
        let returned = if is_const { Ownership::Borrowed } else { ownership };
        function.gives = number(Key::of(&function.result, records)).map(|ty| (ty, returned));
        for given in function.parameters.iter_mut().filter_map(|slot| slot.given.as_mut()) {
            if let Given::Object(_, Role::Makes(own)) = given
                && names::looks_up(&function.name)
            {
                *own = ownership;
            }
        }
        note_transfers(function);
    }
    destructors::mark(functions);
    functions.iter_mut().for_each(|function| contracts.apply_roles(function));
    destructors::pair(functions);

    let object_type = |(ty, (key, _)): (usize, &(Key, bool))| {
        let mut counts = BTreeMap::<&str, usize>::new();
        for function in functions.iter() {
            for (place, ..) in function.objects().filter(|it| it.1 == ty && it.2.is_picked()) {
                *counts.entry(&function.parameters[place].name).or_default() += 1;
            }
        }
        let name = counts.into_iter().max_by_key(|it| it.1).map_or("object", |it| it.0).to_owned();
        ObjectType { key: key.clone(), name, jump: None, version: None, presets: Vec::new() }
    };
    let types: Vec<_> = keys.iter().enumerate().map(object_type).collect();
    types.iter().filter_map(ObjectType::record).for_each(|number| records[number].is_object = true);
    types
}

/// The object types, each with whether it has a sure constructor or initialiser.
fn object_keys(
    functions: &[Function],
    records: &[Record],
    contracts: &Contracts,
) -> Vec<(Key, bool)> {
    let (mut sure, mut possible) = (BTreeSet::new(), BTreeSet::new());
    let is_used_by_another = |key: &Key, own: &Function| {
        let others = functions.iter().filter(|other| other.name != own.name);
        others
            .flat_map(|other| &other.parameters)
            .any(|it| Key::of(&it.ty, records).as_ref() == Some(key))
    };
    for function in functions {
        let is_ending = names::destroys(&function.name);
        let behind = function
            .parameters
            .iter()
            .filter(|_| !is_ending)
            .filter_map(|it| Key::behind(it, records));
        for key in Key::of(&function.result, records).into_iter().chain(behind) {
            // A plain struct that is only looked up is one that a caller could fill in too.
            let is_plain = matches!(key, Key::Record(number) if !records[number].members.iter().any(|it| it.ty.has_pointer(records)));
            if matches!(key, Key::Text(_)) && !is_released(&key, functions, records) {
                continue;
            }
            if names::makes(&function.name) {
                sure.insert(key);
            } else if !is_plain
                && (!matches!(key, Key::Record(_)) || is_released(&key, functions, records))
            {
                possible.insert(key);
            }
        }
        let is_stated = |slot: &&Slot| {
            contracts.of(&function.name, Some(&slot.name)).any(|it| matches!(it, Rule::Role(_)))
        };
        sure.extend(
            function.parameters.iter().filter(is_stated).filter_map(|it| Key::of(&it.ty, records)),
        );
        if let Some((place, Role::Initialises)) = initialised(function, records, |_| false)
            && let Some(key) = Key::of(&function.parameters[place].ty, records)
            && is_used_by_another(&key, function)
        {
            match names::initialises(&function.name) {
                true => _ = sure.insert(key),
                false
                    if names::may_initialise(&function.name)
                        || is_released(&key, functions, records) =>
                {
                    _ = possible.insert(key)
                }
                false => {}
            }
        }
    }
    let all = sure.union(&possible).map(|key| (key.clone(), sure.contains(key)));
    all.collect()
}

/// Whether some function is named as if it destroyed the struct, or if the struct is full of hooks.
fn is_released(key: &Key, functions: &[Function], records: &[Record]) -> bool {
    let has_hooks = matches!(*key, Key::Record(number) if records[number].members.iter().any(|it| it.ty.callback().is_some()));
    let mut releasing = functions.iter().filter(|function| names::destroys(&function.name));
    has_hooks
        || releasing.any(|it| {
            it.parameters.iter().any(|slot| Key::of(&slot.ty, records).as_ref() == Some(key))
        })
}

/// The parameter that a function sets up from nothing, if it does. A name that need not mean that
/// counts only for a type that has no sure constructor.
fn initialised(
    function: &Function,
    records: &[Record],
    is_sure: impl Fn(&Key) -> bool,
) -> Option<(usize, Role)> {
    let name = &function.name;
    let is_writable = |slot: &Slot| {
        slot.ty.target().is_some_and(|it| !it.is_const) && slot.uses.fate.has(Fate::WRITTEN)
    };
    let candidates: Vec<_> = (function.parameters.iter().enumerate())
        .filter(|(_, slot)| is_writable(slot))
        .filter_map(|(place, slot)| Some((place, slot, Key::of(&slot.ty, records)?)))
        .filter(|(.., key)| matches!(key, Key::Record(_)))
        .collect();
    let last = &candidates.last()?.2;
    let (place, slot, key) = candidates.iter().find(|it| it.2 == *last)?;
    let gives_another = Key::of(&function.result, records).is_some_and(|other| other != *key)
        || function.parameters.iter().any(|it| Key::behind(it, records).is_some());
    let has_source = function
        .parameters
        .iter()
        .filter(|it| Key::of(&it.ty, records).as_ref() == Some(key))
        .count()
        > 1;
    let fate = slot.uses.fate;
    let role = match () {
        _ if names::destroys(name) || gives_another => return None,
        _ if names::initialises(name) || (names::copies(name) && has_source) => Role::Initialises,
        _ if names::may_initialise(name) && !is_sure(key) => Role::Initialises,
        _ if names::resets(name) => return None,
        _ if fate.has(Fate::CLEARED) => Role::Initialises,
        _ if fate.has(Fate::INITIALISED)
            && fate.has(Fate::ENDED)
            && Key::of(&function.result, records).is_none() =>
        {
            Role::Borrows
        }
        _ => return None,
    };
    Some((*place, role))
}

/// Whose the objects are that a function gives. In doubt they are borrowed, which at worst leaves
/// one undestroyed.
fn ownership(function: &Function) -> Ownership {
    let name = &function.name;
    match function.needs().next() {
        Some(_) if names::separates(name) => Ownership::Independent,
        Some(_) if names::makes(name) => Ownership::Owned,
        None if names::makes(name) || !names::looks_up(name) => Ownership::Owned,
        _ => Ownership::Borrowed,
    }
}

/// Marks the objects that a call stores somewhere, or takes from its first one.
fn note_transfers(function: &mut Function) {
    let picked: Vec<_> = function.objects().filter(|it| it.2.is_picked()).collect();
    let fate = |place: usize| function.parameters[place].uses.fate;
    let Some(&(receiver, own_type, _)) =
        picked.iter().find(|it| !fate(it.0).has(Fate::STORED)).or(picked.first())
    else {
        return;
    };
    let (name, made) = (&function.name, function.products().find(|it| it.1 != Ownership::Borrowed));
    let part = picked
        .iter()
        .find(|it| it.0 != receiver && it.1 == own_type && !fate(it.0).has(Fate::STORED))
        .filter(|_| names::takes_apart(name));
    let role = |&(place, ty, role): &(usize, usize, Role)| match (place == receiver, made) {
        _ if part.is_some_and(|part| part.0 == place) => Role::Part,
        (false, _) | (_, Some(_)) if names::refers(name) => Role::Shares,
        _ if names::refers(name) && picked.len() == 1 || fate(place).has(Fate::REGISTERED) => {
            Role::Pins
        }
        (false, _) if fate(place).has(Fate::ENDED) && !names::destroys(name) && ty != own_type => {
            Role::Ends
        }
        (false, None) if fate(place).has(Fate::STORED) => Role::Takes,
        (_, Some((new, Ownership::Owned))) if new == ty && fate(place).has(Fate::STORED) => {
            Role::Takes
        }
        _ => role,
    };
    let roles: Vec<_> =
        picked.iter().map(|object| (object.0, Given::Object(object.1, role(object)))).collect();
    roles.into_iter().for_each(|(place, given)| function.parameters[place].given = Some(given));
}
