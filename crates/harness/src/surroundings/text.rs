//! The C for the surroundings: in a harness, which searches them, and in an exported test, which has
//! fixed values for them.

use std::collections::BTreeSet;

use super::{Field, Part, State, Stub, Surroundings, environment};
use crate::types::{Extent, Function, Kind, Type, declaration, id_of};
use crate::values::{Writer, block_of, repeat};

/// How many elements of an output are read before the call, and how many further replies during it.
/// After those, the last reply repeats.
const EAGER_ELEMENTS: u64 = 16;
const LATE_REPLIES: u32 = 64;
const PAGE: u64 = 4096;

/// Where a stub goes that does not return.
pub const STOP: &str = "slalom_stop";

const MAP: &str = r#"/* Gives memory to a page of registers. AddressSanitizer keeps some addresses from use. */
static void slalom_map(unsigned long page) {
  extern void *slalom_mmap(unsigned long, size_t, int, int, int, long) __asm__("mmap");
  extern void slalom_asan(void) __asm__("__asan_init") __attribute__((weak));
  enum { READ_WRITE = 3, ANONYMOUS = 0x22, FIXED = 0x10 };
  int is_kept = slalom_asan && sizeof page == 8 && page >= 0x8fff7000;
  if (is_kept) slalom_mmap((page / 8 + 0x7fff8000) & -4096ul, 4096, READ_WRITE, ANONYMOUS | FIXED, -1, 0);
  if (slalom_mmap(page, 4096, READ_WRITE, ANONYMOUS | (is_kept ? FIXED : 0), -1, 0) != (void *)page)
    __builtin_printf("the registers at %#lx cannot be mapped\n", page), __builtin_abort();
}"#;

const SEARCHED_ALLOCATOR: &str = "static unsigned slalom_allocations, slalom_failing;
static int slalom_fails(void) { return ++slalom_allocations == slalom_failing && __slalom_refuse(slalom_failing); }
void *slalom_malloc(size_t size) { return slalom_fails() ? NULL : __builtin_malloc(size); }
void *slalom_calloc(size_t count, size_t size) { return slalom_fails() ? NULL : __builtin_calloc(count, size); }
void *slalom_realloc(void *block, size_t size) { return slalom_fails() ? NULL : __builtin_realloc(block, size); }";

/// What lets an exported test make an allocation fail.
pub const FAILING_ALLOCATOR: &str = r#"/* Makes this allocation from here on fail, counting from 1. The C library's own are not counted. */
#define FAIL_ALLOCATION(number) (slalom_until_failure = (number))
static volatile unsigned slalom_until_failure;
extern char slalom_code[] __asm__("__executable_start"), slalom_code_end[] __asm__("__etext");
extern int *slalom_errno(void) __asm__("__errno_location");
#define SLALOM_ALLOCATOR(name, parameters, arguments)                                            \
  extern void *slalom_plain_##name parameters __asm__("__libc_" #name);                          \
  extern void *slalom_sanitized_##name parameters __asm__("__interceptor_" #name)                \
      __attribute__((weak));                                                                     \
  void *slalom_##name parameters __asm__(#name);                                                 \
  __attribute__((noinline, no_sanitize_address)) void *slalom_##name parameters {                \
    char *caller = (char *)__builtin_return_address(0);                                          \
    if (slalom_until_failure && caller > slalom_code && caller < slalom_code_end &&              \
        !(slalom_until_failure = slalom_until_failure - 1))                                      \
      return *slalom_errno() = 12, (void *)0;                                                    \
    return slalom_sanitized_##name ? slalom_sanitized_##name arguments : slalom_plain_##name arguments; \
  }
SLALOM_ALLOCATOR(malloc, (size_t size), (size))
SLALOM_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
SLALOM_ALLOCATOR(realloc, (void *block, size_t size), (block, size))"#;

