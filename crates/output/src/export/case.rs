//! One test of the exported file.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use slalom_model::{Entry, Literal, Quoted, Stream};

use crate::{Seed, TestEnding};

/// A test, and how it must end.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its name and its input.
    pub input: Seed,
    /// How it must end.
    pub expectation: Expectation,
}

/// The start of a test's standard output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printed(#[serde(with = "hex")] Vec<u8>);

impl Printed {
    /// The most bytes that are checked. `MAX_PRINTED` in the exported file is its twin.
    const MAX: usize = 16 << 10;

    /// Keeps as much as is checked.
    pub fn new(mut bytes: Vec<u8>) -> Self {
        bytes.truncate(Self::MAX);
        Self(bytes)
    }

    /// Whether the test prints nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// How a test must end.
#[derive(Clone, Debug)]
pub enum Expectation {
    /// As it did when it was recorded. One that was cut short then may end in any way.
    Recorded(TestEnding),
    /// By itself, with any status.
    Finishes,
    /// In any way. It crashed because of a bug, which a finding's test is about.
    Anything,
    /// By itself, once the bug is fixed.
    Finding(Finding),
}

/// A bug that a test shows.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its kind, as the summary names it.
    pub kind: String,
    /// Its file's name, without the folders, and its line.
    pub place: Option<String>,
    /// The sanitizer without which it does not show.
    pub needs: Option<Sanitizer>,
    /// Whether it is a crash, which a child or a handler of the program may hide.
    pub crashes: bool,
    /// Whether the program never ends.
    pub hangs: bool,
    /// Whether it has been accepted.
    pub known: bool,
}

/// A sanitizer that a finding needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sanitizer {
    /// Memory errors, leaks and huge allocations.
    Address,
    /// Undefined behaviour.
    Undefined,
    /// Reads of uninitialised memory. It cannot be in one build with [`Self::Address`].
    Memory,
}

impl Sanitizer {
    /// With clang, these ask for the checks that Slalom's own build has.
    pub(crate) fn flags(self, is_clang: bool) -> &'static [&'static str] {
        match self {
            Self::Address => &["-fsanitize=address"],
            Self::Undefined if is_clang => &["-fsanitize=undefined", "-fno-sanitize=function"],
            // gcc leaves the second out of the first.
            Self::Undefined => &["-fsanitize=undefined,float-cast-overflow"],
            Self::Memory => &["-fsanitize=memory", "-fno-sanitize-memory-param-retval"],
        }
    }
}

impl Case {
    /// Writes the initialiser of a `struct test`.
    pub(crate) fn write(
        &self,
        out: &mut impl Write,
        entry: &Entry,
        printed: Option<&Printed>,
    ) -> fmt::Result {
        write!(out, "  {{.name = {}, ", Quoted(self.input.name.as_bytes()))?;
        self.expectation.write(out)?;
        for (index, stream) in entry.0.iter().enumerate() {
            let field = match stream {
                Stream::Data => "data",
                Stream::Argv => "arguments",
                Stream::File => "file",
                Stream::Stdin => "input",
            };
            let bytes = self.input.streams.get(index).map_or(&[][..], Vec::as_slice);
            write!(out, ",\n   .{field} = BYTES({})", Quoted(bytes))?;
        }
        if !self.input.rest.is_empty() {
            write!(out, ",\n   .values = ")?;
            write_values(out, &self.input.rest)?;
        }
        if let (Expectation::Recorded(TestEnding::Exit(_)), Some(Printed(bytes))) =
            (&self.expectation, printed)
        {
            write!(out, ",\n   .prints = BYTES({})", Quoted(bytes))?;
        }
        writeln!(out, "}},")
    }
}

impl Expectation {
    fn write(&self, out: &mut impl Write) -> fmt::Result {
        write!(out, ".expects = ")?;
        match self {
            Self::Recorded(TestEnding::Exit(status)) => write!(out, "EXITS, .code = {status}"),
            Self::Recorded(TestEnding::Signal(signal)) => write!(out, "DIES, .code = {signal}"),
            Self::Recorded(TestEnding::Assumption) => {
                write!(out, "EXITS, .code = BROKEN_ASSUMPTION")
            }
            Self::Recorded(TestEnding::Input) => write!(out, "EXITS, .code = OUT_OF_VALUES"),
            Self::Recorded(TestEnding::Limit) => write!(out, "ANYTHING, .is_slow = 1"),
            Self::Finishes => write!(out, "FINISHES"),
            Self::Anything => write!(out, "ANYTHING"),
            Self::Finding(finding) => finding.write(out),
        }
    }
}

impl Finding {
    fn write(&self, out: &mut impl Write) -> fmt::Result {
        let expects = if self.known { "KNOWN" } else { "FINDING" };
        write!(out, "{expects},\n   .kind = {}", Quoted(self.kind.as_bytes()))?;
        if let Some(place) = &self.place {
            write!(out, ", .place = {}", Quoted(place.as_bytes()))?;
        }
        out.write_str(match self.needs {
            Some(Sanitizer::Address) => ", .needs = ADDRESS",
            Some(Sanitizer::Undefined) => ", .needs = UNDEFINED",
            Some(Sanitizer::Memory) => ", .needs = MEMORY",
            None => "",
        })?;
        out.write_str(if self.crashes { ", .is_crash = 1" } else { "" })?;
        out.write_str(if self.hangs { ", .is_slow = 1" } else { "" })
    }
}

/// Writes values as one string, which compilers take far faster than an array of numbers.
fn write_values(out: &mut impl Write, values: &[Literal]) -> fmt::Result {
    let (mut line, mut before) = (String::new(), "");
    for &Literal { integer, double, single } in values {
        if line.len() > 76 {
            write!(out, "{before}\"{line}\"")?;
            line.clear();
            before = "\n     ";
        }
        write!(line, "{integer}")?;
        let (bits, whole) = ((double.to_bits(), single.to_bits()), integer as i64);
        if bits != ((whole as f64).to_bits(), (whole as f32).to_bits()) {
            write!(line, ":{:x}:{:x}", bits.0, bits.1)?;
        }
        line.push(' ');
    }
    write!(out, "{before}\"{}\"", line.trim_end())
}
