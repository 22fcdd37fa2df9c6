//! `slalom trace`: the reads and comparisons of one test, in order, beside their source lines.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::Args;
use slalom_driver::Session;
use slalom_driver::replay::{self, Options};
use slalom_model::{Event, Location, Program, Run, SiteKind, ValueType};
use slalom_output::report::operand;
use slalom_output::text::{counted, printable};
use slalom_output::{read_bytes, stream_name};

use crate::args::limits::{LimitArgs, with_replay_limit};
use crate::args::program::{ClangArgs, ProgramArgs, SanitizeArgs, followed_by};
use crate::failure::Failure;

/// The most bytes of a source line that are shown.
const EXCERPT: usize = 100;
/// A stream is shown in at most this many lines, of at most `LINE_BYTES` each.
const STREAM_LINES: usize = 12;
const LINE_BYTES: usize = 32;
/// A `#line` directive can name any file, so larger ones than this are not read.
const MAX_SOURCE_BYTES: u64 = 256 << 20;

#[derive(Debug, Args)]
#[command(mut_args(with_replay_limit), mut_args(followed_by("<TEST>: one test")))]
#[command(override_usage = "slalom trace [OPTIONS] <PROGRAM>... <TEST> [-- <CLANG FLAGS>...]")]
pub struct TraceArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    #[command(flatten)]
    clang: ClangArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Runs the command.
pub fn trace(mut args: TraceArgs, session: &Session) -> Result<(), Failure> {
    let options = Options {
        tests: args.program.files.pop().unwrap_or_default(),
        program: args.program.options(SanitizeArgs::default(), args.clang),
        limits: args.limits.get(),
        show_output: false,
        keep_binary: None,
    };
    let written = replay::trace(&options, session, |program, run, values, calls| {
        let out = &mut BufWriter::new(io::stdout().lock());
        let mut lines = calls.iter().flat_map(|statement| statement.lines());
        lines.try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        write_run(out, program, run, values)
    })?;
    written.map_err(Failure::of_stdout)
}

fn write_run(
    out: &mut impl Write,
    program: &Program,
    run: &Run<'_>,
    values: usize,
) -> io::Result<()> {
    let mut sources = Sources::default();
    let mut width = 0;
    let mut rows = Vec::new();
    let events = write_streams(out, program, run.events)?;
    for group in events.chunk_by(|one, next| one.outcome == next.outcome && is_byte(one, program)) {
        let event = &group[0];
        let what = if group.len() > 1 { Some(buffer(group)) } else { describe(event, program) };
        let Some(what) = what else { continue };
        let location = program.site(event.outcome).location;
        let file = program.files.get(location.file as usize).map_or("?", String::as_str);
        let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        let position = printable(&format!("{name}:{}:{}", location.line, location.column));
        width = width.max(position.chars().count());
        rows.push((position, what, file, location));
    }
    for (position, what, file, location) in rows {
        let source = sources.excerpt(file, location).unwrap_or_default();
        writeln!(out, "{}", format!("{position:<width$}  {what:<32}  {source}").trim_end())?;
    }
    let untraced = run.steps.events().saturating_sub(run.events.len());
    if untraced > 0 {
        writeln!(out, "... and {}; --max-trace shows more", counted(untraced, "more step"))?;
    }
    let (read, values) = (run.values(program).count(), counted(values, "value"));
    writeln!(out, "The program read {read} of {values} and {}.", run.ending.termination)?;
    out.flush()
}

fn is_byte(event: &Event, program: &Program) -> bool {
    matches!(program.site(event.outcome).kind, SiteKind::Read { ty: ValueType::Untyped, .. })
}

