//! Follows the values of one function's parameters through its body.

use std::collections::HashMap;

use clang::{Entity, EntityKind, EntityVisitResult, Linkage, StorageClass, TypeKind};

use crate::names;
use crate::types::{Fate, Uses};
use crate::uses::{self, bare, constant, is_pointer, is_sizeof, named_variable};

const DESCRIPTOR_USERS: &str =
    "read write pread pwrite readv writev lseek fstat fdopen close dprintf";
const SOCKET_USERS: &str = "recv recvfrom recvmsg send sendto sendmsg shutdown getpeername";
const WRITERS: &str = "memset memcpy memmove bzero";

/// What a function itself does with its parameters.
pub struct Flow {
    pub uses: Vec<Uses>,
    pub pointers: Vec<bool>,
    /// A parameter, a function that it is handed to, and its place there.
    pub passes: Vec<(usize, String, usize)>,
    /// The lines of the assertions about parameters that come before anything is changed.
    pub assertions: Vec<u32>,
}

struct Follower<'a> {
    flow: Flow,
    /// The variables that may hold a parameter's value.
    holders: HashMap<Entity<'a>, usize>,
    has_acted: bool,
    /// The left side of the last assignment.
    assigned: Option<Entity<'a>>,
}

impl Flow {
    pub fn of(definition: Entity<'_>) -> Self {
        let (parameters, own) =
            (definition.get_arguments().unwrap_or_default(), uses::of(definition));
        let flow = Self {
            uses: parameters.iter().map(|it| own.get(it).copied().unwrap_or_default()).collect(),
            pointers: parameters.iter().map(|&it| is_pointer(it)).collect(),
            passes: Vec::new(),
            assertions: Vec::new(),
        };
        let holders = parameters.into_iter().zip(0..).collect();
        let mut follower = Follower { flow, holders, has_acted: false, assigned: None };
        definition.visit_children(|node, _| follower.visit(node));
        follower.flow
    }
}

impl<'a> Follower<'a> {
    fn visit(&mut self, node: Entity<'a>) -> EntityVisitResult {
        use EntityKind::*;
        let kind = node.get_kind();
        if kind == UnaryExpr {
            return EntityVisitResult::Continue;
        }
        if !matches!(
            kind,
            VarDecl
                | IfStmt
                | ConditionalOperator
                | WhileStmt
                | SwitchStmt
                | BinaryOperator
                | CompoundAssignOperator
                | UnaryOperator
                | MemberRefExpr
                | ArraySubscriptExpr
                | CallExpr
        ) {
            return EntityVisitResult::Recurse;
        }
        let operator = (kind == BinaryOperator).then(|| node.get_name()).flatten();
        match (kind, operator.as_deref(), &node.get_children()[..]) {
            (IfStmt | ConditionalOperator, _, &[condition, ref arms @ ..])
                if arms.iter().any(|&arm| fails_assertion(arm)) =>
            {
                let line = node.get_location().map(|it| it.get_presumed_location().1);
                let is_entry = !self.has_acted && self.mentions_parameter(condition);
                self.flow.assertions.extend(line.filter(|_| is_entry));
                return EntityVisitResult::Continue;
            }
            (VarDecl, _, &[.., value]) => {
                self.holders.extend(self.origin(value).map(|it| (node, it)))
            }
            (IfStmt | ConditionalOperator | WhileStmt | SwitchStmt, _, &[condition, ..]) => {
                self.mark(condition, Fate::TESTED)
            }
            (_, Some("="), &[place, value]) => self.assign(place, value),
            (CompoundAssignOperator, _, &[place, _]) => self.write(place),
            (_, Some("&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">="), &[left, right]) => {
                let is_logic = matches!(operator.as_deref(), Some("&&" | "||"));
                for (own, other) in [(left, right), (right, left)] {
                    if self.origin(own).is_some()
                        && (is_logic || !is_pointer(own) || constant(other) == Some(0))
                    {
                        self.mark(own, Fate::TESTED);
                    }
                }
            }
            (UnaryOperator, _, &[operand]) if self.origin(operand).is_some() => {
                match sign(node).as_deref() {
                    Some("!") => self.mark(operand, Fate::TESTED),
                    Some("*") => self.follow(node, operand),
                    _ => {}
                }
            }
            (UnaryOperator, _, &[operand]) if is_step(node, operand) => self.write(operand),
            (MemberRefExpr | ArraySubscriptExpr, _, &[base, ..]) => self.follow(node, base),
            (CallExpr, ..) => self.call(node),
            _ => {}
        }
        EntityVisitResult::Recurse
    }

    /// The parameter whose value an expression has, or which points at that pointer.
    fn origin(&self, expression: Entity<'a>) -> Option<usize> {
        let expression = bare(expression);
        let is_loaded = |inner: &Entity<'a>| {
            let pointee =
                inner.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
            is_pointer(expression)
                && pointee == expression.get_type().map(|ty| ty.get_canonical_type())
        };
        let variable = match expression.get_kind() {
            EntityKind::UnaryOperator => expression.get_child(0).filter(is_loaded)?,
            _ => expression,
        };
        self.holders.get(&named_variable(variable)?).copied()
    }

