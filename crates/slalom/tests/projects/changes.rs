//! `--changed` and `--exclude`.

use serde_json::json;

use crate::support::Desk;
use crate::{CALLEE, CALLER};

#[test]
fn the_summary_has_the_changed_branches_and_not_the_excluded_ones() {
    let desk = Desk::with(CALLER);
    desk.write("lib/f.c", CALLEE);
    desk.shell(0, "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm first");
    let added = "  if (x * 2u == 1)\n    return 3;\n  return 0";
    desk.write("lib/f.c", CALLEE.replace("  return 0", added));
    let run = "run p.c lib/f.c --sanitize none --max-executions 1000";
    desk.slalom(2, &format!("{run} --changed nowhere")).has("--changed nowhere").has("no such");

    let printed = desk.slalom(0, &format!("{run} --changed HEAD --exclude p.c --exclude *.cc"));
    printed.has(" 3 of 4 branches").has("1 of 2 branches and 1 of 2 lines").has("*.cc matches no");
    let missed = json!([
        {"file": "lib/f.c", "line": 3, "column": 14, "direction": true},
        {"file": "lib/f.c", "line": 4, "column": null, "direction": null},
    ]);
    assert_eq!(desk.summary()["changed"]["missed"], missed);
    desk.slalom(0, "report slalom-out");
    let lcov = desk.read("slalom-out/coverage.lcov");
    assert!(lcov.contains("lib/f.c") && !lcov.contains("/p.c"), "{lcov}");
}
