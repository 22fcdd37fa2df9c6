//! Sockets, terminals, other processes and the kernel's shared services are out of reach.

use std::fmt::Debug;
use std::io::{self, ErrorKind};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::{fs, mem, ptr};

use libc::{EACCES, ENOSYS, EPERM};

use crate::probe::{confined, eventually, finish, on_each_kernel, probes, unconfined};

const SIGNALS: &str =
    "kill killpg tkill tgkill sigqueue tgsigqueue i386-kill setown setown-ex pidfd-signal";
const MEDDLING: &str =
    "pidfd-open trace write-memory open-memory oom-score limits priority scheduler affinity";

#[track_caller]
fn assert_nothing_came(result: io::Result<impl Debug>) {
    assert_eq!(result.unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn the_network_is_out_of_reach() {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    let ports = [tcp.local_addr(), udp.local_addr()].map(|a| a.unwrap().port().to_string());
    for probe in probes("outside") {
        for jail in on_each_kernel() {
            probe.assert_fails(&jail, &["tcp", &ports[0]], &[EPERM]);
            probe.assert_fails(&jail, &["udp", &ports[1]], &[EPERM]);
        }
        assert_nothing_came(tcp.accept());
        assert_nothing_came(udp.recv(&mut [0]));

        assert_eq!(probe.errno(&unconfined(), &["tcp", &ports[0]]), 0);
        assert_eq!(probe.errno(&unconfined(), &["udp", &ports[1]]), 0);
        eventually(|| tcp.accept().ok());
        eventually(|| udp.recv(&mut [0]).ok());
    }
}

#[test]
fn unix_sockets_are_out_of_reach() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket").to_str().unwrap().to_owned();
    let named = UnixDatagram::bind(&path).unwrap();
    let unnamed = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&path).unwrap()).unwrap();
    let (jails, free) = (on_each_kernel(), unconfined());
    for (socket, address) in [(named, path.clone()), (unnamed, format!("@{path}"))] {
        socket.set_nonblocking(true).unwrap();
        for probe in probes("outside") {
            for action in ["unix", "pair-connect", "pair-sendto", "pair-sendmsg"] {
                for jail in &jails {
                    probe.assert_fails(jail, &[action, &address], &[EPERM]);
                }
                assert_nothing_came(socket.recv(&mut [0]));
                assert_eq!(probe.errno(&free, &[action, &address]), 0, "{action}");
                assert_eq!(socket.recv(&mut [0]).unwrap(), 1);
            }
        }
    }
}

/// A process that leads its own group, and ends when its stdin is closed.
fn victim() -> Child {
    Command::new("cat").stdin(Stdio::piped()).process_group(0).spawn().unwrap()
}

fn settings_of(victim: &Child) -> Vec<String> {
    let read = |name| fs::read_to_string(format!("/proc/{}/{name}", victim.id())).unwrap();
    let (stat, status) = (read("stat"), read("status"));
    let [nice, policy] = [18, 40].map(|field| stat.split(' ').nth(field).unwrap().to_owned());
    let lines = status.lines().filter(|l| l.starts_with("Cpus") || l.starts_with("Tracer"));
    vec![nice, policy, lines.collect(), read("limits"), read("oom_score_adj")]
}

#[test]
fn another_process_cannot_be_signalled_traced_or_changed() {
    let mut victim = victim();
    let (id, before) = (victim.id().to_string(), settings_of(&victim));
    for jail in on_each_kernel() {
        for probe in probes("outside") {
            for action in SIGNALS.split(' ').chain(MEDDLING.split(' ')) {
                probe.assert_fails(&jail, &[action, &id], &[EPERM, EACCES]);
            }
            probe.assert_fails(&jail, &["exists"], &[EPERM]);
        }
    }
    assert_eq!(settings_of(&victim), before);
    assert!(victim.wait().unwrap().success());
}

#[test]
fn the_same_signals_arrive_without_confinement() {
    let jail = unconfined();
    for probe in probes("outside") {
        for action in SIGNALS.split(' ') {
            let mut victim = victim();
            assert_eq!(probe.errno(&jail, &[action, &victim.id().to_string()]), 0, "{action}");
            assert!(victim.wait().unwrap().signal().is_some(), "{action}");
        }
    }
}

#[test]
fn targets_of_one_jail_cannot_signal_each_other() {
    for jail in on_each_kernel() {
        let (_reader, writer) = io::pipe().unwrap();
        let mut other = probes("processes")[0].start(&jail, &["family-stays"], writer.as_fd());
        for probe in probes("outside") {
            probe.assert_fails(&jail, &["kill", &other.id().to_string()], &[EPERM]);
        }
        assert_eq!(other.try_wait().unwrap(), None);
    }
}

#[test]
fn shared_services_of_the_kernel_are_refused() {
    let (jail, queue) = (confined(), format!("/slalom-probe-{}", std::process::id()));
    for probe in probes("outside") {
        for action in ["shm", "sem", "msg", "mq", "io_uring", "keyring", "namespace"] {
            probe.assert_fails(&jail, &[action, &queue], &[EPERM]);
        }
        probe.assert_fails(&jail, &["x32"], &[ENOSYS]);
    }
}

#[test]
fn a_terminal_cannot_be_opened_or_controlled() {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the two numbers are valid for writing, and become new descriptors.
    let (_master, terminal) = unsafe {
        let opened =
            libc::openpty(&mut master, &mut slave, ptr::null_mut(), ptr::null(), ptr::null());
        assert_eq!(opened, 0);
        (OwnedFd::from_raw_fd(master), OwnedFd::from_raw_fd(slave))
    };
    let path = fs::read_link(format!("/proc/self/fd/{slave}")).unwrap();
    for jail in on_each_kernel() {
        for probe in probes("outside") {
            for action in ["type", "resize", "echo-off", "async"] {
                let status = finish(probe.start(&jail, &[action], terminal.as_fd()));
                assert_eq!(status.code(), Some(EPERM), "{action}");
            }
        }
        for probe in probes("files") {
            for action in ["open-to-read", "open-to-control"] {
                probe.assert_fails(&jail, &[action, "", path.to_str().unwrap()], &[EPERM, EACCES]);
            }
        }
    }
    // SAFETY: the structures are plain numbers, and are what these requests fill.
    let (modes, size, typed) = unsafe {
        let mut state: (libc::termios, libc::winsize, libc::c_int) = mem::zeroed();
        assert_eq!(libc::tcgetattr(terminal.as_raw_fd(), &mut state.0), 0);
        assert_eq!(libc::ioctl(terminal.as_raw_fd(), libc::TIOCGWINSZ, &mut state.1), 0);
        assert_eq!(libc::ioctl(terminal.as_raw_fd(), libc::FIONREAD, &mut state.2), 0);
        state
    };
    assert_eq!((modes.c_lflag & libc::ECHO, size.ws_row, typed), (libc::ECHO, 0, 0));
}
