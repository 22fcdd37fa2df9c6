//! What goes to the inspection build's server, and what comes back. Its twin is
//! `crates/build/harness/inspect/protocol.h`. A wild write can put anything into the results.

use std::time::Duration;

use slalom_model::{Request, Tail, Value, ValueType};

pub const MAX_REPORTS: usize = 64;
pub const MAX_VALUE_BYTES: usize = 48 << 20;
pub const RESULTS_SIZE: usize = 40;
pub const REPORT_SIZE: usize = 40 + 24 + 4 * (FRAMES + 2 * ORIGIN_FRAMES) + KIND_SIZE + TEXT_SIZE;

const FRAMES: usize = 64;
const ORIGIN_FRAMES: usize = 6;
const KIND_SIZE: usize = 48;
const TEXT_SIZE: usize = 208;
const NO_FILL: u32 = 256;

/// How a batch is to be run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Orders {
    pub steps: u64,
    pub time: Duration,
    pub input_bytes: u32,
    pub memory: u64,
    /// The nanoseconds that each step adds to the limit on time.
    pub step_time: u64,
    pub allowance: u64,
    pub literals: bool,
    /// Whether this is one run, of which the values and all reports are wanted.
    pub thorough: bool,
}

impl Orders {
    /// The message that starts a batch.
    pub fn encode(&self, requests: &[Request<'_>]) -> Vec<u8> {
        let mut offset = 12 * requests.len();
        // The server cannot map nothing, so there is a byte to spare.
        let size = offset + requests.iter().map(|request| request.bytes.len()).sum::<usize>() + 1;
        let words = [
            size as u64,
            requests.len() as u64,
            self.steps.min(1 << 60),
            self.time.as_millis().min(1 << 40) as u64,
            self.input_bytes.into(),
            self.memory,
            self.step_time,
            self.allowance,
            self.literals.into(),
            self.thorough.into(),
        ];
        let mut message: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        for request in requests {
            let fill = match request.tail {
                Tail::Stop => NO_FILL,
                Tail::Fill(byte) => byte.into(),
                // This build has no numbers for its readers, and so no domains.
                Tail::Draw(seed) => [0, 1, (seed >> 8) as u8][seed as usize % 3].into(),
            };
            let words = [offset as u32, request.bytes.len() as u32, fill];
            message.extend(words.into_iter().flat_map(u32::to_le_bytes));
            offset += request.bytes.len();
        }
        requests.iter().for_each(|request| message.extend_from_slice(request.bytes));
        message.push(0);
        message
    }
}

/// What a batch did.
#[derive(Clone, Debug, Default)]
pub struct Results {
    pub steps: u64,
    /// Heap bytes that a sanitizer had to look after.
    pub allocated: u64,
    pub runs: u32,
    pub processes: u32,
    /// Reports that were made, whether or not they were sent.
    pub faults: u32,
    /// Runs that met the limit on time or memory.
    pub stalls: u32,
    pub reports: Vec<Report>,
    pub values: Vec<Value>,
}

/// Why a report was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Signal,
    FullStack,
    Abort,
    Assertion,
    Steps,
    Time,
    Asan,
    Ubsan,
}

/// Something that went wrong in a run.
#[derive(Clone, Debug)]
pub struct Report {
    pub steps: u64,
    pub address: u64,
    /// The size of the access. For a signal, whether it has an address.
    pub size: u64,
    pub object: u64,
    pub object_size: u64,
    pub run: u32,
    pub cause: Cause,
    pub signal: u32,
    pub is_write: bool,
    /// If the line is not 0, this is the position of the first frame.
    pub position: (u32, u32),
    pub frames: Vec<u32>,
    pub allocated: Vec<u32>,
    pub freed: Vec<u32>,
    pub kind: String,
    pub text: String,
}

/// Reads little-endian fields. Past the end they are zero.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count.min(self.0.len()));
        taken
    }

    fn number(&mut self, size: usize) -> u128 {
        self.bytes(size).iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
    }

    fn long(&mut self) -> u64 {
        self.number(8) as u64
    }

    fn word(&mut self) -> u32 {
        self.number(4) as u32
    }

    fn frames(&mut self, room: usize) -> Vec<u32> {
        (0..room).map(|_| self.word()).filter(|&address| address != 0).collect()
    }

    fn text(&mut self, room: usize) -> String {
        let text = self.bytes(room).split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).trim().to_owned()
    }
}

impl Results {
    /// Reads the fixed part. Also gives the sizes of the reports and of the values that follow.
    pub fn decode(bytes: &[u8]) -> (Self, usize, usize) {
        let mut fields = Fields(bytes);
        let results = Self {
            steps: fields.long(),
            allocated: fields.long(),
            runs: fields.word(),
            processes: fields.word(),
            faults: fields.word(),
            stalls: fields.word(),
            ..Self::default()
        };
        let reports = (fields.word() as usize).min(MAX_REPORTS);
        (results, reports * REPORT_SIZE, (fields.word() as usize).min(MAX_VALUE_BYTES))
    }
}

impl Report {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        use Cause::*;
        let causes = [Signal, FullStack, Abort, Assertion, Steps, Time, Asan, Ubsan];
        let mut fields = Fields(bytes);
        Some(Self {
            steps: fields.long(),
            address: fields.long(),
            size: fields.long(),
            object: fields.long(),
            object_size: fields.long(),
            run: fields.word(),
            cause: *causes.get(fields.word() as usize)?,
            signal: fields.word(),
            is_write: fields.word() != 0,
            position: (fields.word(), fields.word()),
            frames: fields.frames(FRAMES),
            allocated: fields.frames(ORIGIN_FRAMES),
            freed: fields.frames(ORIGIN_FRAMES),
            kind: fields.text(KIND_SIZE),
            text: fields.text(TEXT_SIZE),
        })
    }
}

/// The values that a thorough run has listed.
pub fn decode_values(bytes: &[u8]) -> Vec<Value> {
    use ValueType::*;
    let types = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, I128, U128, F32, F64, Untyped];
    let mut fields = Fields(bytes);
    let next = || {
        let ty = *types.get(usize::from(*fields.bytes(1).first()?))?;
        Some(Value::new(ty, fields.number(ty.size())))
    };
    std::iter::from_fn(next).collect()
}
