//! Gives each decision that can run a site for each of its test vectors.

use slalom_model::mcdc::Decision;
use slalom_model::{SiteId, SiteKind};

use super::{Step, Table};
use crate::ir::{Module, Value};
use crate::prepare::decisions::{CONDITION, Found, VECTOR};

/// Puts the decisions in the table, as yet without sites.
pub(super) fn add(found: &[Found], table: &mut Table) {
    for Found { decision, file, function_file, .. } in found {
        let mut decision = Decision::clone(decision);
        decision.location.file = table.file(file.clone());
        decision.owner.location.file = table.file(function_file.clone());
        table.program.decisions.push(decision);
    }
}

/// Notes an instruction that has a part in a decision, and returns its step if it ends one.
/// `site_of` gives the site that has just computed a Boolean.
pub(super) fn scan(
    module: &Module,
    found: &[Found],
    instruction: Value,
    site_of: impl Fn(Value) -> Option<SiteId>,
    table: &mut Table,
) -> Option<Step> {
    if let Some(&[decision, condition]) = module.tag(instruction, CONDITION).as_deref() {
        let sites = &mut table.program.decisions[decision].conditions[condition].sites;
        sites.extend(site_of(instruction.operand(0)));
    }
    let index = *module.tag(instruction, VECTOR)?.first()?;
    let count = found[index].vectors as u32;
    if table.program.decisions[index].vectors.is_empty() {
        let first = table.program.sites.len() as SiteId;
        (0..count)
            .for_each(|_| _ = table.add(SiteKind::Vector { decision: index as u32 }, instruction));
        table.program.decisions[index].vectors = first..first + count;
    }
    Some(Step::Vector { first: table.program.decisions[index].vectors.start, count })
}
