//! The environment variables that the code asks for. A harness searches them before each call.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use clang::{Entity, EntityKind, EntityVisitResult};
use slalom_model::Quoted;

use super::call_sites::calls_of;
use crate::code::Code;
use crate::types::id_of;

const GETTERS: [&str; 2] = ["getenv", "secure_getenv"];
/// The most variables that are searched.
const MAX_VARIABLES: usize = 32;

/// A harness's helper. The plainest input leaves a variable unset.
pub const SEARCHED: &str = "static void slalom_search_variable(const char *name) {
  int is_set = slalom_bool();
  size_t length = is_set ? slalom_length_(300) : 0;
  char *value = __slalom_variable(name, length + is_set);
  if (is_set) slalom_bytes(value, length);
  __slalom_note_variable(name, value);
}";

/// What lets an exported test set variables, whichever headers and standard the code has.
pub const EXPORTED: &str = r#"#ifndef SETENV
extern int slalom_setenv(const char *, const char *, int) __asm__("setenv");
extern int slalom_unsetenv(const char *) __asm__("unsetenv");
#define SETENV(name, value) slalom_setenv(name, value, 1)
#define UNSETENV(name) slalom_unsetenv(name)
#endif"#;

/// Each variable that the `reached` functions name, with those that do.
pub fn find(code: &Code<'_>, reached: &BTreeSet<String>) -> BTreeMap<String, BTreeSet<String>> {
    let mut variables = BTreeMap::<_, BTreeSet<_>>::new();
    let getters = GETTERS.into_iter().filter(|name| code.get(name).is_none());
    // Each is a function, and the place of the argument that is a variable's name.
    let mut pending: Vec<_> = getters.map(|name| (name.to_owned(), 0)).collect();
    let mut seen = BTreeSet::new();
    while let Some((getter, place)) = pending.pop() {
        if !seen.insert((getter.clone(), place)) {
            continue;
        }
        for (call, caller) in calls_of(code, &getter) {
            let argument = call.get_arguments().and_then(|all| all.get(place).copied());
            let reader = caller.get_name().filter(|name| reached.contains(name));
            let Some((argument, reader)) = argument.zip(reader) else { continue };
            let parameters = caller.get_arguments().unwrap_or_default();
            for origin in origins(argument) {
                if let Some(place) = parameters.iter().position(|&it| it == origin) {
                    pending.push((reader.clone(), place));
                } else if let Some(name) = name_in(origin) {
                    variables.entry(name).or_default().insert(reader.clone());
                }
            }
        }
    }
    variables.into_iter().take(MAX_VARIABLES).collect()
}

/// The nodes of an expression, the declarations that it names, and the nodes of their initialisers.
fn origins(expression: Entity<'_>) -> Vec<Entity<'_>> {
    let (mut all, mut pending) = (Vec::new(), vec![expression]);
    while let Some(root) = pending.pop() {
        let start = all.len();
        all.push(root);
        root.visit_children(|node, _| {
            all.push(node);
            EntityVisitResult::Recurse
        });
        let names = all[start..].iter().filter(|it| it.get_kind() == EntityKind::DeclRefExpr);
        for declared in names.filter_map(Entity::get_definition) {
            let is_data = matches!(declared.get_kind(), EntityKind::VarDecl | EntityKind::ParmDecl);
            if is_data && !all.contains(&declared) && !pending.contains(&declared) {
                pending.push(declared);
            }
        }
    }
    all
}

/// The text of a string literal, if it can be a variable's name.
fn name_in(node: Entity<'_>) -> Option<String> {
    let spelling = node.get_name().filter(|_| node.get_kind() == EntityKind::StringLiteral)?;
    let name = spelling.strip_prefix('"')?.strip_suffix('"')?;
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
    (!name.is_empty() && name.chars().all(is_part)).then(|| name.to_owned())
}

/// The statement of a harness that searches a variable.
pub fn search(name: &str) -> String {
    format!("__slalom_input({:#x}), slalom_search_variable(\"{name}\");", id_of(name))
}

/// The statement of a test that gives a variable a value, or none.
pub fn setting(name: &[u8], value: Option<&[u8]>) -> String {
    match value {
        Some(value) => format!("SETENV({}, {});", Quoted(name), Quoted(value)),
        None => format!("UNSETENV({});", Quoted(name)),
    }
}

/// The name and the value in `NAME=VALUE`, or just the name.
pub fn split(variable: &[u8]) -> (&[u8], Option<&[u8]>) {
    let mut parts = variable.splitn(2, |&byte| byte == b'=');
    (parts.next().unwrap_or_default(), parts.next())
}

/// What gives every exported test the variables of `--env`.
pub fn fixed(variables: &[OsString]) -> Option<String> {
    let settings = variables.iter().map(|it| split(it.as_encoded_bytes()));
    let lines: String =
        settings.map(|(name, value)| format!("  {}\n", setting(name, value))).collect();
    let head = "__attribute__((constructor(101))) static void slalom_set_environment(void)";
    (!lines.is_empty()).then(|| format!("{EXPORTED}\n{head} {{\n{lines}}}"))
}
