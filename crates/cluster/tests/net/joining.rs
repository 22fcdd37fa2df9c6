//! Who gets a connection, and what the others are told.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::Duration;

use slalom_cluster::net::{ConnectError, ConnectionError, Listener, Protocol, Secret, connect};

use crate::{SECRET, accepted, dial, protocol, refusal, serve};

fn impatient() -> Protocol {
    Protocol { handshake_timeout: Duration::ZERO, ..protocol(8) }
}

#[test]
fn many_clients_each_get_their_own_connection() {
    let server = serve(&protocol(8));
    thread::scope(|scope| {
        for n in 0..32 {
            let address = server.address();
            scope.spawn(move || {
                let connection = dial(address, &SECRET, &protocol(8)).unwrap();
                assert_eq!(connection.peer(), Some(address));
                connection.send(vec![n].into()).unwrap();
                assert_eq!(connection.receive(), Ok(vec![n, n].into()));
            });
        }
        for connection in [(); 32].map(|()| accepted(&server)) {
            connection.send(connection.receive().unwrap().repeat(2).into()).unwrap();
        }
    });
}

#[test]
fn each_direction_has_its_own_limit() {
    let protocol = Protocol { to_server: 1, to_worker: 2, ..protocol(0) };
    let server = serve(&protocol);
    let client = dial(server.address(), &SECRET, &protocol).unwrap();
    let served = accepted(&server);
    assert_eq!(client.send(vec![0; 2].into()), Err(ConnectionError::TooLarge { limit: 1 }));
    assert_eq!(served.send(vec![0; 3].into()), Err(ConnectionError::TooLarge { limit: 2 }));
    served.send(vec![0; 2].into()).unwrap();
    assert_eq!(client.receive(), Ok(vec![0; 2].into()));
}

#[test]
fn a_wrong_secret_is_refused() {
    let other = Secret::new(b"the secret of another team").unwrap();
    for (server_secret, client_secret) in [(&*SECRET, &other), (&other, &*SECRET)] {
        let server = Listener::bind(&"0".parse().unwrap(), server_secret, &protocol(8)).unwrap();
        let error = dial(server.address(), client_secret, &protocol(8)).unwrap_err();
        assert_eq!(error, ConnectError::WrongSecret);
        assert_eq!(refusal(&server), "it has a different secret");
    }
}

#[test]
fn whitespace_around_a_secret_is_ignored() {
    let server = serve(&protocol(8));
    let padded = Secret::new(b" the secret of this team\r\n").unwrap();
    assert!(dial(server.address(), &padded, &protocol(8)).is_ok());
}

#[test]
fn a_wrong_version_is_refused() {
    let server = serve(&protocol(8));
    let newer = Protocol { version: "2.0 β".to_owned(), ..protocol(8) };
    let error = dial(server.address(), &SECRET, &newer).unwrap_err();
    assert_eq!(error, ConnectError::WrongVersion { server: "1.0".to_owned() });
    assert_eq!(refusal(&server), "it has version 2.0 β, and this server has version 1.0");
}

#[test]
fn strangers_do_not_keep_a_client_out() {
    let server = serve(&protocol(8));
    let mut browser = TcpStream::connect(server.address()).unwrap();
    browser.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    assert_eq!(refusal(&server), "it does not speak TLS, so it is not Slalom");

    // More than the server shakes hands with at once.
    let _silent = [(); 270].map(|()| TcpStream::connect(server.address()).unwrap());
    let client = dial(server.address(), &SECRET, &protocol(8)).unwrap();
    client.send(vec![1].into()).unwrap();
    assert_eq!(accepted(&server).receive(), Ok(vec![1].into()));
}

#[test]
fn a_silent_stranger_is_refused() {
    let server = serve(&impatient());
    let _silent = TcpStream::connect(server.address()).unwrap();
    assert_eq!(refusal(&server), "its handshake took too long");
}

#[test]
fn another_kind_of_server_is_unreachable() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let greeter = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(b"220 ready\r\n").unwrap();
        stream
    });
    let error = dial(address, &SECRET, &protocol(8)).unwrap_err();
    assert!(error.to_string().contains("does not speak TLS"), "{error}");
    greeter.join().unwrap();
}

#[test]
fn an_attempt_ends_when_stopped_or_unanswered() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string().parse().unwrap();
    for (stop, reason) in [(true, "the attempt was stopped"), (false, "it did not answer in time")]
    {
        let error = connect(&address, &SECRET, &impatient(), &AtomicBool::new(stop)).unwrap_err();
        assert_eq!(error, ConnectError::Unreachable(reason.to_owned()));
    }
}

#[test]
fn connections_outlive_accepting() {
    let server = serve(&protocol(8));
    let client = dial(server.address(), &SECRET, &protocol(8)).unwrap();
    let served = accepted(&server);
    thread::scope(|scope| {
        let waiting = scope.spawn(|| server.accept());
        server.close();
        assert!(waiting.join().unwrap().is_none());
    });
    client.send(vec![1].into()).unwrap();
    assert_eq!(served.receive(), Ok(vec![1].into()));
}

#[test]
fn a_dropped_server_sends_what_is_queued_and_frees_its_port() {
    let server = serve(&protocol(8));
    let address = server.address();
    let client = dial(address, &SECRET, &protocol(8)).unwrap();
    let served = accepted(&server);
    served.send(b"goodbye".to_vec().into()).unwrap();
    drop((server, served));
    assert_eq!(client.receive(), Ok(b"goodbye".to_vec().into()));
    assert_eq!(client.receive(), Err(ConnectionError::Closed));

    let _resumed =
        Listener::bind(&address.to_string().parse().unwrap(), &SECRET, &protocol(8)).unwrap();
    assert!(dial(address, &SECRET, &protocol(8)).is_ok());
}
