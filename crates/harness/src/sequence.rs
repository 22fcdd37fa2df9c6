//! Writes the C that makes a sequence of calls. The runtime's `calls.c` keeps their objects.

use crate::layout::is_length_pointer;
use crate::objects::{ObjectType, Preset};
use crate::shapes::{Shapes, is_in_memory};
use crate::slots::{self, Arguments};
use crate::surroundings::Surroundings;
use crate::types::{Function, Kind, Ownership, Role, Slot, Success, Type, id_of};
use crate::values::{Writer, block_of};

/// The most calls in a sequence, apart from those that destroy what is left.
const MAX_CALLS: usize = 48;

/// How the name starts of each function of a harness that makes one call.
pub const CALLER: &str = "slalom_call_";

/// What the calls of one harness share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub types: &'a [ObjectType],
    /// A global `jmp_buf`, to which any call may jump.
    pub jump: Option<&'a str>,
    pub surroundings: &'a Surroundings,
}

fn caller(name: &str) -> String {
    format!("{CALLER}{}", name.replace('.', "__"))
}

/// The statement, without its semicolon, that calls a function with these arguments.
pub fn invocation(function: &Function, arguments: &[String]) -> String {
    match (&function.members[..], arguments) {
        ([_, ..], [object, values @ ..]) => {
            let object =
                object.strip_prefix('&').map_or(format!("{object}->"), |name| format!("{name}."));
            let each = function
                .members
                .iter()
                .zip(values)
                .map(|(member, value)| format!("{object}{member} = {value}"));
            each.collect::<Vec<_>>().join(", ")
        }
        _ if function.is_macro => format!("({})({})", function.name, arguments.join(", ")),
        _ => format!("{}({})", function.name, arguments.join(", ")),
    }
}

/// The places that a call may jump to. Each has the index of the argument that it is found through.
pub fn jumps(
    function: &Function,
    types: &[ObjectType],
    global: Option<&str>,
    arguments: &[String],
) -> Vec<(Option<usize>, String)> {
    let own = function.objects().filter(|it| !matches!(it.2, Role::Makes(_))).filter_map(
        |(place, ty, _)| {
            let is_indirect = function.parameters[place].ty.target()?.target().is_some();
            let object = match &arguments[place] {
                text if !is_indirect => text.clone(),
                text => text.strip_prefix('&').map_or(format!("*{text}"), str::to_owned),
            };
            Some((Some(place), types[ty].jump.as_ref()?.replace("{}", &object)))
        },
    );
    let all = own.chain(global.map(|name| (None, name.to_owned())));
    all.filter(|_| function.members.is_empty()).take(1).collect()
}

/// The definition of the function that reads the arguments of one call and makes it, or what
/// could not be made.
pub fn call<'a>(
    writer: &mut Writer<'a>,
    shapes: &mut Shapes<'_>,
    function: &'a Function,
    Context { types, jump, surroundings }: Context<'_>,
    is_awaited: &dyn Fn(&str) -> bool,
) -> Result<String, String> {
    let Arguments { lines: made, passed, gaps } = slots::parameters(writer, function);
    if let Some(gap) = gaps.into_iter().next() {
        return Err(gap);
    }
    let (mut lines, arguments) = beginning(function, made, &passed);
    for (place, ty, _) in function.objects().filter(|it| it.2 == Role::Initialises) {
        lines.extend(
            types[ty]
                .version
                .iter()
                .map(|(member, value)| format!("{}->{member} = {value};", arguments[place])),
        );
        for Preset { member, stub } in &types[ty].presets {
            let place = format!("{}->{}", arguments[place], member.name);
            lines.extend(match stub {
                Some(stub) => {
                    vec![format!("{place} = {};", surroundings.stubs[*stub].address(writer))]
                }
                None => writer.fill(&place, &member.ty, &member.name, 0).unwrap_or_default(),
            });
            let optional = format!("{place} = __slalom_optional((void *){place}, slalom_uchar());");
            lines.extend((member.is_optional && stub.is_some()).then_some(optional));
        }
    }
    let is_writable = |it: &Slot| it.ty.target().is_some_and(|it| it.is_byte() && !it.is_const);
    let plain = function.parameters.iter().zip(&arguments).filter(|it| it.0.given.is_none());
    let watched = plain.filter(|it| is_writable(it.0));
    lines.extend(watched.map(|(_, name)| format!("__slalom_writable((void *){name});")));
    lines.extend(surroundings.prepare(function));
    let earlier = function
        .after
        .iter()
        .filter(|name| is_awaited(name))
        .map(|name| format!("!{}_is_done", caller(name)));
    let is_early = Some(earlier.collect::<Vec<_>>().join(" && ")).filter(|it| !it.is_empty());
    lines.push(format!(
        "if ({}!__slalom_enter()) return;",
        is_early.map_or(String::new(), |it| format!("({it}) || "))
    ));
    for (place, target) in jumps(function, types, jump, &arguments) {
        let condition = place.map_or(String::new(), |place| format!("if ({}) ", arguments[place]));
        lines.push(format!("{condition}if (setjmp({target})) {{ __slalom_jumped(); return; }}"));
    }

    lines.extend(noted_call(shapes, function, &arguments));
    if function.result.has_pointer(writer.records) && function.gives.is_none() {
        lines.push("__slalom_hold(&slalom_result, sizeof slalom_result);".into());
    }
    let mut after = adoptions(function, &arguments);
    after.extend(output(function, &arguments));
    after.extend(
        is_awaited(&function.name).then(|| format!("{}_is_done = 1;", caller(&function.name))),
    );
    if !after.is_empty() {
        lines.extend(block_of("if (slalom_is_success) ", after));
    }
    Ok(block_of(&format!("static void {}(void) ", caller(&function.name)), lines).join("\n"))
}

