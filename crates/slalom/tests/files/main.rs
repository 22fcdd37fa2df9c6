//! Corpora and dictionaries on their way in, and raw files and C tests on their way out.

#![cfg(test)]

mod corpora;
mod export;
mod exported_findings;
mod lengths;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;
