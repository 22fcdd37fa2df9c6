//! The environment of a program, and the name of its file.

use crate::support::Desk;

/// Has eight branches, of which three are for other surroundings.
const VIEWER: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
  if (strcmp(strrchr(argv[1], '.'), ".pgm")) return 1;
  if (strlen(getenv("KEY")) != 7) return 2;
  FILE *file = fopen(argv[1], "r");
  if (!file) return 3;
  if (fgetc(file) == 'P') abort();
  return 0;
}
"#;

const SETTINGS: &str = r#"#include <stdlib.h>
#include <string.h>
static int is(const char *name, const char *value) {
  const char *found = getenv(name);
  if (!found) return 0;
  return strcmp(found, value) == 0;
}
int level(void) {
  if (is("LEVEL", "loud")) return 1 + atoi(getenv("BASE"));
  return 0;
}
"#;

#[test]
fn a_program_has_its_variables_and_extension_everywhere() {
    let desk = Desk::with(VIEWER);
    let flags = "--arg @@.pgm --env KEY=hunter2 --sanitize none";
    let printed = desk.slalom(0, &format!("run p.c {flags} --max-executions 2000"));
    printed.has(" 5 of 8 branches").has("--arg=@@.pgm --env=KEY=hunter2");
    desk.slalom(0, "report slalom-out");
    for public in ["slalom-out/summary.json", "slalom-out/report.html"] {
        assert!(desk.read(public).contains("ENV_KEY") && !desk.read(public).contains("hunter2"));
    }
    desk.write("p.c", VIEWER.replace("abort()", "return 4"));
    desk.slalom(0, &format!("run p.c {flags} --max-executions 2000 --force"));
    desk.passes_exported();
}

#[test]
fn a_generated_harness_searches_the_variables_that_are_not_given() {
    let desk = Desk::with(SETTINGS);
    desk.covers("p.c --function level --env BASE=40 --sanitize none", 4);
    desk.passes_exported();
    let tests = desk.read("slalom-out/regression.c");
    assert!(tests.contains(r#"SETENV("LEVEL", "loud");"#) && tests.contains("41"), "{tests}");
}
