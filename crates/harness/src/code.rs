//! What the sources' functions do, across all of the sources.

mod disabled;
mod effects;
mod files;
mod flow;
mod results;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::rc::Rc;

use clang::{Entity, EntityKind};

pub use self::effects::{Access, Effects, is_address_cast, is_device};
use self::flow::Flow;
pub use self::flow::{callee, is_same, sign};
use crate::names;
use crate::types::{Fate, Function, Kind, Uses};

/// Through how many calls a test for NULL, or an assertion, still counts as the function's own.
const NEAR: usize = 2;

/// The functions that some translation units define. Each is read when it is first asked about.
#[derive(Default)]
pub struct Code<'a> {
    definitions: BTreeMap<String, Definition<'a>>,
    /// The variables at the top of each unit, as often as they are declared.
    pub variables: Vec<Entity<'a>>,
}

/// A function's body.
pub struct Definition<'a> {
    /// The number of its unit.
    pub unit: usize,
    pub entity: Entity<'a>,
    flow: OnceCell<Flow>,
    effects: OnceCell<Effects>,
    reached: RefCell<Option<Rc<BTreeSet<String>>>>,
}

impl<'a> Code<'a> {
    /// Adds a unit's functions. Of several with one name, the first counts.
    pub fn add(&mut self, unit: usize, root: Entity<'a>) {
        for entity in root.get_children() {
            if entity.get_kind() == EntityKind::VarDecl && !entity.is_in_system_header() {
                self.variables.push(entity);
            }
            let is_own = entity.get_kind() == EntityKind::FunctionDecl
                && entity.is_definition()
                && !entity.is_in_system_header();
            if let Some(name) = entity.get_name().filter(|_| is_own) {
                let (flow, effects, reached) = Default::default();
                self.definitions.entry(name).or_insert(Definition {
                    unit,
                    entity,
                    flow,
                    effects,
                    reached,
                });
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&Definition<'a>> {
        self.definitions.get(name)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Definition<'a>)> {
        self.definitions.iter().map(|(name, definition)| (&**name, definition))
    }

    /// Gives a function what its body says of its parameters and its result.
    pub fn describe(&self, function: &mut Function) {
        let Some(definition) = self.get(&function.name) else { return };
        let defined = definition.entity.get_arguments().unwrap_or_default();
        for (place, (slot, &parameter)) in function.parameters.iter_mut().zip(&defined).enumerate()
        {
            let is_struct = slot
                .ty
                .target()
                .is_some_and(|it| matches!(it.kind, Kind::Struct(_) | Kind::Opaque(_)));
            slot.uses = self.uses(&function.name, place, is_struct);
            if slot.ty.target().is_some_and(|it| it.is_byte() || matches!(it.kind, Kind::File)) {
                files::note_uses(self, definition.entity, parameter, &mut slot.uses);
            }
        }
        function.success = results::success(self, &function.name, &function.result);
    }

    /// What a function, and those that it hands the value to, do with a parameter.
    fn uses(&self, name: &str, place: usize, is_struct: bool) -> Uses {
        let own = |name: &str, place: usize| {
            let flow = self.get(name)?.flow();
            Some((*flow.uses.get(place)?, flow))
        };
        let Some((mut all, _)) = own(name, place) else { return Uses::default() };
        let mut pending = VecDeque::from([(name, place, 0)]);
        let mut seen = HashSet::from([(name, place)]);
        while let Some((name, place, depth)) = pending.pop_front() {
            let Some((uses, flow)) = own(name, place) else { continue };
            let mut fate = uses.fate.without(Fate::CLEARED).without(Fate::FOLLOWED);
            let is_pointer = flow.pointers[place];
            if is_pointer && (depth > NEAR || depth > 0 && all.fate.has(Fate::FOLLOWED)) {
                fate = fate.without(Fate::TESTED);
            }
            all.fate.add(fate);
            all.as_string |= uses.as_string;
            all.as_array |= uses.as_array && !is_struct;
            for (_, callee, to) in flow.passes.iter().filter(|pass| pass.0 == place) {
                if *to == 0 && self.get(callee).is_some() {
                    all.fate.add(if names::initialises(callee) {
                        Fate::INITIALISED
                    } else {
                        Fate::default()
                    });
                    all.fate.add(if names::destroys(callee) {
                        Fate::ENDED
                    } else {
                        Fate::default()
                    });
                }
                pending.extend(seen.insert((callee, *to)).then_some((&**callee, *to, depth + 1)));
            }
        }
        all
    }

    /// The names that stand beside an `&` with a parameter, where its value is handed to.
    pub fn masks(&self, name: &str, place: usize) -> BTreeSet<String> {
        let (mut masks, mut pending) = (BTreeSet::new(), vec![(name, place)]);
        let mut seen = HashSet::from([(name, place)]);
        while let Some((name, place)) = pending.pop() {
            let Some(definition) = self.get(name) else { continue };
            let flow = definition.flow();
            let passes = flow.passes.iter().filter(|it| it.0 == place).map(|it| (&*it.1, it.2));
            pending.extend(passes.filter(|&it| seen.insert(it)));
            if flow.uses.get(place).is_some_and(|it| it.as_bits) {
                masks.extend(definition.masks(place).unwrap_or_default());
            }
        }
        masks
    }

    /// A function and all that it can call directly.
    pub fn reached_from(&self, name: &str) -> Rc<BTreeSet<String>> {
        let Some(start) = self.get(name) else { return Rc::default() };
        let search = || {
            let (mut seen, mut pending) = (BTreeSet::from([name.to_owned()]), vec![start]);
            while let Some(definition) = pending.pop() {
                let new = definition.effects().callees.iter().filter(|&it| !seen.contains(it));
                for callee in new.collect::<Vec<_>>() {
                    seen.insert(callee.clone());
                    pending.extend(self.get(callee));
                }
            }
            Rc::new(seen)
        };
        start.reached.borrow_mut().get_or_insert_with(search).clone()
    }

    /// The variables with static storage to which a function, or one that it calls, has an `access`.
    pub fn globals(&self, name: &str, access: Access) -> BTreeSet<&str> {
        let reached = self.reached_from(name);
        let all =
            reached.iter().filter_map(|name| self.get(name)).flat_map(|it| &it.effects().globals);
        all.filter(|(_, own)| own.has(access)).map(|(key, _)| &**key).collect()
    }

    /// The function and the line of each assertion that a call of `name` starts with.
    pub fn entry_assertions(&self, name: &str) -> Vec<(String, u32)> {
        let (mut found, mut level) = (Vec::new(), BTreeSet::from([name]));
        for _ in 0..=NEAR {
            let flows = level.iter().filter_map(|&name| Some((name, self.get(name)?.flow())));
            let flows: Vec<_> = flows.collect();
            for (name, flow) in &flows {
                found.extend(flow.assertions.iter().map(|&line| ((*name).to_owned(), line)));
            }
            level = flows.iter().flat_map(|(_, flow)| &flow.passes).map(|pass| &*pass.1).collect();
        }
        found
    }

    /// The lines of `name` that count on an assertion which is compiled out, each with its text.
    pub fn disabled_assertions(&self, name: &str) -> Vec<(u32, String)> {
        let own = self.get(name).filter(|it| !it.effects().asserts);
        own.map_or(Vec::new(), |it| disabled::guarded_lines(it.entity))
    }
}

impl Definition<'_> {
    fn flow(&self) -> &Flow {
        self.flow.get_or_init(|| Flow::of(self.entity))
    }

    fn masks(&self, place: usize) -> Option<Vec<String>> {
        let parameter = self.entity.get_arguments()?.get(place)?.get_name()?;
        let tokens = self.entity.get_range()?.tokenize();
        let words: Vec<_> =
            tokens.iter().map(|it| it.get_spelling()).filter(|it| it != "(").collect();
        let mask = |three: &[String]| match three {
            [own, sign, mask] | [mask, sign, own] if sign == "&" && *own == parameter => {
                Some(mask.clone())
            }
            _ => None,
        };
        Some(words.windows(3).filter_map(mask).collect())
    }

    pub fn effects(&self) -> &Effects {
        self.effects.get_or_init(|| Effects::of(self.entity))
    }
}
