//! What the cache gives back, and the changes after which it must not.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use slalom_compile::{Build, CLANG, Cache, Options, Variant, build};
use slalom_model::{DataModel, Termination};
use tempfile::TempDir;

use crate::support::{AMPLE, Built, options, scratch};

/// Exits with `VALUE`.
const MAIN: &str = "\nint main(void) { exit(VALUE); }\n";

/// A folder with a program and a cache.
struct Project {
    dir: TempDir,
    options: Options,
}

impl Project {
    /// In the `flags`, `$` stands for the folder.
    fn new(text: &str, flags: &str) -> Self {
        let dir = scratch();
        let mut options = options(dir.path(), text, DataModel::Lp64);
        let flag = |flag: &str| flag.replace('$', &dir.path().to_string_lossy()).into();
        options.clang_flags = flags.split_whitespace().map(flag).collect();
        options.cache = Some(Cache::open(dir.path().join("cache"), 1 << 30).expect("a cache"));
        Self { dir, options }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.dir.path().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        fs::write(&path, text).expect("a file");
        path
    }

    /// Makes an archive whose `f` returns `value`, with these flags for `ar`.
    fn library(&self, name: &str, flags: &str, value: i32) {
        let source =
            self.write(&format!("{name}.c"), &format!("int f(void) {{ return {value}; }}"));
        let (object, archive) = (source.with_extension("o"), self.dir.path().join(name));
        let succeeds = |command: &mut Command| command.status().expect("a tool").success();
        assert!(succeeds(Command::new(CLANG).arg("-c").arg(source).arg("-o").arg(&object)));
        assert!(succeeds(Command::new("ar").arg(flags).args([archive, object])));
    }

    fn build(&self, variants: &[Variant]) -> Built {
        Built::with("", variants, |options| *options = self.options.clone()).expect("a build")
    }

    /// Checks the program's exit status, and how many of its sources had to be compiled.
    #[track_caller]
    fn expect(&self, status: i32, compiled: usize) {
        let built = self.build(&[Variant::REPLAY]);
        assert_eq!(built.run(Variant::REPLAY, &[]).termination, Termination::Exited(status));
        assert_eq!(built.build.compiled, compiled);
    }
}

fn events(build: &Build) -> Vec<u8> {
    fs::read(build.binary(Variant::Events).expect("the variant")).expect("a binary")
}

#[test]
fn a_changed_header_or_flag_is_compiled() {
    let mut project = Project::new(&format!("#include \"a b#$.h\"{MAIN}"), "-DMORE=0");
    project.write("a b#$.h", "#define VALUE 1 + MORE");
    project.expect(1, 1);
    project.expect(1, 0);
    project.write("a b#$.h", "#define VALUE 2 + MORE");
    project.expect(2, 1);
    project.options.clang_flags = vec!["-DMORE=1".into()];
    project.expect(3, 1);
    project.options.sources[0].flags = vec!["-DMORE=2".into()];
    project.options.clang_flags.clear();
    project.expect(4, 1);
    project.options.sources[0].flags = vec!["-DMORE=3".into()];
    project.expect(5, 1);
}

#[test]
fn a_changed_response_file_is_compiled() {
    let project = Project::new(MAIN, "@$/flags");
    for value in [1, 2] {
        project.write("flags", &format!("-DVALUE={value}"));
        project.expect(value, 1);
        project.expect(value, 0);
    }
}

#[test]
fn a_header_that_comes_to_hide_another_is_compiled() {
    let project = Project::new(&format!("#include <outer.h>{MAIN}"), "-I$/a -I$/b -I$/c -I$/d");
    project.write("b/other.h", "");
    project.write("d/outer.h", "#include \"sub/value.h\"");
    // The last is beside the header that includes it, and the one before in a new folder.
    for (value, folder) in (1..).zip(["c", "b", "a", "d"]) {
        project.write(&format!("{folder}/sub/value.h"), &format!("#define VALUE {value}"));
        project.expect(value, 1);
        project.expect(value, 0);
    }
    fs::remove_file(project.dir.path().join("d/sub/value.h")).expect("a file");
    project.expect(3, 1);
}

#[test]
fn a_header_that_was_only_tested_for_is_noticed() {
    for (test, compiled) in
        [("__has_include(\"new.h\")", 0), ("HAS(\"new.h\")", 0), ("HAS(NAME)", 1)]
    {
        let text = format!(
            "#define NAME \"new.h\"\n#if {test}\n#define VALUE 2\n#else\n#define VALUE 1\n#endif{MAIN}"
        );
        let project = Project::new(&text, "-include $/has.h");
        project.write("has.h", "#define HAS(name) __has_include(name)");
        project.expect(1, 1);
        project.expect(1, compiled);
        let header = project.write("new.h", "");
        project.expect(2, 1);
        fs::remove_file(header).expect("a file");
        project.expect(1, 1);
    }
}

