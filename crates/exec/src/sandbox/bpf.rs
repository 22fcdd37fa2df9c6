//! Compiles rules about system calls to a seccomp filter, and installs it.
//!
//! The filter finds a call's rule by binary search on its number, and loads arguments only after
//! that. So the kernel can tell which calls are always allowed, and skips the filter for them.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET};
use libc::{sock_filter, sock_fprog};

use super::sys;

/// `AUDIT_ARCH_X86_64`, which x32 calls carry too, with bit 30 set in their number.
pub const X86_64: u32 = 0xc000_003e;
/// `AUDIT_ARCH_I386`.
pub const I386: u32 = 0x4000_0003;

// Offsets in `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const ARGUMENTS: u32 = 16;

/// What happens to a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    Allow,
    /// It fails with this `errno`.
    Refuse(i32),
    /// The supervisor decides.
    Ask,
    /// The first rule applies if the word has one of the values, and the second if not.
    If(Word, Vec<u32>, Box<[Rule; 2]>),
}

/// Some bits of one half of an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Word {
    offset: u32,
    mask: u32,
}

/// The low half of an argument: all that the kernel reads of an `int`.
pub fn argument(index: u32) -> Word {
    Word { offset: ARGUMENTS + 8 * index, mask: u32::MAX }
}

impl Word {
    /// Only these bits.
    pub fn bits(self, mask: i32) -> Word {
        Word { mask: mask as u32, ..self }
    }

    /// `then` if the word is one of `values`.
    pub fn among(self, values: &[i32], then: Rule, otherwise: Rule) -> Rule {
        Rule::If(self, values.iter().map(|&v| v as u32).collect(), Box::new([then, otherwise]))
    }

    /// `then` if all 64 bits of the argument are `value`.
    pub fn wholly(self, value: u64, then: Rule, otherwise: Rule) -> Rule {
        let high = Word { offset: self.offset + 4, ..self };
        let then = high.among(&[(value >> 32) as i32], then, otherwise.clone());
        self.among(&[value as i32], then, otherwise)
    }
}

/// A filter that is ready to install.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    /// Takes each architecture's rules, indexed by call number. The last rule of a table also
    /// applies to all higher numbers.
    pub fn new(tables: &[(u32, Vec<Rule>)]) -> Filter {
        let mut code = compile(&Rule::Refuse(libc::ENOSYS));
        for (architecture, table) in tables.iter().rev() {
            let mut ranges: Vec<(u32, &Rule)> = (0..).zip(table).collect();
            ranges.dedup_by_key(|range| range.1);
            let body = [vec![load(NUMBER)], search(&ranges)].concat();
            code = branch(BPF_JEQ, &[*architecture], body, code);
        }
        code.insert(0, load(ARCHITECTURE));
        Filter(code)
    }

    /// Puts the calling thread, and what it starts, under the filter.
    pub fn install(&self) -> io::Result<()> {
        self.install_with(0).map(drop)
    }

    /// The same, and returns the descriptor at which [`Rule::Ask`] asks.
    pub fn install_with_listener(&self) -> io::Result<OwnedFd> {
        let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener = self
            .install_with(listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| self.install_with(listen))?;
        // SAFETY: with that flag, the call returns a new descriptor.
        Ok(unsafe { OwnedFd::from_raw_fd(listener) })
    }

    fn install_with(&self, flags: libc::c_ulong) -> io::Result<i32> {
        let program = sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        // Some kernels otherwise turn on speculation mitigations, which slow all code down.
        let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: `program` describes a live vector, which the kernel only reads.
        let result = unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        };
        sys::check(result as i32)
    }
}

/// Picks among rules that each apply from their number up to the next one's.
fn search(ranges: &[(u32, &Rule)]) -> Vec<sock_filter> {
    match ranges {
        [] => compile(&Rule::Refuse(libc::ENOSYS)),
        [(_, rule)] => compile(rule),
        _ => {
            let (below, above) = ranges.split_at(ranges.len() / 2);
            branch(BPF_JGE, &[above[0].0], search(above), search(below))
        }
    }
}

fn compile(rule: &Rule) -> Vec<sock_filter> {
    let action = match rule {
        Rule::Allow => libc::SECCOMP_RET_ALLOW,
        Rule::Refuse(errno) => libc::SECCOMP_RET_ERRNO | *errno as u32,
        Rule::Ask => libc::SECCOMP_RET_USER_NOTIF,
        Rule::If(word, values, arms) => {
            let fetch = vec![load(word.offset), statement(BPF_ALU | BPF_AND, word.mask)];
            return [fetch, branch(BPF_JEQ, values, compile(&arms[0]), compile(&arms[1]))].concat();
        }
    };
    vec![statement(BPF_RET, action)]
}

/// Runs `then` if `test` holds for one of the (at most 255) `values`. Both arms end by returning.
fn branch(
    test: u32,
    values: &[u32],
    then: Vec<sock_filter>,
    otherwise: Vec<sock_filter>,
) -> Vec<sock_filter> {
    let tests = values.iter().enumerate().map(|(index, &value)| sock_filter {
        jt: (values.len() - index) as u8,
        ..statement(BPF_JMP | test, value)
    });
    let skip = statement(BPF_JMP | BPF_JA, then.len() as u32);
    tests.chain([skip]).chain(then).chain(otherwise).collect()
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_ABS, offset)
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}
