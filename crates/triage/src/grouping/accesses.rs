//! Says which of a function's memory accesses go wrong through one mistake.
//!
//! An unchecked index that is used on three lines fails on whichever of them the input reaches
//! first. Each access therefore has a *leader*, which stands for all that share its mistake.

use super::tree::{Callee, Function, Kind, Position, Type};

/// The parts of an access's address, or of the arguments of a call that may access memory.
pub struct Address {
    node: usize,
    /// The pointers and arrays.
    pub bases: Vec<usize>,
    /// The other values that are not constant.
    pub indices: Vec<usize>,
    /// The largest constant among them.
    pub offset: u64,
}

impl Address {
    pub fn of(function: &Function, node: usize) -> Option<Self> {
        let own = &function.nodes[node];
        if !own.is_access() && !own.is_call() {
            return None;
        }
        let mut address = Self { node, bases: Vec::new(), indices: Vec::new(), offset: 0 };
        let mut pending: Vec<_> = function.children(node).collect();
        while let Some(at) = pending.pop() {
            let part = &function.nodes[at];
            match part.kind {
                Kind::Number(value) => address.offset = address.offset.max(value.unsigned_abs()),
                Kind::Operator | Kind::If => pending.extend(function.children(at)),
                Kind::Update => pending.extend(function.target(at)),
                Kind::Address => {
                    let elements = function
                        .children(at)
                        .filter(|&it| function.nodes[it].kind == Kind::Subscript);
                    pending.extend(elements.flat_map(|element| function.children(element)));
                }
                Kind::Other => {}
                _ if part.ty.is_address() => address.bases.push(at),
                _ => address.indices.push(at),
            }
        }
        (own.is_access() || !address.bases.is_empty()).then_some(address)
    }

    fn parts(&self) -> impl Iterator<Item = usize> {
        self.bases.iter().chain(&self.indices).copied()
    }
}

/// The line of the leader of the access at a position.
pub fn leading_line(function: &Function, position: Position) -> Option<u32> {
    let mut access = access_at(function, position)?;
    access = look_ahead(function, &access).unwrap_or(access);
    while let Some(earlier) = (0..access.node)
        .filter_map(|node| Address::of(function, node))
        .find(|earlier| shares_mistake(function, earlier, &access))
    {
        access = earlier;
    }
    Some(function.nodes[access.node].start.0)
}

/// The start of the outermost loop around a position.
pub fn loop_around(function: &Function, position: Position) -> Option<Position> {
    let mut nodes = function.covering(position).map(|at| &function.nodes[at]);
    nodes.find(|node| node.kind == Kind::Loop).map(|node| node.start)
}

/// Line tables put a load at the start of its expression, and a store at its operator.
pub fn access_at(function: &Function, position: Position) -> Option<Address> {
    let nodes = &function.nodes;
    let innermost = function.covering(position).next_back()?;
    let from = function.target(innermost).unwrap_or(innermost);
    let mut node =
        function.ancestry(from).find(|&at| nodes[at].is_access() || nodes[at].is_call())?;
    // `p->items[i]` and `p->items` have one position.
    while node == nodes[node].parent + 1 && nodes[node - 1].kind == Kind::Subscript {
        node -= 1;
    }
    Address::of(function, node)
}

/// For a loop's access at its cursor, the one branch that reads ahead of the cursor and moves it.
/// If that branch steps over the end, the next round fails where there is no mistake.
fn look_ahead(function: &Function, access: &Address) -> Option<Address> {
    let is_loop = |&at: &usize| function.nodes[at].kind == Kind::Loop;
    let whole = function.ancestry(access.node).find(is_loop).filter(|_| access.offset == 0)?;
    let moves_cursor = |other: &Address| {
        let own = branch(function, other.node);
        function.subtree(own).any(|at| branch(function, at) == own && changes(function, at, other))
    };
    let mut ahead =
        function.subtree(whole).filter_map(|at| Address::of(function, at)).filter(|other| {
            other.offset > 0
                && are_alike(function, &other.bases, &access.bases)
                && are_alike(function, &other.indices, &access.indices)
                && moves_cursor(other)
        });
    let first = ahead.next()?;
    ahead.all(|other| branch(function, other.node) == branch(function, first.node)).then_some(first)
}

fn shares_mistake(function: &Function, earlier: &Address, later: &Address) -> bool {
    let is_indexed = !later.indices.is_empty();
    are_alike(function, &earlier.indices, &later.indices)
        && (is_indexed || are_alike(function, &earlier.bases, &later.bases))
        && (are_in_a_row(function, earlier.node, later.node)
            || is_indexed && is_reused(function, earlier, later))
        && !(earlier.node..later.node).any(|at| separates(function, at, later))
}

/// Whether a node gives a part of an address a new value, checks its index, or may free its base.
fn separates(function: &Function, at: usize, access: &Address) -> bool {
    let (node, own) = (&function.nodes[at], &function.nodes[access.node]);
    let is_among = |parts: &[usize], at| parts.iter().any(|&part| function.are_alike(part, at));
    match node.kind {
        _ if function.subtree(at).contains(&access.node) => false,
        Kind::Assignment => changes(function, at, access),
        Kind::Declaration => access.parts().any(|part| function.nodes[part].name == node.name),
        Kind::Call(callee) if node.ty == Type::Void => {
            (callee != Callee::Program || node.name != own.name)
                && function.children(at).any(|argument| is_among(&access.bases, argument))
        }
        _ => {
            let mut around =
                function.ancestry(at).skip(1).take_while(|&up| !function.nodes[up].is_access());
            is_among(&access.indices, at) && around.any(|up| function.is_condition(up))
        }
    }
}

/// Whether a run that gets to one node gets to the other too.
fn are_in_a_row(function: &Function, earlier: usize, later: usize) -> bool {
    let interrupts = |at: usize| match function.nodes[at].kind {
        Kind::Label => true,
        Kind::Return | Kind::Break => !function.subtree(at).contains(&later),
        _ => false,
    };
    branch(function, earlier) == branch(function, later) && !(earlier..later).any(interrupts)
}

/// Whether an index that is no cursor has been used in the same way on every path to `later`.
fn is_reused(function: &Function, earlier: &Address, later: &Address) -> bool {
    let (nodes, own) = (&function.nodes, branch(function, earlier.node));
    let is_entered = |at: usize| nodes[at].kind == Kind::Label && branch(function, at) == own;
    let moves = |at: usize| nodes[at].kind == Kind::Update && changes(function, at, later);
    nodes[earlier.node].is_access()
        && earlier.offset == later.offset
        && function.subtree(own).contains(&later.node)
        && !(earlier.node..later.node).any(is_entered)
        && !(0..nodes.len()).any(moves)
}

/// The innermost loop or arm of a choice that a node is in, or else the function's body.
fn branch(function: &Function, at: usize) -> usize {
    let nodes = &function.nodes;
    let is_arm = |at: usize| {
        matches!(nodes[nodes[at].parent].kind, Kind::If | Kind::Switch)
            && !function.is_condition(at)
    };
    function.ancestry(at).find(|&up| nodes[up].kind == Kind::Loop || is_arm(up)).unwrap_or(0)
}

fn changes(function: &Function, at: usize, access: &Address) -> bool {
    function
        .target(at)
        .is_some_and(|target| access.parts().any(|part| function.are_alike(part, target)))
}

fn are_alike(function: &Function, ones: &[usize], others: &[usize]) -> bool {
    let covers = |ones: &[usize], others: &[usize]| {
        ones.iter().all(|&one| others.iter().any(|&other| function.are_alike(one, other)))
    };
    covers(ones, others) && covers(others, ones)
}
