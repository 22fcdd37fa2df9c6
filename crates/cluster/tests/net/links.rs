//! What every link does: from a client, from a server, and on one machine.

use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Duration;

use slalom_cluster::net::{Link, LinkError};

use crate::{SECRET, admitted, dial, flood, pattern, serve, terms};

const LARGE: usize = 16 << 20;

/// Runs `check` on each kind of pair. Each end has its own limit, which holds both ways.
fn each_pair(first_limit: usize, second_limit: usize, check: impl Fn(Link, Link)) {
    let server = serve(&terms(second_limit));
    let client = dial(server.address(), &SECRET, &terms(first_limit)).unwrap();
    check(client, admitted(&server));

    let server = serve(&terms(first_limit));
    let client = dial(server.address(), &SECRET, &terms(second_limit)).unwrap();
    check(admitted(&server), client);

    let (first, second) = UnixStream::pair().unwrap();
    check(
        Link::local(first, first_limit, first_limit),
        Link::local(second, second_limit, second_limit),
    );
}

/// Returns once `link` has sent something and then stood still.
fn wait_for_back_pressure(link: &Link) -> u64 {
    let mut before = 0;
    loop {
        thread::sleep(Duration::from_millis(100));
        let sent = link.traffic().sent;
        if sent > 0 && sent == before {
            return sent;
        }
        before = sent;
    }
}

#[test]
fn messages_go_both_ways_in_order() {
    let lengths = [0, 1, 127, 128, 16_383, 16_384, 70_000, LARGE, 0, 3];
    each_pair(LARGE, LARGE, |near, far| {
        thread::scope(|scope| {
            scope.spawn(|| lengths.map(|_| far.send(far.receive().unwrap()).unwrap()));
            scope.spawn(|| lengths.map(|length| near.send(pattern(length)).unwrap()));
            for length in lengths {
                assert!(near.receive().unwrap() == pattern(length), "at length {length}");
            }
        });
        let framing = near.traffic().sent - lengths.iter().sum::<usize>() as u64;
        assert!((40..=100).contains(&framing), "{framing}");
        assert_eq!(near.traffic().received, near.traffic().sent);
        assert_eq!(near.traffic(), far.traffic());
    });
}

#[test]
fn sending_too_much_leaves_the_link_usable() {
    each_pair(100, 100, |near, far| {
        assert_eq!(near.send(pattern(101)), Err(LinkError::TooLarge { limit: 100 }));
        near.send(pattern(100)).unwrap();
        assert_eq!(far.receive(), Ok(pattern(100)));
    });
}

#[test]
fn receiving_too_much_ends_the_link() {
    each_pair(usize::MAX, 127, |near, far| {
        near.send(pattern(127)).unwrap();
        near.send(pattern(128)).unwrap();
        assert_eq!(far.receive(), Ok(pattern(127)));
        assert_eq!(far.receive(), Err(LinkError::TooLarge { limit: 127 }));
        assert!(far.receive().is_err() && far.send(vec![]).is_err());
        assert!(near.receive().is_err());
    });
}

#[test]
fn an_idle_reader_blocks_the_sender_until_it_closes() {
    each_pair(LARGE, LARGE, |near, _far| {
        thread::scope(|scope| {
            let sender = scope.spawn(|| flood(&near));
            let receiver = scope.spawn(|| near.receive());
            let sent = wait_for_back_pressure(&near);
            near.close();
            assert!(sent < 4 << 20, "{sent} bytes are buffered");
            assert_eq!(sender.join().unwrap(), LinkError::Closed);
            assert_eq!(receiver.join().unwrap(), Err(LinkError::Closed));
        });
    });
}

#[test]
fn closing_wakes_the_peer() {
    each_pair(LARGE, LARGE, |near, far| {
        thread::scope(|scope| {
            let sender = scope.spawn(|| flood(&near));
            let receiver = scope.spawn(|| near.receive());
            wait_for_back_pressure(&near);
            far.close();
            assert_eq!(sender.join().unwrap(), LinkError::Closed);
            assert_eq!(receiver.join().unwrap(), Err(LinkError::Closed));
        });
    });
}

#[test]
fn messages_before_a_drop_arrive() {
    each_pair(LARGE, LARGE, |near, far| {
        far.send(b"never read".to_vec()).unwrap();
        let sender = thread::spawn(move || (0..100).try_for_each(|n| near.send(vec![n; 50_000])));
        for n in 0..100 {
            assert!(far.receive().unwrap() == vec![n; 50_000]);
        }
        assert_eq!(far.receive(), Err(LinkError::Closed));
        sender.join().unwrap().unwrap();
    });
}

#[test]
fn many_small_unread_messages_are_kept() {
    let server = serve(&terms(4));
    let client = dial(server.address(), &SECRET, &terms(4)).unwrap();
    let served = admitted(&server);
    // Waiting for each answer gives every message an HTTP/2 frame of its own.
    for n in 0..6000_u32 {
        client.send(n.to_le_bytes().to_vec()).unwrap();
        served.send(vec![]).unwrap();
        client.receive().unwrap();
    }
    for n in 0..6000_u32 {
        assert_eq!(served.receive().unwrap(), n.to_le_bytes());
    }
}
