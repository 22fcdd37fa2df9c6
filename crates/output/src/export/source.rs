//! The exported file as a whole.

use std::fmt;

use slalom_model::{Quoted, StandIn, StandInKind, Stream, ValueType};

use super::text::command_in_comment;
use super::{Case, Recipe};

/// How every exported file starts.
pub const MARK: &str = "/* Regression tests, written by `slalom export`.";

/// How many times the search's limit on time a test gets, and the least in seconds.
pub(super) const PATIENCE: f64 = 10.0;

/// Prints as the C file.
pub struct Regression<'a> {
    /// The program.
    pub recipe: &'a Recipe,
    /// The tests.
    pub cases: &'a [Case],
    /// The command that builds the file, on one line, with its words quoted for a shell.
    pub command: &'a str,
}

impl fmt::Display for Regression<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recipe = self.recipe;
        writeln!(
            f,
            "{MARK} Build them together with the program:

     {}

   They pin what the program does today, right or wrong.

   The result runs each test in a process of its own, and exits with 1 if any fails. Its arguments
   are --list, or [--timeout SECONDS] [TEST...]. Under a debugger, name one test.

   The tests give the program hostile input, and there is no sandbox around it. */
",
            command_in_comment(self.command)
        )?;
        writeln!(f, "{}", include_str!("../../c/prelude.h"))?;

        let [arguments, environment] = [&recipe.arguments, &recipe.environment].map(|words| {
            let bytes = words.iter().flat_map(|word| word.as_encoded_bytes().iter().chain(&[0]));
            Vec::from_iter(bytes.copied())
        });
        writeln!(f, "/* ---- The tests, and the limits on each ---- */\n")?;
        writeln!(f, "#define SECONDS {}", (PATIENCE * recipe.time.as_secs_f64().max(1.0)).ceil())?;
        let has_fuzzer_entry = recipe.entry.0 == [Stream::Data];
        writeln!(f, "#define HAS_FUZZER_ENTRY {}", u8::from(has_fuzzer_entry))?;
        writeln!(f, "#define MEMORY_MIB {}\n", recipe.memory.div_ceil(1 << 20))?;
        writeln!(
            f,
            "static const struct bytes FIXED_ARGUMENTS = BYTES({});\n",
            Quoted(&arguments)
        )?;
        writeln!(f, "static const struct bytes ENVIRONMENT = BYTES({});", Quoted(&environment))?;
        let name = Quoted(recipe.file_name.as_deref().unwrap_or_default().as_bytes());
        writeln!(f, "static const char GIVEN_FILE_NAME[] = {name};\n")?;
        writeln!(f, "static const struct test TESTS[] = {{")?;
        for case in self.cases {
            case.write(f, &recipe.entry, recipe.printed.get(&case.input.name))?;
        }
        writeln!(f, "  {{.name = NULL}}}};\n")?;

        writeln!(f, "{}", include_str!("../../c/values.h"))?;
        if !recipe.stand_ins.is_empty() {
            writeln!(f, "/* ---- What else the program uses and nothing defined ---- */\n")?;
            let mut all = recipe.stand_ins.iter().enumerate();
            all.try_for_each(|(index, one)| f.write_str(&stand_in(index, one)))?;
            writeln!(f)?;
        }
        writeln!(f, "{}", include_str!("../../c/common.h"))?;
        writeln!(f, "{}", include_str!("../../c/sanitizers.h"))?;
        writeln!(f, "{}", include_str!("../../c/files.h"))?;
        writeln!(f, "{}", include_str!("../../c/process.h"))?;
        writeln!(f, "{}", include_str!("../../c/clock.h"))?;
        writeln!(f, "{}", include_str!("../../c/paths.h"))?;
        writeln!(f, "{}", include_str!("../../c/tracer.h"))?;
        if has_fuzzer_entry {
            writeln!(f, "{}", include_str!("../../c/fuzzer.h"))?;
        }
        f.write_str(include_str!("../../c/runner.h"))
    }
}

/// Defines a symbol under a name of this file's own, since a header may declare it otherwise.
pub(super) fn stand_in(index: usize, one: &StandIn) -> String {
    // The name goes to the assembler as it is.
    if !one.name.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c)) {
        return String::new();
    }
    let (own, label) = (format!("stand_in_{index}"), Quoted(one.name.as_bytes()));
    let (result, body) = match one.kind {
        StandInKind::Variable(size) => {
            let size = size.max(1);
            return format!(
                "char {own}[{size}] __asm__({label}) __attribute__((weak, aligned(16))) = {{0}};\n"
            );
        }
        StandInKind::Function => ("long long", "0"),
        StandInKind::FloatFunction => ("double", "0"),
        StandInKind::Read(ty) => match ty {
            ValueType::Bool => ("long long", "next_truth()"),
            ValueType::I8 => ("long long", "(int8_t)next_value().low"),
            ValueType::U8 | ValueType::Untyped => ("long long", "(uint8_t)next_value().low"),
            ValueType::I16 => ("long long", "(int16_t)next_value().low"),
            ValueType::U16 => ("long long", "(uint16_t)next_value().low"),
            ValueType::I32 => ("long long", "(int32_t)next_value().low"),
            ValueType::U32 => ("long long", "(uint32_t)next_value().low"),
            ValueType::I64 | ValueType::U64 => ("long long", "(int64_t)next_value().low"),
            ValueType::I128 | ValueType::U128 => ("widest", "next_wide()"),
            ValueType::F32 => ("float", "next_value().single"),
            ValueType::F64 => ("double", "next_value().real"),
        },
    };
    let head = format!("{result} {own}(void)");
    format!("{head} __asm__({label}) __attribute__((weak));\n{head} {{ return {body}; }}\n")
}
