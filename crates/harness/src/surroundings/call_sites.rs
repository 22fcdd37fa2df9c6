//! What the calls of a function that nothing defines say about it.

use std::collections::HashMap;

use clang::{Entity, EntityKind, EntityVisitResult, TypeKind};

use super::Stub;
use crate::code::{Code, callee, is_same, sign};
use crate::uses::{bare, constant};

/// The most replies of one stub that are read before a call. Any more are read when they are needed.
const MAX_PREPARED: u32 = 4;

#[derive(Debug, Default)]
pub struct CallSites {
    /// For each argument, the bytes of the smallest array that is passed, if all are arrays.
    pub bytes: Vec<Option<u64>>,
    /// For each, whether something constant is ever passed.
    pub is_constant: Vec<bool>,
    /// For each, whether it is always the number of the line of the call.
    pub is_line: Vec<bool>,
    /// Whether any caller looks whether the result is NULL.
    pub tests_result: bool,
}

/// Each call of `name`, with the function that it is in.
pub fn calls_of<'a>(code: &Code<'a>, name: &str) -> Vec<(Entity<'a>, Entity<'a>)> {
    let mut calls = Vec::new();
    for (_, caller) in code.all().filter(|it| it.1.effects().callees.contains(name)) {
        caller.entity.visit_children(|node, _| {
            if node.get_kind() == EntityKind::CallExpr && callee(node) == name {
                calls.push((node, caller.entity));
            }
            EntityVisitResult::Recurse
        });
    }
    calls
}

impl CallSites {
    pub fn of(code: &Code<'_>, name: &str, parameters: usize) -> Self {
        let calls = calls_of(code, name);
        let arguments = |place: usize| {
            calls.iter().filter_map(move |it| Some(bare(*it.0.get_arguments()?.get(place)?)))
        };
        let array_bytes = |argument: Entity<'_>| {
            let ty = argument.get_type()?.get_canonical_type();
            (ty.get_kind() == TypeKind::ConstantArray).then(|| ty.get_sizeof().ok())?
        };
        let is_constant = |argument: Entity<'_>| {
            let ty = argument.get_type().map(|ty| ty.get_canonical_type());
            let object = ty.map(|ty| ty.get_pointee_type().unwrap_or(ty));
            argument.get_kind() == EntityKind::StringLiteral
                || object.is_some_and(|ty| ty.is_const_qualified())
        };
        let is_line = |argument: Entity<'_>| {
            let line = argument.get_location().map(|it| it.get_presumed_location().1);
            let is_spelt_out = || {
                let place = argument.get_location()?.get_file_location();
                Some(
                    place
                        .file?
                        .get_contents()?
                        .as_bytes()
                        .get(place.offset as usize)?
                        .is_ascii_digit(),
                )
            };
            argument.get_kind() == EntityKind::IntegerLiteral
                && constant(argument) == line.map(i64::from)
                && is_spelt_out() != Some(true)
        };
        let smallest =
            |place| arguments(place).map(array_bytes).min().flatten().map(|it| it as u64);
        Self {
            bytes: (0..parameters).map(smallest).collect(),
            is_constant: (0..parameters).map(|place| arguments(place).any(is_constant)).collect(),
            is_line: (0..parameters).map(|place| arguments(place).all(is_line)).collect(),
            tests_result: calls.iter().any(|&(call, caller)| is_tested(call, caller)),
        }
    }
}

/// Whether a call's result, or what it is stored in, is a condition anywhere in its function.
fn is_tested<'a>(call: Entity<'a>, caller: Entity<'a>) -> bool {
    use EntityKind::*;
    let (mut holders, mut conditions) = (Vec::new(), Vec::new());
    caller.visit_children(|node, _| {
        let operator = (node.get_kind() == BinaryOperator).then(|| node.get_name()).flatten();
        let is_negation = || node.get_type().is_some_and(|ty| ty.get_kind() == TypeKind::Int);
        match (node.get_kind(), operator.as_deref(), &node.get_children()[..]) {
            (VarDecl, _, &[.., value]) if is_same(bare(value), call) => holders.push(node),
            (_, Some("="), &[place, value]) if is_same(bare(value), call) => {
                holders.extend(bare(place).get_reference());
            }
            (IfStmt | WhileStmt | ConditionalOperator, _, &[first, ..]) => conditions.push(first),
            (_, Some("&&" | "||" | "==" | "!="), operands) => conditions.extend(operands),
            (UnaryOperator, _, &[operand])
                if is_negation() && sign(node).as_deref() == Some("!") =>
            {
                conditions.push(operand)
            }
            _ => {}
        }
        EntityVisitResult::Recurse
    });
    conditions.into_iter().map(bare).any(|condition| {
        let is_assignment = condition.get_kind() == BinaryOperator;
        let value = condition.get_child(0).filter(|_| is_assignment).map_or(condition, bare);
        is_same(value, call) || value.get_reference().is_some_and(|it| holders.contains(&it))
    })
}

/// How often a function may call each stub, loops and recursion aside.
pub struct Counts<'c, 'a> {
    code: &'c Code<'a>,
    stubs: &'c [Stub],
    known: HashMap<String, Vec<u32>>,
}

impl<'c, 'a> Counts<'c, 'a> {
    pub fn new(code: &'c Code<'a>, stubs: &'c [Stub]) -> Self {
        Self { code, stubs, known: HashMap::new() }
    }

    pub fn of(&mut self, function: &str, stub: usize) -> u32 {
        self.all(function)[stub]
    }

    fn all(&mut self, function: &str) -> Vec<u32> {
        if let Some(counts) = self.known.get(function) {
            return counts.clone();
        }
        let mut counts: Vec<_> =
            self.stubs.iter().map(|it| u32::from(it.callee == function)).collect();
        self.known.insert(function.to_owned(), counts.clone());
        let mut callees = Vec::new();
        if let Some(definition) = self.code.get(function) {
            definition.entity.visit_children(|node, _| {
                callees.extend((node.get_kind() == EntityKind::CallExpr).then(|| callee(node)));
                EntityVisitResult::Recurse
            });
        }
        for name in callees {
            let sums = counts.iter_mut().zip(self.all(&name));
            sums.for_each(|(count, more)| *count = (*count + more).min(MAX_PREPARED));
        }
        self.known.insert(function.to_owned(), counts.clone());
        counts
    }
}