/// Shows the streams that a run starts with, and returns the events after them.
fn write_streams<'e>(
    out: &mut impl Write,
    program: &Program,
    mut events: &'e [Event],
) -> io::Result<&'e [Event]> {
    for stream in &program.entry.0 {
        let Some((length, rest)) = events.split_first() else { break };
        let bytes;
        (bytes, events) = rest.split_at(rest.len().min(length.left as usize));
        writeln!(out, "{}: {}", stream_name(*stream), counted(length.left as usize, "byte"))?;
        let lines = bytes.split_inclusive(|byte| byte.left as u8 == b'\n');
        let mut left = length.left as usize;
        for line in lines.flat_map(|line| line.chunks(LINE_BYTES)).take(STREAM_LINES) {
            writeln!(out, "  \"{}\"", escaped(line))?;
            left -= line.len();
        }
        if left > 0 {
            writeln!(out, "  ... and {}", counted(left, "more byte"))?;
        }
    }
    Ok(events)
}

fn escaped(bytes: &[Event]) -> String {
    bytes.iter().flat_map(|byte| (byte.left as u8).escape_ascii()).map(char::from).collect()
}

/// Bytes that one site has read in a row.
fn buffer(bytes: &[Event]) -> String {
    let (shown, rest) = bytes.split_at(bytes.len().min(LINE_BYTES));
    let more = if rest.is_empty() { "" } else { "..." };
    format!("read {} bytes \"{}\"{more}", bytes.len(), escaped(shown))
}

/// What happened at an event, unless it is one that only counts steps.
fn describe(event: &Event, program: &Program) -> Option<String> {
    let result = event.outcome.direction();
    Some(match program.site(event.outcome).kind {
        SiteKind::Compare(comparison) => {
            let [left, right] = [event.left, event.right].map(|v| operand(v, comparison.operands));
            format!("{left} {} {right} is {result}", comparison.predicate)
        }
        SiteKind::Truncation => format!("flag is {result}"),
        SiteKind::BooleanCall => format!("call returns {result}"),
        SiteKind::Branch => format!("condition is {result}"),
        SiteKind::Read { ty, .. } => format!("read {} {}", type_name(ty), event.value(program)?),
        SiteKind::Error => "reach_error is called".into(),
        SiteKind::Entry => "is entered".into(),
        SiteKind::Library if result => "bytes match".into(),
        SiteKind::Library => format!("bytes differ at offset {}", event.context),
        SiteKind::State | SiteKind::Tick | SiteKind::Vector { .. } => return None,
    })
}

fn type_name(ty: ValueType) -> &'static str {
    match ty {
        ValueType::Bool => "bool",
        ValueType::I8 => "int8",
        ValueType::U8 => "uint8",
        ValueType::I16 => "int16",
        ValueType::U16 => "uint16",
        ValueType::I32 => "int32",
        ValueType::U32 => "uint32",
        ValueType::I64 => "int64",
        ValueType::U64 => "uint64",
        ValueType::I128 => "int128",
        ValueType::U128 => "uint128",
        ValueType::F32 => "float",
        ValueType::F64 => "double",
        ValueType::Untyped => "byte",
    }
}

/// The lines of each source file that has been asked for.
#[derive(Default)]
struct Sources<'a>(HashMap<&'a str, Vec<Vec<u8>>>);

impl<'a> Sources<'a> {
    /// The line at `location`, or of a long one the part around its column.
    fn excerpt(&mut self, file: &'a str, location: Location) -> Option<String> {
        let lines = self.0.entry(file).or_insert_with(|| read_lines(file).unwrap_or_default());
        let mut line = &lines.get(location.line.checked_sub(1)? as usize)?[..];
        if line.trim_ascii().len() > EXCERPT {
            let start = (location.column as usize).saturating_sub(EXCERPT / 2).min(line.len());
            line = &line[start..line.len().min(start + EXCERPT)];
        }
        Some(printable(String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim()))
    }
}

fn read_lines(file: &str) -> Option<Vec<Vec<u8>>> {
    let bytes = read_bytes(file.as_ref(), MAX_SOURCE_BYTES).ok()?;
    Some(bytes.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect())
}
