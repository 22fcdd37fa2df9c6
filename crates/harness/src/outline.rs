//! What a harness includes, and which functions it names.

use std::collections::HashSet;
use std::path::PathBuf;

use clang::token::{Token, TokenKind};
use clang::{Clang, EntityKind, Index, Unsaved};

use crate::Error;

/// The name under which a text is parsed. No folder has files beside it.
const NAME: &str = "/dev/null/harness.c";

/// A C file as libclang reads it by itself, without its headers or its flags.
pub struct Outline {
    /// The names in its `#include` directives.
    pub includes: Vec<PathBuf>,
    /// The functions that it defines, declares or calls.
    pub functions: HashSet<String>,
}

/// The outline of a file that has this `text`.
pub fn outline(text: &str) -> Result<Outline, Error> {
    let clang = Clang::new().map_err(Error::Missing)?;
    let index = Index::new(&clang, false, false);
    let mut parser = index.parser(NAME);
    parser.unsaved(&[Unsaved::new(NAME, text.replace('\0', " "))]);
    let unit = parser.single_file_parse(true).detailed_preprocessing_record(true).parse();
    let unit =
        unit.map_err(|error| Error::Compile(format!("clang cannot read a harness: {error}")))?;
    let root = unit.get_entity();
    let mut includes = root.get_children();
    includes.retain(|child| child.get_kind() == EntityKind::InclusionDirective);
    // Without the headers, a declaration or a call may not parse. Its tokens are still there.
    let mut tokens = root.get_range().map(|range| range.tokenize()).unwrap_or_default();
    tokens.retain(|token| token.get_kind() != TokenKind::Comment);
    let is_function = |pair: &&[Token<'_>]| {
        pair[0].get_kind() == TokenKind::Identifier && pair[1].get_spelling() == "("
    };
    Ok(Outline {
        includes: includes.iter().filter_map(|one| one.get_name()).map(Into::into).collect(),
        functions: tokens
            .windows(2)
            .filter(is_function)
            .map(|pair| pair[0].get_spelling())
            .collect(),
    })
}
