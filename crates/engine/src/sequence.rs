//! An input as a list of calls. Each is an id and then the values of its arguments, and reads the
//! same values wherever it stands. Anything but an id ends the list.

use std::rc::Rc;

use slalom_model::{Field, Input, Program, ValueType};

#[derive(Clone)]
pub(crate) struct Call {
    pub id: u32,
    pub bytes: Vec<u8>,
    /// The typed values that are no lengths.
    pub fields: Vec<Field>,
}

pub(crate) type Sequence = Vec<Rc<Call>>;

/// The calls of an input. Its first value is an id, and so is each that the same site reads.
pub(crate) fn split(program: &Program, input: &Input) -> Sequence {
    let reader = input.fields.first().map(|field| field.reader);
    let groups = input.fields.chunk_by(|_, next| Some(next.reader) != reader);
    let call = |fields: &[Field]| {
        let (start, end) = (fields[0].offset, fields[fields.len() - 1].range().end);
        let is_free =
            |field: &&Field| field.ty != ValueType::Untyped && !program.is_length(field.reader);
        let moved = |field: &Field| Field { offset: field.offset - start, ..*field };
        Rc::new(Call {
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