impl Surroundings {
    /// The definitions that a harness and an exported file have alike.
    pub fn declarations(&self, jump: Option<&str>) -> Vec<String> {
        let declare = |state: &State| {
            let (name, ty) = (&state.name, &state.ty.name);
            match state.address {
                Some(address) => {
                    let undefine =
                        if state.is_macro { format!("#undef {name}\n") } else { String::new() };
                    format!("{undefine}#define {name} (*(volatile {ty} *){address:#x})")
                }
                None => format!("extern {};", declaration(ty, name)),
            }
        };
        let hidden: Vec<_> = self.states.iter().filter(|it| it.is_hidden).map(declare).collect();
        let mut parts = Vec::from_iter((!hidden.is_empty()).then(|| hidden.join("\n")));
        let pages: BTreeSet<_> =
            self.states.iter().filter_map(|it| Some(it.address? / PAGE * PAGE)).collect();
        if !pages.is_empty() {
            let calls = pages.iter().map(|page| format!("slalom_map({page:#x});")).collect();
            let head = "__attribute__((constructor(101))) static void slalom_map_registers(void) ";
            parts.extend([MAP.to_owned(), block_of(head, calls).join("\n")]);
        }
        parts.extend(
            (jump == Some(STOP)).then(|| format!("#include <setjmp.h>\nstatic jmp_buf {STOP};")),
        );
        parts
    }

    /// A harness's own definitions, which come after its helpers.
    pub fn searched(&self, writer: &mut Writer<'_>, jump: Option<&str>) -> Vec<String> {
        let mut parts =
            Vec::from_iter(self.fails_allocations.then(|| SEARCHED_ALLOCATOR.to_owned()));
        parts.extend(
            self.stubs.iter().enumerate().map(|(index, it)| it.searched(writer, index, jump)),
        );
        let has_variables = self.needs.values().any(|it| !it.variables.is_empty());
        parts.extend(has_variables.then(|| environment::SEARCHED.to_owned()));
        let searched: BTreeSet<_> = self.needs.values().flat_map(|it| &it.states).collect();
        parts.extend(searched.into_iter().map(|&index| self.states[index].setter(writer)));
        parts
    }

    /// The statements with which a harness starts.
    pub fn watch(&self) -> Vec<String> {
        if self.states.is_empty() {
            return Vec::new();
        }
        let rows = self.states.iter().map(|it| format!("{{&{0}, sizeof {0}}},", it.name));
        let mut lines =
            block_of("static const struct slalom_state slalom_states[] = ", rows.collect());
        lines.last_mut().into_iter().for_each(|last| last.push(';'));
        lines.push(format!("__slalom_watch_state(slalom_states, {});", self.states.len()));
        lines
    }

    /// The statements that read the surroundings of one call.
    pub fn prepare(&self, function: &Function) -> Vec<String> {
        let mut lines = Vec::new();
        // A destructor is also called when the input is over, so it reads nothing.
        let needs = self.needs.get(&function.name).filter(|_| !function.is_destructor());
        for &index in needs.iter().flat_map(|it| &it.states) {
            lines.push(format!("slalom_set_{}();", self.states[index].name));
        }
        lines.extend(needs.iter().flat_map(|it| &it.variables).map(|it| environment::search(it)));
        for &(index, count) in needs.iter().flat_map(|it| &it.replies) {
            let (name, room) = (self.stubs[index].name(), self.stubs[index].room);
            lines.push(format!(
                "__slalom_input({:#x}), __slalom_prepare({index}, {count});",
                id_of(name)
            ));
            let reads = (room - count..room)
                .map(|at| format!("slalom_read_{name}(&slalom_replies_{name}[{at}]);"));
            lines.extend(reads);
        }
        if self.fails_allocations {
            lines.extend(needs.map(|_| format!("__slalom_input({:#x});", id_of("malloc"))));
            let failing = needs.map_or("0", |_| "slalom_uchar()");
            lines.push(format!("slalom_allocations = 0, slalom_failing = {failing};"));
        }
        lines
    }
}

impl State {
    fn setter(&self, writer: &mut Writer<'_>) -> String {
        let name = &self.name;
        let lines =
            [vec![format!("__slalom_input({:#x});", id_of(name))], change(writer, name, &self.ty)];
        block_of(&format!("static void slalom_set_{name}(void) "), lines.concat()).join("\n")
    }
}

