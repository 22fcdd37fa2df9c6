//! Tells, from its code, whether a function only does what its caller asked for. A failure in such
//! a helper is the caller's mistake.

use std::ops::Range;

use super::accesses::Address;
use super::tree::{Callee, Function, Kind, Node, Position, Type};

/// The most nodes of a function that only loads or copies, and its largest constant offset.
const MAX_ACCESSOR_NODES: usize = 160;
const MAX_OFFSET: u64 = 16;

/// The call at a position. `callee` is the function of the next frame inwards, if there is one.
pub fn call_at(function: &Function, position: Position, callee: Option<&str>) -> Option<usize> {
    let nodes = &function.nodes;
    let calls = || function.covering(position).rev().filter(|&at| nodes[at].is_call());
    // The calls in a macro all have one position.
    let expected = calls().find(|&at| callee == Some(&nodes[at].name));
    expected.or_else(|| calls().find(|&at| callee.is_some() || nodes[at].start == position))
}

/// The node at a position that ends the process on purpose: a call such as `abort()`, or an access
/// at a constant address.
pub fn ending_at(function: &Function, position: Position) -> Option<usize> {
    function.covering(position).rev().find(|&at| {
        let place = function.target(at).unwrap_or(at);
        let is_constant = || !function.has(place, |node| node.is_variable() || node.is_call());
        (function.nodes[at].kind == Kind::Call(Callee::Fatal)
            && function.nodes[at].start == position)
            || (function.nodes[place].kind == Kind::Dereference && is_constant())
    })
}

/// Whether every call of the function gets to `site`, as every call of `panic()` gets to `abort()`.
pub fn always_reaches(function: &Function, site: usize) -> bool {
    guarded_part(function, site) == Some(function.subtree(0))
}

/// Whether the function only chooses, by settings of the program's, whom to pass its message to.
pub fn only_forwards(function: &Function, site: usize) -> bool {
    let nodes = &function.nodes;
    let is_passed_on = |at: usize| nodes[nodes[at].parent].is_call();
    let is_plain = |at: usize| match nodes[at].kind {
        Kind::Parameter => is_passed_on(at),
        Kind::Global => nodes[at].ty.is_address(),
        Kind::Loop | Kind::Switch | Kind::Assignment | Kind::Update | Kind::Local => false,
        _ => true,
    };
    let is_message = |node: &Node| node.kind == Kind::Parameter && node.ty == Type::Text;
    function.has(site, is_message) && (0..nodes.len()).all(is_plain) && {
        let is_call_in_test =
            |at: usize| nodes[at].kind == Kind::If && function.has(at + 1, Node::is_call);
        !(0..nodes.len()).any(is_call_in_test)
    }
}

/// The nodes that run only on the way to `site`. There are none if a loop or a `switch` decides.
fn guarded_part(function: &Function, site: usize) -> Option<Range<usize>> {
    let nodes = &function.nodes;
    let mut part = function.subtree(0);
    for at in function.ancestry(site).take_while(|&at| at > 0) {
        let parent = nodes[at].parent;
        let is_first = at == parent + 1;
        match nodes[parent].kind {
            Kind::Loop | Kind::Switch => return None,
            Kind::If if !is_first => part = function.subtree(at),
            // `ok || fail()`, but not `report(), fail()`.
            Kind::Operator if !is_first && nodes[parent].ty != Type::Void => {
                part = function.subtree(at)
            }
            _ => {
                let earlier = function.children(parent).take_while(|&child| child < at);
                let returns =
                    |&child: &usize| function.has(child, |node| node.kind == Kind::Return);
                if let Some(last) = earlier.filter(returns).last() {
                    part = nodes[last].after..nodes[parent].after;
                }
            }
        }
    }
    Some(part)
}

/// Whether the function does nothing but test what it is given, like `check(ok)` or `xmalloc`.
/// `is_fatal` says that `site` fails whatever its arguments are.
///
/// One that reads data, or knows a limit, has a rule of its own. That does not hold if its caller
/// supplies the message.
pub fn only_checks(function: &Function, site: usize, is_fatal: bool) -> bool {
    let nodes = &function.nodes;
    let Some(failing) = guarded_part(function, site) else { return false };
    let failing = if is_fatal { failing } else { 0..0 };
    let rest = || (0..nodes.len()).filter(|at| !failing.contains(at));
    let is_passed_on = |at: usize| {
        let call = &nodes[nodes[at].parent];
        nodes[at].parent == site || (call.is_call() && nodes[call.parent].kind == Kind::Block)
    };
    let is_message = |name: &String| {
        let uses = || {
            (0..nodes.len())
                .filter(|&at| nodes[at].kind == Kind::Parameter && nodes[at].name == *name)
        };
        uses().next().is_some()
            && uses()
                .all(|at| nodes[at].ty == Type::Text && (failing.contains(&at) || is_passed_on(at)))
    };
    let has_message = function.parameters.iter().any(is_message);
    let parameters = || rest().map(|at| &nodes[at]).filter(|node| node.kind == Kind::Parameter);
    let is_given_a_number = parameters().any(|node| !node.ty.is_address());
    let is_plain = |at: usize| {
        let node = &nodes[at];
        match node.kind {
            Kind::Loop | Kind::Switch => false,
            Kind::Assignment | Kind::Update => {
                function.target(at).is_some_and(|it| nodes[it].is_variable())
            }
            Kind::Call(Callee::Program | Callee::Indirect) => {
                node.name == nodes[site].name || node.ty.is_address()
            }
            Kind::Return => function.children(at).all(|it| nodes[it].after == it + 1 || it == site),
            Kind::Number(value) => has_message || value.unsigned_abs() <= 1,
            Kind::Subscript | Kind::Dereference => has_message,
            // A count of the checks or of the blocks decides nothing.
            Kind::Global => has_message || nodes[node.parent].kind == Kind::Update,
            Kind::Arrow => has_message || is_given_a_number,
            _ => true,
        }
    };
    (has_message || parameters().next().is_some()) && rest().all(is_plain)
}

