//! The exported file of a library's tests, in which each test is a function that makes its calls.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use slalom_model::Quoted;

use super::case::{Expectation, Sanitizer};
use super::source::{MARK, PATIENCE, write_stand_in};
use super::text::command_in_comment;
use super::{Case, Recipe};

/// What a run saves of its sequences of calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Calls {
    /// The files that declare the functions, from the run's working folder.
    pub includes: Vec<String>,
    /// The entries that those have, which are renamed.
    pub entries: Vec<String>,
    /// All else that they define for other units. It gives way to a source that is linked in too.
    pub externals: BTreeSet<String>,
    /// Whether a source has a `main`.
    pub has_main: bool,
    /// The definitions that the tests need, each after those that it needs.
    pub support: Vec<String>,
    /// The name and the statements of each test and each finding.
    pub tests: Vec<(String, Vec<String>)>,
}

/// Prints as the C file.
pub struct CallTests<'a> {
    /// The library.
    pub recipe: &'a Recipe,
    /// Its calls.
    pub calls: &'a Calls,
    /// How the tests of those names must end.
    pub cases: &'a [Case],
    /// The command that builds the file, on one line, with its words quoted for a shell.
    pub command: &'a str,
}

impl fmt::Display for CallTests<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { recipe, calls, cases, command } = *self;
        writeln!(
            f,
            "{MARK} Build them together with the library:

     {}

   The result runs each test in a process and a folder of its own, and exits with 1 if any fails.
   Its arguments are --list, or [TEST...].

   The tests give the library hostile input, and there is no sandbox around it. */
",
            command_in_comment(command)
        )?;
        calls.externals.iter().try_for_each(|name| writeln!(f, "#pragma weak {name}"))?;
        calls
            .entries
            .iter()
            .try_for_each(|name| writeln!(f, "#define {name} slalom_original_{name}"))?;
        calls.includes.iter().try_for_each(|name| writeln!(f, "#include \"{name}\""))?;
        calls.entries.iter().try_for_each(|name| writeln!(f, "#undef {name}"))?;
        writeln!(f, "\n#define __need_size_t\n#define __need_NULL\n#include <stddef.h>\n")?;
        writeln!(f, "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\"")?;
        writeln!(f, "#pragma GCC diagnostic ignored \"-Wunused-function\"\n")?;
        if !recipe.stand_ins.is_empty() {
            writeln!(f, "/* What else the library uses and nothing defined. */")?;
            recipe.stand_ins.iter().enumerate().try_for_each(|one| write_stand_in(f, one))?;
            writeln!(f)?;
        }
        calls.support.iter().try_for_each(|text| writeln!(f, "{text}\n"))?;

        let mut rows = String::new();
        for case in cases {
            let name = &case.input.name;
            let Some((_, statements)) = calls.tests.iter().find(|test| test.0 == *name) else {
                continue;
            };
            let word = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let function = if word.starts_with("test_") { word } else { format!("finding_{word}") };
            writeln!(f, "static void {function}(void) {{")?;
            statements
                .iter()
                .flat_map(|text| text.lines())
                .try_for_each(|line| writeln!(f, "  {line}"))?;
            writeln!(f, "}}\n")?;
            rows += &format!(
                "  {{.name = {}, .run = {function}{}}},\n",
                Quoted(name.as_bytes()),
                fields(&case.expectation)
            );
        }
        let seconds = (PATIENCE * recipe.time.as_secs_f64().max(1.0)).ceil();
        let main = if calls.has_main {
            "__attribute__((constructor)) static void slalom_main"
        } else {
            "int main"
        };
        if calls.has_main {
            writeln!(
                f,
                "/* The tests run before any `main`, and the library's may be left out. */"
            )?;
            writeln!(f, "__attribute__((weak)) int main(void) {{ return 2; }}\n")?;
        }
        writeln!(f, "#define SLALOM_SECONDS {seconds}\n#define SLALOM_MAIN {main}\n")?;
        writeln!(
            f,
            "/* A finding's test fails until its bug is fixed, and may need a sanitizer to show it. */
static const struct slalom_test {{
  const char *name;
  void (*run)(void);
  const char *finding, *needs;
  int is_leak, is_known;
}} slalom_tests[] = {{\n{rows}  {{0}}}};\n"
        )?;
        f.write_str(include_str!("../../c/calls.h"))
    }
}

/// The further members of a finding's row.
fn fields(expectation: &Expectation) -> String {
    let Expectation::Finding(finding) = expectation else { return String::new() };
    let place = finding.place.as_ref().map_or(String::new(), |place| format!(" at {place}"));
    let needs = finding.needs.map_or("", |sanitizer| match sanitizer {
        Sanitizer::Address => ", .needs = \"address\"",
        Sanitizer::Undefined => ", .needs = \"undefined\"",
        Sanitizer::Memory => ", .needs = \"memory\"",
    });
    let leak = if finding.kind == "memory-leak" { ", .is_leak = 1" } else { "" };
    let known = if finding.known { ", .is_known = 1" } else { "" };
    format!(
        ",\n   .finding = {}{needs}{leak}{known}",
        Quoted(format!("{}{place}", finding.kind).as_bytes())
    )
}
