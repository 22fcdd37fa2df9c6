//! A place in the data file's sources.

use serde::{Deserialize, Serialize};

/// A file's index, a line and a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place(pub u32, pub u32, pub u32);
