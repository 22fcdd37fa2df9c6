//! What one function does with members and global variables, and whom it calls.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind, EntityVisitResult};

use super::flow::{callee, fails_assertion, freed, is_global, is_same, is_step, root, sign};
use crate::uses::{bare, constant, is_pointer};

/// A set of things that are done with a member or a variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access(u8);

impl Access {
    pub const READ: Self = Self(1);
    /// It is changed in any way.
    pub const WRITTEN: Self = Self(2);
    /// It gets a value that is no constant.
    pub const COMPUTED: Self = Self(4);
    /// It is moved on from where it was.
    pub const ADVANCED: Self = Self(8);
    pub const FREED: Self = Self(16);
    /// It is a pointer, and is compared with NULL.
    pub const TESTED: Self = Self(32);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Members and variables are known by the keys that libclang has for them in every unit.
#[derive(Default)]
pub struct Effects {
    /// Whether it has an assertion that is compiled in.
    pub asserts: bool,
    pub callees: BTreeSet<String>,
    pub members: BTreeMap<String, Access>,
    pub globals: BTreeMap<String, Access>,
}

impl Effects {
    pub fn of(definition: Entity<'_>) -> Self {
        let mut effects = Self::default();
        // The expressions that are only stored to. Each is seen just after its operator.
        let mut places = Vec::new();
        definition.visit_children(|node, _| effects.visit(node, &mut places));
        effects
    }

    fn visit<'a>(&mut self, node: Entity<'a>, places: &mut Vec<Entity<'a>>) -> EntityVisitResult {
        use EntityKind::*;
        let kind = node.get_kind();
        match kind {
            UnaryExpr => return EntityVisitResult::Continue,
            MemberRefExpr | DeclRefExpr => {
                let is_place = places
                    .iter()
                    .position(|&it| is_same(it, node))
                    .map(|at| places.swap_remove(at));
                if is_place.is_none() {
                    self.mark(node, Access::READ);
                }
            }
            CallExpr => {
                let name = callee(node);
                let arguments = node.get_arguments().unwrap_or_default();
                freed(&name, &arguments).inspect(|&block| self.mark(block, Access::FREED));
                for argument in arguments.into_iter().map(bare) {
                    self.lend(argument);
                }
                self.callees.insert(name);
            }
            IfStmt
            | ConditionalOperator
            | BinaryOperator
            | CompoundAssignOperator
            | UnaryOperator => {
                let operator = (kind == BinaryOperator).then(|| node.get_name()).flatten();
                match (kind, operator.as_deref(), &node.get_children()[..]) {
                    (IfStmt | ConditionalOperator, _, &[_, _, last]) if fails_assertion(last) => {
                        self.asserts = true;
                        return EntityVisitResult::Continue;
                    }
                    (IfStmt | ConditionalOperator, _, &[condition, ..]) => self.test(condition),
                    (_, Some("&&" | "||"), operands) => {
                        operands.iter().for_each(|&it| self.test(it))
                    }
                    (_, Some("==" | "!="), &[left, right])
                        if is_pointer(left) && constant(right) == Some(0) =>
                    {
                        self.test(left)
                    }
                    (_, Some("="), &[place, value]) => {
                        let is_constant =
                            bare(place).get_kind() == MemberRefExpr && constant(value).is_some();
                        self.write(
                            place,
                            if is_constant { Access::WRITTEN } else { Access::COMPUTED },
                            places,
                        );
                    }
                    (CompoundAssignOperator, _, &[place, _]) => {
                        self.write(place, Access::ADVANCED, places)
                    }
                    (UnaryOperator, _, &[place]) if is_step(node, place) => {
                        self.write(place, Access::ADVANCED, &mut Vec::new())
                    }
                    (UnaryOperator, _, &[operand]) if sign(node).as_deref() == Some("!") => {
                        self.test(operand)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        EntityVisitResult::Recurse
    }

    fn mark(&mut self, expression: Entity<'_>, access: Access) {
        let expression = bare(expression);
        let Some(named) = expression.get_reference() else { return };
        let table = match expression.get_kind() {
            EntityKind::MemberRefExpr => &mut self.members,
            EntityKind::DeclRefExpr if is_global(named) && !named.is_in_system_header() => {
                &mut self.globals
            }
            _ => return,
        };
        table.entry(named.get_usr().map(|usr| usr.0).unwrap_or_default()).or_default().add(access);
    }

    fn test(&mut self, condition: Entity<'_>) {
        if is_pointer(bare(condition)) {
            self.mark(condition, Access::TESTED);
        }
    }

    fn write<'a>(&mut self, place: Entity<'a>, mut access: Access, places: &mut Vec<Entity<'a>>) {
        access.add(Access::WRITTEN);
        self.mark(place, access);
        places.push(bare(place));
        if let Some(key) = root(place).0.filter(|&it| is_global(it)).and_then(|it| it.get_usr()) {
            self.globals.entry(key.0).or_default().add(Access::WRITTEN);
        }
    }

    /// What a callee gets the address of, it may change.
    fn lend(&mut self, argument: Entity<'_>) {
        let is_address = argument.get_kind() == EntityKind::UnaryOperator && is_pointer(argument);
        let is_writable =
            |place: &Entity<'_>| place.get_type().is_some_and(|ty| !ty.is_const_qualified());
        let place = argument
            .get_child(0)
            .filter(|&it| is_address && it.get_kind() != EntityKind::UnexposedExpr);
        if let Some(place) = place.filter(is_writable) {
            self.write(place, Access::COMPUTED, &mut Vec::new());
        }
    }
}
