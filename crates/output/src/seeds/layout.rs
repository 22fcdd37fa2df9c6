//! Which files are inputs, in the folders that AFL++, Test-Comp tools and Slalom write.

use std::collections::HashSet;
use std::path::Path;

use super::source::{Member, Source, may_be_test};
use crate::folder::{ASIDE, CORPUS, FINDINGS, FORMAT, MARK, SUITE};
use crate::formats::testcase::starts_as_test;
use crate::formats::tree::is_xml;
use crate::formats::{ReadError, decode};

/// How much of a file is read to see what it is.
const START_BYTES: u64 = 4096;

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
    /// An XML file that must not be broken.
    Test,
    /// A file of a corpus that starts as a test does. If it is broken, it is raw bytes.
    TestOrRaw,
    Raw,
}

/// The inputs at one path.
pub struct Inputs {
    pub source: Source,
    pub files: Vec<(Member, Role)>,
    /// Whether a suite's metadata is among the other files.
    pub has_suite: bool,
}

impl Inputs {
    /// Lists a file, a folder or a zip. Unless the program `takes_raw` files, it has only tests.
    pub fn find(path: &Path, purpose: Purpose, takes_raw: bool) -> Result<Self, ReadError> {
        let (mut source, members) = Source::open(path, takes_raw)?;
        let layout = Layout::of(&mut source, &members)?;
        let (mut roles, mut copies) = (Vec::new(), HashSet::new());
        for member in &members {
            let (name, whole) = (&member.name, source.path(member));
            let is_named = whole == path;
            let is_unclear = if takes_raw { is_xml(name) } else { is_named };
            roles.push(match layout.role(name, &whole, purpose) {
                Some(Role::Raw) if !takes_raw && may_be_test(name) => Some(Role::Test),
                Some(Role::Raw) if is_unclear => {
                    let start = decode(&source.read(member, START_BYTES)?).into_owned();
                    // A finding is saved twice, as a test and as its raw bytes.
                    let is_finding = start.contains(&format!("{MARK}{FINDINGS}/"));
                    copies.extend(is_finding.then(|| name.with_extension("bin")));
                    Some(match starts_as_test(&start) {
                        true if is_named => Role::Test,
                        true => Role::TestOrRaw,
                        false => Role::Raw,
                    })
                }
                role => role,
            });
        }
        let has_suite = !layout.suites.is_empty();
        let files = members.into_iter().zip(roles).filter_map(|(member, role)| {
            let role = role.filter(|&role| takes_raw || role == Role::Test)?;
            (!copies.contains(&member.name)).then_some((member, role))
        });
        Ok(Self { source, files: files.collect(), has_suite })
    }
}

/// The folders of a source that a known tool wrote.
#[derive(Default)]
struct Layout<'a> {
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
    fn of(source: &mut Source, members: &'a [Member]) -> Result<Self, ReadError> {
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

    /// What its place makes of the file called `name`, whose whole path is `path`.
    fn role(&self, name: &Path, path: &Path, purpose: Purpose) -> Option<Role> {
        let below = |folders: &HashSet<&Path>| {
            let folder = name.ancestors().skip(1).find(|folder| folders.contains(folder))?;
            Some((folder, name.strip_prefix(folder).ok()?))
        };
        let test = may_be_test(name).then_some(Role::Test);
        if let Some((output, inner)) = below(&self.outputs) {
            let twin = Path::new(name.file_name().unwrap_or_default()).with_extension("xml");
            let has_twin = self.names.contains(output.join(SUITE).join(twin).as_path());
            return match purpose {
                _ if inner.starts_with(SUITE) => test,
                Purpose::Replay => None,
                _ if inner.starts_with(FINDINGS) || inner.starts_with(ASIDE) => {
                    is_xml(name).then_some(Role::Raw)
                }
                Purpose::Search => (inner.starts_with(CORPUS) && !has_twin).then_some(Role::Raw),
                Purpose::Resume => None,
            };
        }
        if purpose == Purpose::Resume {
            return None;
        }
        if below(&self.suites).is_some() {
            return test;
        }
        let is_note = name.ends_with("README.txt");
        if let Some((_, inner)) = below(&self.instances) {
            // A resumed instance keeps its earlier crashes in `crashes.DATE`.
            let folder = inner.parent().and_then(Path::to_str).unwrap_or_default();
            let kind = folder.split('.').next().unwrap_or_default();
            return (["queue", "crashes", "hangs"].contains(&kind) && !is_note)
                .then_some(Role::Raw);
        }
        let is_queue = name.parent().is_some_and(|folder| self.queues.contains(folder));
        (!(is_note && (is_queue || path.ends_with("crashes/README.txt")))).then_some(Role::Raw)
    }
}
