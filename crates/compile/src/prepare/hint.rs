//! Notices a program that looks for input where it is given none.

use super::reads;
use crate::ir::{Module, Opcode, Value};

/// Functions that read stdin without being told to. `scanf` has prefixes, too.
const FROM_STDIN: &[&str] = &["getchar", "getchar_unlocked", "gets", "scanf", "vscanf"];
/// Functions that are given `stdin` for something else than reading it.
const NOT_READING: &[&str] = &["setvbuf", "setbuf", "setlinebuf", "fflush", "fclose", "freopen"];
const OPENING: &[&str] = &["fopen", "fopen64", "open", "open64", "openat", "freopen", "freopen64"];

/// The warning for a program that has no streams, once its unreachable code is gone.
pub fn find(module: &Module, main: Value, has_arguments: bool) -> Option<String> {
    let is_typed = !reads::input_functions(module).is_empty();
    let wants_arguments = !is_typed && !has_arguments && main.parameters().take(2).any(is_read);
    let opens = module.declarations().iter().any(|one| OPENING.contains(&one.name().as_str()));
    let (what, advice) = match (reads_stdin(module), wants_arguments, opens) {
        (true, true, _) => (
            "reads its standard input and its arguments, and has neither",
            "--input stdin, file or argv, or several of them",
        ),
        (true, false, _) => ("reads its standard input, which is empty", "--input stdin"),
        (false, true, true) => (
            "seems to open a file that its arguments name, and has no arguments",
            "--input file, or --input argv,file",
        ),
        (false, true, false) => ("reads its arguments, and has none", "--input argv"),
        (false, false, _) => return None,
    };
    Some(format!("the program {what}: pass {advice}"))
}

/// Whether a parameter is loaded from the local that unoptimised code keeps it in, and then used.
fn is_read(parameter: Value) -> bool {
    let stores = parameter.users().filter(|user| user.is(Opcode::LLVMStore));
    let mut uses = stores.flat_map(|store| store.operand(1).users());
    uses.any(|user| user.is(Opcode::LLVMLoad) && user.is_used())
}

fn reads_stdin(module: &Module) -> bool {
    let reads = |function: Value| {
        let name = function.name();
        let name = name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_");
        let is_zero = |call: &Value| call.arguments().next().and_then(Value::integer) == Some(0);
        FROM_STDIN.contains(&name)
            || ["read", "readv", "fdopen"].contains(&name) && function.calls().iter().any(is_zero)
    };
    let is_reading = |user: Value| {
        user.callee().is_none_or(|callee| !NOT_READING.contains(&callee.name().as_str()))
    };
    let stdin = module.variable("stdin").filter(|variable| variable.is_declaration());
    module.declarations().into_iter().any(reads)
        || stdin.is_some_and(|stdin| stdin.users().flat_map(Value::users).any(is_reading))
}
