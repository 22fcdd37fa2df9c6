//! An input as a list of calls. Each is an id and then the values of its arguments, and reads the
//! same values wherever it stands. Anything but an id ends the list.

use std::rc::Rc;

use slalom_model::{Field, Input, Program, Span, ValueType};

#[derive(Clone)]
pub(crate) struct Call {
    pub id: u32,
    pub bytes: Vec<u8>,
    /// The typed values that are no lengths.
    pub fields: Vec<Field>,
    /// The buffers that have a length.
    pub spans: Vec<Span>,
}

impl Call {
    pub fn content(&self, span: usize) -> &[u8] {
        &self.bytes[self.spans[span].range.clone()]
    }

    /// The same call with other bytes in one buffer.
    pub fn with_content(&self, span: usize, content: &[u8]) -> Self {
        let (own, mut call) = (&self.spans[span], self.clone());
        call.bytes.truncate(own.whole().start);
        own.write(content, &mut call.bytes);
        let (old, new) = (own.range.end, call.bytes.len());
        call.bytes.extend_from_slice(&self.bytes[old..]);
        let moved = |place: usize| if place >= old { place - old + new } else { place };
        call.fields.iter_mut().for_each(|it| it.offset = moved(it.offset as usize) as u32);
        call.spans[span].range.end = new;
        for later in &mut call.spans[span + 1..] {
            later.range = moved(later.range.start)..moved(later.range.end);
        }
        call
    }
}

pub(crate) type Sequence = Vec<Rc<Call>>;

/// A sequence that has become a test.
pub(crate) struct NewSequence {
    pub calls: Sequence,
    /// What it has written.
    pub outputs: Vec<Vec<u8>>,
    /// Whether all of its calls have succeeded.
    pub is_success: bool,
}

/// The calls of an input. Its first value is an id, and so is each that the same site reads.
pub(crate) fn split(program: &Program, input: &Input) -> Sequence {
    let reader = input.fields.first().map(|field| field.reader);
    let groups = input.fields.chunk_by(|_, next| Some(next.reader) != reader);
    let call = |fields: &[Field]| {
        let (start, end) = (fields[0].offset, fields[fields.len() - 1].range().end);
        let is_free =
            |field: &&Field| field.ty != ValueType::Untyped && !program.is_length(field.reader);
        let moved = |field: &Field| Field { offset: field.offset - start, ..*field };
        let own = input.spans.iter().filter(|span| {
            span.max.is_some() && span.range.start > start as usize && span.range.end <= end
        });
        let shifted = |span: &Span| Span {
            range: span.range.start - start as usize..span.range.end - start as usize,
            ..*span
        };
        Rc::new(Call {
            spans: own.map(shifted).collect(),
            id: fields[0].bits(&input.bytes) as u32,
            bytes: input.bytes[start as usize..end].to_vec(),
            fields: fields[1..].iter().filter(is_free).map(moved).collect(),
        })
    };
    groups.map(call).take_while(|call| program.calls.contains(&call.id)).collect()
}

pub(crate) fn join(calls: &[Rc<Call>], to: &mut Vec<u8>) {
    calls.iter().for_each(|call| to.extend_from_slice(&call.bytes));
}

/// The function whose call reads a span, if the input is a sequence.
pub(crate) fn reader_of(program: &Program, input: &Input, span: usize) -> Option<u32> {
    let first = input.fields.first().filter(|_| !program.calls.is_empty())?;
    let start = input.spans[span].range.start;
    let is_id = |field: &&Field| field.reader == first.reader && (field.offset as usize) < start;
    input.fields.iter().rfind(is_id).map(|field| field.bits(&input.bytes) as u32)
}
