//! Real clients on loopback.

use crate::support::{Desk, ENDLESS, wait_until};
use crate::{HASH, SECRET, WEAK, Watched, has_value, locked};

#[test]
fn a_client_finds_what_the_server_cannot_and_needs_no_compiler() {
    let desk = Desk::with(&locked());
    let (mut server, address) = Watched::server(&desk, WEAK);
    assert!(address.starts_with("127.0.0.1:"));
    desk.write("secret", format!("{SECRET}\n"));
    let words = format!("client {address} --secret-file secret --solver /usr/bin/z3");
    let mut client = desk.command(&words);
    let output = client.env("PATH", "/nowhere").output().unwrap();
    crate::support::Printed::of(output, 0).has("The run has ended");
    server.expect_exit(0);
    let summary = desk.summary();
    assert!(has_value(&desk, 424242));
    assert_eq!(summary["stop_reason"], "covered");
    assert_eq!(summary["team"][0]["role"], "search");
    assert!(summary["team"][0]["tests"].as_u64() >= Some(1));
    assert_eq!(desk.replay()["coverage"], summary["coverage"]);
    assert!(desk.names("tmp").is_empty());
}

#[test]
fn a_client_runs_several_jobs_and_a_killed_one_is_replaced() {
    // The last branch opens only when the test has made the file `open`.
    let desk = Desk::with("");
    let lock = format!(
        "if (__VERIFIER_nondet_uint() & (access({:?}, 0) + 1)) if (is(x, 424242)) return 2;\n",
        desk.path("open")
    );
    let main = ENDLESS.replace("if (x > 1000)", &(lock + "if (x > 1000)"));
    desk.write("p.c", format!("#include <unistd.h>\n{HASH}{main}"));
    let (mut server, address) = Watched::server(&desk, WEAK);
    let words = format!("client {address} --jobs 2 --wait 1ms");
    let mut client = Watched::start(&desk, "client", desk.command(&words));
    server.wait_for("joined", 2);
    client.signal_child("client", 2, libc::SIGKILL);
    server.wait_for("joined", 3);
    desk.write("open", "");
    wait_until("a job has solved what the server cannot", || has_value(&desk, 424242));
    server.interrupt();
    client.expect_exit(0);
    let summary = desk.summary();
    let team = summary["team"].as_array().unwrap();
    assert!(team.iter().any(|member| member["tests"].as_u64() > Some(0)), "{team:?}");
}

#[test]
fn a_client_is_told_when_the_build_fails() {
    // The compiler waits for this header until the client has joined.
    let desk = Desk::with("#include \"pipe.h\"\nnonsense\n");
    desk.pipe("pipe.h");
    let (mut server, address) = Watched::server(&desk, "--input stdin");
    let mut client = Watched::start(&desk, "client", desk.command(&format!("client {address}")));
    client.wait_for("Joined", 1);
    desk.write("pipe.h", "");
    server.expect_exit(3);
    client.expect_exit(2);
    assert!(client.log().contains("before its program was built"));
}

#[test]
fn mistakes_get_advice() {
    let desk = Desk::with(ENDLESS);
    desk.write("short", "hunter2");
    desk.write("other", "another secret that is long enough");
    desk.write("secret", SECRET);
    desk.write("huge", [b'x'; 5000]);
    for (words, advice) in [
        ("run p.c --listen 0", "SLALOM_SECRET"),
        ("run p.c --listen 0 --secret-file short", "16"),
        ("run p.c --listen 0 --secret-file huge", "at most"),
        ("run p.c --listen 0 --secret-file missing", "missing"),
        ("run p.c --secret-file secret", "--listen"),
        ("run p.c --listen nonsense --secret-file secret", "PORT"),
        ("worker", "slalom client"),
    ] {
        desk.slalom(2, words).has(advice);
    }
    assert!(!desk.path("slalom-out").exists());

    let (mut server, address) = Watched::server(&desk, "--strategy classic");
    let fails = |code, words: String| {
        crate::support::Printed::of(desk.command(&words).output().unwrap(), code)
    };
    fails(2, format!("run p.c --listen {address} --secret-file secret")).has("in use");
    fails(2, format!("client {address} --secret-file other")).has("another secret");
    server.wait_for("different secret", 1);
    server.interrupt();
    fails(4, format!("client {address} --secret-file secret --wait 10ms")).has("no server answers");
}