#[test]
fn a_source_that_has_the_time_is_always_compiled() {
    for (text, flags) in [("#define VALUE sizeof __TIME__", ""), ("", "-DVALUE=sizeof(__TIME__)")] {
        let project = Project::new(&format!("{text}{MAIN}"), flags);
        project.expect(9, 1);
        project.expect(9, 1);
    }
}

#[test]
fn the_systems_headers_can_be_cached() {
    let headers = ["stdio", "stdint", "limits", "unistd", "time", "stdatomic", "sys/stat"];
    let includes = headers.map(|name| format!("#include <{name}.h>\n")).concat();
    let project = Project::new(&format!("{includes}{MAIN}"), "-DVALUE=1 -D_GNU_SOURCE");
    project.expect(1, 1);
    project.expect(1, 0);
}

#[test]
fn a_library_that_changes_or_comes_to_hide_another_is_linked() {
    for flags in ["rc", "rcT"] {
        let project = Project::new(&format!("int f(void);{MAIN}"), "-DVALUE=f() -L$/a -L$/b -lf");
        project.library("b/libf.a", flags, 1);
        project.expect(1, 1);
        project.library("b/libf.a", flags, 2);
        project.expect(2, 0);
        project.library("a/libf.a", flags, 3);
        project.expect(3, 0);
    }
}

#[test]
fn a_file_that_assembly_includes_is_read_again() {
    let text = "__asm__(\".pushsection .rodata; data: .incbin \\\"\" FILE \"\\\"; .popsection\");
                extern char data[];";
    let project = Project::new(&format!("{text}{MAIN}"), "-DVALUE=data[0] -DFILE=\"$/data\"");
    project.write("data", "\x01");
    project.expect(1, 1);
    project.write("data", "\x02");
    project.expect(2, 0);
}

#[test]
fn the_table_and_the_warnings_are_kept_with_the_binaries() {
    let project =
        Project::new("int absent(void); int main(void) { return IN > 3 && absent(); }", "");
    let [cold, warm] = [(); 2].map(|()| project.build(&[Variant::Events, Variant::REPLAY]));
    let (cold, warm) = (&cold.build, &warm.build);
    assert!(warm.warnings[0].contains("absent") && warm.program.branches() > 0);
    assert_eq!((&cold.program, &cold.warnings), (&warm.program, &warm.warnings));
    assert_eq!(cold.stand_ins, warm.stand_ins);
    assert_eq!(cold.recipe.instructions(), warm.recipe.instructions());
}

#[test]
fn paths_in_the_temporary_folder_are_this_runs() {
    let mut project = Project::new("#include <made.h>\nint main(void) { return f(IN); }", "");
    for (name, compiled) in [("first", 1), ("second", 0)] {
        let header = project.write(&format!("{name}/made.h"), "int f(int x) { return x > 3; }");
        let folder = header.parent().expect("a folder");
        project.options.clang_flags = vec![format!("-I{}", folder.display()).into()];
        project.options.temporary = Some(folder.into());
        let build = project.build(&[Variant::REPLAY]).build;
        assert!(build.program.files.iter().any(|file| Path::new(file) == header));
        assert_eq!(build.compiled, compiled);
    }
}

#[test]
fn an_optimised_build_serves_a_short_run_unless_that_must_be_repeatable() {
    let mut project = Project::new("int main(void) { return IN > 3; }", "");
    let mut binary = |time, is_repeatable| {
        (project.options.time, project.options.is_repeatable) = (time, is_repeatable);
        events(&project.build(&[Variant::Events]).build)
    };
    let plain = binary(Duration::ZERO, false);
    let optimised = binary(AMPLE, false);
    assert!(plain != optimised);
    assert!(binary(Duration::ZERO, false) == optimised);
    assert!(binary(Duration::ZERO, true) == plain);
}

#[test]
fn a_further_variant_needs_time_or_the_cache() {
    let mut project = Project::new("int main(void) { return IN > 3; }", "");
    let dir = project.dir.path().join("further");
    let mut recipe = |time| {
        project.options.time = time;
        build(&project.options, &[Variant::REPLAY], &dir).expect("a build").recipe
    };
    let (short, long) = (recipe(Duration::ZERO), recipe(AMPLE));
    assert!(!short.can_afford(Variant::Events) && long.can_afford(Variant::Events));
    assert_eq!(short.cached(Variant::Events, &dir), None);

    let binary = long.variant(Variant::Events, &dir, Default::default()).expect("a build");
    let made = fs::read(&binary).expect("a binary");
    fs::remove_file(&binary).expect("a binary");
    assert_eq!(short.cached(Variant::Events, &dir).as_ref(), Some(&binary));
    assert!(fs::read(binary).expect("a binary") == made);
    project.options.cache = None;
    assert!(events(&project.build(&[Variant::Events]).build) == made);
}
