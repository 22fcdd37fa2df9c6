//! Finds the members of an object that its caller sets, such as a stream's next input.
//!
//! Most are set by a step of a sequence, like a call. The others are set before the object is initialised.

use std::collections::{BTreeMap, BTreeSet};

use super::ObjectType;
use crate::code::{Access, Code};
use crate::names;
use crate::types::{Fate, Function, Given, Kind, Record, Role, Slot, Type};

/// The most steps for one type, and how deep in nested structs a member may be.
const MAX_SETTINGS: usize = 48;
const MAX_DEPTH: usize = 3;

/// What the initialisers and all other functions do with each member.
#[derive(Default)]
struct Accesses<'c> {
    in_initialisers: BTreeMap<&'c str, Access>,
    elsewhere: BTreeMap<&'c str, Access>,
}

/// The name of a type, and those of its members that the library reads and never sets, and for which any
/// value will do: callbacks, and if the struct is `public`, reals and choices. There are none if an
/// initialiser clears it.
pub fn presets(
    code: &Code<'_>,
    functions: &[Function],
    (ty, record): (usize, &Record),
    is_public: bool,
) -> Option<(String, Vec<Slot>)> {
    let slots: Vec<_> = initialisers(functions, ty).map(|it| it.1).collect();
    let is_preset = |member: &Slot| {
        let mut all = Access::default();
        code.all()
            .filter_map(|it| it.1.effects().members.get(&member.key))
            .for_each(|&it| all.add(it));
        let is_free = member.ty.callback().is_some()
            || is_public && matches!(member.ty.kind, Kind::Scalar(_) | Kind::Enum(_));
        let is_set = all.has(Access::WRITTEN) || all.has(Access::LENT) || member.ty.is_const;
        (is_free && all.has(Access::READ) && !is_set)
            .then(|| Slot { is_optional: all.has(Access::TESTED), ..member.clone() })
    };
    let is_kept = slots.iter().all(|slot| !slot.uses.fate.has(Fate::CLEARED));
    let name = type_name(slots.first().filter(|_| is_kept)?).to_owned();
    Some((name, record.members.iter().filter_map(is_preset).collect()))
}

/// The functions that initialise objects of a type, each with that parameter.
fn initialisers(
    functions: &[Function],
    ty: usize,
) -> impl Iterator<Item = (&Function, &Slot)> + Clone {
    functions.iter().filter_map(move |function| {
        let (place, ..) = function.objects().find(|it| (it.1, it.2) == (ty, Role::Initialises))?;
        Some((function, &function.parameters[place]))
    })
}

fn type_name(pointer: &Slot) -> &str {
    let name = pointer.ty.target().map_or("", |it| &it.name);
    name.trim_start_matches("struct ").trim_start_matches("union ")
}

/// The steps that set the members of objects which their callers allocate. Numbers are set only
/// if the structs are `public`, as those of a header are.
pub fn settings(
    code: &Code<'_>,
    functions: &[Function],
    types: &[ObjectType],
    records: &[Record],
    is_public: bool,
) -> Vec<Function> {
    let mut steps = Vec::new();
    for (ty, object) in types.iter().enumerate() {
        let initialisers = initialisers(functions, ty);
        let (Some((_, slot)), Some(record)) = (initialisers.clone().next(), object.record()) else {
            continue;
        };
        let sure = initialisers.filter(|it| !names::copies(&it.0.name));
        let starting: BTreeSet<_> = sure
            .flat_map(|it| Vec::from_iter(code.reached_from(&it.0.name).iter().cloned()))
            .collect();
        let mut accesses = Accesses::default();
        for (name, definition) in code.all() {
            let table = if starting.contains(name) {
                &mut accesses.in_initialisers
            } else {
                &mut accesses.elsewhere
            };
            for (key, &access) in &definition.effects().members {
                table.entry(key).or_default().add(access);
            }
        }
        let mut groups = Vec::new();
        accesses.collect(records, record, "", is_public, &mut groups);
        let given = Some(Given::Object(ty, Role::Changes));
        let owner =
            Slot { given, ..Slot::new(object.name.clone(), slot.ty.clone(), slot.written.clone()) };
        groups.retain(|group| object.presets.iter().all(|it| it.member.name != group[0].0));
        steps.extend(groups.into_iter().take(MAX_SETTINGS).map(|group| {
            let (members, mut parameters): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            parameters
                .iter_mut()
                .filter(|it| it.name == owner.name)
                .for_each(|it| it.name.push('_'));
            let name = format!("{}.{}", type_name(slot), members[0]);
            let result = Type { name: "void".into(), is_const: false, kind: Kind::Void, size: 0 };
            Function {
                members,
                ..Function::new(name, [vec![owner.clone()], parameters].concat(), result)
            }
        }));
    }
    steps
}

impl Accesses<'_> {
    /// Adds each buffer with its length, and each number, under its path from the object.
    fn collect(
        &self,
        records: &[Record],
        record: usize,
        path: &str,
        is_public: bool,
        groups: &mut Vec<Vec<(String, Slot)>>,
    ) {
        let members = &records[record].members;
        let access = |slot: &Slot| {
            let get =
                |table: &BTreeMap<&str, Access>| table.get(&*slot.key).copied().unwrap_or_default();
            (get(&self.in_initialisers), get(&self.elsewhere))
        };
        let named = |slot: &Slot| {
            let mut parameter = Slot::new(slot.name.clone(), slot.ty.clone(), slot.written.clone());
            parameter.uses.fate.add(Fate::TESTED);
            (format!("{path}{}", slot.name), parameter)
        };
        for (place, slot) in members.iter().enumerate().filter(|it| !it.1.ty.is_const) {
            let (at_start, later) = access(slot);
            let is_read = at_start.has(Access::READ) || later.has(Access::READ);
            let length = members
                .get(place + 1)
                .filter(|it| it.ty.integer().is_some() && names::measured(&it.name).is_some());
            match (&slot.ty.kind, length) {
                (Kind::Pointer(target), Some(length)) if target.is_byte() => {
                    let is_callers = !at_start.has(Access::COMPUTED)
                        && !at_start.has(Access::FREED)
                        && !later.has(Access::FREED)
                        && (later.has(Access::ADVANCED) || !later.has(Access::WRITTEN));
                    let has_position = !later.has(Access::ADVANCED)
                        && members.iter().any(|it| names::is_position(&it.name));
                    if is_read && is_callers && !has_position {
                        groups.push(vec![named(slot), named(length)]);
                    }
                }
                (Kind::Integer(_) | Kind::Enum(_) | Kind::Scalar(_), _) => {
                    let is_constant =
                        !at_start.has(Access::COMPUTED) && !later.has(Access::WRITTEN);
                    let is_size =
                        names::measured(&slot.name).is_some() || names::is_position(&slot.name);
                    if is_public
                        && later.has(Access::READ)
                        && is_constant
                        && !is_size
                        && !names::is_reserved(&slot.name)
                    {
                        groups.push(vec![named(slot)]);
                    }
                }
                (&Kind::Struct(inner), _) if path.matches('.').count() + 1 < MAX_DEPTH => {
                    self.collect(
                        records,
                        inner,
                        &format!("{path}{}.", slot.name),
                        is_public,
                        groups,
                    );
                }
                _ => {}
            }
        }
    }
}
