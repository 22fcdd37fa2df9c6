//! What one function does with members and global variables, and whom it calls.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind, EntityVisitResult, TypeKind};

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
    /// Something gets a pointer through which it can be changed.
    pub const LENT: Self = Self(64);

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
    /// The functions that it names, whether or not it calls them.
    pub mentions: BTreeSet<String>,
    /// Whether it calls through a pointer.
    pub calls_indirectly: bool,
    /// Whether it has a volatile object, or a pointer to one, that no variable names.
    pub has_volatile: bool,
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
        if matches!(kind, UnaryOperator | ArraySubscriptExpr | CStyleCastExpr) {
            let ty = node.get_type().map(|ty| ty.get_canonical_type());
            let is_cast = kind == CStyleCastExpr;
            self.has_volatile |= match is_cast {
                true => is_address_cast(node),
                false => ty.is_some_and(|ty| ty.is_volatile_qualified()),
            };
        }
        match kind {
            UnaryExpr => return EntityVisitResult::Continue,
            DeclRefExpr if node.get_reference().is_some_and(|it| it.get_kind() == FunctionDecl) => {
                self.mentions.extend(node.get_name());
            }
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
                for argument in arguments {
                    if points_at_variable(argument) {
                        self.expose(argument);
                    }
                    let argument = bare(argument);
                    self.lend(argument);
                }
                let target = node.get_reference().map(|it| it.get_kind());
                self.calls_indirectly |= target != Some(FunctionDecl);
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
                    (UnaryOperator, _, &[operand])
                        if operand.get_kind() != UnexposedExpr && points_at_variable(node) =>
                    {
                        self.expose(operand)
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

    fn expose(&mut self, place: Entity<'_>) {
        let (variable, is_indirect) = root(place);
        let is_array = |it: &Entity<'_>| !is_indirect && !is_pointer(*it) && is_global(*it);
        if let Some(key) = variable.filter(is_array).and_then(|it| it.get_usr()) {
            self.globals.entry(key.0).or_default().add(Access::LENT);
        }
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

/// Whether an expression is a pointer to something that is not constant.
fn points_at_variable(expression: Entity<'_>) -> bool {
    let target = expression.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
    target.is_some_and(|ty| !ty.is_const_qualified())
}

/// Whether a canonical type is volatile, or has a part that is.
pub fn is_device(ty: clang::Type<'_>) -> bool {
    let fields = ty.get_fields().unwrap_or_default().into_iter().filter_map(|it| it.get_type());
    let mut parts = fields.chain(ty.get_element_type()).map(|it| it.get_canonical_type());
    ty.is_volatile_qualified() || parts.any(is_device)
}

/// Whether an expression makes a pointer to something volatile of an integer.
pub fn is_address_cast(expression: Entity<'_>) -> bool {
    let canonical = |it: Entity<'_>| it.get_type().map(|ty| ty.get_canonical_type().get_kind());
    let target = expression.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
    let is_number = |kind| {
        use TypeKind::*;
        matches!(kind, Int | UInt | Long | ULong | LongLong | ULongLong | Enum)
    };
    target.is_some_and(|target| {
        canonical(bare(expression)).is_some_and(is_number)
            && constant(expression) != Some(0)
            && is_device(target)
    })
}
