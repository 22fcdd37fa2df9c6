//! Finds the functions and variables that the sources use, and that nothing defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clang::{Entity, EntityKind, EntityVisitResult, StorageClass};
use slalom_model::{StandIn, StandInKind};

use crate::code::Code;
use crate::find::{is_external, place};

/// How the names start that the compiler, a sanitizer or Slalom gives a meaning.
const RESERVED: &str = "__builtin __sync_ __atomic_ __c11_ _mm __VERIFIER_ slalom_ __slalom_ __asan_ \
                        __lsan_ __msan_ __ubsan_ __sanitizer_ __start_ __stop_";
/// The words by which a declaration says that a name is not to be defined in the usual way.
const SPECIAL: [&str; 4] = ["((weak", "((alias", "((ifunc", "asm("];
/// The storage of an array whose length is not declared.
const LEAST_BYTES: u64 = 4096;

#[derive(Default)]
pub struct Undefined<'a> {
    /// The last declaration of each.
    pub declarations: BTreeMap<String, Entity<'a>>,
    /// The functions that never return.
    pub stopping: BTreeSet<String>,
    /// The keys of the variables, and the names of the functions, that initialisers point at.
    pub pointed_at: BTreeSet<String>,
    /// The functions that may be called through a pointer.
    indirect: BTreeSet<String>,
}

impl<'a> Undefined<'a> {
    /// `link` says which of some names no library defines.
    pub fn find(
        code: &Code<'a>,
        roots: &[Entity<'a>],
        link: &dyn Fn(&[String]) -> Vec<String>,
    ) -> Self {
        let mut found = Self::default();
        let mut used = BTreeSet::new();
        for variable in code.variables.iter().filter(|it| it.is_definition()) {
            variable.visit_children(|node, _| found.note_reference(node));
        }
        for (_, definition) in code.all() {
            let effects = definition.effects();
            found.indirect.extend(effects.mentions.difference(&effects.callees).cloned());
            used.extend(effects.mentions.iter().chain(effects.globals.keys()));
        }
        used.extend(&found.pointed_at);

        let (mut defined, mut assembly) = (BTreeSet::from(["alloca".to_owned()]), String::new());
        for entity in roots.iter().flat_map(|root| root.get_children()) {
            let (key, is_definition) = match entity.get_kind() {
                EntityKind::FunctionDecl => (entity.get_name(), entity.is_definition()),
                EntityKind::VarDecl => (entity.get_usr().map(|usr| usr.0), has_storage(entity)),
                EntityKind::UnexposedDecl => {
                    assembly += &entity.get_pretty_printer().print();
                    continue;
                }
                _ => continue,
            };
            let Some(name) = key.filter(|key| used.contains(key)).and(entity.get_name()) else {
                continue;
            };
            if is_definition || !is_external(entity) || code.get(&name).is_some() {
                defined.insert(name);
                continue;
            }
            let ty = entity.get_type().map(|ty| ty.get_display_name()).unwrap_or_default();
            let text = entity.get_pretty_printer().print() + &ty;
            defined.extend(SPECIAL.iter().any(|it| text.contains(it)).then(|| name.clone()));
            found.stopping.extend(text.to_lowercase().contains("noreturn").then(|| name.clone()));
            found.declarations.insert(name, entity);
        }
        let is_missing = |name: &&String| {
            !defined.contains(*name)
                && !assembly.contains(*name)
                && !RESERVED.split_whitespace().any(|start| name.starts_with(start))
        };
        let missing = link(&Vec::from_iter(found.declarations.keys().filter(is_missing).cloned()));
        found.declarations.retain(|name, _| missing.contains(name));
        found
    }

    fn note_reference(&mut self, node: Entity<'_>) -> EntityVisitResult {
        let named = (node.get_kind() == EntityKind::DeclRefExpr).then(|| node.get_reference());
        match named.flatten().map(|it| (it.get_kind(), it)) {
            Some((EntityKind::FunctionDecl, function)) => {
                self.indirect.extend(function.get_name());
                self.pointed_at.extend(function.get_name());
            }
            Some((EntityKind::VarDecl, it)) => {
                self.pointed_at.extend(it.get_usr().map(|usr| usr.0))
            }
            _ => {}
        }
        EntityVisitResult::Recurse
    }

    /// A function and all that it may call, directly or not.
    pub fn reach(&self, code: &Code<'_>, name: &str) -> BTreeSet<String> {
        let mut all = (*code.reached_from(name)).clone();
        let is_indirect =
            |name: &String| code.get(name).is_some_and(|it| it.effects().calls_indirectly);
        if all.iter().any(is_indirect) {
            for target in &self.indirect {
                if all.insert(target.clone()) {
                    all.extend(code.reached_from(target).iter().cloned());
                }
            }
        }
        all
    }

    /// The user's headers that declare those which the unit at `root` does not.
    pub fn headers(&self, root: Entity<'_>) -> BTreeSet<PathBuf> {
        if self.declarations.is_empty() {
            return BTreeSet::new();
        }
        let visible: BTreeSet<_> =
            root.get_children().iter().filter_map(Entity::get_name).collect();
        let hidden = self.declarations.iter().filter(|it| !visible.contains(it.0));
        let own =
            hidden.map(|it| it.1.get_canonical_entity()).filter(|it| !it.is_in_system_header());
        let is_header =
            |path: &PathBuf| path.extension().is_some_and(|it| it == "h") && path.exists();
        own.map(|it| place(it).0).filter(is_header).collect()
    }

    /// The plainest definition of each.
    pub fn stand_ins(&self) -> impl Iterator<Item = StandIn> {
        self.declarations.iter().map(|(name, entity)| {
            let size = entity.get_type().and_then(|ty| ty.get_sizeof().ok());
            let kind = match entity.get_kind() {
                EntityKind::VarDecl => {
                    StandInKind::Variable(size.map_or(LEAST_BYTES, |it| it as u64))
                }
                _ => StandInKind::Function,
            };
            StandIn { name: name.clone(), kind }
        })
    }
}

/// Whether a declaration of a variable defines it, if only tentatively.
pub fn has_storage(variable: Entity<'_>) -> bool {
    variable.is_definition() || variable.get_storage_class() != Some(StorageClass::Extern)
}
