//! Finds out which results of a function say that it has succeeded.

use clang::{Entity, EntityKind, EntityVisitResult};

use super::Code;
use super::flow::callee;
use crate::types::{Kind, Success, Type};
use crate::uses::{bare, constant, named_variable};

/// How many calls are followed whose result is returned as it is.
const DEPTH: usize = 4;

/// A function that fails returns early, so the first `return` outside any condition is a success.
pub fn success(code: &Code<'_>, name: &str, result: &Type) -> Success {
    match result.kind {
        Kind::Pointer(_) | Kind::Scalar("slalom_bool()") => Success::NotZero,
        Kind::Integer(_) | Kind::Enum(_) => of_status(code, name, DEPTH),
        _ => Success::Any,
    }
}

fn of_status(code: &Code<'_>, name: &str, depth: usize) -> Success {
    let body = code.get(name).and_then(|definition| definition.entity.get_children().pop());
    let Some(body) = body else { return Success::NotNegative };
    let statements = body.get_children().into_iter().map(unlabelled);
    let last = statements
        .filter(|it| it.get_kind() == EntityKind::ReturnStmt)
        .find_map(|it| it.get_child(0));
    let mut constants = Vec::new();
    body.visit_children(|node, _| {
        if node.get_kind() == EntityKind::ReturnStmt {
            constants.push(node.get_child(0).and_then(constant));
        }
        EntityVisitResult::Recurse
    });
    let Some(last) = last.map(bare) else { return Success::NotNegative };
    let are_constants = constants.iter().all(Option::is_some);
    let has_positive = constants.iter().flatten().any(|&it| it > 0);
    let is_relation = matches!(last.get_name().as_deref(), Some("!=" | "&&"));
    match (constant(last), last.get_kind()) {
        (Some(value @ 1..), _) if are_constants => Success::Equal(value),
        (Some(0), _) if are_constants || has_positive => Success::Equal(0),
        (None, EntityKind::BinaryOperator) if is_relation => Success::NotZero,
        (None, EntityKind::DeclRefExpr) if gives_up_unless_zero(body, last) => Success::Equal(0),
        (None, EntityKind::CallExpr) if depth > 0 => of_status(code, &callee(last), depth - 1),
        _ => Success::NotNegative,
    }
}

/// Whether a body has `if (status)` or `if (status != 0)` before a `goto`, or a `return` of that.
fn gives_up_unless_zero<'a>(body: Entity<'a>, status: Entity<'a>) -> bool {
    let is_status = |it: Entity<'a>| named_variable(it) == named_variable(status);
    let is_set = |condition: Entity<'a>| match condition.get_children()[..] {
        [left, right] if condition.get_name().as_deref() == Some("!=") => {
            is_status(left) && constant(right) == Some(0)
        }
        _ => is_status(condition),
    };
    let leaves = |branch: Entity<'a>| {
        let is_block = branch.get_kind() == EntityKind::CompoundStmt;
        let last = branch.get_children().pop().filter(|_| is_block).unwrap_or(branch);
        last.get_kind() == EntityKind::GotoStmt
            || last.get_kind() == EntityKind::ReturnStmt && last.get_child(0).is_some_and(is_status)
    };
    body.visit_children(|node, _| {
        let parts =
            if node.get_kind() == EntityKind::IfStmt { node.get_children() } else { Vec::new() };
        match parts[..] {
            [condition, branch, ..] if is_set(condition) && leaves(branch) => {
                EntityVisitResult::Break
            }
            _ => EntityVisitResult::Recurse,
        }
    })
}

fn unlabelled(mut statement: Entity<'_>) -> Entity<'_> {
    while statement.get_kind() == EntityKind::LabelStmt
        && let Some(inner) = statement.get_child(0)
    {
        statement = inner;
    }
    statement
}
