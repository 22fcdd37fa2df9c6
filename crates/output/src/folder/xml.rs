//! The Test-Comp files that Slalom writes, and how it knows them again.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use quick_xml::escape::escape;
use slalom_model::{DataModel, Value, ValueType};

use super::hash::Hash;
use super::{OutputError, TestEnding};
use crate::formats::{Property, decode, open_file};

/// What `metadata.xml` says about a suite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// The program's source file, which is read for its hash.
    pub program: PathBuf,
    /// The data model that the tests are for.
    pub data_model: DataModel,
    /// What the tests are for.
    pub property: Property,
    /// Slalom's version.
    pub version: String,
}

const PRODUCER: &str = "<producer>Slalom ";
/// What comes before its own name in a test that Slalom wrote.
pub const MARK: &str = "<!-- Slalom wrote this file as ";
const ENDING: &str = "<!-- Ending: ";

/// The first two lines of a file. Validators skip a test that starts in any other way.
fn prologue(root: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN\" \
         \"https://sosy-lab.org/test-format/{root}-1.1.dtd\">\n"
    )
}

impl Metadata {
    /// The text of `metadata.xml`.
    pub(super) fn render(&self) -> Result<String, OutputError> {
        let hash = open_file(&self.program)
            .and_then(Hash::of_reader)
            .map_err(|error| OutputError::Program(self.program.clone(), error))?;
        let (version, program) = (text(&self.version), text(&self.program.to_string_lossy()));
        let specification = self.property.specification();
        let bits = match self.data_model {
            DataModel::Ilp32 => 32,
            DataModel::Lp64 => 64,
        };
        let time = humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH));
        Ok(prologue("test-metadata")
            + &format!(
                "<test-metadata>
  <sourcecodelang>C</sourcecodelang>
  {PRODUCER}{version}</producer>
  <specification>{specification}</specification>
  <programfile>{program}</programfile>
  <programhash>{hash}</programhash>
  <entryfunction>main</entryfunction>
  <architecture>{bits}bit</architecture>
  <creationtime>{time}</creationtime>
</test-metadata>
"
            ))
    }
}

/// `raw` as XML text. XML has no way to write most control characters.
fn text(raw: &str) -> String {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    escape(raw.replace(forbidden, "\u{fffd}")).into_owned()
}

/// Whether Slalom wrote the `metadata.xml` that has these bytes.
pub fn is_own_metadata(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains(PRODUCER)
}

/// Whether a `metadata.xml` has its end, whoever wrote it.
pub fn is_whole_metadata(bytes: &[u8]) -> bool {
    decode(bytes).contains("</test-metadata>")
}

/// Whether `bytes` are what is left of a test that Slalom wrote as `name`. What did not reach the
/// disk is missing, or reads as zeros.
pub fn is_broken_test(bytes: &[u8], name: &str) -> bool {
    let start = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let head = head(name);
    if start.starts_with(head.as_bytes()) {
        start.len() < bytes.len() || !String::from_utf8_lossy(start).contains("</testcase>")
    } else {
        // A file in UTF-16 has zeros too, but starts with a byte order mark.
        head.as_bytes().starts_with(start)
    }
}

/// The third line of a test. It has the file's name, so that a user's copy is not Slalom's own.
fn mark(name: &str) -> String {
    // An XML comment cannot hold two hyphens in a row.
    format!("{MARK}{} -->", name.replace("--", "-_"))
}

/// The first three lines of the test called `name`.
pub fn head(name: &str) -> String {
    format!("{}{}\n", prologue("testcase"), mark(name))
}

/// The whole of a test called `name` that records no ending.
pub fn test(name: &str, values: &[Value]) -> Vec<u8> {
    let mut text = head(name).into_bytes();
    // A write to memory cannot fail.
    let _ = write_body(&mut text, values, false);
    text
}

/// Writes what comes before the `<testcase>` in the file called `name`.
pub fn write_head(out: &mut impl Write, name: &str, ending: Option<TestEnding>) -> io::Result<()> {
    out.write_all(head(name).as_bytes())?;
    ending.map_or(Ok(()), |ending| writeln!(out, "{ENDING}{ending} -->"))
}

/// Writes the `<testcase>`.
pub fn write_body(out: &mut impl Write, values: &[Value], covers_error: bool) -> io::Result<()> {
    writeln!(out, "<testcase{}>", if covers_error { " coversError=\"true\"" } else { "" })?;
    for value in values {
        writeln!(out, "  <input type=\"{}\">{value}</input>", c_type(value.ty))?;
    }
    writeln!(out, "</testcase>")
}

/// If the file at `path` is a test that Slalom wrote as `name`, the ending that it records and
/// a reader of its `<testcase>`.
pub fn own_body(
    path: &Path,
    name: &str,
) -> io::Result<Option<(Option<TestEnding>, impl Read + use<>)>> {
    let mut reader = BufReader::new(open_file(path)?);
    let mark = mark(name);
    let mut head = reader.by_ref().take(1024);
    let mut line = Vec::new();
    while line.trim_ascii() != mark.as_bytes() {
        line.clear();
        if head.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    line.clear();
    if reader.fill_buf()?.starts_with(ENDING.as_bytes()) {
        reader.by_ref().take(1024).read_until(b'\n', &mut line)?;
    }
    let line = String::from_utf8_lossy(&line);
    let words = line.trim_end().strip_prefix(ENDING).and_then(|rest| rest.strip_suffix(" -->"));
    Ok(Some((words.and_then(TestEnding::parse), reader)))
}

fn c_type(ty: ValueType) -> &'static str {
    match ty {
        ValueType::Bool => "_Bool",
        ValueType::I8 => "char",
        ValueType::U8 | ValueType::Untyped => "unsigned char",
        ValueType::I16 => "short",
        ValueType::U16 => "unsigned short",
        ValueType::I32 => "int",
        ValueType::U32 => "unsigned int",
        ValueType::I64 => "long long",
        ValueType::U64 => "unsigned long long",
        ValueType::I128 => "__int128",
        ValueType::U128 => "unsigned __int128",
        ValueType::F32 => "float",
        ValueType::F64 => "double",
    }
}
