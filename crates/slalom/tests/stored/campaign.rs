//! The folder of `slalom campaign`.

use std::fs;

use crate::copy_of;

const RESUME: &str = "campaign tasks --max-executions 3000 --out out --resume -- --solver none";

#[test]
fn a_campaign_keeps_its_table_and_runs_only_what_is_missing() {
    let desk = copy_of("campaign");
    // A campaign names its tasks by their whole paths.
    let here = desk.path("").canonicalize().unwrap();
    let plan = desk.read("out/campaign.json").replace("/project", here.to_str().unwrap());
    desk.write("out/campaign.json", plan);
    let (table, log) = (desk.read("out/table.csv"), desk.read("out/tasks/limit.c/log.txt"));
    let has_rows = |rows: &[&str]| {
        let now = desk.read("out/table.csv");
        assert_eq!(now.lines().count(), rows.len(), "{now}");
        // Later versions may add columns at the end.
        assert!(now.lines().zip(rows).all(|(now, row)| now.starts_with(row)), "{now}");
    };
    let mut rows: Vec<_> = table.lines().collect();

    fs::remove_file(desk.path("out/table.csv")).unwrap();
    desk.slalom(0, RESUME);
    has_rows(&rows);
    for task in ["even.c", "limit.c"] {
        desk.slalom(0, &format!("report out/tasks/{task}/out"));
        desk.slalom(0, &format!("replay tasks/{task} out/tasks/{task}/out")).has("4 of 4 branches");
    }
    desk.slalom(0, "export out/tasks/limit.c/out").has("3 tests and 1 finding");

    desk.write("out/campaign.json", desk.read("out/campaign.json").replace("0.1.0", "0.0.1"));
    fs::remove_file(desk.path("out/tasks/even.c/result.json")).unwrap();
    desk.slalom(0, RESUME).has("will mix versions");
    (rows[1], rows[3]) = ("even.c,done,4,4,100.0,", "total,2 of 2 done,8,8,100.0,");
    has_rows(&rows);
    assert_eq!(desk.read("out/tasks/limit.c/log.txt"), log);
}
