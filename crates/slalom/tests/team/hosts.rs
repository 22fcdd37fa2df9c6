//! Hosts in network namespaces of their own, each with a cable to the first.

use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Stdio};

use crate::support::{Desk, Running, is_root, lacks, wait_until};

/// Where `ip` is, also for a user who is not root.
const SYSTEM_PATH: &str = "/usr/bin:/usr/sbin:/bin:/sbin";

/// A namespace, which lasts as long as its one idle process.
pub struct Host(Running);

impl Host {
    /// A host with no cables, unless this machine can make none. Anyone but root needs a user
    /// namespace for that.
    pub fn first() -> Option<Self> {
        let unshare = || {
            let mut unshare = Command::new("unshare");
            unshare.args((!is_root()).then_some("--map-root-user"));
            unshare
        };
        let probe = "--net ip link add type veth".split(' ');
        let is_missing =
            lacks("network namespaces", unshare().env("PATH", SYSTEM_PATH).args(probe));
        (!is_missing).then(|| Self::hold(unshare()))
    }

    fn hold(mut unshare: Command) -> Self {
        let mut holder =
            Running(unshare.args(["--net", "cat"]).stdin(Stdio::piped()).spawn().unwrap());
        wait_until("there is a namespace", || {
            assert!(holder.0.try_wait().unwrap().is_none(), "no network namespace can be made");
            fs::read_to_string(format!("/proc/{}/comm", holder.0.id())).unwrap() == "cat\n"
        });
        Self(holder)
    }

    /// A new host, which reaches this one at `10.0.NUMBER.1`.
    pub fn neighbour(&self, number: u8) -> Self {
        let other = Self::hold(self.command("unshare"));
        self.ip(&format!("link add c{number} type veth peer name cable netns {}", other.0.0.id()));
        self.ip(&format!("address add 10.0.{number}.1/24 dev c{number}"));
        other.ip(&format!("address add 10.0.{number}.2/24 dev cable"));
        other.ip("link set cable up");
        self.plug(number, true);
        other
    }

    /// Connects or cuts the cable to a neighbour.
    pub fn plug(&self, number: u8, is_in: bool) {
        self.ip(&format!("link set c{number} {}", if is_in { "up" } else { "down" }));
    }

    fn ip(&self, words: &str) {
        let mut ip = self.command("ip");
        let status = ip.env("PATH", SYSTEM_PATH).args(words.split(' ')).status();
        assert!(status.unwrap().success(), "ip {words}");
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--target", &self.0.0.id().to_string()]);
        if !is_root() {
            command.args(["--user", "--preserve-credentials"]);
        }
        command.arg(program);
        command
    }

    /// `slalom` on this host, with the space-separated `words`.
    pub fn slalom(&self, desk: &Desk, words: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_slalom"));
        command.args(words.split(' ')).stdin(Stdio::null());
        command.current_dir(desk.path("")).env("TMPDIR", desk.path("tmp"));
        command
    }
}
