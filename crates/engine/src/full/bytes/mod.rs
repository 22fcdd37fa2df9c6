//! The means of searching untyped bytes, which several stages share.

mod contexts;
mod form;
mod havoc;
mod influence;
mod keywords;
mod operands;
mod replacement;
mod sample;
mod samples;
mod seals;
mod specimen;
mod tokens;
mod view;

use slalom_model::{Program, SiteKind, ValueType};

pub(crate) use self::contexts::Contexts;
pub(crate) use self::form::{Form, Stored};
pub(crate) use self::havoc::Havoc;
pub(crate) use self::influence::{Influence, some_positions};
pub(crate) use self::operands::Operand;
pub(crate) use self::replacement::Replacements;
pub(crate) use self::sample::{Span, resized, spans};
use self::samples::Samples;
use self::seals::Seals;
pub(crate) use self::specimen::{Specimen, run_sealed};
use self::tokens::Tokens;
pub(crate) use self::view::{Place, View, aligned};
use crate::{Config, Part};

/// What a program's input consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Diet {
    /// Typed values alone.
    Values,
    /// Typed values, and streams or buffers.
    Mixed,
    /// Streams or buffers alone.
    Bytes,
}

impl Diet {
    pub fn of(program: &Program) -> Self {
        let (mut bytes, mut values) = (false, false);
        for site in &program.sites {
            if let SiteKind::Read { ty, reader } = site.kind {
                let is_bytes = ty == ValueType::Untyped || is_length(program, reader);
                (bytes, values) = (bytes || is_bytes, values || !is_bytes);
            }
        }
        match (bytes, values || program.lengths.is_empty()) {
            (false, _) => Self::Values,
            (true, true) => Self::Mixed,
            (true, false) => Self::Bytes,
        }
    }
}

/// Whether a reader reads the length of a stream or buffer.
pub(crate) fn is_length(program: &Program, reader: u32) -> bool {
    program.lengths.iter().any(|length| length.reader == reader)
}

/// What is known of a program's bytes.
pub(crate) struct Bytes {
    pub diet: Diet,
    pub samples: Samples,
    pub tokens: Tokens,
    pub seals: Seals,
}

impl Bytes {
    pub fn new(program: &Program, config: &Config) -> Self {
        let diet = Diet::of(program);
        Self {
            diet,
            samples: Samples::new(if diet == Diet::Values { 0 } else { program.outcomes() }),
            tokens: Tokens::new(program, config),
            seals: Seals::new(!config.disabled.contains(&Part::Checksums)),
        }
    }
}