    fn mark(&mut self, expression: Entity<'a>, fate: Fate) {
        if let Some(place) = self.origin(expression) {
            self.flow.uses[place].fate.add(fate);
        }
    }

    fn follow(&mut self, place: Entity<'a>, pointer: Entity<'a>) {
        self.mark(pointer, Fate::FOLLOWED);
        if !self.assigned.is_some_and(|it| is_same(it, place)) {
            self.mark(pointer, Fate::LOADED);
        }
    }

    fn mentions_parameter(&self, expression: Entity<'a>) -> bool {
        expression.visit_children(|node, _| match node.get_reference() {
            Some(variable) if self.holders.contains_key(&variable) => EntityVisitResult::Break,
            _ => EntityVisitResult::Recurse,
        })
    }

    fn write(&mut self, place: Entity<'a>) {
        let (root, is_indirect) = root(place);
        self.has_acted |= is_indirect || root.is_some_and(is_global);
        if let Some(&parameter) = root.and_then(|it| self.holders.get(&it)).filter(|_| is_indirect)
        {
            self.flow.uses[parameter].fate.add(Fate::WRITTEN);
        }
    }

    fn assign(&mut self, place: Entity<'a>, value: Entity<'a>) {
        self.write(place);
        self.assigned = Some(bare(place));
        let is_copy = |value: &Entity<'a>| {
            value.get_kind() == EntityKind::UnaryOperator
                && value
                    .get_type()
                    .is_some_and(|ty| ty.get_canonical_type().get_kind() == TypeKind::Record)
        };
        let copied = Some(bare(value)).filter(is_copy).and_then(|it| it.get_child(0));
        let Some(parameter) = self.origin(copied.unwrap_or(value)) else { return };
        let (root, is_indirect) = root(place);
        let fate = &mut self.flow.uses[parameter].fate;
        if root.is_some_and(is_global) {
            fate.add(Fate::REGISTERED);
        } else if is_indirect && root.and_then(|it| self.holders.get(&it)) != Some(&parameter) {
            fate.add(Fate::STORED);
        } else if let Some(variable) = named_variable(place).filter(|_| copied.is_none()) {
            self.holders.entry(variable).or_insert(parameter);
        }
    }

    fn call(&mut self, call: Entity<'a>) {
        let (name, arguments) = (callee(call), call.get_arguments().unwrap_or_default());
        let is_in = |list: &str| {
            list.split(' ').any(|known| known == name.trim_start_matches("__builtin_"))
        };
        let target = call.get_reference().filter(|it| it.get_kind() == EntityKind::FunctionDecl);
        let is_foreign =
            target.is_none_or(|it| it.is_in_system_header() || it.get_location().is_none());
        if let Some(&first) = arguments.first() {
            if is_in(DESCRIPTOR_USERS) || is_in(SOCKET_USERS) {
                self.mark(first, if is_in(SOCKET_USERS) { Fate::SOCKET } else { Fate::DESCRIPTOR });
            } else if is_in(WRITERS) {
                self.mark(first, Fate::WRITTEN);
                if is_in("memset bzero") && arguments.last().copied().is_some_and(is_sizeof) {
                    self.mark(first, Fate::CLEARED);
                }
            }
        }
        if let Some(block) = freed(&name, &arguments).filter(|_| is_foreign) {
            self.mark(block, Fate::FREED);
        }
        for (to, &argument) in arguments.iter().enumerate() {
            if let Some(place) = self.origin(argument) {
                self.flow.uses[place].fate.add(if is_foreign {
                    Fate::LOADED
                } else {
                    Fate::PASSED_ON
                });
                self.flow.passes.extend(target.map(|_| (place, name.clone(), to)));
            } else if is_pointer(argument) && bare(argument).get_kind() == EntityKind::UnaryOperator
            {
                // The address of a member, through which the callee may write.
                let root = root(argument).0.and_then(|it| self.holders.get(&it));
                root.inspect(|&&place| self.flow.uses[place].fate.add(Fate::WRITTEN));
            }
        }
    }
}

