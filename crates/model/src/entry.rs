//! How a program gets its input.
//!
//! Every input is a list of values. A *stream* of bytes is a `U32` length and then that many
//! `Untyped` values, so tests, seeds and the solver need no second format.

use serde::{Deserialize, Serialize};

use crate::{Value, ValueType};

/// A run of bytes that a program is given before it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    /// The buffer that `LLVMFuzzerTestOneInput` is called with.
    Data,
    /// The arguments after the program's name. A zero byte ends each; the last needs none.
    Argv,
    /// A file, whose name is the program's last argument.
    File,
    /// The standard input.
    Stdin,
}

/// The streams that a program reads before any other value, in the order of [`Stream`]. It is
/// empty for a program that only calls input functions, and `Data` is never with others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Entry(pub Vec<Stream>);

/// A site that reads the length of a stream or of a buffer. The read gives the lesser of its
/// four bytes and `max`, and the bytes are the next values that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Length {
    /// The site's number among the program's reads.
    pub reader: u32,
    /// The longest length, or `u32::MAX` if that is known only at run time.
    pub max: u32,
}

impl Entry {
    /// Splits a test into the bytes of each stream, and the values that are read after them.
    pub fn split<'a>(&self, mut values: &'a [Value]) -> (Vec<(Stream, Vec<u8>)>, &'a [Value]) {
        let mut streams = Vec::new();
        for &stream in &self.0 {
            let (length, rest) =
                values.split_first().map_or((0, values), |(n, rest)| (n.bits, rest));
            let bytes;
            (bytes, values) = rest.split_at(length.min(rest.len() as u128) as usize);
            streams.push((stream, bytes.iter().map(|byte| byte.bits as u8).collect()));
        }
        (streams, values)
    }

    /// The values that make a program read `bytes` as one stream.
    pub fn stream_values(bytes: &[u8]) -> impl Iterator<Item = Value> {
        let length = Value::new(ValueType::U32, bytes.len() as u128);
        let bytes = bytes.iter().map(|&byte| Value::new(ValueType::Untyped, byte.into()));
        std::iter::once(length).chain(bytes)
    }
}
