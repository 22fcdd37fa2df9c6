//! The calls of one run, as its notes tell them. A wild write can put anything into those.

use std::collections::BTreeSet;

use slalom_model::Event;

/// The kinds of note, in the order of the runtime's `enum note`.
#[derive(Clone, Copy)]
enum Note {
    Call,
    Block,
    Argument,
    Data,
    Made,
    Reply,
    Enter,
    Result,
    Jump,
    Object,
    Freed,
    Close,
    Escape,
}

const NOTES: [Note; 13] = {
    use Note::*;
    [Call, Block, Argument, Data, Made, Reply, Enter, Result, Jump, Object, Freed, Close, Escape]
};

/// What a run has called.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The calls that the input asks for, whether or not they were made, and then the destructors.
    pub calls: Vec<Call>,
    /// The numbers of the blocks that the library has freed.
    pub(crate) freed: BTreeSet<u32>,
    /// How many bytes of input come before the end of the sequence, if the run got there.
    pub end: Option<usize>,
    /// Whether it may have changed something outside its working folder.
    pub has_escaped: bool,
}

/// One call.
#[derive(Debug, Default)]
pub struct Call {
    /// The function's id.
    pub id: u32,
    /// How many bytes of input come before that id, unless the call follows the end of the sequence.
    pub start: Option<usize>,
    /// The memory that its arguments point to.
    pub blocks: Vec<Block>,
    /// Whether it was made. It is not if it lacks an object.
    pub is_made: bool,
    /// Whether it has returned, and with a success.
    pub is_success: Option<bool>,
    /// Whether it has ended with `longjmp`.
    pub has_jumped: bool,
    /// The bits of its result.
    pub result: u64,
    /// The bytes of each argument, without the zeroes at their end.
    pub(crate) arguments: Vec<Vec<u8>>,
    pub(crate) made: Vec<Made>,
    /// Each object that it gives, and the parameter that has it unless it is the result.
    pub objects: Vec<(u64, Option<usize>)>,
}

/// A block that was allocated for an argument.
#[derive(Debug, Default)]
pub struct Block {
    /// Its place among the blocks of the run.
    pub number: u32,
    /// Where it is.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// What it held before the call, without the zeroes at its end.
    pub(crate) bytes: Vec<u8>,
}

/// A value that a function of the harness has made.
#[derive(Debug, Default)]
pub(crate) struct Made {
    pub index: usize,
    pub value: u64,
    pub result: i64,
    pub data: u64,
}

impl Transcript {
    /// Reads the notes of a run.
    pub fn read(notes: &[Event]) -> Self {
        let (mut transcript, mut is_in_block) = (Self::default(), false);
        for &Event { context, left, right, .. } in notes {
            let Some(&note) = NOTES.get(context as usize) else { continue };
            let before_id = (right as usize).saturating_sub(size_of::<u32>());
            match (note, transcript.calls.last_mut()) {
                (Note::Call, _) => {
                    let start = transcript.end.is_none().then_some(before_id);
                    transcript.calls.push(Call { id: left as u32, start, ..Call::default() });
                }
                (Note::Close, _) => transcript.end = Some(before_id),
                (Note::Escape, _) => transcript.has_escaped = true,
                (Note::Freed, _) => _ = transcript.freed.insert(left as u32),
                (_, None) => {}
                (Note::Block, Some(call)) => {
                    let (number, size) = ((right >> 32) as u32, (right as u32).into());
                    call.blocks.push(Block { number, address: left, size, bytes: Vec::new() });
                    is_in_block = true;
                }
                (Note::Argument, Some(call)) => {
                    call.arguments.push(Vec::new());
                    is_in_block = false;
                }
                (Note::Data, Some(call)) => {
                    let bytes = if is_in_block {
                        call.blocks.last_mut().map(|it| &mut it.bytes)
                    } else {
                        call.arguments.last_mut()
                    };
                    bytes.into_iter().for_each(|to| {
                        to.extend([left, right].map(u64::to_le_bytes).as_flattened())
                    });
                }
                (Note::Made, Some(call)) => {
                    call.made.push(Made { index: left as usize, value: right, ..Made::default() })
                }
                (Note::Reply, Some(call)) => call
                    .made
                    .last_mut()
                    .into_iter()
                    .for_each(|it| (it.result, it.data) = (left as i64, right)),
                (Note::Enter, Some(call)) => call.is_made = true,
                (Note::Result, Some(call)) => {
                    (call.result, call.is_success) = (left, Some(right != 0))
                }
                (Note::Jump, Some(call)) => call.has_jumped = true,
                (Note::Object, Some(call)) => {
                    call.objects.push((left, usize::try_from(right as i64).ok()))
                }
            }
        }
        transcript
    }

    /// The calls that were made.
    pub fn made(&self) -> impl DoubleEndedIterator<Item = &Call> + Clone {
        self.calls.iter().filter(|call| call.is_made)
    }
}

impl Call {
    /// The low 64 bits of an argument.
    pub(crate) fn bits(&self, place: usize) -> u64 {
        self.arguments.get(place).map_or(0, |bytes| word(bytes, 0, 8))
    }

    /// Whether some argument is at this address.
    pub fn is_given(&self, address: u64) -> bool {
        (0..self.arguments.len()).any(|place| self.bits(place) == address)
    }

    /// The block that an address is in, or is just past.
    pub(crate) fn block_at(&self, address: u64) -> Option<&Block> {
        let starting = self.blocks.iter().find(|block| block.address == address);
        starting
            .or_else(|| self.blocks.iter().find(|it| address.wrapping_sub(it.address) <= it.size))
    }
}

/// The number in up to 8 bytes from `offset`. Those past the end are zeroes.
pub(crate) fn word(bytes: &[u8], offset: u64, size: u64) -> u64 {
    let own = bytes.iter().skip(offset as usize).take(size.min(8) as usize);
    own.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// The number that the low `bits` of a word make.
pub(crate) fn extended(word: u64, bits: u32, is_signed: bool) -> i128 {
    let unused = 64 - bits.clamp(1, 64);
    if is_signed {
        ((word << unused) as i64 >> unused).into()
    } else {
        (word << unused >> unused).into()
    }
}
