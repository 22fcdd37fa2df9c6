//! Where the search sends the inputs that may show a bug. SKELETON

/// Confirms, groups and minimises findings.
pub trait Inspector {}
