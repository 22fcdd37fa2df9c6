//! Which files are inputs, in the folders that AFL++, Test-Comp tools and Slalom write.

use std::collections::HashSet;
use std::path::Path;

use super::source::{Member, START_BYTES, Source};
use crate::folder::{ASIDE, CORPUS, FINDINGS, FORMAT, SUITE};
use crate::formats::tree::is_xml;
use crate::formats::{ReadError, decode};

/// What seeds are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An output folder gives all its inputs, and what other tools have added to its corpus.
    Search,
    /// An output folder gives its suite alone.
    Replay,
    /// An output folder gives its suite, its findings and the tests that are kept aside.
    Resume,
}

/// What a file is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Skipped,
    /// An XML file of a suite, which must not be broken.
    Test,
    /// Raw bytes, unless it is a well-formed test.
    Input,
}

/// The folders of a source that a known tool wrote.
#[derive(Default)]
pub struct Layout<'a> {
    names: HashSet<&'a Path>,
    outputs: HashSet<&'a Path>,
    suites: HashSet<&'a Path>,
    /// The folders of AFL++ instances.
    instances: HashSet<&'a Path>,
    /// The folders whose files AFL++ has named.
    queues: HashSet<&'a Path>,
}

fn is_named_by_afl(name: &str) -> bool {
    let number = name.strip_prefix("id:").or_else(|| name.strip_prefix("id_"));
    number.and_then(|number| number.get(..6)).is_some_and(|n| n.parse::<u32>().is_ok())
}

impl<'a> Layout<'a> {
    pub fn of(source: &mut Source, members: &'a [Member]) -> Result<Self, ReadError> {
        let mut layout = Self::default();
        for member in members {
            layout.names.insert(&member.name);
            let folder = member.name.parent().unwrap_or(Path::new(""));
            match member.name.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
                FORMAT => layout.outputs.extend([folder]),
                "fuzzer_stats" | "fuzzer_setup" => layout.instances.extend([folder]),
                "metadata.xml" => {
                    let is_suite =
                        decode(&source.read(member, START_BYTES)?).contains("<test-metadata");
                    layout.suites.extend(is_suite.then_some(folder));
                }
                name if is_named_by_afl(name) => {
                    layout.queues.insert(folder);
                    layout.instances.extend(folder.parent().filter(|_| folder.ends_with("queue")));
                }
                _ => {}
            }
        }
        Ok(layout)
    }

    /// The role of the file called `name`, whose whole path is `path`.
    pub fn role(&self, name: &Path, path: &Path, purpose: Purpose) -> Role {
        let below = |folders: &HashSet<&Path>| {
            let folder = name.ancestors().skip(1).find(|folder| folders.contains(folder))?;
            Some((folder, name.strip_prefix(folder).ok()?))
        };
        let role = |role, holds: bool| if holds { role } else { Role::Skipped };
        let test = role(Role::Test, is_xml(name) && !name.ends_with("metadata.xml"));
        if let Some((output, inner)) = below(&self.outputs) {
            let twin = Path::new(name.file_name().unwrap_or_default()).with_extension("xml");
            let has_twin = self.names.contains(output.join(SUITE).join(twin).as_path());
            return match purpose {
                _ if inner.starts_with(SUITE) => test,
                Purpose::Replay => Role::Skipped,
                _ if inner.starts_with(FINDINGS) || inner.starts_with(ASIDE) => {
                    role(Role::Input, is_xml(name))
                }
                Purpose::Search => role(Role::Input, inner.starts_with(CORPUS) && !has_twin),
                Purpose::Resume => Role::Skipped,
            };
        }
        if purpose == Purpose::Resume {
            return Role::Skipped;
        }
        if below(&self.suites).is_some() {
            return test;
        }
        let is_note = name.ends_with("README.txt");
        if let Some((_, inner)) = below(&self.instances) {
            // A resumed instance keeps its earlier crashes in `crashes.DATE`.
            let folder = inner.parent().and_then(Path::to_str).unwrap_or_default();
            let kind = folder.split('.').next().unwrap_or_default();
            return role(Role::Input, ["queue", "crashes", "hangs"].contains(&kind) && !is_note);
        }
        let is_queue = name.parent().is_some_and(|folder| self.queues.contains(folder));
        role(Role::Input, !(is_note && (is_queue || path.ends_with("crashes/README.txt"))))
    }
}
