//! What the search has learnt about the program, as opposed to the inputs that it keeps.

mod checksums;
mod dictionary;
mod domains;
mod obstacles;
mod windows;

pub(crate) use self::checksums::{Checksum, Checksums};
pub(crate) use self::dictionary::Dictionary;
pub(crate) use self::domains::{Grade, Readers};
pub(crate) use self::obstacles::Obstacles;
pub(crate) use self::windows::Windows;
