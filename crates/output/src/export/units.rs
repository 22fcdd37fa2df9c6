//! The exported file of a generated harness's tests, in which each test is a function that makes its calls.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use slalom_model::{Quoted, Relation, Statement, UnitTest};

use super::case::{Expectation, Finding, Sanitizer};
use super::source::{MARK, PATIENCE, stand_in};
use super::text::command_in_comment;
use super::{Case, Format, Recipe};

/// The macros that the file defines, which the code under test may have too.
const MACROS: &str = "CHECK_EQUAL CHECK_STRING CHECK_BYTES CHECK_TRUE ONLY_RUNS EXITS_WITH EXPECT STUB SAME \
                      SAME_TEXT SAME_BYTES FILL UNIT_TEST FAIL_ALLOCATION ANSWERS";

/// What lets the harness of a single call be linked in, as well as the file.
const BESIDE_HARNESS: &str = r#"/* The run's harness.c may be linked in too. Its `main` never runs, and never calls these. */
__asm__(".pushsection .text\n.weak __slalom_nondet_length\n__slalom_nondet_length:\n"
        ".irp type, bool, char, uchar, short, ushort, int, uint, long, ulong, longlong, ulonglong, float, double, memory\n"
        ".weak __VERIFIER_nondet_\\type\n__VERIFIER_nondet_\\type:\n.endr\nud2\n.popsection");"#;

const OWN_COPY: &str = r#"/* The tests call the source that is included here, even if it is linked in too. */
#define SLALOM_ALIAS(name) __asm__(".weak " #name "\n.set " #name ", " #name "_included");
"#;

/// What a run saves of its unit tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Units {
    /// The files that declare the functions, from the run's working folder.
    pub includes: Vec<String>,
    /// The entries that those have, which are renamed.
    pub entries: Vec<String>,
    /// All else that they define for other units. It gives way to a source that is linked in too. Each
    /// says whether it is a function whose copy here the tests still call, for its static variables.
    pub externals: BTreeMap<String, bool>,
    /// Those of their macros that [`Units::takes`].
    pub macros: BTreeSet<String>,
    /// Whether a source has a `main`, and whether the saved harness does.
    pub has_main: bool,
    /// See `has_main`.
    pub is_single: bool,
    /// Whether the tests have stubs.
    pub has_stubs: bool,
    /// The definitions that the tests need, each after those that it needs.
    pub support: Vec<String>,
    /// The tests, in their order.
    pub tests: Vec<UnitTest>,
    /// The findings, each by its id.
    pub findings: Vec<UnitTest>,
}

impl Units {
    fn compares_bytes(&self) -> bool {
        let is_bytes = |statement: &Statement| match statement {
            Statement::Check(it) | Statement::CheckedCall(it) => {
                matches!(it.relation, Relation::Text | Relation::Bytes(_))
            }
            Statement::Plain(_) => false,
        };
        self.tests.iter().flat_map(|test| &test.statements).any(is_bytes)
            || self.support.iter().any(|text| text.contains("SAME_"))
    }

    /// Whether the file has a macro of this name.
    pub fn takes(name: &str) -> bool {
        MACROS.split_whitespace().any(|own| own == name)
    }
}

/// A file of unit tests.
pub struct UnitFile {
    /// Its text.
    pub text: String,
    /// For each of the tests, its first line and the lines of each statement.
    pub tests: Vec<(usize, Vec<Range<usize>>)>,
    /// How many lines the text has.
    count: usize,
}

impl UnitFile {
    /// The file that has these `units`, and those of the `cases` that are findings among them.
    /// `command` builds it, and is one line with its words quoted for a shell.
    pub fn new(
        recipe: &Recipe,
        units: &Units,
        cases: &[Case],
        format: Format,
        command: &str,
    ) -> Self {
        let mut file = Self { text: String::new(), tests: Vec::new(), count: 0 };
        file.opening(units, format, command);
        file.part(include_str!("../../c/units/checks.h"));
        if units.compares_bytes() {
            file.part(include_str!("../../c/units/bytes.h"));
        }
        if units.has_stubs {
            file.part(include_str!("../../c/units/stubs.h"));
        }
        if !recipe.stand_ins.is_empty() {
            let all = recipe.stand_ins.iter().enumerate().map(|(index, one)| stand_in(index, one));
            file.part(&format!(
                "/* What else the code uses and nothing defines. */\n{}",
                String::from_iter(all)
            ));
        }
        units.support.iter().for_each(|text| file.part(text));
        if format == Format::Gtest {
            file.part("}");
        }

        file.part("/* ---- The tests ---- */");
        for test in &units.tests {
            let lines =
                file.function(&format!("UNIT_TEST({})", test.name), &test.statements, format);
            file.tests.push(lines);
        }
        let mut has_findings = false;
        for Case { input, expectation } in cases {
            let calls = units.findings.iter().find(|it| it.name == input.name);
            let (Some(calls), Expectation::Finding(finding)) = (calls, expectation) else {
                continue;
            };
            let function = format!(
                "finding_{}",
                calls.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
            );
            let head = format!(
                "SLALOM_TEST({function}, {}, {})",
                Quoted(calls.name.as_bytes()),
                fields(finding)
            );
            file.function(&head, &calls.statements, format);
            has_findings = true;
        }
        file.closing(recipe, units, has_findings, format);
        file
    }

