//! Reads a translation unit's functions with libclang.

mod operations;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clang::source::SourceLocation;
use clang::{
    Clang, Entity, EntityKind, EntityVisitResult, EvaluationResult, Index, Linkage, TypeKind,
};
use slalom_tools::is_system_file;

use super::tree::{Callee, Function, Kind, Node, Operation, Position, Type};

/// The library's functions that end the process with a signal, and are not declared `noreturn`.
const SIGNALLERS: [&str; 3] = ["raise", "kill", "__builtin_debugtrap"];

/// A function that a unit defines outside the system's headers.
pub struct Definition {
    pub file: String,
    pub name: String,
    pub is_static: bool,
    pub function: Function,
}

#[derive(Default)]
pub struct Parsed {
    pub definitions: Vec<Definition>,
    /// The functions that are named other than to be called.
    pub address_taken: Vec<String>,
}

/// The error says why libclang could not be used.
pub fn unit(path: &Path, flags: &[OsString]) -> Result<Parsed, String> {
    let clang = Clang::new().map_err(|cause| {
        format!("cannot load libclang; install it with `apt install libclang1-19` ({cause})")
    })?;
    let index = Index::new(&clang, false, false);
    let bundled = slalom_tools::libclang_flags();
    let mut words: Vec<_> =
        bundled.iter().chain(flags).map(|flag| flag.to_string_lossy()).collect();
    words.extend(["-x".into(), "c".into()]);
    let unreadable = || format!("libclang cannot read {}", path.display());
    let operand = Path::new(".").join(path);
    let name = operand.to_str().ok_or_else(unreadable)?;
    let unit = index.parser(name).arguments(&words).parse().map_err(|_| unreadable())?;
    let mut reader = Reader::default();
    for entity in unit.get_entity().get_children() {
        match entity.get_kind() {
            _ if is_systems(entity) => {}
            EntityKind::FunctionDecl if entity.is_definition() => _ = reader.define(entity),
            EntityKind::VarDecl => {
                entity.visit_children(|child, _| {
                    reader
                        .parsed
                        .address_taken
                        .extend(function_named(child).and_then(|it| it.get_name()));
                    EntityVisitResult::Recurse
                });
            }
            _ => {}
        }
    }
    Ok(reader.parsed)
}

#[derive(Default)]
struct Reader {
    parsed: Parsed,
    /// The files whose text has been looked at. libclang names no unary operator.
    texts: HashMap<PathBuf, Vec<u8>>,
}

impl Reader {
    fn define(&mut self, entity: Entity<'_>) -> Option<()> {
        let body = entity.get_children().into_iter().rfind(Entity::is_statement)?;
        let (file, line, _) = entity.get_location()?.get_presumed_location();
        let parameters = entity.get_arguments()?.iter().filter_map(Entity::get_name).collect();
        let signature = entity.get_type()?.get_canonical_type().get_display_name();
        let (nodes, operations) = self.nodes(body);
        let function = Function { line, signature, parameters, nodes, operations };
        let is_static = entity.get_linkage() == Some(Linkage::Internal);
        self.parsed.definitions.push(Definition {
            file,
            name: entity.get_name()?,
            is_static,
            function,
        });
        Some(())
    }

    /// Uses no recursion, since generated programs nest very deeply.
    fn nodes(&mut self, body: Entity<'_>) -> (Vec<Node>, Vec<Operation>) {
        let mut operations = Vec::new();
        let (mut nodes, mut pending) = (Vec::<Node>::new(), vec![(body, 0)]);
        while let Some((entity, parent)) = pending.pop() {
            let entity = without_casts(entity);
            operations.extend(self.operation(entity));
            let mut children = entity.get_children();
            children.retain(|child| {
                child.is_expression()
                    || child.is_statement()
                    || child.get_kind() == EntityKind::VarDecl
            });
            let is_in_loop = nodes.get(parent).is_some_and(|parent| parent.kind == Kind::Loop);
            let (kind, name) = self.classify(entity, &mut children, is_in_loop);
            let ends = entity.get_range().map(|range| [range.get_start(), range.get_end()]);
            let [start, end] = ends.map(|ends| ends.map(position)).unwrap_or_default();
            let at = nodes.len();
            nodes.push(Node { kind, name, ty: type_of(entity), start, end, parent, after: at + 1 });
            pending.extend(children.into_iter().rev().map(|child| (child, at)));
        }
        for at in (1..nodes.len()).rev() {
            let Node { parent, after, .. } = nodes[at];
            nodes[parent].after = nodes[parent].after.max(after);
        }
        (nodes, operations)
    }