/// Whether two expressions are one. Libclang's own test depends on how each was reached.
pub fn is_same<'a>(one: Entity<'a>, other: Entity<'a>) -> bool {
    one.get_kind() == other.get_kind() && one.get_range() == other.get_range()
}

/// The name of the function, the variable or the member through which a call goes.
pub fn callee(call: Entity<'_>) -> String {
    let inner = std::iter::successors(Some(call), |it| it.get_child(0));
    inner.filter_map(|it| it.get_name()).next().unwrap_or_default()
}

/// The argument that a function of this name frees.
pub fn freed<'a>(name: &str, arguments: &[Entity<'a>]) -> Option<Entity<'a>> {
    let name = name.to_lowercase();
    let frees =
        ["free", "dealloc", "realloc"].iter().any(|verb| name.contains(verb)) && name != "freopen";
    arguments
        .iter()
        .copied()
        .rfind(|&it| is_pointer(it))
        .filter(|_| frees || names::releases(&name) && !name.contains("close"))
}

/// The variable that a place is in or is reached from, and whether a pointer is on the way.
pub fn root(place: Entity<'_>) -> (Option<Entity<'_>>, bool) {
    use EntityKind::*;
    let (mut place, mut is_indirect) = (bare(place), false);
    while matches!(
        place.get_kind(),
        MemberRefExpr | ArraySubscriptExpr | UnaryOperator | BinaryOperator
    ) && let Some(base) = place.get_child(0)
    {
        place = bare(base);
        is_indirect |= is_pointer(place);
    }
    (named_variable(place), is_indirect)
}

/// Whether a variable outlives a call.
pub fn is_global(variable: Entity<'_>) -> bool {
    let has_linkage = variable.get_linkage().is_some_and(|it| it != Linkage::Automatic);
    variable.get_kind() == EntityKind::VarDecl
        && (has_linkage || variable.get_storage_class() == Some(StorageClass::Static))
}

/// Whether a unary operator is `++` or `--`. Any other reads its operand, which takes a cast, or
/// changes the type.
pub fn is_step(operator: Entity<'_>, operand: Entity<'_>) -> bool {
    let canonical =
        |it: Entity<'_>| it.get_type().map(|ty| ty.get_canonical_type().get_display_name());
    let mut inner = operand;
    while inner.get_kind() == EntityKind::ParenExpr
        && let Some(next) = inner.get_child(0)
    {
        inner = next;
    }
    let is_place = matches!(
        inner.get_kind(),
        EntityKind::DeclRefExpr | EntityKind::MemberRefExpr | EntityKind::ArraySubscriptExpr
    );
    is_place && canonical(operator) == canonical(operand)
}

/// `!` or `*`, if a unary operator is one of those on a pointer.
pub fn sign(operator: Entity<'_>) -> Option<String> {
    let pointee = operator.get_child(0)?.get_type()?.get_canonical_type().get_pointee_type();
    let ty = operator.get_type()?.get_canonical_type();
    match (pointee, ty.get_kind()) {
        // Both make an `int` of a pointer to one.
        (Some(pointee), TypeKind::Int) if pointee.get_kind() == TypeKind::Int => {
            operator.get_range()?.tokenize().first().map(|token| token.get_spelling())
        }
        (Some(_), TypeKind::Int) => Some("!".into()),
        (Some(pointee), kind) if pointee.get_kind() == kind => Some("*".into()),
        _ => None,
    }
}

/// Whether a statement is the call by which `assert` fails, or by which a release build's own
/// assertion tells the compiler that it cannot.
pub fn fails_assertion(statement: Entity<'_>) -> bool {
    let node = bare(statement);
    match node.get_kind() {
        EntityKind::CallExpr => {
            ["__assert_fail", "__builtin_unreachable"].contains(&&*callee(node))
        }
        EntityKind::BinaryOperator | EntityKind::CompoundStmt => {
            node.get_child(0).is_some_and(fails_assertion)
        }
        _ => false,
    }
}
