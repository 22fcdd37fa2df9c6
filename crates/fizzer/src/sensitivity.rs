//! Sensitivity analysis (§5.1): which input bytes change the distance at each node of a path.

use std::ops::{ControlFlow, Range};

use slalom_model::search::{Part, Stop};
use slalom_model::{Batch, Field, Metric, ValueType};

use crate::path::Path;
use crate::pause::pause;
use crate::runner::TreeRunner;

/// A batch gets whole values until it has this many inputs.
const BATCH: usize = 256;

/// Tries each value that was read before the path's node, and puts the results in the tree.
pub(crate) fn run(runner: &mut TreeRunner<'_, '_>, path: &Path) -> Result<(), Stop> {
    let Path { nodes, indices, trace, index, .. } = path;
    pause(runner, Part::Sensitivity)?;
    if !runner.is_enabled(Part::Sensitivity) {
        // Nothing narrows down the bytes that were read.
        let tree = &mut runner.state.tree;
        for &node in nodes {
            tree.add_sensitive_bytes(node, std::iter::once(0..tree[node].bytes_read).collect());
        }
        return Ok(());
    }
    let (program, reference) = (runner.program, &trace.events[..=*index]);
    // For each event up to the node's, the bytes found so far.
    let mut found = vec![Vec::new(); reference.len()];
    let mut fields = trace.input.fields_before(*index).iter();
    loop {
        let (mut batch, mut mutated, mut read_at) = (path.batch(runner), Vec::new(), Vec::new());
        while batch.len() < BATCH
            && let Some(field) = fields.next()
        {
            mutate(field, &trace.input.bytes, runner, &mut batch, &mut mutated);
            read_at.resize(mutated.len(), field.event as usize);
        }
        runner.run(&batch, &trace.events, |input, run, difference| {
            // The first event that goes the other way is still on the path.
            let changed =
                difference.changed.iter().map(|&at| at as usize).chain([difference.shared]);
            // What changes before the value is read, such as a clock, does not depend on it.
            let after_read = changed.skip_while(|&at| at <= read_at[input]);
            for at in after_read.take_while(|&at| at < reference.len()) {
                let Some(event) = difference.on_path(run.events, reference, at) else { continue };
                let metric = Metric::of(program.site(event.outcome));
                if at == difference.shared
                    || metric.distance(event) != metric.distance(&reference[at])
                {
                    add(&mut found[at], mutated[input].clone());
                }
            }
            ControlFlow::Continue(())
        })?;
        if fields.len() == 0 {
            break;
        }
        pause(runner, Part::Sensitivity)?;
    }
    for (&node, &at) in nodes.iter().zip(indices) {
        let found = std::mem::take(&mut found[at as usize]);
        if !found.is_empty() {
            runner.state.tree.add_sensitive_bytes(node, found);
        }
    }
    Ok(())
}

/// Adds an input for each bit of a value and each of its type's extremes. `mutated` gets the
/// bytes that are sensitive if that input changes a distance.
fn mutate(
    field: &Field,
    bytes: &[u8],
    runner: &TreeRunner<'_, '_>,
    batch: &mut Batch,
    mutated: &mut Vec<Range<u32>>,
) {
    let whole = field.offset..field.range().end as u32;
    for byte in whole.clone() {
        for bit in (0..8).rev() {
            batch.push(bytes, runner.fill())[byte as usize] ^= 1 << bit;
            mutated.push(byte..byte + 1);
        }
    }
    for bits in extremes(field.ty) {
        field.set_bits(batch.push(bytes, runner.fill()), bits);
        mutated.push(whole.clone());
    }
}

/// The values far from a type's usual ones: the report's, and each type's bounds.
fn extremes(ty: ValueType) -> Vec<u128> {
    macro_rules! floats {
        ($float:ty) => {
            [
                <$float>::INFINITY,
                <$float>::MAX,
                <$float>::MIN_POSITIVE,
                <$float>::EPSILON,
                <$float>::NAN,
                1.0,
            ]
            .into_iter()
            .flat_map(|value| [value.to_bits().into(), (-value).to_bits().into()])
            .collect()
        };
    }
    let sign = 1 << (8 * ty.size() - 1);
    match ty {
        ValueType::F32 => floats!(f32),
        ValueType::F64 => floats!(f64),
        ValueType::Bool | ValueType::Untyped => Vec::new(),
        _ if ty.is_signed() => vec![0, u128::MAX, sign, sign - 1],
        _ => vec![0, u128::MAX],
    }
}

/// Adds a range that ends no earlier than any before it.
fn add(ranges: &mut Vec<Range<u32>>, mut new: Range<u32>) {
    while let Some(last) = ranges.pop_if(|last| last.end >= new.start) {
        new = last.start.min(new.start)..last.end.max(new.end);
    }
    ranges.push(new);
}