    /// Gives a node's kind and name, and removes the children that get no nodes.
    fn classify(
        &mut self,
        entity: Entity<'_>,
        children: &mut Vec<Entity<'_>>,
        is_in_loop: bool,
    ) -> (Kind, String) {
        use EntityKind::*;
        let first = children.first().copied();
        let name = || entity.get_name().unwrap_or_default();
        let kind = match entity.get_kind() {
            CompoundStmt => Kind::Block,
            IfStmt | ConditionalOperator => Kind::If,
            SwitchStmt => Kind::Switch,
            CaseStmt | DefaultStmt | LabelStmt => Kind::Label,
            DoStmt if children.last().and_then(|&last| number(last)) == Some(0) => Kind::Block,
            ForStmt | WhileStmt | DoStmt => Kind::Loop,
            ReturnStmt | GotoStmt | IndirectGotoStmt => Kind::Return,
            BreakStmt | ContinueStmt => Kind::Break,
            VarDecl => return (Kind::Declaration, name()),
            CallExpr if first.is_some() => return callee(children),
            ArraySubscriptExpr => Kind::Subscript,
            MemberRefExpr if first.is_some_and(|base| type_of(base).is_address()) => {
                return (Kind::Arrow, name());
            }
            MemberRefExpr => return (Kind::Dot, name()),
            DeclRefExpr => return (self.reference(entity), name()),
            IntegerLiteral | CharacterLiteral => number(entity).map_or(Kind::Other, Kind::Number),
            CompoundAssignOperator => Kind::Update,
            BinaryOperator if first.is_some_and(|left| self.is_place(left)) => Kind::Assignment,
            BinaryOperator if is_in_loop && self.is_inclusive(children) => Kind::InclusiveBound,
            UnaryOperator if self.is_dereference(entity) => Kind::Dereference,
            UnaryOperator if self.first_byte(entity) == Some(b'&') => Kind::Address,
            UnaryOperator if first.is_some_and(|operand| self.is_place(operand)) => Kind::Update,
            BinaryOperator | UnaryOperator => Kind::Operator,
            // The operand of `sizeof` is not evaluated.
            UnaryExpr => {
                children.clear();
                Kind::Other
            }
            _ => Kind::Other,
        };
        (kind, String::new())
    }

    fn reference(&mut self, entity: Entity<'_>) -> Kind {
        let Some(declaration) = entity.get_reference() else { return Kind::Other };
        match declaration.get_kind() {
            EntityKind::ParmDecl => Kind::Parameter,
            EntityKind::VarDecl if declaration.get_linkage() == Some(Linkage::Automatic) => {
                Kind::Local
            }
            EntityKind::VarDecl => Kind::Global,
            EntityKind::FunctionDecl => {
                self.parsed.address_taken.extend(declaration.get_name());
                Kind::Other
            }
            _ => declaration
                .get_enum_constant_value()
                .map_or(Kind::Other, |(value, _)| Kind::Number(value)),
        }
    }

    /// Whether an operand is an lvalue that is not read. One that is read has a cast around it.
    fn is_place(&mut self, mut operand: Entity<'_>) -> bool {
        while let (EntityKind::ParenExpr, Some(inner)) = (operand.get_kind(), operand.get_child(0))
        {
            operand = inner;
        }
        match operand.get_kind() {
            EntityKind::DeclRefExpr => operand
                .get_reference()
                .is_some_and(|it| it.get_kind() != EntityKind::EnumConstantDecl),
            EntityKind::MemberRefExpr | EntityKind::ArraySubscriptExpr => true,
            EntityKind::UnaryOperator => self.is_dereference(operand),
            _ => false,
        }
    }

    fn is_dereference(&mut self, operator: Entity<'_>) -> bool {
        self.first_byte(operator) == Some(b'*')
    }

