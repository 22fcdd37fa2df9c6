//! Says once what the sandbox has refused, and what has run without being searched.

use std::collections::{BTreeMap, BTreeSet};

use slalom_exec::Notice;

/// The warnings for what the targets have noticed.
pub fn warnings(notices: impl IntoIterator<Item = Notice>) -> Vec<String> {
    let (mut refused, mut unsearched) = (BTreeMap::new(), BTreeSet::new());
    let (mut excuses, mut without_view) = (BTreeSet::new(), BTreeSet::new());
    for notice in notices {
        match notice {
            Notice::Refused { call, path } => _ = refused.entry(call).or_insert(path),
            Notice::Executed(path) => _ = unsearched.insert(format!("{path} (started by exec)")),
            Notice::Loaded(path) => _ = unsearched.insert(format!("{path} (loaded by dlopen)")),
            Notice::Linked(path) => _ = unsearched.insert(format!("{path} (a shared library)")),
            Notice::WithoutView(path) => _ = without_view.insert(path),
            Notice::Excused { call: Some(call) } => _ = excuses.insert(format!("a refused {call}")),
            Notice::Excused { call: None } => {
                excuses.insert("a child that the sandbox hindered".to_owned());
            }
        }
    }
    let describe = |(call, path): (&str, String)| match path.is_empty() {
        true => call.to_owned(),
        false => format!("{call} of {path}"),
    };
    let lists = [
        (
            "the sandbox refused these system calls, so what comes after them may be untested",
            Vec::from_iter(refused.into_iter().map(describe)),
        ),
        (
            "this code is not instrumented, so it ran but was not searched",
            Vec::from_iter(unsearched),
        ),
        (
            "these programs cannot load Slalom's library, so they do not see your folder or /tmp",
            Vec::from_iter(without_view),
        ),
        (
            "some runs aborted or exited, which is no finding since this may be the cause",
            Vec::from_iter(excuses),
        ),
    ];
    let given = lists.into_iter().filter(|(_, names)| !names.is_empty());
    given.map(|(text, names)| format!("{text}: {}", names.join(", "))).collect()
}
