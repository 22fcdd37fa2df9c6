//! One run as the makings of a unit test: its calls as C, and all that could be asserted after each.

mod naming;
mod statements;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use slalom_model::{Check, Relation};

/// What a pointer is said to equal if the test has no name for that.
pub(crate) const UNKNOWN: &str = "?";

/// The calls of a run.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub(crate) steps: Vec<Step>,
    /// The definitions that they need beside the library's, each after those that it needs.
    pub support: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub function: String,
    /// Whether it only sets members, or destroys what the sequence has left.
    pub is_incidental: bool,
    /// The parameters that have plain values, and the variables that are set, each with its value.
    pub inputs: Vec<(String, String)>,
    pub settings: Vec<(String, String)>,
    /// The declarations and assignments before the stubs' calls are listed, and the statements after.
    pub before: Vec<String>,
    pub stubs: Vec<StubCall>,
    pub last: Vec<String>,
    /// What has to stand before the call, if that may jump.
    pub guard: String,
    pub call: String,
    /// The declaration and the name of the variable for its result, if it may need one.
    pub result: Option<(String, String)>,
    pub observations: Vec<Observation>,
}

#[derive(Clone, Debug)]
pub(crate) struct StubCall {
    pub name: String,
    pub fields: Vec<StubField>,
}

#[derive(Clone, Debug)]
pub(crate) struct StubField {
    pub name: String,
    pub value: String,
    pub is_reply: bool,
    pub is_shown: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    /// Its expression is empty if it is the call itself.
    pub check: Check,
    /// Whether it is asserted even if no mutant needs it.
    pub is_usual: bool,
}

/// Names something that is observed: the index of the call, and an expression or a stub's field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(usize, String);

/// What a test asserts.
#[derive(Clone, Debug, Default)]
pub struct Assertions {
    /// The observations that it has. Every call of a stub is checked too.
    pub chosen: BTreeSet<Key>,
    /// What differs from run to run, and is never asserted.
    unstable: BTreeSet<Key>,
}

/// Whether a test can tell another run from its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It cannot.
    Same,
    /// It can as it is.
    Differs,
    /// It can with this assertion added.
    DiffersIn(Key),
}

impl Observation {
    pub fn key_of(check: &Check) -> String {
        match check.relation {
            Relation::Pointer => format!("{} ==", check.actual),
            Relation::Text => format!("{}[]", check.actual),
            _ => check.actual.clone(),
        }
    }
}

impl Step {
    /// The key of an observation. One of the result itself does not depend on whether that has a name.
    fn key(&self, index: usize, check: &Check) -> Key {
        let is_result = self.result.as_ref().is_some_and(|it| it.1 == check.actual);
        let key = Observation::key_of(check);
        Key(index, if is_result { key[check.actual.len()..].to_owned() } else { key })
    }

    fn observed(&self, index: usize) -> impl Iterator<Item = (Key, &Observation)> {
        self.observations.iter().map(move |it| (self.key(index, &it.check), it))
    }

    fn values(&self, index: usize) -> BTreeMap<Key, &str> {
        self.observed(index).map(|(key, it)| (key, &*it.check.expected)).collect()
    }

    /// The arguments of stubs that differ from another run's, unless other stubs are called there.
    fn other_arguments(&self, index: usize, other: &Self) -> Option<Vec<Key>> {
        if !self.stubs.iter().map(|it| &it.name).eq(other.stubs.iter().map(|it| &it.name)) {
            return None;
        }
        let pairs = self.stubs.iter().zip(&other.stubs).flat_map(|(own, other)| {
            let differs =
                |(own, other): &(&StubField, &StubField)| !own.is_reply && own.value != other.value;
            own.fields.iter().zip(&other.fields).filter(differs).map(|it| own.key(index, it.0))
        });
        Some(pairs.collect())
    }
}

impl StubCall {
    fn key(&self, index: usize, field: &StubField) -> Key {
        Key(index, format!("{}({})", self.name, field.name))
    }
}

impl Recording {
    /// Whether it has no call.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The usual assertions on what another run of the same input has too. There are none if that
    /// run has made other calls.
    pub fn assertions(&self, again: &Self) -> Option<Assertions> {
        let mut found = Assertions::default();
        if !self.steps.iter().map(|it| &it.function).eq(again.steps.iter().map(|it| &it.function)) {
            return None;
        }
        for (index, (own, other)) in self.steps.iter().zip(&again.steps).enumerate() {
            found.unstable.extend(own.other_arguments(index, other)?);
            let values = other.values(index);
            for (key, Observation { check, is_usual }) in own.observed(index) {
                if check.expected == UNKNOWN || values.get(&key) != Some(&&*check.expected) {
                    found.unstable.insert(key);
                } else if *is_usual {
                    found.chosen.insert(key);
                }
            }
        }
        Some(found)
    }

    /// Compares a mutant's run with this one, as far as both make the same calls.
    pub fn judge(&self, assertions: &Assertions, mutant: &Self) -> Verdict {
        let mut verdict = Verdict::Same;
        for (index, (own, other)) in self.steps.iter().zip(&mutant.steps).enumerate() {
            if own.function != other.function
                || verdict != Verdict::Same && own.before != other.before
            {
                break;
            }
            let is_stable = |key: &Key| !assertions.unstable.contains(key);
            if own.other_arguments(index, other).is_none_or(|keys| keys.iter().any(is_stable)) {
                return Verdict::Differs;
            }
            let values = other.values(index);
            for (key, Observation { check, .. }) in own.observed(index) {
                if is_stable(&key) && values.get(&key).is_some_and(|&it| it != check.expected) {
                    if assertions.chosen.contains(&key) {
                        return Verdict::Differs;
                    }
                    verdict =
                        if verdict == Verdict::Same { Verdict::DiffersIn(key) } else { verdict };
                }
            }
        }
        verdict
    }
}
