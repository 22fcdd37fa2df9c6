//! Reads the operations in macros' expansions, and who has spelled their parts.
//!
//! libclang gives the spelling of an expression's first token alone. The text around that has to
//! tell the rest, and whatever stays unknown counts as the user's.

use std::path::PathBuf;

use clang::{Entity, EntityKind};
use slalom_tools::is_system_file;

use super::{Reader, number, position, without_casts};
use crate::grouping::tree::{CAST, Operand, Operation, Spelling};

const UNDEFINABLE: [&str; 7] = ["+", "-", "*", "/", "%", "<<", ">>"];
/// How deeply an operand's arithmetic is followed.
const MAX_DEPTH: u32 = 8;

/// Where an expression's first token is spelled.
struct Token {
    file: PathBuf,
    offset: usize,
    line: u32,
}

/// The definition of a macro that a token is in.
struct Definition {
    spelling: Spelling,
    text: String,
}

impl Reader {
    pub(super) fn operation(&mut self, entity: Entity<'_>) -> Option<Operation> {
        use EntityKind::*;
        let kind = entity.get_kind();
        let is_binary = matches!(kind, BinaryOperator | CompoundAssignOperator);
        if !is_binary && !matches!(kind, UnaryOperator | ArraySubscriptExpr | MemberRefExpr) {
            return None;
        }
        let (children, at) = (entity.get_children(), start(entity)?);
        // All that a macro expands to has one position.
        if start(*children.last()?)? != at {
            return None;
        }
        let (operator, definition) = if is_binary {
            let operator = entity.get_name()?;
            let operator = operator.trim_end_matches('=');
            UNDEFINABLE.contains(&operator).then_some(())?;
            (operator.to_owned(), self.around_operator(operator, &children))
        } else if kind == UnaryOperator && self.first_byte(entity) == Some(b'-') {
            ("-".to_owned(), self.definition(entity))
        } else {
            (CAST.to_owned(), self.definition(pointer_cast(children[0])?))
        };
        let operand = |&child| {
            let ty = without_conversions(child).get_type();
            Operand {
                constant: number(child),
                is_passed: definition
                    .as_ref()
                    .is_none_or(|it| self.is_passed(child, it, MAX_DEPTH)),
                is_narrow: ty.is_some_and(|ty| ty.get_sizeof().is_ok_and(|size| size < 4)),
            }
        };
        let operands = children.iter().map(operand).collect();
        let spelling = definition.map(|definition| definition.spelling);
        Some(Operation { position: at, operator, spelling, operands })
    }

    /// The definition that has the operator between two operands.
    fn around_operator(&mut self, operator: &str, operands: &[Entity<'_>]) -> Option<Definition> {
        let &[left, right] = operands else { return None };
        let follows_operator = token(right).is_some_and(|token| {
            let before = self.text(token.file).get(..token.offset).unwrap_or_default();
            let end = before.iter().rposition(|byte| !b" \t\r\n\\=".contains(byte));
            end.is_some_and(|end| before[..=end].ends_with(operator.as_bytes()))
        });
        if follows_operator {
            return self.definition(right);
        }
        self.definition(left).filter(|definition| definition.text.contains(operator))
    }

    fn is_passed(&mut self, operand: Entity<'_>, own: &Definition, depth: u32) -> bool {
        use EntityKind::*;
        let (operand, Some(depth)) = (without_casts(operand), depth.checked_sub(1)) else {
            return true;
        };
        let children = operand.get_children();
        let mut any_is_passed =
            |parts: &[Entity<'_>]| parts.iter().any(|&part| self.is_passed(part, own, depth));
        match operand.get_kind() {
            ConditionalOperator => any_is_passed(children.get(1..).unwrap_or_default()),
            BinaryOperator if !any_is_passed(&children) => false,
            BinaryOperator => {
                let operator = operand.get_name().unwrap_or_default();
                let bounds = ["&", "%", ">>"].contains(&operator.as_str());
                let definition = self.around_operator(&operator, &children);
                !(bounds && definition.is_some_and(|it| own.includes(&it)))
            }
            UnaryOperator if !self.is_dereference(operand) => {
                children.iter().any(|&child| self.is_passed(child, own, depth))
            }
            // In `p[0]`, the argument is only `p`.
            ArraySubscriptExpr | MemberRefExpr if self.is_whole_argument(operand) => false,
            _ => !self.definition(operand).is_some_and(|it| own.includes(&it)),
        }
    }

    /// Whether an expression starts with a name that a comma or a closing parenthesis follows.
    fn is_whole_argument(&mut self, entity: Entity<'_>) -> bool {
        token(entity).is_some_and(|token| {
            let rest = self.text(token.file).get(token.offset..).unwrap_or_default();
            let next = rest.iter().find(|&&byte| !is_in_name(byte.into()) && byte != b' ');
            matches!(next, Some(b',' | b')'))
        })
    }

    /// The user's macro in which an expression's first token is spelled.
    fn definition(&mut self, entity: Entity<'_>) -> Option<Definition> {
        let Token { file, offset, line } = token(entity)?;
        if is_system_file(&file.to_string_lossy()) {
            return None;
        }
        let text = self.text(file.clone());
        let ends_line = |&at: &usize| {
            text[at] == b'\n' && !text[..at].ends_with(b"\\") && !text[..at].ends_with(b"\\\r")
        };
        let before = text.get(..offset)?;
        let from = (0..offset).rfind(ends_line).map_or(0, |at| at + 1);
        let to = (offset..text.len()).find(ends_line).unwrap_or(text.len());
        let whole = String::from_utf8_lossy(&text[from..to]);
        let directive = whole.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#')?;
        let text = directive.trim_start().strip_prefix("define")?.trim_start().to_owned();
        let name = text.split(|letter| !is_in_name(letter)).next()?.to_owned();
        let breaks = before[from..].iter().filter(|&&byte| byte == b'\n').count();
        let start = line.saturating_sub(breaks as u32);
        Some(Definition { spelling: Spelling { file, name, start, line }, text })
    }
}

impl Definition {
    /// Whether `other` is this macro, or one that it uses.
    fn includes(&self, other: &Self) -> bool {
        self.text.split(|letter| !is_in_name(letter)).any(|word| word == other.spelling.name)
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn start(entity: Entity<'_>) -> Option<(u32, u32)> {
    Some(position(entity.get_range()?.get_start()))
}

fn token(entity: Entity<'_>) -> Option<Token> {
    let place = entity.get_range()?.get_start().get_spelling_location();
    Some(Token { file: place.file?.get_path(), offset: place.offset as usize, line: place.line })
}

/// An expression without its parentheses and implicit conversions.
fn without_conversions(mut entity: Entity<'_>) -> Entity<'_> {
    while let (EntityKind::ParenExpr | EntityKind::UnexposedExpr, Some(inner)) =
        (entity.get_kind(), entity.get_child(0))
    {
        entity = inner;
    }
    entity
}

/// The cast to a pointer that an operand is, if what it points to has to be aligned.
fn pointer_cast(operand: Entity<'_>) -> Option<Entity<'_>> {
    let cast = without_conversions(operand);
    let target = cast.get_type()?.get_canonical_type().get_pointee_type()?;
    (cast.get_kind() == EntityKind::CStyleCastExpr && target.get_alignof().ok()? > 1)
        .then_some(cast)
}
