//! `slalom report`, as its users run it.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod browser;
mod files;
mod reasons;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../cli/support.rs"]
mod support;

/// Has a branch of each state, and a function that `main` cannot reach.
const STATES: &str = "extern int __VERIFIER_nondet_int(void);
int mode = 3;
int unused(int x) { if (x > 1) return 1; return 0; }
static int sign(int x) { if (x < 0) return -1; return 1; }
static int deep(int x) { if (x == 'k') return 5; return 6; }
int main(void) {
  int x = __VERIFIER_nondet_int(), sum = sign(x);
  if (mode == 4) {
    sum += deep(x);
    sum += sign(sum);
    if (x > 9) sum++;
  }
  if ((x & 15) > 20) sum++;
  switch (mode) { case 3: sum++; break; case 8: sum--; }
  return sum;
}
";

/// The data that the page in the default output folder shows.
fn content(desk: &support::Desk) -> serde_json::Value {
    let page = desk.read("slalom-out/report.html");
    let (_, rest) = page.split_once(r#"id="content">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}
