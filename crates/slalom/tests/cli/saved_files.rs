//! Files saved with CRLF, a BOM, blank lines, comments or odd names give the clean ones' result.

use crate::support::{Desk, GATE, task, testcase};

const PROPERTY: &str = "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )\n";

#[test]
fn oddly_saved_files_give_the_same_suite() {
    let result = |folder: &str, name: &str, save: &dyn Fn(&str, &str) -> String| {
        let desk = Desk::with("");
        let path = |extension| format!("{folder}/{name}.{extension}");
        desk.write(&path("c"), save(GATE, "// note"));
        desk.write(&path("yml"), save(&task(&format!("{name}.c"), "ILP32"), "# note"));
        desk.write(&path("prp"), save(PROPERTY, "// note"));
        desk.write(&path("xml"), save(&testcase(&["987654"]), "<!-- note -->"));
        let mut run = desk.command("run --max-executions 5000");
        desk.expect(0, run.args([&path("yml"), "--goal", &path("prp"), "--seeds", &path("xml")]));
        let mut summary = desk.summary();
        (desk.tests(), summary["coverage"].take(), summary["config"]["data_model"].take())
    };
    let clean = result("plain", "p", &|text, _| text.into());
    assert!(clean.0.iter().any(|(_, text)| text.contains(">987654<")));
    let odd = result("my Prüfung", "größe 1", &|text, comment| {
        format!("\u{feff}{}", text.replace('\n', &format!("\r\n\r\n{comment}\r\n")))
    });
    assert_eq!(odd, clean);
}

#[test]
fn a_value_may_be_written_in_any_way_that_c_allows() {
    let desk = Desk::with(&GATE.replace("1234", "65"));
    let forms = ["65", "0x41", "0101", "'A'", "65UL", " +65 "];
    for (index, form) in forms.iter().enumerate() {
        desk.write(&format!("suite/{index}.xml"), testcase(&[form]));
    }
    let printed = desk.slalom(0, "replay p.c suite");
    assert_eq!(printed.stdout.matches("called reach_error").count(), forms.len());
}