/// The statements that begin a call and have `made` its arguments, and the names of those.
pub fn beginning(
    function: &Function,
    made: Vec<String>,
    passed: &[String],
) -> (Vec<String>, Vec<String>) {
    let arguments: Vec<_> = (1..=passed.len()).map(|n| format!("slalom_{n}")).collect();
    let passes =
        arguments.iter().zip(passed).map(|(name, value)| format!("slalom_pass({name}, {value});"));
    let first = format!("__slalom_begin_call({:#x});", function.id());
    ([first].into_iter().chain(made).chain(passes).collect(), arguments)
}

/// The statements that make a call, and note what has come of it.
pub fn noted_call(
    shapes: &mut Shapes<'_>,
    function: &Function,
    arguments: &[String],
) -> Vec<String> {
    let mut lines = Vec::new();
    let (call, result) = (invocation(function, arguments), &function.result);
    let is_void = matches!(result.kind, Kind::Void);
    lines.push(if is_void {
        format!("{call};")
    } else {
        format!("__auto_type slalom_result = {call};")
    });
    let bits = match result.kind {
        Kind::Pointer(_) => "(__UINTPTR_TYPE__)slalom_result",
        Kind::Integer(_) | Kind::Enum(_) | Kind::Scalar("slalom_bool()") => "slalom_result",
        _ if is_in_memory(result) => "(__UINTPTR_TYPE__)&slalom_result",
        _ => "0",
    };
    let is_success = match function.success {
        Success::Any => "1".into(),
        Success::Equal(value) => format!("slalom_result == {value}"),
        Success::NotZero => "slalom_result != 0".into(),
        // An unsigned status is an error if it is negative in its own width, as `(size_t)-1` is.
        Success::NotNegative => format!(
            "!((unsigned long long)slalom_result >> {} & 1)",
            (8 * result.size).clamp(1, 64) - 1
        ),
    };
    lines.push(format!("int slalom_is_success = {is_success};"));
    lines.push(format!("__slalom_leave({bits}, slalom_is_success);"));
    lines.extend(shapes.observe(function, arguments));
    lines
}

/// The statement that notes the bytes which a call has allocated, as for `char **out, size_t *size`.
fn output(function: &Function, arguments: &[String]) -> Option<String> {
    let gives_bytes = |it: &Slot| it.ty.target().and_then(Type::target).is_some_and(Type::is_byte);
    let is_pair = |pair: &[Slot]| gives_bytes(&pair[0]) && is_length_pointer(&pair[1]);
    let place = function.parameters.windows(2).position(is_pair)?;
    let (bytes, size) = (&arguments[place], &arguments[place + 1]);
    Some(format!("if ({bytes} && {size}) __slalom_written((void *)*{bytes}, *{size});"))
}

/// The statements that hand the runtime the objects which a call has given.
fn adoptions(function: &Function, arguments: &[String]) -> Vec<String> {
    let destroyed = function.products().find(|it| it.1 != Ownership::Borrowed).map(|it| it.0);
    let adopt = |address: &str, ty: usize, ownership: Ownership, place: isize, size: &str| {
        let destructor = function
            .destructor
            .as_ref()
            .filter(|_| destroyed == Some(ty))
            .map_or(0, |name| id_of(name));
        let ownership = format!("{ownership:?}").to_uppercase();
        format!(
            "__slalom_adopt({address}, {ty}, {destructor:#x}, SLALOM_{ownership}, {place}, {size});"
        )
    };
    let mut lines = Vec::from_iter(
        function.gives.map(|(ty, ownership)| adopt("slalom_result", ty, ownership, -1, "0")),
    );
    for (place, ty, role) in function.objects() {
        let (argument, place) = (&arguments[place], place as isize);
        match role {
            Role::Makes(ownership) => {
                // The branch keeps a call that gives an object apart from one that succeeds without.
                let adoption = adopt(&format!("*{argument}"), ty, ownership, place, "0");
                lines.push(format!("if (*{argument}) {adoption}"));
                lines.push(format!("*{argument} = 0;"));
            }
            Role::Initialises => {
                let ownership = if crate::names::copies(&function.name) {
                    Ownership::Independent
                } else {
                    Ownership::Owned
                };
                lines.push(adopt(argument, ty, ownership, place, &format!("sizeof *{argument}")));
            }
            _ => {}
        }
    }
    lines
}

/// The declaration that says whether a function which others wait for has succeeded.
pub fn flag(name: &str) -> String {
    format!("static int {}_is_done;", caller(name))
}

/// The definitions that read which of the `functions` to call, and `main`.
pub fn main(functions: &[Function], start: Vec<String>) -> String {
    let case = |function: &Function| {
        format!("case {:#x}: return {}(), 1;", function.id(), caller(&function.name))
    };
    let switch = block_of(
        "switch (id) ",
        functions.iter().map(case).chain(["default: return 0;".into()]).collect(),
    );
    let run = vec![
        "int count = 0;".into(),
        // A comparison with the limit would be a goal, and get a test of that many calls.
        format!("while (slalom_dispatch(slalom_uint() * (1 - count++ / {MAX_CALLS}))) {{}}"),
        "while (slalom_dispatch(__slalom_next_destructor())) {}".into(),
    ];
    let parts = [
        block_of("static int slalom_dispatch(unsigned id) ", switch),
        block_of("static void slalom_calls(void) ", [start, run].concat()),
        block_of("int main(void) ", vec!["slalom_calls();".into(), "return 0;".into()]),
    ];
    parts.map(|lines| lines.join("\n")).join("\n\n")
}
