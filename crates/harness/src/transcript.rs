//! The calls of one run, as its notes tell them. A wild write can put anything into those.

use std::collections::{BTreeMap, BTreeSet};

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
    Input,
    Stub,
    Field,
    State,
    Changed,
    Seen,
    Answer,
    Refusal,
    Variable,
}

#[rustfmt::skip]
const NOTES: [Note; 22] = {
    use Note::*;
    [Call, Block, Argument, Data, Made, Reply, Enter, Result, Jump, Object, Freed, Close, Escape,
     Input, Stub, Field, State, Changed, Seen, Answer, Refusal, Variable]
};

/// The bytes of each public variable and register, by its index.
pub(crate) type States = BTreeMap<usize, Vec<u8>>;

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
    /// What the variables and registers held before the first call.
    pub(crate) initial: States,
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
    /// Each part of the input that follows its arguments: the key of what it is for, and where it
    /// starts. The last has the key 0, and is what was read during the call.
    pub inputs: Vec<(u32, usize)>,
    /// Each call of a stub: its index, and its fields.
    pub(crate) stubs: Vec<(usize, Vec<Field>)>,
    /// The variables and registers that the harness has changed, and those that the call has.
    pub(crate) set: States,
    pub(crate) left: States,
    /// What the blocks that it has changed hold, by their numbers, and other memory by its address.
    pub(crate) changed: BTreeMap<u32, Vec<u8>>,
    pub(crate) seen: BTreeMap<u64, Vec<u8>>,
    /// What the callbacks of a single call have returned.
    pub(crate) answers: Vec<f64>,
    /// The number of the allocation that was made to fail.
    pub(crate) refusal: Option<u64>,
    /// The environment variables that were searched: `NAME=VALUE`, or the name of one that is unset.
    pub(crate) variables: Vec<Vec<u8>>,
}

/// An argument or a reply of a stub.
#[derive(Debug)]
pub(crate) struct Field {
    /// Its size, unless it is behind a null pointer.
    pub size: Option<usize>,
    pub bytes: Vec<u8>,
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
        let (mut transcript, mut rest) = (Self::default(), notes);
        while let Some((&Event { context, left, right, .. }, after)) = rest.split_first() {
            let count = after.iter().take_while(|it| it.context == Note::Data as u32).count();
            let words = after[..count].iter().flat_map(|it| [it.left, it.right]);
            let bytes: Vec<_> = words.flat_map(u64::to_le_bytes).collect();
            rest = &after[count..];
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
                (Note::State, None) => _ = transcript.initial.insert(left as usize, bytes),
                (Note::Data, _) | (_, None) => {}
                (Note::Block, Some(call)) => {
                    let (number, size) = ((right >> 32) as u32, (right as u32).into());
                    call.blocks.push(Block { number, address: left, size, bytes });
                }
                (Note::Argument, Some(call)) => call.arguments.push(bytes),
                (Note::Input, Some(call)) => call.inputs.push((left as u32, right as usize)),
                (Note::Stub, Some(call)) => call.stubs.push((left as usize, Vec::new())),
                (Note::Field, Some(call)) => {
                    let field = Field { size: (right != 0).then_some(left as usize), bytes };
                    if let Some((_, fields)) = call.stubs.last_mut() {
                        fields.push(field);
                    }
                }
                (Note::State, Some(call)) => {
                    let states = if call.is_made { &mut call.left } else { &mut call.set };
                    states.insert(left as usize, bytes);
                }
                (Note::Changed, Some(call)) => _ = call.changed.insert(left as u32, bytes),
                (Note::Seen, Some(call)) => _ = call.seen.entry(left).or_insert(bytes),
                (Note::Answer, Some(call)) => call.answers.push(f64::from_bits(left)),
                (Note::Variable, Some(call)) => {
                    call.variables.push(bytes.into_iter().take_while(|&byte| byte != 0).collect())
                }
                (Note::Refusal, Some(call)) => call.refusal = Some(left),
                (Note::Made, Some(call)) => {
                    call.made.push(Made { index: left as usize, value: right, ..Made::default() })
                }
                (Note::Reply, Some(call)) => call
                    .made
                    .last_mut()
                    .into_iter()
                    .for_each(|it| (it.result, it.data) = (left as i64, right)),
                (Note::Enter, Some(call)) => {
                    call.is_made = true;
                    call.inputs.push((0, right as usize));
                }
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
