//! What a target says that the user should hear of once.

use syscalls::{x86, x86_64};

use crate::protocol::{MAX_NOTICES, NOTICES, Report};
use crate::view::View;

/// The size of the runtime's `struct notice`.
const SIZE: usize = 256;

/// Something that has kept a part of the program from being tested.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// The sandbox has refused a system call.
    Refused {
        /// Its name.
        call: &'static str,
        /// The first path that it was refused for, if it takes one.
        path: String,
    },
    /// This program has been started.
    Executed(String),
    /// This library has been loaded by `dlopen`.
    Loaded(String),
    /// This shared library is linked in, and is no part of the C library.
    Linked(String),
    /// This program has been started, and could not be given the view of the files.
    WithoutView(String),
    /// A run has aborted or exited, and that is no finding, since the sandbox may be the cause.
    Excused {
        /// The call that had just been refused. Without one, the sandbox had hindered a child.
        call: Option<&'static str>,
    },
}

impl Notice {
    pub(crate) fn all(view: View<'_>) -> Vec<Self> {
        let count = (view.report(Report::Notices).unwrap_or(0) as usize).min(MAX_NOTICES);
        let bytes = view.bytes(NOTICES, count * SIZE).unwrap_or_default();
        bytes.chunks(SIZE).filter_map(Self::decode).collect()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (&[kind, _, pointer_size, _], rest) = bytes.split_first_chunk()?;
        let (&call, path) = rest.split_first_chunk()?;
        let path = String::from_utf8_lossy(path.split(|&byte| byte == 0).next()?).into_owned();
        let number = u32::from_le_bytes(call) as usize;
        let call = match pointer_size {
            4 => x86::Sysno::new(number)?.name(),
            _ => x86_64::Sysno::new(number)?.name(),
        };
        Some(match kind {
            1 => Self::Refused { call, path },
            2 => Self::Executed(path),
            3 => Self::Loaded(path),
            4 => Self::Linked(path),
            5 => Self::WithoutView(path),
            6 => Self::Excused { call: (number != 0).then_some(call) },
            _ => return None,
        })
    }
}