    fn is_inclusive(&mut self, operands: &[Entity<'_>]) -> bool {
        let mut between = || {
            let from = operands.first()?.get_range()?.get_end().get_expansion_location();
            let to = operands.last()?.get_range()?.get_start().get_expansion_location();
            let text =
                self.text(from.file?.get_path()).get(from.offset as usize..to.offset as usize)?;
            Some(matches!(text.trim_ascii(), b"<=" | b">="))
        };
        between().unwrap_or(false)
    }

    fn first_byte(&mut self, entity: Entity<'_>) -> Option<u8> {
        let start = entity.get_location()?.get_spelling_location();
        self.text(start.file?.get_path()).get(start.offset as usize).copied()
    }

    fn text(&mut self, path: PathBuf) -> &[u8] {
        self.texts.entry(path).or_insert_with_key(|path| fs::read(path).unwrap_or_default())
    }
}

/// The kind and the name of a call. Its first child is what it calls, and goes if that is a name.
fn callee(children: &mut Vec<Entity<'_>>) -> (Kind, String) {
    let Some(function) = function_named(without_casts(children[0])) else {
        let ty = children[0].get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
        return (
            Kind::Call(Callee::Indirect),
            ty.map(|ty| ty.get_display_name()).unwrap_or_default(),
        );
    };
    children.remove(0);
    let name = function.get_name().unwrap_or_default();
    let is_library = function.get_definition().is_none_or(is_systems)
        && (is_systems(function) || name.starts_with("__builtin_"));
    let never_returns =
        function.get_type().is_some_and(|ty| ty.get_display_name().contains("noreturn"));
    let callee = match is_library {
        _ if never_returns => Callee::Fatal,
        true if SIGNALLERS.contains(&name.as_str()) => Callee::Fatal,
        true => Callee::Library,
        false => Callee::Program,
    };
    (Kind::Call(callee), name)
}

/// clang also takes the source that a harness includes for a system header, so its path counts too.
fn is_systems(entity: Entity<'_>) -> bool {
    let location = entity.get_location().filter(SourceLocation::is_in_system_header);
    location.is_some_and(|location| is_system_file(&location.get_presumed_location().0))
}

fn function_named(entity: Entity<'_>) -> Option<Entity<'_>> {
    let named = (entity.get_kind() == EntityKind::DeclRefExpr).then(|| entity.get_reference())?;
    named.filter(|named| named.get_kind() == EntityKind::FunctionDecl)
}

fn without_casts(mut entity: Entity<'_>) -> Entity<'_> {
    loop {
        let inner = match entity.get_kind() {
            EntityKind::ParenExpr | EntityKind::CStyleCastExpr => entity.get_children().pop(),
            EntityKind::UnexposedExpr if entity.get_child(1).is_none() => entity.get_child(0),
            _ => None,
        };
        match inner {
            Some(inner) => entity = inner,
            None => return entity,
        }
    }
}

fn number(entity: Entity<'_>) -> Option<i64> {
    match entity.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some(value),
        EvaluationResult::UnsignedInteger(value) => Some(value as i64),
        _ => None,
    }
}

fn type_of(entity: Entity<'_>) -> Type {
    let Some(ty) = entity.get_type().map(|ty| ty.get_canonical_type()) else { return Type::Other };
    let is_text = |to: clang::Type<'_>| {
        to.is_const_qualified() && matches!(to.get_kind(), TypeKind::CharS | TypeKind::CharU)
    };
    // libclang gives a parameter, and sums with it, the type that it is written with.
    let is_parameter = || match entity.get_reference() {
        Some(declaration) => declaration.get_kind() == EntityKind::ParmDecl,
        None => entity.get_kind() != EntityKind::ArraySubscriptExpr,
    };
    match ty.get_kind() {
        TypeKind::Void => Type::Void,
        TypeKind::Pointer if ty.get_pointee_type().is_some_and(is_text) => Type::Text,
        TypeKind::Pointer | TypeKind::IncompleteArray => Type::Pointer,
        TypeKind::ConstantArray | TypeKind::VariableArray if is_parameter() => Type::Pointer,
        TypeKind::ConstantArray | TypeKind::VariableArray => Type::Array,
        _ => Type::Other,
    }
}

fn position(location: SourceLocation<'_>) -> Position {
    let (_, line, column) = location.get_presumed_location();
    (line, column)
}
