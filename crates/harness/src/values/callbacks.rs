//! Functions that stand in for callbacks. Each does what a callback of its shape is there for.

use super::{Made, Why, Writer, block_of, unused};
use crate::names;
use crate::types::{Callback, Kind, Type, declaration};

/// The most accesses of a device that succeed before the rest fail.
const MAX_DELAY: i64 = 62;
/// What a callback for positioned reads or writes works on.
const DEVICE: &str = r#"/* A place in a device of 64 blocks of 1 KiB, which starts with the first caller's bytes. */
static char *slalom_device(unsigned long long block, unsigned long long offset, size_t size,
                           const char *bytes, size_t count) {
  static char device[64 << 10], is_loaded;
  if (!is_loaded && count) __builtin_memcpy(device, bytes, count < sizeof device ? count : sizeof device);
  is_loaded = 1;
  size_t room = block == -1ull ? sizeof device : block < 64 ? 1024 : 0;
  return offset < room && size <= room - offset ? device + (block < 64 ? block << 10 : 0) + offset : 0;
}"#;

/// Where a callback puts what it is given for good.
const KEEP: &str = r#"/* Keeps a block that is the caller's to free, so that it is no leak of the library's. */
static void slalom_keep(void *block) {
  static void *volatile kept;
  void **link = __builtin_malloc(2 * sizeof *link);
  if (link) link[0] = kept, link[1] = block, kept = link;
}"#;

