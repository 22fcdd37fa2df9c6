//! Takes the descriptions of faults out of the target's table.

use slalom_model::{Fault, Fuel};

use crate::protocol::{self, FAULTS, MAX_FAULTS, Report};
use crate::view::View;

// The layout of the runtime's `struct fault`.
const SIZE: usize = 576;
const FRAMES: usize = 64;
const ORIGIN_FRAMES: usize = 6;
const KIND_SIZE: usize = 48;
const TEXT_SIZE: usize = 160;

/// The most that are kept for runs that have not ended.
const MAX_WAITING: usize = 4 * MAX_FAULTS as usize;

/// The faults of the runs that have not been shown yet, each with its run's index in the slice.
#[derive(Default)]
pub struct Faults {
    waiting: Vec<(u32, Fault)>,
    taken: u32,
}

impl Faults {
    /// How many have left the table, which is a ring.
    pub fn taken(&self) -> u32 {
        self.taken
    }

    /// Takes those that have been filed since the last time.
    pub fn collect(&mut self, view: View<'_>) {
        let filed = view.report(Report::Faults).unwrap_or(self.taken);
        for number in 0..filed.wrapping_sub(self.taken).min(MAX_FAULTS) {
            let slot = (self.taken.wrapping_add(number) % MAX_FAULTS) as usize;
            self.waiting.extend(view.bytes(FAULTS + slot * SIZE, SIZE).as_deref().and_then(decode));
        }
        self.waiting.truncate(MAX_WAITING);
        self.taken = filed;
    }

    /// Gives those of one run.
    pub fn take(&mut self, run: u32) -> Vec<Fault> {
        self.waiting.extract_if(.., |fault| fault.0 == run).map(|fault| fault.1).collect()
    }

    pub fn forget(&mut self) {
        self.waiting.clear();
    }
}

/// Reads little-endian fields. Past the end they are zero.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count.min(self.0.len()));
        taken
    }

    fn long(&mut self) -> u64 {
        self.bytes(8).try_into().map_or(0, u64::from_le_bytes)
    }

    fn word(&mut self) -> u32 {
        self.bytes(4).try_into().map_or(0, u32::from_le_bytes)
    }

    fn frames(&mut self, room: usize) -> Vec<u32> {
        (0..room).map(|_| self.word()).filter(|&address| address != 0).collect()
    }

    fn text(&mut self, room: usize) -> String {
        let text = self.bytes(room).split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).trim().to_owned()
    }
}

fn decode(bytes: &[u8]) -> Option<(u32, Fault)> {
    let mut fields = Fields(bytes);
    let [steps, address, size, object, object_size] = [(); 5].map(|()| fields.long());
    let run = fields.word();
    let fault = Fault {
        steps: Fuel(steps),
        address,
        size,
        object,
        object_size,
        cause: *protocol::CAUSES.get(fields.word() as usize)?,
        signal: fields.word(),
        is_write: fields.word() != 0,
        position: (fields.word(), fields.word()),
        frames: fields.frames(FRAMES),
        allocated: fields.frames(ORIGIN_FRAMES),
        freed: fields.frames(ORIGIN_FRAMES),
        kind: fields.text(KIND_SIZE),
        text: fields.text(TEXT_SIZE),
    };
    Some((run, fault))
}
