//! A test as the output folder keeps it. Its input is in labelled parts, so it still means the same when
//! the code has come to read another register, or to call another stub.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use slalom_harness::{Key, Transcript};
use slalom_model::ExecError;

use crate::runner::Runner;

/// The size of a function's id.
const ID: usize = 4;
/// How often the parts of one call are laid out anew. Each time, one more has its true length.
const MAX_ROUNDS: usize = 12;

/// One unit test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    pub(crate) name: String,
    pub(crate) calls: Vec<StoredCall>,
    pub(crate) assertions: BTreeSet<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredCall {
    pub id: u32,
    /// The first has the arguments, and the function's id for its key.
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Part(u32, #[serde(with = "hex")] Vec<u8>);

impl Stored {
    /// Whether its name can stand in C, as that of every test that Slalom has stored can.
    pub fn is_sound(&self) -> bool {
        self.name.starts_with("test_")
            && self.name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    }

    /// The name of its function in an exported file.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl StoredCall {
    /// Whether it reads values while it runs, so that how many depends on the calls before it.
    pub fn reads_late(&self) -> bool {
        self.parts.iter().any(|part| part.0 == 0 && !part.1.is_empty())
    }

    fn write(&self, is_sequence: bool, bytes: &mut Vec<u8>) {
        bytes.extend(self.id.to_le_bytes().into_iter().filter(|_| is_sequence));
        self.parts.iter().for_each(|part| bytes.extend(&part.1));
    }
}

pub(crate) fn join(calls: &[StoredCall], is_sequence: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    calls.iter().for_each(|call| call.write(is_sequence, &mut bytes));
    bytes
}

/// The place of each call in the `bytes` that a run has read, and its parts.
pub(crate) fn split(
    transcript: &Transcript,
    bytes: &[u8],
    is_sequence: bool,
) -> (Vec<Range<usize>>, Vec<StoredCall>) {
    let calls: Vec<_> = transcript
        .calls
        .iter()
        .filter_map(|call| {
            Some((call.start.filter(|_| is_sequence).or((!is_sequence).then_some(0))?, call))
        })
        .collect();
    let ends = calls.iter().skip(1).map(|it| it.0).chain([transcript.end.unwrap_or(bytes.len())]);
    let one = |(&(start, call), end): (&(usize, &slalom_harness::Call), usize)| {
        let first = (call.id, start + if is_sequence { ID } else { 0 });
        let starts = Vec::from_iter([first].into_iter().chain(call.inputs.iter().copied()));
        let ends = starts.iter().skip(1).map(|it| it.1).chain([end]);
        let parts = starts
            .iter()
            .zip(ends)
            .map(|(&(key, start), end)| Some(Part(key, bytes.get(start..end)?.to_vec())));
        bytes.get(start..end)?;
        Some((start..end, StoredCall { id: call.id, parts: parts.collect::<Option<_>>()? }))
    };
    calls.iter().zip(ends).map_while(one).unzip()
}

/// The input that makes these calls. Each part is where the program now reads it, with zeroes for what
/// it lacks. Calls of functions that are gone are left out.
pub(crate) fn fit(runner: &mut Runner<'_>, calls: &[StoredCall]) -> Result<Vec<u8>, ExecError> {
    let is_sequence = runner.is_sequence();
    let mut read = |calls: &[StoredCall]| {
        let run = runner.original(&join(calls, is_sequence), None)?;
        Ok::<_, ExecError>(
            split(&Transcript::read(&run.behaviour.notes), &run.input.bytes, is_sequence).1,
        )
    };
    if read(calls)? == calls {
        return Ok(join(calls, is_sequence));
    }
    let mut fitted = Vec::new();
    for call in calls {
        let index = fitted.len();
        fitted.push(call.clone());
        for _ in 0..MAX_ROUNDS {
            let Some(mut layout) = read(&fitted)?.into_iter().nth(index) else {
                fitted.pop();
                break;
            };
            for Part(key, bytes) in &mut layout.parts {
                let own =
                    call.parts.iter().find(|part| part.0 == *key).map_or(&[][..], |part| &part.1);
                // What is read during the call comes last, and so can be of any length.
                let length = if *key == 0 && fitted[index] == *call {
                    bytes.len().max(own.len())
                } else {
                    bytes.len()
                };
                *bytes = own.iter().copied().chain(std::iter::repeat(0)).take(length).collect();
            }
            if std::mem::replace(&mut fitted[index], layout) == fitted[index] {
                break;
            }
        }
    }
    Ok(join(&fitted, is_sequence))
}
