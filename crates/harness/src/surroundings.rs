//! What the code under test depends on beside its arguments: the functions that nothing defines, its
//! public variables, its registers, its environment and its allocations. A harness makes inputs of them.

mod call_sites;
pub mod environment;
mod registers;
mod stubs;
mod text;
mod undefined;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use clang::Entity;
use slalom_model::StandIn;

pub use self::stubs::{Field, Part, Stub};
pub use self::text::{FAILING_ALLOCATOR, STOP};
pub use self::undefined::{Undefined, has_storage};
use crate::code::Code;
use crate::read::Reader;
use crate::types::{Function, Record, Slot, Type};

/// The most variables and registers, and their bytes in all. The runtime has room for that many.
const MAX_STATES: usize = 256;
const MAX_STATE_BYTES: u64 = 8192;

#[derive(Debug, Default)]
pub struct Surroundings {
    pub stubs: Vec<Stub>,
    pub states: Vec<State>,
    /// What is searched before a call of each function, by its name.
    pub needs: BTreeMap<String, Needs>,
    pub fails_allocations: bool,
    /// The environment variables that the user has set, each as `NAME=VALUE`.
    pub fixed_variables: Vec<OsString>,
    /// What else an exported file has to define, since it is linked with code that no test reaches.
    pub stand_ins: Vec<StandIn>,
}

/// A public variable or a register.
#[derive(Debug)]
pub struct State {
    /// The variable, or the macro that stands for the register.
    pub name: String,
    pub ty: Type,
    /// Where it is, if it is a register.
    pub address: Option<u64>,
    /// Whether the harness has to declare it.
    pub is_hidden: bool,
    /// Whether the included files have a macro of its name.
    pub is_macro: bool,
    /// The functions that read it, or none if it is not searched.
    readers: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Needs {
    /// Each is an index of the stubs, and how many replies are read for it before the call.
    pub replies: Vec<(usize, u32)>,
    pub states: Vec<usize>,
    /// The names of environment variables.
    pub variables: Vec<String>,
    /// The stubs that it may call.
    stubs: Vec<usize>,
}

impl Surroundings {
    /// Finds all but the stubs' fields, which depend on records that are yet to be read.
    pub fn find<'a>(
        reader: &mut Reader<'a>,
        root: Entity<'a>,
        code: &Code<'a>,
        undefined: &Undefined<'a>,
        functions: &[Function],
    ) -> Self {
        let reaches: Vec<_> = functions.iter().map(|it| undefined.reach(code, &it.name)).collect();
        let reached: BTreeSet<_> = reaches.iter().flatten().cloned().collect();
        let stubs = stubs::find(reader, root, code, undefined, &reached);
        let mut states = registers::find(code, &reached);
        states.extend(variables::find(reader, root, code, undefined, &reached));
        let mut bytes = 0;
        states.retain(|state| {
            bytes += state.ty.size;
            bytes <= MAX_STATE_BYTES
        });
        states.truncate(MAX_STATES);

        let mut counts = call_sites::Counts::new(code, &stubs);
        let environment = environment::find(code, &reached);
        let mut needs = BTreeMap::new();
        for (function, reach) in functions.iter().zip(&reaches) {
            let is_read = |&index: &usize| !states[index].readers.is_disjoint(reach);
            let replies = stubs.iter().enumerate().filter(|it| reach.contains(it.1.name()));
            let replies =
                replies.map(|(index, _)| (index, counts.of(&function.name, index).max(1)));
            let (replies, states) =
                (Vec::from_iter(replies), (0..states.len()).filter(is_read).collect());
            let stubs = replies.iter().map(|it| it.0).collect();
            let variables = environment.iter().filter(|it| !it.1.is_disjoint(reach));
            let variables = variables.map(|it| it.0.clone()).collect();
            needs.insert(function.name.clone(), Needs { replies, states, variables, stubs });
        }
        let is_stub = |name: &str| stubs.iter().any(|stub| stub.name() == name);
        let stand_ins = undefined.stand_ins().filter(|it| !is_stub(&it.name)).collect();
        Self { stubs, states, needs, stand_ins, ..Self::default() }
    }

    /// Adds a stub for a `member` that points at a function, and gives its index.
    pub fn add_callback(&mut self, code: &Code<'_>, name: String, member: &Slot) -> Option<usize> {
        let is_name = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let index = self.stubs.len();
        self.stubs.push(stubs::behind(code, name, member).filter(|_| is_name)?);
        let mut counts = call_sites::Counts::new(code, &self.stubs);
        for (function, needs) in &mut self.needs {
            let count = counts.of(function, index);
            needs.replies.extend((count > 0).then_some((index, count)));
            // Whichever function is tested, a test may have to name it.
            needs.stubs.push(index);
        }
        Some(index)
    }

    /// Gives the stubs their fields.
    pub fn describe(&mut self, records: &[Record]) {
        self.stubs.iter_mut().for_each(|stub| stub.describe(records));
        for needs in self.needs.values_mut() {
            needs.replies.retain(|it| self.stubs[it.0].has_reply());
            for &(index, count) in &needs.replies {
                self.stubs[index].room = self.stubs[index].room.max(count);
            }
        }
    }

    /// Gives every call these environment variables, which are then not searched.
    pub fn fix(&mut self, variables: &[OsString]) {
        let is_fixed = |name: &String| {
            variables
                .iter()
                .any(|it| environment::split(it.as_encoded_bytes()).0 == name.as_bytes())
        };
        self.needs.values_mut().for_each(|needs| needs.variables.retain(|name| !is_fixed(name)));
        self.fixed_variables = variables.to_vec();
    }

    /// Searches only what these functions need.
    pub fn keep_for(&mut self, functions: &BTreeSet<String>) {
        self.needs.retain(|name, _| functions.contains(name));
    }

    /// Whether any function has something to stand in for, or to search.
    pub fn are_inputs(&self) -> bool {
        self.fails_allocations
            || self
                .needs
                .values()
                .any(|it| it.stubs.len() + it.states.len() + it.variables.len() > 0)
    }

    /// The stubs that some function may call.
    pub fn called(&self) -> impl Iterator<Item = &Stub> {
        let indices: BTreeSet<_> = self.needs.values().flat_map(|it| &it.stubs).collect();
        indices.into_iter().map(|&index| &self.stubs[index])
    }

    /// Leaves only what a harness that reads nothing but arguments can have.
    pub fn keep_variables(&mut self) {
        self.states.retain(|state| state.address.is_none());
        self.stand_ins.extend(self.stubs.drain(..).map(|stub| stub.stand_in()));
        (self.needs, self.fails_allocations) = Default::default();
    }
}
