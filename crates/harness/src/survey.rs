//! Describes the functions that a harness may call: their types, their code's habits and their objects.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind};

use crate::code::{Access, Code};
use crate::contracts::Contracts;
use crate::error::Error;
use crate::library::Library;
use crate::macros::Macros;
use crate::objects::{self, ObjectType, Preset};
use crate::read::Reader;
use crate::surroundings::{STOP, Surroundings, Undefined};
use crate::types::{Fate, Function, Given, Kind, Record, Role, Slot};
use crate::{find, names};

/// The `wanted` functions that the sources define, as the unit at `root` declares them. Its structs
/// are `public` if it is a header.
pub fn library<'a>(
    root: Entity<'a>,
    wanted: &BTreeSet<String>,
    (code, undefined): (&Code<'a>, &Undefined<'a>),
    contracts: &Contracts,
    is_public: bool,
) -> Result<Library, Error> {
    // A header's names are for callers. Where there is none, the definition has the last word.
    let mut declarations = BTreeMap::new();
    for (name, entity) in find::functions(root).filter(|it| wanted.contains(&it.0)) {
        let known = declarations.entry(name).or_insert(entity);
        *known = if entity.is_definition() { entity } else { *known };
    }
    let (mut reader, macros, mut functions) = (Reader::default(), Macros::of(root), Vec::new());
    for (name, declaration) in declarations {
        let Some(mut function) =
            code.get(&name).and_then(|it| reader.function(declaration, it.entity))
        else {
            continue;
        };
        code.describe(&mut function);
        macros.apply(&mut function);
        function.parameters.iter_mut().for_each(note_habits);
        functions.push(function);
    }
    let mut surroundings = Surroundings::find(&mut reader, root, code, undefined, &functions);
    surroundings
        .stubs
        .iter_mut()
        .for_each(|it| it.function.is_macro = macros.has(&it.function.name));
    let mut records = reader.finish();
    let mut types = objects::assign(&mut functions, &mut records, contracts);
    for (ty, object) in types.iter_mut().enumerate() {
        let found = object
            .record()
            .and_then(|it| objects::presets(code, &functions, (ty, &records[it]), is_public));
        let Some((name, members)) = found else { continue };
        for member in members {
            let stub =
                surroundings.add_callback(code, format!("{name}_{}_stub", member.name), &member);
            object.presets.push(Preset { member, stub });
        }
    }
    surroundings.describe(&records);
    note_optional_members(&mut records, code);
    note_jumps(&mut functions, &mut types, &records);
    for function in &mut functions {
        for slot in &mut function.parameters {
            if let Some(Given::Object(ty, role)) = slot.given {
                slot.is_optional &=
                    role.is_picked() && !matches!(role, Role::Destroys | Role::Owner);
                let has_version = types[ty]
                    .record()
                    .is_some_and(|it| records[it].members.iter().any(|it| it.name == "version"));
                let version = slot
                    .ty
                    .target()
                    .filter(|_| has_version)
                    .and_then(|it| macros.version_of(&it.name));
                types[ty].version =
                    types[ty].version.take().or(version.map(|it| ("version".into(), it)));
            }
        }
        contracts.apply(function).map_err(Error::Contract)?;
        if is_public {
            note_flags(function, code, &macros);
        }
    }
    functions.extend(objects::settings(code, &functions, &types, &records, is_public));

    let top = root.get_children();
    let is_jump = |it: &&Entity<'_>| {
        it.get_kind() == EntityKind::VarDecl
            && find::is_external(**it)
            && it.get_type().is_some_and(|ty| ty.get_display_name() == "jmp_buf")
    };
    let jump = top.iter().find(is_jump).and_then(Entity::get_name);
    let jump = jump.or(surroundings.stubs.iter().any(|it| it.stops).then(|| STOP.to_owned()));
    let is_ordinary = |it: &&Entity<'_>| {
        matches!(
            it.get_kind(),
            EntityKind::FunctionDecl | EntityKind::TypedefDecl | EntityKind::MacroDefinition
        )
    };
    let is_used =
        |it: &&Entity<'_>| it.get_kind() != EntityKind::FunctionDecl || !it.is_in_system_header();
    let reserved = top.iter().filter(is_ordinary).filter(is_used).filter_map(Entity::get_name);
    let mut reserved: BTreeSet<_> = reserved.collect();
    surroundings.states.iter_mut().for_each(|it| it.is_macro = !reserved.insert(it.name.clone()));
    Ok(Library { functions, records, types, jump, reserved, surroundings, ..Library::default() })
}

