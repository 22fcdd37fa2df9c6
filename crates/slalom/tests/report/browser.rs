//! The page in a real browser.

use std::process::Command;

use serde_json::json;

use crate::support::{Desk, is_root, lacks};

const NAME: &str = "<img src=x onerror=alert(1)>.c";

/// After these lines come 5,000 empty ones.
const HOSTILE: &[u8] = b"#include <string.h>
int mode = 3; /* </script><script>document.body.remove()</script> <!-- <script> */
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
  /* \xe2\x80\xae \x1b \xe9 \xc3\xa9 \xf0\x9f\x98\x80 */ if (mode == 4) return 0;
  if (size == 12 && !memcmp(data, \"</script><b>\", 12)) *(volatile int *)0 = 1;
  return 0;
}
";

/// Whether the calling test is skipped, since Chromium cannot make its sandbox. Root has none.
fn lacks_sandbox() -> bool {
    !is_root() && lacks("user namespaces", Command::new("unshare").args(["--user", "true"]))
}

/// The markup that the page's script has made for an address, without the scripts themselves.
fn render(desk: &Desk, address: &str) -> String {
    let mut command = Command::new("chromium");
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    command.args(["--enable-logging=stderr", "--window-size=1280,900"]);
    command.arg(format!("--user-data-dir={}", desk.path("profile").display()));
    // Chromium refuses to start as root with its sandbox on.
    if is_root() {
        command.arg("--no-sandbox");
    }
    command.arg(format!("file://{}#{address}", desk.path("slalom-out/report.html").display()));
    let output = command.output().expect("install the package chromium");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains(":CONSOLE"), "{log}");
    let page = String::from_utf8(output.stdout).unwrap();
    assert_eq!(page.matches("<script").count(), 2);
    between(&page, "<body>", "<script").to_owned()
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start} in {text}"));
    rest.split_once(end).unwrap().0
}

/// The text of some markup, with its entities left as they are.
fn text(markup: &str) -> String {
    markup.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect()
}

#[track_caller]
fn assert_shows(markup: &str, expected: &[&str]) {
    let text = text(markup);
    expected.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}

#[test]
fn a_link_shows_its_line_and_hostile_text_stays_text() {
    if lacks_sandbox() {
        return;
    }
    let desk = Desk::with("");
    desk.write(NAME, [HOSTILE, &[b'\n'; 5000], b"int last;\n"].concat());
    desk.write("seeds/a", "</script><b>");
    desk.expect(
        0,
        desk.command("run --sanitize none --max-executions 10000 --seeds seeds").arg(NAME),
    );
    desk.slalom(0, "report");

    let page = render(&desk, "line=4");
    assert!(!page.contains("<img") && !page.contains(['\u{202e}', '\u{1b}']));
    assert_shows(
        &page,
        &[
            "&lt;img src=x onerror=alert(1)&gt;.c",
            "83.3% 5 of 6 branches",
            "/* &lt;/script&gt;&lt;script&gt;document.body.remove()&lt;/script&gt; &lt;!-- ",
            "/* U+202E U+001B \u{fffd} é 😀 */ if (mode == 4)",
        ],
    );
    assert!(page.contains(r#"class="curve""#));
    assert!(page.matches("data-line=").count() < 100);
    assert_eq!(between(between(&page, "decision partial", "/span>"), ">", "<"), "==");
    let details = between(&page, "<aside", "</aside>");
    assert_shows(details, &["Line 4", "value == 4Independent of input", "3must be==4"]);

    let finding = &desk.summary()["findings"][0];
    let page = render(&desk, &format!("finding={}", finding["id"].as_str().unwrap()));
    let details = between(&page, "<aside", "</aside>");
    assert!(!page.contains("<b>"));
    assert_shows(details, &["Line 5", finding["kind"].as_str().unwrap(), "LLVMFuzzerTestOneInput"]);
    assert_shows(details, &["input\"&lt;/script&gt;&lt;b&gt;\"", "slalom replay"]);

    let page = render(&desk, "line=5008");
    assert_shows(between(&page, "row chosen", "</div>"), &["5008int last;"]);
}

#[test]
fn functions_are_listed_and_a_macro_is_one_place_where_the_search_stopped() {
    if lacks_sandbox() {
        return;
    }
    let desk = Desk::with(
        "int mode = 3, other = 4;
#define either(x) if ((x) == 7 || (x) == 8) return 1
int unused(void) { return 1; }
int main(void) {
  either(mode);
  either(other);
  if (mode == 5) return 2;
  return 0;
}
",
    );
    desk.search("--sanitize none");
    const DATA: &str = "slalom-out/report-data.json";
    let mut data: serde_json::Value = serde_json::from_str(&desk.read(DATA)).unwrap();
    data["lines"] = json!([[0, 3, 0], [0, 4, 2], [0, 5, 2], [0, 6, 2], [0, 7, 2], [0, 8, 0]]);
    data["functions"] = json!([
        { "name": "<b>unused", "place": [0, 3, 0], "tests": null, "lines": [0] },
        { "name": "main", "place": [0, 4, 0], "tests": 2, "lines": [1, 2, 3, 4, 5] },
    ]);
    desk.write(DATA, data.to_string());
    desk.slalom(0, "report");

    let page = render(&desk, "");
    assert_shows(
        between(&page, r#"id="table""#, "</section>"),
        &[
            "p.c1 of 250%4 of 666.6%5 of 1050%",
            "&lt;b&gt;unusedcannot be reached0 of 1",
            "main2 tests4 of 580%5 of 1050%",
            "Cannot be reached from the entry",
        ],
    );
    let details = between(&page, "<aside", "</aside>");
    assert_eq!(details.matches(r#"class="entry"#).count(), 2);
    assert_shows(details, &["Also 3 other branches of eitherLine 6", "Line 7"]);
    for (state, line) in [("unmeasured", 3), ("covered", 4), ("unreached", 8)] {
        assert!(page.contains(&format!(r#"class="row {state}" data-line="{line}""#)), "{line}");
    }
}

#[test]
fn a_decision_shows_its_vectors_and_pairs_and_its_text_stays_text() {
    if lacks_sandbox() {
        return;
    }
    let desk = Desk::with(
        "int __VERIFIER_nondet_int(void);
int main(void) {
  int x = __VERIFIER_nondet_int();
  return x > 10 && x != \"</script><b>\"[0] - 60;
}
",
    );
    desk.search("--sanitize none --goal mcdc");
    desk.slalom(0, "report");

    let page = render(&desk, "line=4");
    let hostile = "x != \"&lt;/script&gt;&lt;b&gt;\"[0] - 60";
    assert!(!page.contains("<b>"));
    assert_shows(
        between(&page, r#"id="mcdc""#, "</section>"),
        &["1 of 2 conditions shown", &format!("p.c:4No pair for{hostile}")],
    );
    assert_shows(between(&page, "row covered chosen", "</div>"), &["MC/DC 1/2"]);
    assert_shows(
        between(&page, "<aside", "</aside>"),
        &[
            "V1 and V2C1 x &gt; 10",
            &format!("No pairC2 {hostile}"),
            "falseV1 C1FC2– by test-000001",
            "trueV2 C1TC2T by test-000002",
            "For example test-000002.xml",
        ],
    );
}
