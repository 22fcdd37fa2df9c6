//! Peers that do not keep to the protocol, played by the tests.

use std::sync::atomic::AtomicBool;

use slalom_cluster::net::{ConnectError, Connection, Incoming, Listener, Protocol, Secret};
use slalom_cluster::protocol::{Find, Report, ToServer, ToWorker, current, decode, encode};
use slalom_model::{Fuel, Goal, Outcome, Termination};

use crate::support::{Desk, ENDLESS, wait_until};
use crate::{HASH, SECRET, WEAK, Watched, locked};

fn secret() -> Secret {
    Secret::new(SECRET.as_bytes()).unwrap()
}

fn connect(address: &str, protocol: &Protocol) -> Result<Connection, ConnectError> {
    slalom_cluster::net::connect(
        &address.parse().unwrap(),
        &secret(),
        protocol,
        &AtomicBool::new(false),
    )
}

fn join(address: &str) -> Connection {
    connect(address, &current()).unwrap()
}

/// The next message that `pick` takes.
fn next<T>(connection: &Connection, pick: impl Fn(ToWorker) -> Option<T>) -> T {
    std::iter::repeat_with(|| decode(&connection.receive().unwrap()).unwrap())
        .find_map(pick)
        .unwrap()
}

fn tell(connection: &Connection, message: &ToServer) {
    connection.send(encode(message)).unwrap();
    next(connection, |answer| matches!(answer, ToWorker::Ack).then_some(()));
}

/// A find that claims every goal.
fn boast(value: u32) -> ToServer {
    ToServer::Find(Find {
        input: value.to_le_bytes().to_vec().into(),
        steps: Fuel(u64::MAX),
        goals: (0..1000).chain([u32::MAX]).map(|outcome| Goal::Reach(Outcome(outcome))).collect(),
        termination: Termination::Returned,
    })
}

#[test]
fn a_wrong_version_and_bad_messages_are_refused_and_the_run_goes_on() {
    let desk = Desk::with(&locked());
    let (mut server, address) = Watched::server(&desk, "--solver none");
    let older = Protocol { version: "0.0.1 (protocol 0)".into(), ..current() };
    assert!(matches!(connect(&address, &older), Err(ConnectError::WrongVersion { .. })));
    server.wait_for("0.0.1 (protocol 0)", 1);

    let oversized = vec![0; current().to_server + 1].into();
    let bad = [oversized, vec![0xff; 9].into(), encode(&ToServer::NeedsTracer)];
    for (count, message) in (1..).zip(bad) {
        let connection = connect(&address, &Protocol { to_server: 1 << 30, ..current() }).unwrap();
        connection.send(encode(&ToServer::NeedsTracer)).unwrap();
        let _ = connection.send(message);
        while connection.receive().is_ok() {}
        server.wait_for("is dropped", count);
    }
    let log = server.log();
    assert!(log.contains("41943040") && log.contains("garbled") && log.contains("out of turn"));

    tell(&join(&address), &boast(424242));
    server.expect_exit(0);
    assert_eq!(desk.summary()["stop_reason"], "covered");
}

#[test]
fn lies_add_nothing_and_silence_holds_nothing_up() {
    let desk = Desk::with(&locked());
    let (mut server, address) = Watched::server(&desk, "--solver none");
    wait_until("the server has its own test", || !desk.tests().is_empty());
    let _silent = join(&address);
    let liar = join(&address);
    let report = Report { executions: u64::MAX, ..Report::default() };
    (0..2).for_each(|_| liar.send(encode(&ToServer::Report(report.clone()))).unwrap());
    (0..20).for_each(|value| tell(&liar, &boast(value)));
    tell(&liar, &ToServer::Suspect(vec![1, 2, 3, 4].into()));
    server.interrupt();

    let summary = desk.summary();
    let branches = &summary["coverage"]["branches"];
    assert_eq!((&branches["covered"], &branches["total"]), (&1.into(), &2.into()));
    assert_eq!((desk.tests().len(), &summary["findings"]), (1, &serde_json::json!([])));
    let team = summary["team"].as_array().unwrap();
    assert!(team.iter().any(|member| member["rejected"] == 20 && member["tests"] == 0));
}

#[test]
fn a_suspect_becomes_a_finding_on_the_server() {
    let source =
        "int main(void) { return 0x7fffffff + (int)is(__VERIFIER_nondet_uint(), 424242); }";
    let desk = Desk::with(&format!("{HASH}{source}"));
    let (mut server, address) = Watched::server(&desk, "--solver none --sanitize undefined");
    tell(&join(&address), &ToServer::Suspect(424242u32.to_le_bytes().to_vec().into()));
    wait_until("it is a finding", || !desk.names("slalom-out/findings").is_empty());
    server.interrupt();
    assert_eq!(desk.summary()["findings"][0]["kind"], "signed-integer-overflow");
}

#[test]
fn the_targets_are_divided_again_when_a_client_joins_or_leaves() {
    let desk = Desk::with(ENDLESS);
    let (_server, address) = Watched::server(&desk, "--solver none");
    let share = |connection: &Connection| {
        next(connection, |message| match message {
            ToWorker::Share(share) => Some((share.index, share.others)),
            _ => None,
        })
    };
    let first = join(&address);
    assert_eq!(share(&first), (1, 1));
    let second = join(&address);
    assert_eq!((share(&first), share(&second)), ((1, 2), (2, 2)));
    drop(first);
    assert_eq!(share(&second), (1, 1));
}

#[test]
fn a_find_that_no_server_answered_is_sent_to_the_next() {
    let desk = Desk::with(ENDLESS);
    let (mut real, address) = Watched::server(&desk, WEAK);
    let connection = join(&address);
    let welcome = [connection.receive().unwrap(), connection.receive().unwrap()];
    real.interrupt();

    let server = Listener::bind(&"0".parse().unwrap(), &secret(), &current()).unwrap();
    let words = format!("client {}", server.address());
    let mut client = Watched::start(&desk, "client", desk.command(&words));
    let admit = || match server.accept().unwrap() {
        Incoming::Accepted(connection) => connection,
        Incoming::Refused { reason, .. } => panic!("{reason}"),
    };
    let next_find = |connection: &Connection| {
        let mut messages = std::iter::repeat_with(|| connection.receive().unwrap());
        messages.find(|bytes| matches!(decode(bytes), Some(ToServer::Find(_)))).unwrap()
    };
    let first = admit();
    welcome.into_iter().for_each(|message| first.send(message).unwrap());
    next_find(&first);
    first.send(encode(&ToWorker::Ack)).unwrap();
    let unanswered = next_find(&first);
    drop(first);

    let second = admit();
    assert_eq!(next_find(&second), unanswered);
    second.send(encode(&ToWorker::End { is_interrupted: false })).unwrap();
    client.expect_exit(0);
}
