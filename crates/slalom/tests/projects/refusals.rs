//! Binaries that cannot be used get an error that says what to do.

use std::fs;

use crate::support::Desk;
use crate::{CALLEE, CALLER};

fn built() -> Desk {
    let desk = Desk::with(CALLER);
    desk.write("f.c", CALLEE);
    desk.shell(0, "slalom-cc -c f.c; ar rc libf.a f.o; slalom-cc p.c libf.a");
    desk
}

#[test]
fn a_binary_must_have_sources_one_entry_and_the_right_data_model() {
    let desk = built();
    desk.shell(0, "objcopy -R .note.slalom a.out bare; cp a.out second");
    desk.slalom(2, "run bare").has("bare has no sources in it").has("CC=slalom-cc");
    desk.slalom(2, "run a.out second").has("second program");
    desk.slalom(2, "run a.out --m32").has("a.out has 64-bit code");
    desk.shell(0, "slalom-cc -m32 -c p.c");
    desk.slalom(2, "run p.o libf.a").has("mix 32-bit and 64-bit code");
}

#[test]
fn a_damaged_binary_is_refused() {
    let desk = built();
    for name in ["a.out", "f.o", "libf.a"] {
        let whole = fs::read(desk.path(name)).unwrap();
        let mut changed = whole.clone();
        changed[whole.windows(8).position(|bytes| bytes == b"Slalom.\0").unwrap() + 40] ^= 1;
        for bytes in [&changed, &whole[..20], &whole[..whole.len() / 2]] {
            desk.write("broken", bytes);
            desk.slalom(2, "run broken").has("broken cannot be used").has("build it again");
        }
    }
}
