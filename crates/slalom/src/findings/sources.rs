//! The sources by which findings are grouped.

use slalom_triage::{Sources, Unit};

use crate::harness::{self, includes};
use crate::session::Session;
use crate::subject::{Subject, is_c};

/// Nothing is parsed until there is a finding.
pub fn sources_of(subject: &Subject, session: &Session) -> Sources {
    let units = subject.sources.iter().map(|source| Unit {
        path: source.path.clone(),
        flags: harness::unit(source, subject).flags,
        is_generated: harness::is_generated(&source.path),
    });
    let mut files = subject.named_sources();
    // A generated harness is in the output folder, which can be anywhere.
    files.retain(|file| is_c(file) && !harness::is_generated(file));
    let recorded =
        subject.sources.iter().map(|source| includes::original_of(&source.path, session));
    files.extend(recorded.flatten());
    Sources::new(units.collect(), &files)
}
