//! What every connection does: from a client, from a server, and on one machine.

use std::os::unix::net::UnixStream;
use std::thread;

use slalom_cluster::net::{Connection, ConnectionError};

use crate::{SECRET, accepted, dial, pattern, protocol, serve};

const LARGE: usize = 16 << 20;

/// Runs `check` on each kind of pair. Each end has its own limit, which holds both ways.
fn each_pair(first_limit: usize, second_limit: usize, check: impl Fn(Connection, Connection)) {
    let server = serve(&protocol(second_limit));
    let client = dial(server.address(), &SECRET, &protocol(first_limit)).unwrap();
    check(client, accepted(&server));

    let server = serve(&protocol(first_limit));
    let client = dial(server.address(), &SECRET, &protocol(second_limit)).unwrap();
    check(accepted(&server), client);

    let (first, second) = UnixStream::pair().unwrap();
    check(
        Connection::local(first, first_limit, first_limit).unwrap(),
        Connection::local(second, second_limit, second_limit).unwrap(),
    );
}

#[test]
fn messages_go_both_ways_in_order() {
    let lengths = [1, 127, 128, 16_383, 16_384, 70_000, LARGE, 3];
    each_pair(LARGE, LARGE, |near, far| {
        thread::scope(|scope| {
            scope.spawn(|| lengths.map(|_| far.send(far.receive().unwrap()).unwrap()));
            scope.spawn(|| lengths.map(|length| near.send(pattern(length)).unwrap()));
            for length in lengths {
                assert!(near.receive().unwrap() == pattern(length), "at length {length}");
            }
        });
        let framing = near.traffic().sent - lengths.iter().sum::<usize>() as u64;
        assert_eq!(framing, 4 * lengths.len() as u64);
        assert_eq!(near.traffic().received, near.traffic().sent);
        assert_eq!(near.traffic(), far.traffic());
    });
}

#[test]
fn sending_too_much_leaves_the_connection_usable() {
    each_pair(100, 100, |near, far| {
        assert_eq!(near.send(pattern(101)), Err(ConnectionError::TooLarge { limit: 100 }));
        near.send(pattern(100)).unwrap();
        assert_eq!(far.receive(), Ok(pattern(100)));
    });
}

#[test]
fn receiving_too_much_ends_the_connection() {
    each_pair(usize::MAX, 127, |near, far| {
        near.send(pattern(127)).unwrap();
        near.send(pattern(128)).unwrap();
        assert_eq!(far.receive(), Ok(pattern(127)));
        assert_eq!(far.receive(), Err(ConnectionError::TooLarge { limit: 127 }));
        assert!(far.receive().is_err() && far.send(pattern(1)).is_err());
        assert!(near.receive().is_err());
    });
}

#[test]
fn an_idle_reader_does_not_block_the_sender_and_closing_wakes_both_sides() {
    each_pair(LARGE, LARGE, |near, far| {
        let message = pattern(1 << 20);
        (0..20).for_each(|_| near.send(message.clone()).unwrap());
        thread::scope(|scope| {
            let receivers = [&near, &far].map(|end| scope.spawn(|| receive_all(end)));
            near.close();
            let ends = receivers.map(|receiver| receiver.join().unwrap());
            assert_eq!(ends, [(0, ConnectionError::Closed), (20, ConnectionError::Closed)]);
        });
        assert_eq!(near.send(message), Err(ConnectionError::Closed));
    });
}

/// How many messages come, and why no more do.
fn receive_all(connection: &Connection) -> (usize, ConnectionError) {
    (0..).find_map(|count| Some((count, connection.receive().err()?))).unwrap()
}

#[test]
fn messages_before_a_drop_arrive() {
    each_pair(LARGE, LARGE, |near, far| {
        far.send(b"never read".to_vec().into()).unwrap();
        let sender =
            thread::spawn(move || (0..100).try_for_each(|n| near.send(vec![n; 50_000].into())));
        for n in 0..100 {
            assert!(far.receive().unwrap() == vec![n; 50_000]);
        }
        assert_eq!(far.receive(), Err(ConnectionError::Closed));
        sender.join().unwrap().unwrap();
    });
}

#[test]
fn many_small_unread_messages_are_kept() {
    let server = serve(&protocol(4));
    let client = dial(server.address(), &SECRET, &protocol(4)).unwrap();
    let served = accepted(&server);
    for n in 0..6000_u32 {
        client.send(n.to_le_bytes().to_vec().into()).unwrap();
        served.send(pattern(1)).unwrap();
        client.receive().unwrap();
    }
    for n in 0..6000_u32 {
        assert_eq!(served.receive().unwrap(), n.to_le_bytes()[..]);
    }
}
