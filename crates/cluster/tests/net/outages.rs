//! Links through a relay that stops passing bytes, or hangs up.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use slalom_cluster::net::{Link, LinkError, Server};

use crate::{SECRET, admitted, dial, flood, serve, terms};

const LIMIT: usize = 1 << 16;

/// Both ends of a link, and the relay's two sockets. The relay stops once `cut` is set.
fn relayed(server: &Server, cut: &Arc<AtomicBool>) -> ([Link; 2], [TcpStream; 2]) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let client = thread::spawn(move || dial(address, &SECRET, &terms(LIMIT)).unwrap());
    let sockets = [listener.accept().unwrap().0, TcpStream::connect(server.address()).unwrap()];
    for (from, to) in [(0, 1), (1, 0)] {
        let [mut from, mut to] = [from, to].map(|n| sockets[n].try_clone().unwrap());
        let cut = cut.clone();
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = from.read(&mut bytes) {
                if cut.load(Ordering::SeqCst) || to.write_all(&bytes[..length]).is_err() {
                    break;
                }
            }
        });
    }
    ([client.join().unwrap(), admitted(server)], sockets)
}

#[test]
fn a_partition_is_noticed_on_both_sides_and_a_slow_reader_is_not_one() {
    let server = serve(&terms(LIMIT));
    let slow = dial(server.address(), &SECRET, &terms(LIMIT)).unwrap();
    let feeder = admitted(&server);
    let cut = Arc::default();
    let (links, _sockets) = relayed(&server, &cut);
    cut.store(true, Ordering::SeqCst);

    let lost = LinkError::Lost("the peer stopped answering".to_owned());
    thread::scope(|scope| {
        scope.spawn(|| (0..100).for_each(|_| feeder.send(vec![0; LIMIT]).unwrap()));
        for sender in links.each_ref().map(|link| scope.spawn(|| flood(link))) {
            assert_eq!(sender.join().unwrap(), lost);
        }
        (0..100).for_each(|_| assert_eq!(slow.receive().unwrap().len(), LIMIT));
    });
    for link in links {
        assert_eq!(link.receive(), Err(lost.clone()));
    }
}

#[test]
fn a_broken_connection_is_lost_and_not_closed() {
    let server = serve(&terms(LIMIT));
    let (links, sockets) = relayed(&server, &Arc::default());
    sockets.iter().for_each(|socket| socket.shutdown(Shutdown::Both).unwrap());
    for link in links {
        assert!(matches!(link.receive(), Err(LinkError::Lost(_))));
        assert!(matches!(link.send(vec![]), Err(LinkError::Lost(_))));
    }
}