impl Writer<'_> {
    /// A pointer of type `ty` to a stand-in for the callback called `name`. If it `has_allocator`
    /// beside it, one that is to free something does.
    pub fn callback(&mut self, ty: &Type, name: &str, has_allocator: bool) -> Result<String, Why> {
        let callback = ty.callback().ok_or("it is no function")?;
        let described =
            if ty.name.contains('(') { name.to_owned() } else { format!("{name}_{}", ty.name) };
        let body = self.body(callback, &described, has_allocator)?;
        let named =
            callback.parameters.iter().zip(1..).map(|(it, n)| declaration(&it.1, &format!("a{n}")));
        let list =
            named.chain(callback.is_variadic.then(|| "...".into())).collect::<Vec<_>>().join(", ");
        let list = if list.is_empty() { "void" } else { &list };
        let has = |part: &str| body.iter().any(|line| line.contains(&format!("REPLY.{part}")));
        let (has_result, has_data) = (has("result"), has("data"));
        let unused_parameters = (1..=callback.parameters.len()).map(|n| format!("(void)a{n};"));
        let ignored =
            Some(unused_parameters.collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty());

        let made = |name: &str| {
            let reply = format!("{name}_reply");
            let head = declaration(&callback.result.name, &format!("{name}({list})"));
            let body = ignored.iter().chain(&body).map(|line| line.replace("REPLY", &reply));
            let function = block_of(&format!("static {head} "), body.collect()).join("\n");
            let device = function.contains("slalom_device(").then(|| DEVICE.to_owned());
            let delay = if device.is_some() { MAX_DELAY } else { 0 };
            let keep = function.contains("slalom_keep(").then(|| KEEP.to_owned());
            let with = |own: String| device.into_iter().chain(keep).chain([own]).collect();
            if !has_result && !has_data {
                return Made { support: with(function), template: format!("&{name}"), delay: 0 };
            }
            let support = format!(
                "static struct {{ long result; const char *data; size_t size; }} {reply};\n\n{function}\n\n\
                 static __typeof__(&{name}) {name}_with(long result, const void *data, size_t size) {{\n  \
                 {reply}.result = result, {reply}.data = data, {reply}.size = size;\n  return {name};\n}}"
            );
            let result = if has_result { "{result}" } else { "0" };
            let data = if has_data { "{data}, {size}" } else { "0, 0" };
            Made {
                support: with(support),
                template: format!("{name}_with({result}, {data})"),
                delay,
            }
        };
        // Callbacks of one name share a stand-in if they would get the same one.
        let is_taken = |name: &str| {
            let own = made(name);
            let is_named =
                |other: &&Made| other.support.iter().any(|it| it.contains(&format!("{name}(")));
            self.made.iter().filter(is_named).any(|other| other.support != own.support)
        };
        let own = unused(&format!("slalom_callback_{name}"), is_taken);
        Ok(self.make(name, made(&own), self.max_length))
    }

    /// The statements of a stand-in, whose parameters are `a1`, `a2` and so on. `REPLY` has the
    /// values that were searched for it.
    fn body(
        &self,
        callback: &Callback,
        name: &str,
        has_allocator: bool,
    ) -> Result<Vec<String>, Why> {
        let (result, parameters) = (&callback.result, &callback.parameters);
        let named = |is_wanted: fn(&Type) -> bool| -> Vec<String> {
            let places = (1..).zip(parameters).filter(|(_, (ty, _))| is_wanted(ty));
            places.map(|(place, _)| format!("a{place}")).collect()
        };
        let (pointers, sizes) = (named(is_void_pointer), named(is_size));
        let line = |text: String| Ok(vec![text]);
        match (&result.kind, pointers.last(), sizes.last()) {
            (Kind::Pointer(_), Some(block), Some(size))
                if name.to_lowercase().contains("realloc") =>
            {
                return line(format!("return __builtin_realloc({block}, {size});"));
            }
            (Kind::Pointer(_), _, Some(_)) if is_void_pointer(result) && names::allocates(name) => {
                return line(format!("return __builtin_calloc(1, (size_t){});", sizes.join(" * ")));
            }
            (Kind::Void, Some(block), _) if has_allocator && names::releases(name) => {
                return line(format!("__builtin_free({block});"));
            }
            _ => {}
        }

        let is_bytes = |ty: &Type| ty.target().is_some_and(Type::is_byte);
        let buffer = (1..parameters.len()).rfind(|&at| {
            let (pointer, size) = (&parameters[at - 1].0, &parameters[at].0);
            is_bytes(pointer) && is_size(size) && (at > 1 || !is_void_pointer(pointer))
        });
        let counts = |at: usize| {
            result.size >= 4
                && (result.name == parameters[at].0.name || result.name.contains("size"))
        };
        let is_filled = |at: &usize| {
            names::gives_input(name) && parameters[at - 1].0.target().is_some_and(|it| !it.is_const)
        };
        let out = |is_wanted: &dyn Fn(&Type) -> bool| {
            parameters
                .iter()
                .rposition(|(ty, _)| ty.target().is_some_and(|it| !it.is_const && is_wanted(it)))
        };
        let is_handed_over = |ty: &Type| {
            ty.target().is_some_and(|it| !it.is_const && self.handed_over.contains(&it.name))
        };
        let kept = (1..).zip(parameters).filter(|(_, (ty, _))| is_handed_over(ty));
        let mut lines: Vec<_> = kept.map(|(place, _)| format!("slalom_keep(a{place});")).collect();
        let on_device = |at: &usize| is_filled(at) || names::takes_output(name);
        if let Some((at, position)) =
            buffer.filter(on_device).and_then(|at| Some((at, position(callback, at)?)))
        {
            let (bytes, size) = (format!("a{at}"), format!("(size_t)a{}", at + 1));
            let start = if is_filled(&at) { "REPLY.data, REPLY.size" } else { "0, 0" };
            lines.push(format!("char *place = slalom_device({position}, {size}, {start});"));
            if is_filled(&at) {
                lines.push(format!("if (place) __builtin_memcpy({bytes}, place, {size});"));
                lines.push(format!("else __builtin_memset({bytes}, 0, {size});"));
            } else {
                lines.push(format!("if (place) __builtin_memcpy(place, {bytes}, {size});"));
            }
            if counts(at) {
                return Ok([lines, vec![format!("return place ? a{} : 0;", at + 1)]].concat());
            }
            if result.integer().is_some_and(|it| it.is_signed) {
                lines.push("if (!place) return -1;".into());
                // Errors that come late have the most to undo.
                lines.push("if (REPLY.result < -1) return REPLY.result++, 0;".into());
            }
        } else if let Some(at) = buffer.filter(is_filled) {
            let (to, size) = (format!("a{at}"), format!("(size_t)a{}", at + 1));
            lines.push(format!("size_t count = {size} < REPLY.size ? {size} : REPLY.size;"));
            lines.push(format!("__builtin_memset({to}, 0, {size});"));
            lines.push(format!("__builtin_memcpy({to}, REPLY.data, count);"));
            lines.push("REPLY.data += count, REPLY.size -= count;".into());
            match out(&is_size) {
                Some(count) => lines.push(format!("*a{} = count;", count + 1)),
                None if counts(at) => return Ok([lines, vec!["return count;".into()]].concat()),
                None => {}
            }
        } else if let Some(at) =
            out(&is_bytes).filter(|_| is_size(result) && names::gives_input(name))
        {
            lines.push("size_t count = REPLY.size;".into());
            lines.push(format!("*a{} = (void *)REPLY.data, REPLY.size = 0;", at + 1));
            return Ok([lines, vec!["return count;".into()]].concat());
        } else if let Some(at) = buffer {
            if self.is_sequence && names::takes_output(name) {
                lines.push(format!("__slalom_written(a{at}, (size_t)a{});", at + 1));
            }
            if counts(at) {
                return Ok(
                    [lines, vec![format!("return REPLY.result ? 0 : a{};", at + 1)]].concat()
                );
            }
        }

        let value = match &result.kind {
            Kind::Void => return Ok(lines),
            Kind::Pointer(_) => "0".into(),
            Kind::Struct(_) => format!("({}){{0}}", result.name),
            // All things are equal, which is an order.
            _ if names::is_comparison(name) => "0".into(),
            // A single call may read while it runs, since nothing is read after it.
            Kind::Integer(integer) if integer.is_signed && !self.is_sequence => {
                integer.reader.into()
            }
            Kind::Integer(_) | Kind::Scalar("slalom_bool()") if !self.is_sequence => {
                "slalom_bool()".into()
            }
            Kind::Scalar(reader) if !self.is_sequence => (*reader).into(),
            Kind::Enum(enumerators) if !self.is_sequence => super::one_of(enumerators),
            Kind::Integer(integer) if integer.is_signed => "REPLY.result".into(),
            Kind::Integer(_) | Kind::Scalar(_) | Kind::Enum(_) => "REPLY.result != 0".into(),
            _ => {
                return Err(format!("it is a function that must return a valid `{}`", result.name));
            }
        };
        let is_read = self.takes_notes && value.contains("slalom_");
        lines.push(if is_read {
            format!("return __slalom_answer({value});")
        } else {
            format!("return {value};")
        });
        Ok(lines)
    }
}

/// The block and the offset at which a callback is to read or write the buffer that is its
/// parameter number `buffer`, if it is told. A signed `int` is more likely a descriptor.
fn position(callback: &Callback, buffer: usize) -> Option<String> {
    let is_position =
        |ty: &Type| is_size(ty) && ty.integer().is_some_and(|it| !it.is_signed || it.bits > 32);
    let places = (1..).zip(&callback.parameters).filter(|(_, (ty, _))| is_position(ty));
    let others = places.map(|it| it.0).filter(|&place| place != buffer + 1);
    match others.collect::<Vec<_>>()[..] {
        [block, offset] if offset < buffer => Some(format!("a{block}, a{offset}")),
        // After the size, a `size_t` counts items, as in `fread`.
        [offset] if offset < buffer || callback.parameters[offset - 1].1.contains("off") => {
            Some(format!("-1, a{offset}"))
        }
        _ => None,
    }
}

fn is_void_pointer(ty: &Type) -> bool {
    ty.target().is_some_and(|target| matches!(target.kind, Kind::Void))
}

fn is_size(ty: &Type) -> bool {
    ty.integer().is_some_and(|integer| integer.bits >= 32)
}
