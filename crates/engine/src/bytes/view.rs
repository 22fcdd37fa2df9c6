//! An input seen as typed values: the numbers inferred among its bytes, and its length.
//!
//! The typed stages change the values in place, as they would those of any program. A view turns
//! them back into an input, in which text and spans may have grown or shrunk.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use slalom_model::search::Stop;
use slalom_model::{
    Batch, Event, Field, Input, Number, Program, SiteKind, Termination, Trace, ValueType,
};

use super::parent::{Parent, run_with_checksums};
use super::provider::provided_numbers;
use super::taint::filler;
use crate::numbers::{Form, Stored, replace};
use crate::runner::Runner;

/// What one value of a view stands for.
#[derive(Clone, Debug)]
pub(crate) enum Place {
    Length,
    Integer(Stored),
    /// The bytes of a `float` or a `double`.
    Float(Range<usize>),
    /// The text of a real number.
    Real(Range<usize>),
}

impl Place {
    fn ty(&self) -> ValueType {
        match self {
            Self::Length => ValueType::I32,
            Self::Integer(Stored { form: Form::Digits(_), .. }) => ValueType::I64,
            Self::Integer(stored) => match stored.range.len() {
                1 => ValueType::U8,
                2 => ValueType::U16,
                3 | 4 => ValueType::U32,
                _ => ValueType::U64,
            },
            Self::Float(range) if range.len() == 4 => ValueType::F32,
            Self::Float(_) | Self::Real(_) => ValueType::F64,
        }
    }

    fn bits(&self, content: &[u8]) -> u64 {
        match self {
            Self::Length => content.len() as u64,
            Self::Integer(stored) => stored.read(content),
            Self::Float(range) => Stored { range: range.clone(), form: Form::Little }.read(content),
            Self::Real(range) => real(&content[range.clone()]).unwrap_or(0.0).to_bits(),
        }
    }

    /// The longest real number whose text starts where `digits` do.
    pub fn real_from(content: &[u8], digits: Range<usize>) -> Self {
        let ends = (digits.end..=content.len().min(digits.end + 32)).rev();
        let end = ends.into_iter().find(|&end| real(&content[digits.start..end]).is_some());
        Self::Real(digits.start..end.unwrap_or(digits.end))
    }

    pub fn range(&self) -> Option<&Range<usize>> {
        match self {
            Self::Length => None,
            Self::Integer(Stored { range, .. }) | Self::Float(range) | Self::Real(range) => {
                Some(range)
            }
        }
    }
}

fn real(text: &[u8]) -> Option<f64> {
    std::str::from_utf8(text).ok()?.parse().ok()
}

/// The values that stand for one span of a parent.
pub(crate) struct View {
    parent: Rc<Parent>,
    span: usize,
    /// The length first, if it is a value, and then places that do not overlap, in order.
    places: Vec<Place>,
    /// The parent's own values.
    input: Input,
    /// How many of the last bytes are a `FuzzedDataProvider`'s numbers, which stay at the end.
    provided: usize,
}

impl View {
    pub fn new(program: &Program, parent: Rc<Parent>, span: usize, places: Vec<Place>) -> Self {
        let (mut input, reads) = (Input::default(), &parent.input.spans[span]);
        for place in &places {
            // Each value counts as read by the site of the length, or by that of the bytes.
            let back = if place.range().is_none() { reads.range.len() + 1 } else { 1 };
            let read = parent.events[reads.next_event.saturating_sub(back)].outcome;
            let reader = match program.site(read).kind {
                SiteKind::Read { reader, .. } => reader,
                _ => 0,
            };
            let (offset, ty) = (input.bytes.len() as u32, place.ty());
            input.fields.push(Field { offset, ty, reader, event: 0 });
            input.bytes.extend(&place.bits(parent.input.content(span)).to_le_bytes()[..ty.size()]);
        }
        let numbers = provided_numbers(program, &parent.events, reads.range.len());
        let provided = numbers.iter().map(Range::len).sum();
        Self { parent, span, places, input, provided }
    }

    /// The parent's values.
    pub fn values(&self) -> &[u8] {
        &self.input.bytes
    }

    /// Appends the input that has these values.
    pub fn render(&self, values: &[u8], input: &mut Vec<u8>) {
        let original = self.parent.input.content(self.span);
        let mut content = original.to_vec();
        let pairs = self.places.iter().zip(&self.input.fields).rev();
        for (place, field) in pairs.filter(|(_, at)| at.bits(values) != at.bits(self.values())) {
            let with = match (place, field.number(values)) {
                (Place::Length, length) => {
                    let room = self.parent.input.spans[self.span].room();
                    let end = content.split_off(content.len().saturating_sub(self.provided));
                    let length = (length.as_f64() as usize).min(room);
                    content.resize(length.saturating_sub(end.len()), filler(original));
                    content.extend(&end[end.len().saturating_sub(length)..]);
                    continue;
                }
                (Place::Integer(stored), _) => stored.spell(original, field.bits(values) as u64),
                (Place::Real(_), Number::Float(real)) => format!("{real:?}").into(),
                _ => values[field.range()].to_vec(),
            };
            replace(&mut content, place.range().cloned().unwrap_or_default(), &with);
        }
        self.parent.input.write(self.span, &content, input);
    }

    /// Runs a batch of values, and shows `each` every one's index and events, as [`aligned`]
    /// leaves them, in no certain order.
    pub fn run(
        &self,
        runner: &mut Runner<'_>,
        values: &Batch,
        mut each: impl FnMut(usize, &[Event]) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        let (program, mut batch, mut longest) = (runner.program(), Batch::default(), 0);
        for index in 0..values.len() {
            let input =
                batch.push_with(runner.fill(), |to| self.render(values.get(index).bytes, to));
            longest = longest.max(input.len());
        }
        let growth = longest.saturating_sub(self.parent.input.bytes.len());
        batch.limits = self.parent.batch(runner, growth).limits;
        let mut events = Vec::new();
        run_with_checksums(runner, &batch, &self.parent.checksums, |index, _, run| {
            events.clear();
            events.extend(aligned(program, run.events));
            each(index, &events)
        })
    }

    /// The trace of these values.
    pub fn trace(&self, runner: &mut Runner<'_>, values: &[u8]) -> Result<Trace, Stop> {
        let (mut batch, mut events) = (Batch::default(), Vec::new());
        batch.push(values, runner.fill());
        self.run(runner, &batch, |_, all| {
            events = all.to_vec();
            ControlFlow::Continue(())
        })?;
        let input =
            Input { bytes: values.to_vec(), fields: self.input.fields.clone(), spans: Vec::new() };
        Ok(Trace { input, events, termination: Termination::Returned })
    }
}

/// A run's events without the reads of bytes, so that runs on spans of different lengths can be
/// compared event by event. The first event stays: the values count as read there.
pub(crate) fn aligned(program: &Program, events: &[Event]) -> impl Iterator<Item = Event> {
    let is_byte = |event: &Event| {
        matches!(program.site(event.outcome).kind, SiteKind::Read { ty: ValueType::Untyped, .. })
    };
    let first = events.first().map(|event| Event { left: 0, right: 0, ..*event });
    first.into_iter().chain(events.iter().skip(1).copied().filter(move |event| !is_byte(event)))
}