/// The statements that search a variable. Each number is searched as the change from what it holds, so
/// the plainest input leaves it alone.
fn change(writer: &mut Writer<'_>, place: &str, ty: &Type) -> Vec<String> {
    match &ty.kind {
        _ if ty.is_const => Vec::new(),
        Kind::Integer(it) => {
            vec![format!("{place} = (unsigned long long){place} + {};", it.reader)]
        }
        Kind::Scalar(reader @ "slalom_bool()") => vec![format!("{place} ^= {reader};")],
        Kind::Scalar(reader @ ("slalom_float()" | "slalom_double()")) => {
            vec![format!("{place} += {reader};")]
        }
        Kind::Enum(_) => writer.fill(place, ty, place, 0).unwrap_or_default(),
        Kind::Array(element, Extent::Fixed(count)) => {
            let index = format!("slalom_i{}", place.matches('[').count());
            // The last character stays, to end the string.
            let count = count.saturating_sub(element.is_character().into());
            repeat(
                &index,
                &count.to_string(),
                change(writer, &format!("{place}[{index}]"), element),
            )
        }
        Kind::Struct(number) => {
            let members = writer.records[*number].members.iter();
            members
                .flat_map(|slot| change(writer, &format!("{place}.{}", slot.name), &slot.ty))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl Field {
    /// Its member in the struct of a reply, or of an expected call.
    fn member(&self) -> String {
        let Self { name, ty, .. } = self;
        let declared = match &self.part {
            Part::Text | Part::Bytes(_) => declaration("const char *", name),
            Part::Address => declaration("unsigned long", name),
            Part::Outputs(_, most) => declaration(&ty.name, &format!("{name}[{most}]")),
            _ => declaration(&ty.name, name),
        };
        declared + ";"
    }

    /// The statements that search a part of `slalom_reply`.
    fn read(&self, writer: &mut Writer<'_>) -> Vec<String> {
        let place = format!("slalom_reply->{}", self.name);
        match &self.part {
            Part::Output(Some(most)) => vec![format!("{place} = slalom_urange(0, {most});")],
            Part::Outputs(_, most) => {
                let count = most.min(&EAGER_ELEMENTS).to_string();
                repeat("slalom_i", &count, reply(writer, &format!("{place}[slalom_i]"), &self.ty))
            }
            Part::Result(true, _) if self.ty.target().is_some() => {
                let optional = format!("{place} = __slalom_optional({place}, slalom_uchar());");
                [reply(writer, &place, &self.ty), vec![optional]].concat()
            }
            part if part.is_reply() => reply(writer, &place, &self.ty),
            _ => Vec::new(),
        }
    }

    /// The statements of a harness's stub that note it, and that store it if it is an output.
    fn searched(&self, writer: &mut Writer<'_>, is_fresh: &str) -> Vec<String> {
        let (place, own) = (&self.place, format!("slalom_reply->{}", self.name));
        match &self.part {
            Part::Number => vec![format!("slalom_field(({})({place}));", self.ty.name)],
            Part::Address => vec![format!("slalom_field((unsigned long){place});")],
            Part::Text => vec![format!("__slalom_field({place}, 0, 1);")],
            Part::Bytes(size) => vec![format!("slalom_given({place}, {size});")],
            Part::Output(_) => {
                vec![format!("slalom_give({place}, sizeof {own}, &{own}, sizeof {own});")]
            }
            Part::Outputs(count, most) => {
                let mut lines =
                    vec![format!("size_t slalom_count = slalom_least({count}, {most});")];
                if *most > EAGER_ELEMENTS {
                    let head = format!(
                        "for (size_t slalom_i = {EAGER_ELEMENTS}; {is_fresh} && slalom_i < slalom_count; slalom_i++) "
                    );
                    lines.extend(block_of(
                        &head,
                        reply(writer, &format!("{own}[slalom_i]"), &self.ty),
                    ));
                }
                if self.ty.is_character() {
                    lines.push(format!("if (slalom_count) {own}[slalom_count - 1] = 0;"));
                }
                lines.push(format!("slalom_give({place}, {count} * sizeof *{own}, {own}, slalom_count * sizeof *{own});"));
                block_of("", lines)
            }
            Part::Result(_, length) => {
                let bound = length
                    .iter()
                    .map(|it| format!("if ({own} > 0) {own} = slalom_least({own}, (size_t){it});"));
                bound.chain([format!("slalom_field({own});"), format!("return {own};")]).collect()
            }
        }
    }

    /// The statement of an exported stub that checks it, or gives it.
    fn exported(&self) -> String {
        let Self { name, place, .. } = self;
        match &self.part {
            Part::Number => format!("SAME({name}, {place});"),
            Part::Address => format!("SAME({name}, (unsigned long){place});"),
            Part::Text => format!("SAME_TEXT({name}, {place});"),
            Part::Bytes(size) => format!("SAME_BYTES({name}, {place}, {size});"),
            Part::Output(_) => format!("FILL({name}, sizeof *{place});"),
            Part::Outputs(count, _) if self.ty.size == 1 => format!("FILL({name}, {count});"),
            Part::Outputs(count, _) => format!("FILL({name}, {count} * sizeof *{place});"),
            Part::Result(..) => "return slalom_call->returns;".into(),
        }
    }
}

/// The statements that search one value. A pointer to what cannot be made gets a block of zeroes.
fn reply(writer: &mut Writer<'_>, place: &str, ty: &Type) -> Vec<String> {
    let size = ty.target().filter(|_| ty.callback().is_none()).map(|target| match target.kind {
        Kind::Void => PAGE,
        _ => target.size.max(64),
    });
    let zeroes = |_| Vec::from_iter(size.map(|size| format!("{place} = slalom_alloc({size});")));
    writer.fill(place, ty, "reply", 1).unwrap_or_else(zeroes)
}

impl Stub {
    fn head(&self, name: &str) -> String {
        let Function { parameters, result, is_variadic, .. } = &self.function;
        let all = parameters.iter().map(|it| declaration(&it.written, &it.name));
        let list = Vec::from_iter(all.chain(is_variadic.then(|| "...".into()))).join(", ");
        declaration(
            &result.name,
            &format!("{name}({})", if list.is_empty() { "void" } else { &list }),
        )
    }

    /// An expression for its address.
    pub fn address(&self, writer: &mut Writer<'_>) -> String {
        writer.function(self.name(), format!("{};", self.head(self.name())))
    }

    fn own_name(&self) -> String {
        if self.function.is_macro { format!("({})", self.name()) } else { self.name().to_owned() }
    }

    fn ending(&self, jump: Option<&str>) -> Option<String> {
        jump.filter(|_| self.stops).map(|target| format!("longjmp({target}, 1);"))
    }

    fn searched(&self, writer: &mut Writer<'_>, index: usize, jump: Option<&str>) -> String {
        let (name, room, result) = (self.name(), self.room, &self.function.result);
        let (mut text, reply) = (Vec::new(), format!("struct slalom_reply_{name} *slalom_reply"));
        let zero = if matches!(result.kind, Kind::Void) {
            String::new()
        } else {
            format!(" ({}){{0}}", result.name)
        };
        let mut body = vec![
            format!("int slalom_turn = __slalom_stub({index}, {room});"),
            format!("if (slalom_turn < 0) return{zero};"),
        ];
        let is_fresh = format!("slalom_turn < {}", room + LATE_REPLIES);
        if self.has_reply() {
            let members = self.fields.iter().filter(|it| it.part.is_reply()).map(Field::member);
            let members = Vec::from_iter(members).join(" ");
            text.push(format!(
                "static struct slalom_reply_{name} {{ {members} }} slalom_replies_{name}[{}];",
                room + 1
            ));
            let reads = self.fields.iter().flat_map(|field| field.read(writer)).collect();
            text.extend(block_of(&format!("static void slalom_read_{name}({reply}) "), reads));
            body.push(format!(
                "{reply} = &slalom_replies_{name}[slalom_least(slalom_turn, {room})];"
            ));
            body.push(format!(
                "if (slalom_turn >= {room} && {is_fresh}) slalom_read_{name}(slalom_reply);"
            ));
        }
        body.extend(self.fields.iter().flat_map(|field| field.searched(writer, &is_fresh)));
        body.extend(self.ending(jump).map(|ending| format!("__slalom_halt(), {ending}")));
        let body = self.body.clone().map_or(body, |line| vec![line]);
        // The branches of a function with such a name are not counted.
        text.extend(block_of(&format!("{} ", self.head(&format!("slalom_stub_{name}"))), body));
        text.push(format!(
            "{} __attribute__((alias(\"slalom_stub_{name}\")));",
            self.head(&self.own_name())
        ));
        text.join("\n")
    }

    /// The definition in an exported file, after the struct of what a test expects of one call.
    pub fn exported(&self, jump: Option<&str>) -> String {
        let (name, head) = (self.name(), self.head(&self.own_name()));
        if let Some(line) = &self.body {
            return format!("{head} {{ {line} }}");
        }
        let members =
            self.fields.iter().map(Field::member).chain(["const char *unchecked;".into()]);
        let mut lines = vec![format!("STUB({name});")];
        for (index, field) in self.fields.iter().enumerate() {
            let is_short =
                |line: &&mut String| index > 0 && line.len() < 60 && !field.part.is_reply();
            match lines.last_mut().filter(is_short) {
                Some(line) => *line += &format!(" {}", field.exported()),
                None => lines.push(field.exported()),
            }
        }
        lines.extend(self.ending(jump));
        let members = Vec::from_iter(members).join(" ");
        format!(
            "struct {name}_call {{ {members} }};\n{}",
            block_of(&format!("{head} "), lines).join("\n")
        )
    }
}
