//! A function's syntax, reduced to what grouping asks about.

use std::ops::Range;
use std::path::PathBuf;

/// A line and a column.
pub type Position = (u32, u32);

/// What a node is. Casts and parentheses have no nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block,
    /// An `if` or a `?:`. The condition is its first child.
    If,
    Switch,
    /// A `case`, a `default` or a label.
    Label,
    Loop,
    /// A `return` or a `goto`.
    Return,
    /// A `break` or a `continue`.
    Break,
    /// A local variable's declaration, with its first value as a child.
    Declaration,
    Assignment,
    /// `++`, `--`, `+=` and the like.
    Update,
    Call(Callee),
    Subscript,
    Dereference,
    Arrow,
    Dot,
    Address,
    /// A `<=` or a `>=` that is a loop's condition.
    InclusiveBound,
    Operator,
    Parameter,
    Local,
    Global,
    Number(i64),
    Other,
}

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Program,
    /// A function of a system header, or one that is built into the compiler.
    Library,
    /// A function that does not return, or that raises a signal.
    Fatal,
    /// The call goes through a pointer. The node's name is the function's type.
    Indirect,
}

/// The type of a node's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    /// `const char *`.
    Text,
    Pointer,
    Array,
    Other,
}

impl Type {
    pub fn is_address(self) -> bool {
        matches!(self, Self::Text | Self::Pointer | Self::Array)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// That of the variable, the member or the callee.
    pub name: String,
    pub ty: Type,
    pub start: Position,
    pub end: Position,
    pub parent: usize,
    /// The index after that of its last descendant.
    pub after: usize,
}

impl Node {
    pub fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call(_))
    }

    /// Whether it reaches memory through a pointer or an array.
    pub fn is_access(&self) -> bool {
        matches!(self.kind, Kind::Subscript | Kind::Dereference | Kind::Arrow)
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Parameter | Kind::Local | Kind::Global)
    }
}

/// A line in a macro's definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub file: PathBuf,
    pub name: String,
    /// The line of the `#define`.
    pub start: u32,
    pub line: u32,
}

/// The operator that stands for an access through a pointer that has been cast.
pub const CAST: &str = "cast";

/// An operation that can be undefined, in a macro's expansion.
#[derive(Clone, Debug)]
pub struct Operation {
    pub position: Position,
    /// Without the `=` of an assignment.
    pub operator: String,
    /// Absent if the operator is not known to be in a macro's body.
    pub spelling: Option<Spelling>,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub constant: Option<i64>,
    /// Whether the macro's user chooses its value.
    pub is_passed: bool,
    /// Whether its type is narrower than `int`.
    pub is_narrow: bool,
}

/// A function's definition.
#[derive(Clone, Debug)]
pub struct Function {
    /// The line of its name.
    pub line: u32,
    /// Its type, as calls through a pointer name it.
    pub signature: String,
    pub parameters: Vec<String>,
    /// In preorder. The first is the body, which is its own parent.
    pub nodes: Vec<Node>,
    /// Those in the macros that it uses.
    pub operations: Vec<Operation>,
}

impl Function {
    /// A node and its descendants.
    pub fn subtree(&self, at: usize) -> Range<usize> {
        at..self.nodes[at].after
    }

    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.nodes[at].after).then_some(child);
        std::iter::successors(within(at + 1), move |&child| within(self.nodes[child].after))
    }

    /// A node and its ancestors, innermost first.
    pub fn ancestry(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&node| (node > 0).then(|| self.nodes[node].parent))
    }

    /// Whether a node or one of its descendants passes a test.
    pub fn has(&self, at: usize, test: impl Fn(&Node) -> bool) -> bool {
        self.nodes[self.subtree(at)].iter().any(test)
    }

    /// The nodes whose text covers a position, outermost first.
    pub fn covering(&self, position: Position) -> impl DoubleEndedIterator<Item = usize> {
        let covers = move |node: &Node| {
            // All that a macro's argument expands to is at the macro's name, with no width.
            node.start == position || (node.start..node.end).contains(&position)
        };
        (0..self.nodes.len()).filter(move |&at| covers(&self.nodes[at]))
    }

    /// Whether a node is the condition of an `if` or a `switch`.
    pub fn is_condition(&self, at: usize) -> bool {
        let parent = self.nodes[at].parent;
        at == parent + 1 && matches!(self.nodes[parent].kind, Kind::If | Kind::Switch)
    }

    /// The variable or the member that an assignment or an update changes.
    pub fn target(&self, at: usize) -> Option<usize> {
        let changes = matches!(self.nodes[at].kind, Kind::Assignment | Kind::Update);
        self.children(at).next().filter(|_| changes)
    }

    /// Whether two expressions are written alike.
    pub fn are_alike(&self, one: usize, other: usize) -> bool {
        let words = |at| self.nodes[self.subtree(at)].iter().map(|node| (node.kind, &node.name));
        words(one).eq(words(other))
    }
}
