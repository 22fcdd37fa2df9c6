//! Reads what a function's body does with its parameters.

use std::collections::HashMap;

use clang::{Entity, EntityKind, EntityVisitResult, EvaluationResult, TypeKind};

use crate::types::Uses;

/// Library functions that read their pointer arguments up to a terminator.
const STRING_READERS: &str = "strlen strcmp strcasecmp strchr strrchr strstr strspn strcspn strpbrk \
                              strdup strtok strtol strtoul strtoll strtoull strtod atoi atol atof \
                              sscanf puts fputs";
/// Those that read only their second argument so.
const STRING_COPIERS: &str = "strcpy strcat";
const BLOCK_USERS: &str = "memcpy memmove memset memcmp memchr qsort";

/// The most bytes that a pixel or a cell is taken to have.
pub const MAX_STRIDE: i64 = 16;

/// An expression without its casts and parentheses.
pub fn bare(mut expression: Entity<'_>) -> Entity<'_> {
    use EntityKind::*;
    while matches!(expression.get_kind(), UnexposedExpr | ParenExpr | CStyleCastExpr)
        && let Some(inner) = expression.get_children().pop()
    {
        expression = inner;
    }
    expression
}

/// The variable that an expression is, apart from casts and parentheses.
pub fn named_variable(expression: Entity<'_>) -> Option<Entity<'_>> {
    let expression = bare(expression);
    (expression.get_kind() == EntityKind::DeclRefExpr).then(|| expression.get_reference())?
}

/// The value of an expression that is a constant integer, or NULL.
pub fn constant(expression: Entity<'_>) -> Option<i64> {
    match bare(expression).evaluate()? {
        EvaluationResult::SignedInteger(value) => Some(value),
        EvaluationResult::UnsignedInteger(value) => Some(value as i64),
        _ => None,
    }
}

pub fn is_sizeof(expression: Entity<'_>) -> bool {
    bare(expression).get_kind() == EntityKind::UnaryExpr
}

pub fn is_pointer(expression: Entity<'_>) -> bool {
    expression.get_type().is_some_and(|ty| ty.get_canonical_type().get_kind() == TypeKind::Pointer)
}

/// The names of the variables in a declaration or an expression.
pub fn variables_in(entity: Entity<'_>) -> Vec<String> {
    let mut names = Vec::new();
    entity.visit_children(|child, _| {
        if child.get_kind() == EntityKind::DeclRefExpr {
            names.extend(child.get_name());
        }
        EntityVisitResult::Recurse
    });
    names
}

/// How each variable is used.
pub fn of(definition: Entity<'_>) -> HashMap<Entity<'_>, Uses> {
    let mut uses = HashMap::<_, Uses>::new();
    // For each variable, how many of its mentions may hand it on.
    let mut escapes = HashMap::<_, isize>::new();
    let parameters = definition.get_arguments().unwrap_or_default();
    let (mut stride, mut subtracted) = (1, Vec::new());
    definition.visit_children(|node, _| {
        use EntityKind::{BinaryOperator, DeclRefExpr, UnaryOperator};
        if let (DeclRefExpr, Some(variable)) = (node.get_kind(), node.get_reference()) {
            *escapes.entry(variable).or_default() += 1;
        }
        let is_test = node.get_kind() == EntityKind::IfStmt;
        let gives_scalar =
            matches!(node.get_kind(), UnaryOperator | BinaryOperator) && !is_pointer(node);
        let operands = if is_test || gives_scalar { node.get_children() } else { Vec::new() };
        for operand in operands {
            let is_uncast = |variable: &Entity<'_>| variable.get_type() == operand.get_type();
            if let Some(variable) = named_variable(operand).filter(is_uncast) {
                *escapes.entry(variable).or_default() -= 1;
            }
        }
        if matches!(node.get_kind(), BinaryOperator | EntityKind::CompoundAssignOperator) {
            note_operator(node, &parameters, &mut uses);
            match (node.get_name().as_deref(), &node.get_children()[..]) {
                (Some("*"), operands) => {
                    let factors = operands.iter().filter_map(|&operand| constant(operand));
                    stride = factors.filter(|&it| it <= MAX_STRIDE).fold(stride, i64::max);
                }
                (Some("-" | "-="), &[_, right]) => subtracted.extend(named_variable(right)),
                _ => {}
            }
        }
        let (mut strings, mut arrays) = (Vec::new(), Vec::new());
        match node.get_kind() {
            EntityKind::CallExpr => {
                let callee = node.get_name().unwrap_or_default();
                let is_in = |list: &str| list.split_whitespace().any(|name| name == callee);
                let arguments = node.get_arguments().unwrap_or_default();
                if is_in(STRING_READERS) {
                    strings = arguments;
                } else if is_in(STRING_COPIERS) {
                    strings.extend(arguments.get(1));
                } else if is_in(BLOCK_USERS) && !arguments.last().copied().is_some_and(is_sizeof) {
                    arrays = arguments;
                }
            }
            EntityKind::ArraySubscriptExpr => {
                arrays = node.get_children();
                if let [block, index] = arrays[..]
                    && named_variable(block).is_some_and(|one| parameters.contains(&one))
                    && let Some(index) = named_variable(index)
                {
                    uses.entry(index).or_default().as_subscript = true;
                }
            }
            EntityKind::MemberRefExpr => {
                for variable in node.get_children().into_iter().filter_map(named_variable) {
                    uses.entry(variable).or_default().as_object = true;
                }
            }
            // Arithmetic or an assignment, which keeps the pointer's type. `*p` does not.
            EntityKind::BinaryOperator
            | EntityKind::CompoundAssignOperator
            | EntityKind::UnaryOperator
                if is_pointer(node) =>
            {
                let operands = node.get_children();
                let steps = operands.get(1).is_none_or(|&by| !is_pointer(by));
                arrays.extend(
                    operands.first().filter(|one| steps && one.get_type() == node.get_type()),
                );
            }
            _ => {}
        }
        for variable in strings.into_iter().filter_map(named_variable) {
            uses.entry(variable).or_default().as_string = true;
        }
        for variable in arrays.into_iter().filter_map(named_variable) {
            uses.entry(variable).or_default().as_array = true;
        }
        EntityVisitResult::Recurse
    });
    for (variable, _) in escapes.into_iter().filter(|&(_, count)| count == 0) {
        let uses = uses.entry(variable).or_default();
        uses.as_single = !uses.as_array;
    }
    for (variable, uses) in &mut uses {
        uses.as_addend &= !subtracted.contains(variable);
        uses.stride = if uses.as_array { stride as u64 } else { 0 };
    }
    uses
}

/// Sets `as_bits`, `as_addend` and `compared_with` for the parameters that are a binary operator's operands.
fn note_operator<'a>(
    node: Entity<'a>,
    parameters: &[Entity<'a>],
    uses: &mut HashMap<Entity<'a>, Uses>,
) {
    let [left, right] = node.get_children()[..] else { return };
    // What a macro such as `assert` compares is expected of the caller, and is no check.
    let operator = node.get_name().filter(|_| start(left) != start(right));
    let place = |operand| parameters.iter().position(|&one| Some(one) == named_variable(operand));
    for (own, other) in [(place(left), place(right)), (place(right), place(left))] {
        let Some(own) = own else { continue };
        let uses = uses.entry(parameters[own]).or_default();
        match (operator.as_deref(), other) {
            (Some("&"), _) => uses.as_bits = true,
            (Some("+" | "+="), _) => uses.as_addend = true,
            (Some("<" | "<=" | ">" | ">="), Some(other @ ..64)) => uses.compared_with |= 1 << other,
            _ => {}
        }
    }
}

/// Where an expression starts in its file. All that a macro expands to starts at its name.
fn start(expression: Entity<'_>) -> Option<u32> {
    Some(expression.get_range()?.get_start().get_expansion_location().offset)
}
