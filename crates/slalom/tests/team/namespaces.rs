//! A server and four clients, each on a host of its own.

use crate::hosts::Host;
use crate::support::{Desk, wait_until};
use crate::{HASH, WEAK, Watched, has_value};

/// The value that each phase of the run must find.
const KEYS: [u32; 3] = [111_222_333, 424_242, 987_654_321];

/// Each key's branch can be reached once the file of its phase exists. The values are read in any
/// case, so that a new phase does not change how a test ends, which `--resume` would write into it.
fn phased(desk: &Desk) -> String {
    let phase = |(phase, key)| {
        let file = desk.path(&format!("phase{phase}"));
        format!(
            "  unsigned gate{phase} = __VERIFIER_nondet_uint();
               unsigned value{phase} = __VERIFIER_nondet_uint();
               if (gate{phase} & (access({file:?}, 0) + 1))
                 if (is(value{phase}, {key})) return {phase};\n"
        )
    };
    let phases: String = KEYS.iter().enumerate().map(phase).collect();
    // A test with an odd gate takes another branch once that phase starts. The last `return` needs
    // a test with even gates, which covers the branches that the others then leave.
    let end = "  if ((gate0 | gate1 | gate2) & 1) return 8;\n  return 9;\n";
    format!("#include <unistd.h>\n{HASH}int main(void) {{\n{phases}{end}}}\n")
}

#[test]
fn a_run_loses_no_test_through_killed_clients_a_partition_and_a_killed_server() {
    let desk = Desk::with("");
    desk.write("p.c", phased(&desk));
    let finish_phase = |phase: usize| {
        desk.write(&format!("phase{phase}"), "");
        wait_until(&format!("phase {phase} has its test"), || has_value(&desk, KEYS[phase]));
    };
    let Some(centre) = Host::first() else { return };
    let serve = |flags: &str| {
        let words = format!("run p.c --time 10m {WEAK} --listen 0.0.0.0:7700{flags}");
        Watched::start(&desk, "server", centre.slalom(&desk, &words))
    };
    let hosts = [1, 2, 3, 4].map(|number| centre.neighbour(number));
    let client = |number: usize| {
        let words = format!("client 10.0.{number}.1:7700");
        Watched::start(&desk, &format!("client{number}"), hosts[number - 1].slalom(&desk, &words))
    };

    // The first client is there before its server.
    let first = client(1);
    first.wait_for("Waiting", 1);
    let server = serve("");
    let (mut second, third, mut fourth) = (client(2), client(3), client(4));
    server.wait_for("joined", 4);
    finish_phase(0);

    drop(first);
    centre.plug(2, false);
    finish_phase(1);
    drop(third);
    server.wait_for("is dropped", 3);
    second.wait_for("Waiting", 1);
    centre.plug(2, true);
    server.wait_for("joined", 5);

    drop(server);
    let before = desk.tests();
    let mut server = serve(" --resume");
    server.wait_for("joined", 2);
    let after = desk.tests();
    for test in &before {
        assert_eq!(after.iter().find(|(name, _)| *name == test.0), Some(test));
    }
    finish_phase(2);

    for process in [&mut server, &mut second, &mut fourth] {
        process.expect_exit(0);
    }
    let summary = desk.summary();
    assert_eq!(summary["stop_reason"], "covered");
    assert!(KEYS.iter().all(|&key| has_value(&desk, key)));
    // Reduction may move an earlier test aside, where it has another name.
    let aside = desk.names("slalom-out/aside");
    let mut kept: Vec<_> =
        aside.iter().map(|it| desk.read(&format!("slalom-out/aside/{it}"))).collect();
    kept.extend(desk.tests().into_iter().map(|(_, text)| text));
    for (name, text) in &before {
        let values = &text[text.find("<testcase").unwrap()..];
        assert!(kept.iter().any(|it| it.ends_with(values)), "{name} is lost");
    }
    wait_until("nothing is left", || !desk.has_processes() && desk.names("tmp").is_empty());
    assert_eq!(desk.replay()["coverage"], summary["coverage"]);
}
