//! Finds the public variables. Those that the code only reads are searched, and the others are checked.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind, TypeKind};

use super::stubs::built_in;
use super::{State, Undefined};
use crate::code::{Access, Code};
use crate::find::is_external;
use crate::read::Reader;
use crate::request::ENTRIES;

/// The bytes of the largest one.
const MAX_BYTES: usize = 256;

/// The variables that the `reached` functions use, and that the unit at `root` shows or nothing defines.
pub fn find<'a>(
    reader: &mut Reader<'a>,
    root: Entity<'a>,
    code: &Code<'a>,
    undefined: &Undefined<'a>,
    reached: &BTreeSet<String>,
) -> Vec<State> {
    let is_public = |it: &Entity<'_>| {
        it.get_kind() == EntityKind::VarDecl && is_external(*it) && !it.is_in_system_header()
    };
    let hidden = undefined.declarations.values().map(|&it| (it, true));
    let all = hidden.chain(root.get_children().into_iter().map(|it| (it, false)));
    let all = all.filter(|it| is_public(&it.0)).filter_map(|it| Some((it.0.get_name()?, it)));
    let state = |(name, (variable, is_hidden)): (String, (Entity<'a>, bool))| {
        let (key, canonical) = (variable.get_usr()?.0, variable.get_type()?.get_canonical_type());
        let is_plain = !canonical.is_const_qualified() && variable.get_tls_kind().is_none();
        canonical.get_sizeof().ok().filter(|&size| is_plain && (1..=MAX_BYTES).contains(&size))?;
        let users = |access: Access| {
            let own = code.all().filter(|it| !ENTRIES.contains(&it.0));
            let uses =
                own.filter(|it| it.1.effects().globals.get(&key).is_some_and(|it| it.has(access)));
            BTreeSet::from_iter(uses.map(|it| it.0.to_owned()))
        };
        let writers = &users(Access::WRITTEN) | &users(Access::LENT);
        let is_table = canonical.get_kind() == TypeKind::ConstantArray
            && code
                .variables
                .iter()
                .any(|it| it.is_definition() && it.get_name().as_ref() == Some(&name));
        // An interrupt sets such a flag, even if the code clears it.
        let is_foreign =
            canonical.is_volatile_qualified() && undefined.declarations.contains_key(&name);
        let is_input = (writers.is_empty() || is_foreign)
            && !is_table
            && !undefined.pointed_at.contains(&key)
            && !crate::read::has_pointer(canonical);
        let readers = if is_input { users(Access::READ) } else { BTreeSet::new() };
        if readers.is_disjoint(reached) && writers.is_disjoint(reached) {
            return None;
        }
        let ty = reader.ty(variable.get_type()?);
        let ty = if is_hidden { built_in(&ty).filter(|it| it.element().is_none())? } else { ty };
        Some(State { name, ty, address: None, is_hidden, is_macro: false, readers })
    };
    BTreeMap::from_iter(all).into_iter().filter_map(state).collect()
}
