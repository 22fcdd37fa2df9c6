//! Values that a function makes from searched bytes: open files, their names, and callbacks.
//!
//! A printed test has the same functions, with its own bytes. The C library's functions get names of
//! their own in them, since a source may or may not have declared those.

use super::Writer;

const DESCRIPTOR: &str = r#"/* A file in memory that holds these bytes. */
static int slalom_descriptor(const void *bytes, size_t size) {
  extern int slalom_memfd(const char *, unsigned) __asm__("memfd_create");
  extern long slalom_pwrite(int, const void *, size_t, long) __asm__("pwrite");
  int descriptor = slalom_memfd("input", 0);
  slalom_pwrite(descriptor, bytes, size, 0);
  return descriptor;
}"#;

const STREAM: &str = r#"static struct _IO_FILE *slalom_stream(const void *bytes, size_t size) {
  extern struct _IO_FILE *slalom_fdopen(int, const char *) __asm__("fdopen");
  return slalom_fdopen(slalom_descriptor(bytes, size), "r+");
}"#;

const PATH: &str = r#"static void *slalom_path(const void *bytes, size_t size) {
  static char names[64][24];
  static unsigned count;
  char *name = names[count++ % 64];
  __builtin_snprintf(name, sizeof *names, "/dev/fd/%d", slalom_descriptor(bytes, size));
  return name;
}"#;

const SOCKET: &str = r#"/* A socket whose peer has sent these bytes, and sends no more. */
static int slalom_socket(const void *bytes, size_t size) {
  extern int slalom_socketpair(int, int, int, int *) __asm__("socketpair");
  extern long slalom_write(int, const void *, size_t) __asm__("write");
  extern int slalom_shutdown(int, int) __asm__("shutdown");
  int ends[2] = {-1, -1};
  slalom_socketpair(1, 1, 0, ends);
  slalom_write(ends[1], bytes, size);
  slalom_shutdown(ends[1], 1);
  return ends[0];
}"#;

/// What a callback of a single call takes its results from.
pub const ANSWERS: &str = r#"/* Says what the callbacks return, in order. */
#define ANSWERS(...)                                                         \
  do {                                                                       \
    static const double list[] = {__VA_ARGS__};                              \
    slalom_answers = list, slalom_answers_left = sizeof list / sizeof *list; \
  } while (0)
static const double *slalom_answers;
static size_t slalom_answers_left;
static double slalom_answer(void) { return slalom_answers_left ? (slalom_answers_left--, *slalom_answers++) : 0; }"#;

/// The most bytes in a socket, which must take them all before anything reads.
const SOCKET_BYTES: u64 = 32 << 10;

/// How a value is made.
#[derive(Clone, Debug)]
pub struct Made {
    /// The C definitions that it needs.
    pub support: Vec<String>,
    /// An expression, in which `{result}`, `{data}` and `{size}` stand for searched values.
    pub template: String,
    /// How far below -1 the result may be. It then counts the calls before a failure.
    pub delay: i64,
}

impl Made {
    /// The definitions without their calls of the runtime, which a printed test does not have.
    pub fn printed_support(&self) -> impl Iterator<Item = String> {
        let printed = |text: &String| {
            let answer = |line| if answers(line) { "  return slalom_answer();" } else { line };
            let lines = text.lines().map(answer).filter(|line| !line.contains("__slalom_"));
            lines.collect::<Vec<_>>().join("\n")
        };
        let first = self.support.iter().any(|text| answers(text)).then(|| ANSWERS.to_owned());
        first.into_iter().chain(self.support.iter().map(printed))
    }

    pub fn expression(&self, result: &str, data: &str, size: &str) -> String {
        self.template.replace("{result}", result).replace("{size}", size).replace("{data}", data)
    }
}

fn answers(text: &str) -> bool {
    text.contains("__slalom_answer(")
}

impl Writer<'_> {
    /// An expression for a pointer that is the same in every run. If it `is_file`, it names the input.
    pub fn constant(&mut self, text: &str, is_file: bool) -> String {
        if !self.takes_notes {
            return text.to_owned();
        }
        let (support, template) = match is_file {
            true => (vec![DESCRIPTOR.into(), PATH.into()], "slalom_path({data}, {size})"),
            false => (Vec::new(), text),
        };
        self.made.push(Made { support, template: template.to_owned(), delay: 0 });
        format!("__slalom_constant({}, {text}, {})", self.made.len() - 1, u8::from(is_file))
    }

    /// A `FILE` that holds searched bytes.
    pub fn open_file(&mut self) -> String {
        self.of_bytes("stream", &[DESCRIPTOR, STREAM], self.max_length)
    }

    /// The name of a file that holds searched bytes.
    pub fn path(&mut self) -> String {
        self.of_bytes("path", &[DESCRIPTOR, PATH], self.max_length)
    }

    /// A descriptor from which searched bytes can be read.
    pub fn descriptor(&mut self, is_socket: bool) -> String {
        match is_socket {
            true => self.of_bytes("socket", &[SOCKET], self.max_length.min(SOCKET_BYTES)),
            false => self.of_bytes("descriptor", &[DESCRIPTOR], self.max_length),
        }
    }

    /// The name of a function that gives a pointer, unless a condition holds.
    pub fn unless(&mut self) -> String {
        let head = |name: &str| format!("void *{name}(void *pointer, int is_left_out)");
        let body = vec!["return is_left_out ? NULL : pointer;".into()];
        self.helper("unless", "", head, |_| Ok(body)).unwrap_or_default()
    }

    fn of_bytes(&mut self, name: &str, support: &[&str], most: u64) -> String {
        let support = support.iter().map(|&text| text.to_owned()).collect();
        self.make(
            name,
            Made { support, template: format!("slalom_{name}({{data}}, {{size}})"), delay: 0 },
            most,
        )
    }

    /// A pointer to the function with this name and `prototype`.
    pub fn function(&mut self, name: &str, prototype: String) -> String {
        self.make(
            name,
            Made { support: vec![prototype], template: format!("&{name}"), delay: 0 },
            0,
        )
    }

    /// An expression that reads what `made` needs, with up to `most` bytes, and makes it.
    pub(super) fn make(&mut self, name: &str, made: Made, most: u64) -> String {
        let index = self.made.iter().position(|other| other.template == made.template);
        let index = index.unwrap_or_else(|| {
            self.made.push(made.clone());
            self.made.len() - 1
        });
        let (has_result, has_data) =
            (made.template.contains("{result}"), made.template.contains("{data}"));
        if !self.takes_notes && !has_result && !has_data {
            return made.template;
        }
        let mut lines = Vec::new();
        lines.extend(
            has_result.then(|| format!("long result = slalom_range({}, 1);", -1 - made.delay)),
        );
        if has_data {
            lines.push("size_t size;".into());
            lines.push(format!("void *data = slalom_buffer(&size, {most});"));
        }
        lines.push(format!("__auto_type value = {};", made.expression("result", "data", "size")));
        if self.takes_notes {
            let (result, data) =
                (if has_result { "result" } else { "0" }, if has_data { "data" } else { "0" });
            lines.push(format!(
                "__slalom_made({index}, (__UINTPTR_TYPE__)value, {result}, {data});"
            ));
        }
        lines.push("return value;".into());
        let head =
            |name: &str| format!("__typeof__({}) {name}(void)", made.expression("0", "0", "0"));
        let purpose = format!("{name}/{index}");
        format!("{}()", self.helper("make", &purpose, head, |_| Ok(lines)).unwrap_or_default())
    }
}