/// Whether the function hands its caller the block that the call at `site` gives, of the size that
/// the caller asked for. It has no way to lose the block.
pub fn only_allocates(function: &Function, site: usize) -> bool {
    let nodes = &function.nodes;
    let parent = nodes[site].parent;
    let holder = match nodes[parent].kind {
        Kind::Return => site,
        Kind::Declaration => parent,
        Kind::Assignment if nodes[parent + 1].kind == Kind::Local => parent + 1,
        _ => return false,
    };
    let is_block = |node: &Node| node.name == nodes[holder].name;
    let is_under_test_of_block = |at: usize| {
        let choice = function.ancestry(at).find(|&up| nodes[up].kind == Kind::If);
        choice.is_some_and(|choice| {
            function.has(choice + 1, is_block)
                && !function.has(choice + 1, |node| {
                    node.is_access() || node.is_variable() && !is_block(node)
                })
        })
    };
    let returns = || (parent..nodes.len()).filter(|&at| nodes[at].kind == Kind::Return);
    let gives_block = |at: usize| function.children(at).any(|value| is_block(&nodes[value]));
    let decides_size = |at: usize| {
        let kind = nodes[at].kind;
        at != site
            && matches!(kind, Kind::Subscript | Kind::Dereference | Kind::Call(Callee::Program))
    };
    let is_own_memory = |at: usize| {
        nodes[at].ty.is_address() && !matches!(nodes[at].kind, Kind::Parameter | Kind::Other)
    };
    nodes[site].ty.is_address()
        && !function.has(0, |node| node.kind == Kind::Loop)
        && !(0..nodes[site].after).any(decides_size)
        && !function.children(site).any(is_own_memory)
        && returns().any(gives_block)
        && returns().all(|at| gives_block(at) || is_under_test_of_block(at))
}

/// Whether the function only loads, stores or copies where its caller points, like `read_u32(p)`.
/// `site` is the call that failed, if one did. `is_accessor` answers for the others that it calls.
///
/// One that has a buffer, a check or a layout of its own can be wrong itself, and so can one that
/// ignores a parameter, such as a length.
pub fn only_accesses(
    function: &Function,
    site: Option<usize>,
    is_accessor: &dyn Fn(&str) -> bool,
) -> bool {
    let nodes = &function.nodes;
    if nodes.len() > MAX_ACCESSOR_NODES {
        return false;
    }
    let has_loop = function.has(0, |node| node.kind == Kind::Loop);
    let is_plain = |at: usize| {
        let node = &nodes[at];
        let is_kept = || {
            matches!(nodes[node.parent].kind, Kind::Declaration | Kind::Assignment | Kind::Return)
        };
        match node.kind {
            Kind::Switch | Kind::Global | Kind::InclusiveBound => false,
            _ if node.ty == Type::Array => node.kind == Kind::Other,
            Kind::If => nodes[function.subtree(at + 1)]
                .iter()
                .filter(|it| it.kind != Kind::Operator)
                .map(|it| it.kind)
                .eq([Kind::Parameter]),
            Kind::Loop => {
                let mut parts: Vec<_> = function.children(at).collect();
                parts.pop();
                !parts.iter().any(|&part| function.has(part, |it| it.is_access() || it.is_call()))
            }
            // It may move a cursor, but it does not compute in the caller's arrays.
            Kind::Update => function.target(at).is_none_or(|it| nodes[it].kind != Kind::Subscript),
            Kind::Call(_)
                if node.ty.is_address() && (is_kept() || nodes[node.parent].is_call()) =>
            {
                false
            }
            Kind::Call(_) if site == Some(at) => true,
            Kind::Call(Callee::Library) => node.ty != Type::Void,
            Kind::Call(Callee::Program) => {
                site.is_some_and(|it| nodes[it].name == node.name) || is_accessor(&node.name)
            }
            Kind::Call(_) => false,
            _ => true,
        }
    };
    let is_used =
        |name: &String| function.has(0, |node| node.kind == Kind::Parameter && node.name == *name);
    let addresses: Vec<_> = (0..nodes.len())
        .filter(|&at| !matches!(nodes[at].kind, Kind::Arrow))
        .filter_map(|at| Some((at, Address::of(function, at)?)))
        .collect();
    let is_data = |&index: &usize| nodes[index].kind == Kind::Subscript;
    // A library call's constants are sizes.
    let offsets = || {
        let own = addresses.iter().filter(|(at, _)| nodes[*at].kind != Kind::Call(Callee::Library));
        own.map(|(_, address)| address.offset)
    };
    !function.parameters.is_empty()
        && function.parameters.iter().all(is_used)
        && (0..nodes.len()).all(is_plain)
        && !addresses.iter().any(|(_, address)| address.indices.iter().any(is_data))
        && offsets().min().unwrap_or(0) == 0
        && offsets().all(|offset| offset < if has_loop { 1 } else { MAX_OFFSET })
}
