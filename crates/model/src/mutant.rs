//! Small mistakes that a build can make on request, to see whether a test notices.

use serde::{Deserialize, Serialize};

use crate::{Location, SiteId};

/// The most mutants of one program. A larger one has an even sample.
pub const MAX_MUTANTS: usize = 6000;

/// The program with one operation changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    /// Where the operation is.
    pub location: Location,
    /// What is changed, as in "`>` becomes `>=`".
    pub change: String,
    /// If it moves a comparison's boundary: the site, and by how much the left operand must exceed
    /// the right one for that to show.
    pub boundary: Option<(SiteId, i8)>,
}
