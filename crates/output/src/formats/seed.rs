//! An input whose streams are kept as bytes.

use slalom_model::{Entry, Literal};

use super::testcase::TestFile;

/// An input, with each byte of its streams kept as one byte.
#[derive(Clone, Debug, PartialEq)]
pub struct Seed {
    /// Its path within the folder or zip that was read, or else its file name.
    pub name: String,
    /// The bytes of the program's streams, in the order of its [`Entry`]. A test that ends within
    /// a stream has fewer.
    pub streams: Vec<Vec<u8>>,
    /// The values after them.
    pub rest: Vec<Literal>,
    /// How long its longest stream was, if that had to be cut.
    pub cut_from: Option<u64>,
}

impl Seed {
    /// Takes the streams of `entry` out of a test's values, and cuts each to `max_length` bytes.
    pub fn of_test(test: TestFile, entry: &Entry, max_length: u32) -> Self {
        let mut seed = Self::empty(test.name, 0);
        let mut values = test.values.as_slice();
        for _ in &entry.0 {
            let Some((length, rest)) = values.split_first() else { break };
            let Some((bytes, rest)) = rest.split_at_checked(length.integer as u32 as usize) else {
                break;
            };
            let kept = bytes.iter().take(max_length as usize).map(|byte| byte.integer as u8);
            seed.streams.push(kept.collect());
            seed.note_length(bytes.len() as u64, max_length);
            values = rest;
        }
        seed.rest = if seed.streams.is_empty() { test.values } else { values.to_vec() };
        seed
    }

    pub(crate) fn empty(name: String, streams: usize) -> Self {
        Self { name, streams: vec![Vec::new(); streams], rest: Vec::new(), cut_from: None }
    }

    pub(crate) fn note_length(&mut self, length: u64, max_length: u32) {
        self.cut_from = self.cut_from.max(Some(length).filter(|&it| it > max_length.into()));
    }

    /// The number of bytes in its streams.
    pub fn bytes(&self) -> usize {
        self.streams.iter().map(Vec::len).sum()
    }

    /// The seed as a test, which takes 32 times the memory.
    pub fn test(&self) -> TestFile {
        let literal = |n: usize| Literal { integer: n as i128, double: n as f64, single: n as f32 };
        let mut values = Vec::with_capacity(self.streams.len() + self.bytes() + self.rest.len());
        for bytes in &self.streams {
            values.push(literal(bytes.len()));
            values.extend(bytes.iter().map(|&byte| literal(byte.into())));
        }
        values.extend(&self.rest);
        TestFile { name: self.name.clone(), values }
    }
}
