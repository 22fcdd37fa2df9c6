//! Writes a batch's settings and inputs to shared memory.

use std::ops::Range;
use std::sync::Arc;

use slalom_model::{Batch, Domains, Encoding, ExecError, Fuel, Literal, Tail};

use crate::protocol::{DOMAINS, INPUTS, MAX_REQUESTS, Order, REQUEST_SIZE, REQUESTS, Report, SIZE};
use crate::shared::Shared;

/// The inputs that are written at once stop at this many bytes, so that they are still in the cache
/// when they are read, and little is wasted if the batch is dropped.
const SLICE_BYTES: usize = 128 << 10;
/// Room for the inputs. AddressSanitizer's shadow starts just before the file's end.
const MAX_INPUT: usize = SIZE - INPUTS - (64 << 10);
const READER_SIZE: usize = size_of::<[slalom_model::Range; Domains::CHOICES]>();
/// Work without events may take as many steps as events may, within these bounds.
const EXTRA_FUEL: Range<Fuel> = Fuel(1 << 22)..Fuel(1 << 31);

/// The inputs of a batch that the target has been given.
#[derive(Clone, Debug)]
pub struct Slice {
    /// Tells it from the slices before it.
    pub number: u32,
    /// Indices into the batch.
    pub inputs: Range<usize>,
}

/// Remembers what shared memory holds.
#[derive(Default)]
pub struct Orders {
    slices: u32,
    domains: Option<Arc<Domains>>,
}

impl Orders {
    /// Writes as many of `inputs` as suit one slice, and at least one.
    pub fn write(
        &mut self,
        shared: &mut Shared,
        batch: &Batch,
        inputs: Range<usize>,
    ) -> Result<Slice, ExecError> {
        self.write_domains(shared, &batch.domains)?;
        write_settings(shared, batch);
        let count = write_inputs(shared, batch, inputs.clone())?;
        self.slices = self.slices.wrapping_add(1);
        shared.set_order(Order::Batch, self.slices);
        shared.set_order(Order::Count, count as u32);
        shared.set_report(Report::Started, 0);
        shared.set_report(Report::Finished, 0);
        Ok(Slice { number: self.slices, inputs: inputs.start..inputs.start + count })
    }

    fn write_domains(
        &mut self,
        shared: &mut Shared,
        domains: &Arc<Domains>,
    ) -> Result<(), ExecError> {
        let readers = domains.ranges.len();
        if readers > (INPUTS - DOMAINS) / READER_SIZE {
            return Err(ExecError::Fault(format!("{readers} read sites are too many to draw for")));
        }
        if !self.domains.as_ref().is_some_and(|written| Arc::ptr_eq(written, domains)) {
            for (index, range) in domains.ranges.as_flattened().iter().enumerate() {
                let words = [range.low.to_le_bytes(), range.span.to_le_bytes()];
                shared.write(DOMAINS + index * size_of_val(range), words.as_flattened());
            }
            self.domains = Some(domains.clone());
        }
        shared.set_order(Order::Readers, readers as u32);
        Ok(())
    }
}

fn write_settings(shared: &Shared, batch: &Batch) {
    let limits = &batch.limits;
    let extra_steps = limits.steps.clamp(EXTRA_FUEL.start, EXTRA_FUEL.end);
    shared.set_order(Order::Literals, (batch.encoding == Encoding::Literals).into());
    shared.set_order(Order::UsedStack, batch.used_stack.into());
    shared.set_order(Order::ListsHits, batch.lists_hits.into());
    shared.set_order(Order::RepairedBlock, batch.repair.block);
    shared.set_order(Order::RepairRoom, batch.repair.room);
    shared.set_order(Order::RepairsNulls, batch.repair.has_no_nulls.into());
    shared.set_order(Order::RepairRepeats, batch.repair.repeats.into());
    shared.set_order(Order::Observes, batch.observes.into());
    shared.set_order(Order::ShiftsClock, batch.shifts_clock.into());
    shared.set_order(Order::Mutant, batch.mutant.map_or(0, |index| index + 1));
    shared.set_order(Order::Mutates, batch.mutates.into());
    shared.set_order(Order::SkipsGuards, batch.skips_guards.into());
    shared.set_order(Order::Skims, batch.skims.into());
    shared.set_order(Order::MaxDepth, limits.stack_depth);
    shared.set_order(Order::MaxInput, limits.input_bytes);
    shared.set_order(Order::MaxExtraSteps, extra_steps.0 as u32);
    shared.set_wide_order(Order::MaxSteps, batch.step_limit().0.0.min(i64::MAX as u64));
    shared.set_wide_order(Order::MaxMemory, limits.memory);
    shared.set_wide_order(Order::MaxTime, limits.time.as_nanos().min(1 << 60) as u64);
    shared.set_order(Order::Detail, batch.detail as u32);
}

/// Returns how many were written.
fn write_inputs(
    shared: &mut Shared,
    batch: &Batch,
    inputs: Range<usize>,
) -> Result<usize, ExecError> {
    let bytes_per_read = if batch.encoding == Encoding::Literals { Literal::SIZE } else { 1 };
    let readable = batch.limits.input_bytes as usize * bytes_per_read;
    let (mut count, mut offset) = (0, 0);
    for request in inputs.take(MAX_REQUESTS).map(|index| batch.get(index)) {
        let bytes = &request.bytes[..request.bytes.len().min(readable)];
        if count > 0 && offset + bytes.len() > SLICE_BYTES {
            break;
        }
        if bytes.len() > MAX_INPUT {
            return Err(ExecError::Fault(format!(
                "an input of {} bytes is too large: the most is {MAX_INPUT}",
                bytes.len()
            )));
        }
        let (tail, seed) = match request.tail {
            Tail::Stop => (0, 0),
            Tail::Fill(byte) => (1, byte.into()),
            Tail::Draw(seed) => (2, seed),
        };
        let words = [offset as u64 | (bytes.len() as u64) << 32, tail, seed].map(u64::to_le_bytes);
        shared.write(REQUESTS + count * REQUEST_SIZE, words.as_flattened());
        shared.write(INPUTS + offset, bytes);
        count += 1;
        offset += bytes.len();
    }
    shared.set_order(Order::InputsSize, offset as u32);
    Ok(count)
}
