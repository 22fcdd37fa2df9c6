//! A connection through a relay that hangs up.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use slalom_cluster::net::{Connection, ConnectionError, Listener};

use crate::{SECRET, accepted, dial, protocol, serve};

const LIMIT: usize = 1 << 16;

/// Both ends of a connection, and the relay's two sockets.
fn relayed(server: &Listener) -> ([Connection; 2], [TcpStream; 2]) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let client = thread::spawn(move || dial(address, &SECRET, &protocol(LIMIT)).unwrap());
    let sockets = [listener.accept().unwrap().0, TcpStream::connect(server.address()).unwrap()];
    for (from, to) in [(0, 1), (1, 0)] {
        let [mut from, mut to] = [from, to].map(|n| sockets[n].try_clone().unwrap());
        thread::spawn(move || io::copy(&mut from, &mut to));
    }
    ([client.join().unwrap(), accepted(server)], sockets)
}

#[test]
fn a_broken_connection_is_lost_and_not_closed() {
    let server = serve(&protocol(LIMIT));
    let (connections, sockets) = relayed(&server);
    sockets.iter().for_each(|socket| socket.shutdown(Shutdown::Both).unwrap());
    for connection in connections {
        assert!(matches!(connection.receive(), Err(ConnectionError::Lost(_))));
        assert!(matches!(connection.send(vec![0].into()), Err(ConnectionError::Lost(_))));
    }
}