/// What follows from the things that the code does with a parameter.
fn note_habits(slot: &mut Slot) {
    let fate = slot.uses.fate;
    slot.is_optional = slot.ty.target().is_some() && fate.has(Fate::TESTED);
    let is_descriptor =
        fate.has(Fate::DESCRIPTOR) || fate.has(Fate::SOCKET) || names::is_descriptor(&slot.name);
    if is_descriptor
        && slot.given.is_none()
        && slot.ty.integer().is_some_and(|it| it.bits == 32 && it.is_signed)
    {
        slot.given = Some(Given::Descriptor {
            is_socket: fate.has(Fate::SOCKET) || slot.name.contains("sock"),
        });
    }
}

/// An integer that is masked with the header's macros is like an enum of those.
fn note_flags(function: &mut Function, code: &Code<'_>, macros: &Macros) {
    for (place, slot) in function.parameters.iter_mut().enumerate() {
        let is_free = slot.given.is_none()
            && slot.ty.integer().is_some()
            && names::measured(&slot.name).is_none();
        if is_free && let Some(flags) = macros.flags(&code.masks(&function.name, place)) {
            (slot.ty.kind, slot.uses.as_bits) = (Kind::Enum(flags), true);
        }
    }
}

/// A hook in a struct may be NULL if any code looks whether it is. So may memory that the caller can
/// offer, and with no length beside it, it always is.
fn note_optional_members(records: &mut [Record], code: &Code<'_>) {
    for members in records.iter_mut().filter(|it| !it.is_object).map(|it| &mut it.members) {
        for place in 0..members.len() {
            let slot = &members[place];
            let is_length = |it: &Slot| {
                names::is_generic(&it.name) || names::is_named_after(&it.name, &slot.name)
            };
            let is_offered =
                slot.ty.target().is_some_and(|it| matches!(it.kind, Kind::Void) && !it.is_const)
                    && !members[place.saturating_sub(1)..].iter().take(3).any(is_length);
            let mut accesses = code.all().filter_map(|(_, it)| it.effects().members.get(&slot.key));
            if (is_offered || slot.ty.callback().is_some())
                && accesses.any(|access| access.has(Access::TESTED))
            {
                let slot = &mut members[place];
                slot.given = is_offered.then(|| Given::Fixed("0".into()));
                slot.is_optional = true;
                slot.uses.fate.add(Fate::TESTED);
            }
        }
    }
}

/// Finds where the errors of each type's objects jump to: a member, or what a function returns.
fn note_jumps(functions: &mut Vec<Function>, types: &mut [ObjectType], records: &[Record]) {
    for object in types.iter_mut() {
        let member = object
            .record()
            .and_then(|it| records[it].members.iter().find(|it| matches!(it.ty.kind, Kind::Jump)));
        object.jump = member.map(|slot| format!("({{}})->{}", slot.name));
    }
    functions.retain(|function| {
        let gives_place = function.result.target().is_some_and(|it| matches!(it.kind, Kind::Jump));
        let Some(ty) = function.needs().next().filter(|_| gives_place) else { return true };
        let argument = |slot: &Slot| match &slot.given {
            Some(Given::Object(..)) => "{}".to_owned(),
            Some(Given::Fixed(text)) => text.clone(),
            _ => "sizeof(jmp_buf)".to_owned(),
        };
        let arguments: Vec<_> = function.parameters.iter().map(argument).collect();
        types[ty].jump = Some(format!("*{}({})", function.name, arguments.join(", ")));
        false
    });
}

/// The parameter that a function is there to free, if no constructor gives one.
pub fn freed(function: &Function) -> Option<&Slot> {
    let frees = names::releases(&function.name) || function.name.to_lowercase().contains("realloc");
    let is_plain = |slot: &&Slot| slot.given.is_none() && slot.ty.target().is_some();
    function.parameters.iter().filter(is_plain).find(|it| frees && it.uses.fate.has(Fate::FREED))
}

/// Why no caller could be made up for a function, if that is so whatever its arguments are.
pub fn objection(function: &Function) -> Option<String> {
    let has_length = function
        .parameters
        .iter()
        .any(|it| it.ty.integer().is_some() && names::measured(&it.name).is_some());
    let array = function
        .objects()
        .map(|it| &function.parameters[it.0])
        .find(|it| it.uses.as_array && has_length && names::is_collection(&it.name));
    match (freed(function), array) {
        (Some(slot), _) => {
            Some(format!("it frees `{}`, which only the library can have allocated", slot.name))
        }
        (_, Some(slot)) => Some(format!("`{}` is an array of objects", slot.name)),
        _ if function.is_destructor() && function.family.is_none() => {
            Some("no constructor goes with this destructor".into())
        }
        _ => None,
    }
}
