//! Finds the destructors, and the constructor that each goes with.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::names;
use crate::types::{Fate, Function, Given, Kind, Ownership, Role};

/// Marks the functions that are named like a destructor, and that take nothing but objects.
pub fn mark(functions: &mut [Function]) {
    // `close` undoes no more than `open` has done, and that is no constructor.
    let opening = functions.iter().filter(|it| it.products().count() == 0);
    let opening: BTreeSet<_> = opening.map(|it| it.name.to_lowercase()).collect();
    let only_closes =
        |name: &str| name.contains("close") && opening.contains(&name.replace("close", "open"));
    let is_named =
        |it: &&mut Function| names::destroys(&it.name) && !only_closes(&it.name.to_lowercase());
    for function in functions.iter_mut().filter(is_named) {
        let objects: Vec<_> = function.objects().collect();
        let types: BTreeSet<_> = objects.iter().map(|it| it.1).collect();
        let is_indirect = |place: usize| {
            function.parameters[place].ty.target().is_some_and(|it| it.target().is_some())
        };
        let by_address = objects.iter().find(|it| is_indirect(it.0));
        let Some(&(subject, ..)) = by_address.or(objects.last()) else { continue };
        let is_alone = objects.len() == function.parameters.len() && !function.is_variadic;
        if !is_alone || (by_address.is_none() && types.len() < objects.len()) {
            continue;
        }
        let given: Vec<_> = (objects.iter())
            .map(|&(place, ty, _)| match place == subject {
                true => Given::Object(ty, Role::Destroys),
                false if is_indirect(place) => Given::Fixed("0".into()),
                false => Given::Object(ty, Role::Owner),
            })
            .collect();
        function
            .parameters
            .iter_mut()
            .zip(given)
            .for_each(|(slot, given)| slot.given = Some(given));
        function.gives = None;
    }
}

/// A destructor, as far as the choice among them goes.
struct Candidate {
    name: String,
    ty: usize,
    /// Whether it frees the object's own block.
    frees: bool,
}

impl Candidate {
    fn of(function: &Function) -> Option<Self> {
        let (place, ty, _) = function.objects().find(|it| it.2 == Role::Destroys)?;
        let slot = &function.parameters[place];
        let is_indirect = slot.ty.target().is_some_and(|it| matches!(it.kind, Kind::Pointer(_)));
        Some(Self {
            name: function.name.clone(),
            ty,
            frees: is_indirect || slot.uses.fate.has(Fate::FREED) || slot.is_string(),
        })
    }
}

/// Gives each constructor the destructor whose name is most like its own. A type with several keeps
/// the objects of each apart, as a stream that packs is apart from one that unpacks.
pub fn pair(functions: &mut [Function]) {
    let candidates: Vec<_> = functions.iter().filter_map(Candidate::of).collect();
    let mut used = BTreeSet::new();
    for function in functions.iter_mut() {
        let Some((ty, _)) = function.products().find(|it| it.1 != Ownership::Borrowed) else {
            continue;
        };
        let is_callers = function.objects().any(|it| (it.1, it.2) == (ty, Role::Initialises));
        let of_type = || candidates.iter().filter(|it| it.ty == ty);
        // An object from a pool is given back, and not freed.
        let has_freeing = of_type().any(|it| it.frees);
        let suits = |it: &&Candidate| match is_callers {
            true => !it.frees,
            false => it.frees || (!has_freeing && names::releases(&it.name)),
        };
        let own = names::subject(&function.name);
        let likeness = |other: &&Candidate| {
            let words = names::subject(&other.name);
            let shared = words.iter().filter(|word| own.contains(word)).count();
            (2 * shared as isize - words.len() as isize, Reverse(other.name.len()))
        };
        function.destructor =
            of_type().filter(suits).max_by_key(likeness).map(|it| it.name.clone());
        used.extend(function.destructor.clone().map(|name| (ty, name)));
    }

    for function in functions.iter_mut() {
        let of_type = |ty| used.iter().filter(move |it| it.0 == ty).map(|it| &it.1);
        if let Some(Candidate { name, ty, frees }) = Candidate::of(function) {
            // `close_now` is another way to do what `close` does.
            function.family =
                of_type(ty).filter(|&own| name.starts_with(own)).max_by_key(|it| it.len()).cloned();
            if function.family.is_none() && !frees {
                for slot in &mut function.parameters {
                    if let Some(Given::Object(_, role)) = &mut slot.given {
                        *role = Role::Changes;
                    }
                }
            }
        }
        let first = function.needs().next();
        if let Some(ty) = first.filter(|_| !function.is_destructor()) {
            function.family = family(&function.name, &of_type(ty).collect::<Vec<_>>());
        }
    }
}

/// The one of several destructors whose own words a function's name has.
fn family(name: &str, destructors: &[&String]) -> Option<String> {
    let subjects: Vec<_> = destructors.iter().map(|it| names::subject(it)).collect();
    let is_common = |word: &String| subjects.iter().all(|other| other.contains(word));
    let words = names::words(name);
    let own = destructors.iter().zip(&subjects).filter_map(|(destructor, subject)| {
        let own: Vec<_> = subject.iter().filter(|word| !is_common(word)).collect();
        (!own.is_empty() && own.iter().all(|word| words.contains(word)))
            .then_some((own.len(), *destructor))
    });
    own.max().map(|it| it.1.clone())
}
