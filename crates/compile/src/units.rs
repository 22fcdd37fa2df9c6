//! Gets each source's bitcode, from the cache or from clang, on the cores that are available.

use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use slalom_tools::Language;

use crate::cache::{Cache, Digest, Files, Key};
use crate::compiler::Compiler;
use crate::headers::Headers;
use crate::{Error, Options, Replay, Source, clang};

/// Those of a source's own flags that mean what they say. Sources whose other flags are the same
/// need only one question to clang.
const PLAIN_FLAGS: [&str; 5] = [
    "-D",
    "-fcoverage-prefix-map=",
    "-ffile-prefix-map=",
    "-fmacro-prefix-map=",
    "-fsanitize-ignorelist=",
];

/// A program's translation units. It is cheap to clone.
#[derive(Clone)]
pub struct Units {
    pub options: Arc<Options>,
    /// What they were compiled for.
    pub replay: Replay,
    pub bitcodes: Arc<[Vec<u8>]>,
    /// How many of them were not in the cache.
    pub compiled: usize,
    pub files: Arc<Files>,
    /// The hash of all of them and of their compiler, if what is made from them can be cached.
    pub digest: Option<Digest>,
}

struct Unit {
    bitcode: Vec<u8>,
    is_compiled: bool,
    digest: Option<Digest>,
}

/// What decides how clang is set up for a source.
type Question = (Language, Vec<OsString>);

/// What the units of one build share.
struct Shared<'a> {
    options: &'a Options,
    replay: Replay,
    dir: &'a Path,
    files: &'a Files,
    headers: Headers,
    compilers: Mutex<FxHashMap<Question, Option<Arc<Compiler>>>>,
}

impl Units {
    /// Temporary files go into `dir`. The first source's error is the one returned.
    pub fn new(options: &Options, replay: Replay, dir: &Path) -> Result<Self, Error> {
        let files = Arc::new(Files::new(options.temporary()));
        let units = compile_all(options, replay, dir, &files, false);
        let units: Vec<_> = units.into_iter().collect::<Result<_, _>>()?;
        let digests: Option<Vec<_>> = units.iter().map(|unit| unit.digest).collect();
        Ok(Self {
            options: Arc::new(options.clone()),
            replay,
            compiled: units.iter().filter(|unit| unit.is_compiled).count(),
            bitcodes: units.into_iter().map(|unit| unit.bitcode).collect(),
            files,
            digest: digests.map(|digests| Key::default().add(digests.concat()).finish()),
        })
    }
}

/// Each source's bitcode for the plain replay build, or why it has none.
pub fn bitcodes(options: &Options, dir: &Path) -> Vec<Result<Vec<u8>, Error>> {
    let units =
        compile_all(options, Replay::default(), dir, &Files::new(options.temporary()), true);
    units.into_iter().map(|unit| Ok(unit?.bitcode)).collect()
}

/// The units in order. After an error, there are more only if it `goes_on`.
fn compile_all(
    options: &Options,
    replay: Replay,
    dir: &Path,
    files: &Files,
    goes_on: bool,
) -> Vec<Result<Unit, Error>> {
    let (headers, compilers) = Default::default();
    let shared = Shared { options, replay, dir, files, headers, compilers };
    let (count, next, done) = (options.sources.len(), AtomicUsize::new(0), Mutex::new(0));
    let results: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    let report = |more| {
        let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += more;
        (options.progress)(*done, count);
    };
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for number in numbers.take_while(|&number| number < count) {
            match results[number].get_or_init(|| shared.unit(number)) {
                Err(_) if !goes_on => next.store(count, Ordering::Relaxed),
                _ => report(1),
            }
        }
    };
    report(0);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..cores.min(count) {
            // If a thread cannot start, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

impl Shared<'_> {
    fn unit(&self, number: usize) -> Result<Unit, Error> {
        let Self { options, replay, files, .. } = *self;
        options.check_stop()?;
        let (source, output) = (&options.sources[number], self.dir.join(format!("{number}.bc")));
        let cached = options.cache().and_then(|cache| Some((cache, self.compiler(source)?)));
        let Some((cache, compiler)) = cached else {
            let bitcode = clang::compile(options, source, replay, &output, None)?;
            return Ok(Unit { bitcode, is_compiled: true, digest: None });
        };
        let unit = |bitcode: Vec<u8>, is_compiled| {
            let digest = Some(Key::default().add(compiler.digest).add(&bitcode).finish());
            Unit { bitcode, is_compiled, digest }
        };
        let key = self.key(cache, &compiler, source);
        if let Some(bitcode) = cache.get(&key, files) {
            return Ok(unit(bitcode, false));
        }
        let rule = output.with_extension("rule");
        let bitcode = clang::compile(options, source, replay, &output, Some(&rule))?;
        let own = source.flags.iter().map(|flag| flag.to_string_lossy().replacen("-D", "", 1));
        let macros = own.fold(compiler.macros.clone(), |all, flag| all + "\n#define " + &flag);
        let inputs =
            |rule: Vec<u8>| self.headers.inputs(&rule, &compiler.search, macros.as_bytes());
        if let Some(inputs) = Files::read(&rule).and_then(inputs) {
            cache.put(&key, files, &inputs, &[&bitcode]);
        }
        Ok(unit(bitcode, true))
    }

    fn compiler(&self, source: &Source) -> Option<Arc<Compiler>> {
        let is_plain = |flag: &OsString| {
            let rest = |start: &&str| flag.as_encoded_bytes().strip_prefix(start.as_bytes());
            PLAIN_FLAGS.iter().filter_map(rest).any(|value| !value.is_empty())
        };
        let flags = source.flags.iter().filter(|flag| !is_plain(flag)).cloned().collect();
        let ask = |(language, flags): &Question| {
            let command = clang::command(self.options, *language, flags, self.replay);
            Compiler::ask(command, *language, self.dir, self.files, &self.options.stop)
                .map(Arc::new)
        };
        let mut known = self.compilers.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((Language::of(&source.path), flags)).or_insert_with_key(ask).clone()
    }

    /// The source's content is one of the inputs too. In the key, it gives each version an entry.
    fn key(&self, cache: &Cache, compiler: &Compiler, source: &Source) -> Key {
        let (mut key, path) = (cache.key("unit"), self.files.lasting(&source.path));
        key.add(compiler.digest).add(self.files.digest(&path).unwrap_or_default()).add_text(path);
        for flag in &source.flags {
            key.add_text(self.files.lasting(flag));
        }
        key
    }
}
