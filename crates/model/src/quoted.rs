//! Other people's bytes in C source, where they must stay text.

use std::fmt::{self, Write};

/// How many characters of a string go on one line.
const WIDTH: usize = 76;

/// Prints as a string literal of plain ASCII that holds exactly these bytes.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = String::from('"');
        for &byte in self.0 {
            if line.len() > WIDTH {
                write!(f, "{line}\"\n     ")?;
                line.truncate(1);
            }
            match byte {
                b'\n' => line += r"\n",
                b'\t' => line += r"\t",
                b'"' | b'\\' => line.extend(['\\', byte.into()]),
                // Two question marks in a row may start a trigraph.
                b'?' if line.ends_with('?') => line += r"\?",
                b' '..=b'~' => line.push(byte.into()),
                // An octal escape ends after three digits. A hexadecimal one would go on.
                _ => write!(line, "\\{byte:03o}")?,
            }
        }
        write!(f, "{line}\"")
    }
}
