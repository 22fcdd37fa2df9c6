//! Projects that a `compile_commands.json` describes.

use serde_json::json;

use crate::CALLER;
use crate::support::Desk;

/// A project whose sources each need another `LIMIT`, and whose database lists `files`.
fn project(files: &[&str]) -> Desk {
    let desk = Desk::with(CALLER);
    desk.write("my headers/f.h", "int f(int x);\n");
    desk.write("f.c", "#include \"f.h\"\n_Static_assert(LIMIT == 0, \"\");\nint g(int);\nint f(int x) { return g(x); }\n");
    let g = "_Static_assert(LIMIT > 0, \"\");\nint g(int x) {\n  if (x == 99) return 7;\n  return 0;\n}\n";
    desk.write("g.c", g);
    desk.write("other_g.c", "int g(int x) { return 7; }\n");
    desk.write("tool.c", format!("{g}int main(void) {{ return 0; }}\n"));
    desk.write("broken.c", "#include <absent.h>\n");
    let entry = |(limit, file)| {
        let command =
            format!("gcc -DLIMIT={limit} -I'../my headers' -fconserve-stack -c ../{file}");
        json!({"directory": desk.path("build"), "file": format!("../{file}"), "command": command})
    };
    let entries: Vec<_> = files.iter().enumerate().map(entry).collect();
    desk.write("build/compile_commands.json", json!(entries).to_string());
    desk
}

#[test]
fn each_source_has_its_flags_and_other_programs_are_set_aside() {
    let desk = project(&["f.c", "tool.c", "broken.c"]);
    desk.covers("build p.c --sanitize none", 4);
    desk.passes_exported();
}

#[test]
fn what_cannot_be_settled_is_named() {
    let desk = project(&["f.c", "g.c", "other_g.c", "p.c"]);
    desk.slalom(2, "run build").has("`g` is defined more than once, in g.c, other_g.c");
    desk.covers("build g.c --sanitize none", 4);
    project(&["f.c", "tool.c", "p.c"]).slalom(2, "run build").has("tool.c, p.c");
    project(&["f.c", "gone.c"]).slalom(2, "run build").has("gone.c, which is not there");
    for damaged in ["[{\"directory\": \".\"", "{}", "[]", r#"[{"directory": "..", "file": "p.c"}]"#]
    {
        desk.write("build/compile_commands.json", damaged);
        desk.slalom(2, "run build").has("build/compile_commands.json").has("generate it again");
    }
}

#[test]
fn a_harness_gets_the_recent_standard_of_a_cxx_project() {
    let desk = Desk::with("int twice(int new) { return 2 * new; }\n");
    desk.write("f.h", "bool f(int);\ninline bool is_ten(auto x) { return x == 10; }\n");
    let source = "#include \"f.h\"\nextern \"C\" int twice(int);
        bool f(int x) { return is_ten(twice(x)); }";
    desk.write("f.cpp", source);
    let harness = "#include \"f.h\"\n#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
        extern \"C\" int LLVMFuzzerTestOneInput(const char *, long size) {
          if (f(size)) return 0;
          return 0;
        }\n#endif";
    desk.write("fuzz.cc", harness);
    let entry = |flag, file| json!({"directory": ".", "file": file, "arguments": ["cc", flag]});
    let entries = json!([entry("-std=c99", "p.c"), entry("-std=c++20", "f.cpp")]);
    desk.write("compile_commands.json", entries.to_string());
    desk.covers(". fuzz.cc --sanitize none", 2);
    desk.passes_exported();
    desk.slalom(2, "run . --function f --out other").has("only for C");
    desk.slalom(2, "merge . fuzz.cc absent").has("cannot read absent");
}