    /// Adds some lines, and returns their numbers.
    fn lines(&mut self, text: &str) -> Range<usize> {
        let first = self.count + 1;
        for line in text.lines() {
            let _ = writeln!(self.text, "{line}");
            self.count += 1;
        }
        first..self.count + 1
    }

    fn part(&mut self, text: &str) {
        self.lines(&format!("{}\n\n", text.trim_end()));
    }

    fn opening(&mut self, units: &Units, format: Format, command: &str) {
        self.part(&format!(
            "{MARK} Build them together with the code that they test:

     {}

   They pin what the code does today, right or wrong: read them before you trust them.
   Each test runs in a process of its own. They give the code hostile input, and have no sandbox. */",
            command_in_comment(command)
        ));
        let mut text = format.includes().to_owned();
        text.extend((format == Format::Gtest).then_some("extern \"C\" {\n"));
        text.extend(units.externals.values().any(|&it| it).then_some(OWN_COPY));
        text.extend(units.externals.iter().map(|(name, is_own)| match is_own {
            true => format!("#define {name} {name}_included\nSLALOM_ALIAS({name})\n"),
            false => format!("#pragma weak {name}\n"),
        }));
        text.extend(
            units.entries.iter().map(|name| format!("#define {name} slalom_original_{name}\n")),
        );
        text.extend(units.includes.iter().map(|name| format!("#include \"{name}\"\n")));
        text.extend(
            units.entries.iter().chain(&units.macros).map(|name| format!("#undef {name}\n")),
        );
        self.part(&text);
    }

    fn function(
        &mut self,
        head: &str,
        statements: &[Statement],
        format: Format,
    ) -> (usize, Vec<Range<usize>>) {
        let first = self.lines(&format!("{head} {{")).start;
        let mut indent = "  ";
        let statement = |statement: &Statement| {
            let text = match statement {
                Statement::Plain(text) => text.clone(),
                Statement::Check(check) | Statement::CheckedCall(check) => format.assertion(check),
            };
            indent = if text == "}" { "  " } else { indent };
            let lines = self
                .lines(&String::from_iter(text.lines().map(|line| format!("{indent}{line}\n"))));
            indent = if text.ends_with('{') { "    " } else { indent };
            lines
        };
        let statements = statements.iter().map(statement).collect();
        self.part("}");
        (first, statements)
    }

    fn closing(&mut self, recipe: &Recipe, units: &Units, has_findings: bool, format: Format) {
        let seconds = (PATIENCE * recipe.time.as_secs_f64().max(1.0)).ceil();
        let stubs = if units.has_stubs { "slalom_take(0)" } else { "(void)0" };
        self.part(&format!(
            "/* ---- Running them ---- */

#define SLALOM_SECONDS {seconds}
#define SLALOM_FINISH_STUBS() {stubs}
{}",
            include_str!("../../c/units/process.h")
        ));
        self.part(match has_findings {
            true => include_str!("../../c/units/findings.h"),
            false => "#define slalom_cannot_show(test) 0",
        });
        if units.is_single {
            self.part(BESIDE_HARNESS);
        }
        self.lines(match units.has_main || units.is_single {
            true => {
                "/* The tests run before any `main`, and so before clang's coverage would start. */
__attribute__((weak)) int main(void) { return 2; }
extern void slalom_start_profile(void) __asm__(\"__llvm_profile_initialize\") __attribute__((weak));
__attribute__((constructor(103))) static void slalom_profile(void) { if (slalom_start_profile) slalom_start_profile(); }
#define SLALOM_MAIN __attribute__((constructor)) static void slalom_main"
            }
            false => "#define SLALOM_MAIN int main",
        });
        self.lines(format.runner());
    }
}

/// What a finding's test says of itself beside its name.
fn fields(finding: &Finding) -> String {
    let place = finding.place.as_ref().map_or(String::new(), |place| format!(" at {place}"));
    let needs = finding.needs.map_or("", |sanitizer| match sanitizer {
        Sanitizer::Address => "address",
        Sanitizer::Undefined => "undefined",
        Sanitizer::Memory => "memory",
    });
    format!(
        "{}, \"{needs}\", \"needs -fsanitize={needs}\", {}, {}",
        Quoted(format!(" ({}{place})", finding.kind).as_bytes()),
        u8::from(finding.kind == "memory-leak"),
        u8::from(finding.known)
    )
}
