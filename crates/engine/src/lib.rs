//! The search for inputs.
