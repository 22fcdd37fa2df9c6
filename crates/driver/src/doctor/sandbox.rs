//! Runs a shell in the sandbox, and checks where it can write.

use std::error::Error;
use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;
use std::thread;
use std::time::Duration;

use slalom_exec::sandbox::{Jail, Launch};
use slalom_model::Limits;

use crate::Session;

const SCRIPT: &str = r#"echo >inside; echo >"$0""#;

pub fn confine(session: &Session) -> Result<String, String> {
    try_writing(session).map_err(|error| error.to_string())?;
    Ok("a program could write in its scratch folder, and not outside it".into())
}

fn try_writing(session: &Session) -> Result<(), Box<dyn Error>> {
    let jail = Jail::new(true, Limits::default().memory)?;
    let (outside, unused) = (session.temporary().join("outside"), File::open("/dev/null")?);
    let launch = Launch {
        binary: Path::new("/bin/sh"),
        args: &["-c".as_ref(), SCRIPT.as_ref(), outside.as_os_str()],
        env: &[],
        descriptor: unused.as_fd(),
        show_output: false,
    };
    let mut shell =
        jail.spawn(&launch).map_err(|error| format!("cannot start /bin/sh in it: {error}"))?;
    while shell.try_wait()?.is_none() && !session.is_stopped() {
        thread::sleep(Duration::from_millis(2));
    }
    if outside.exists() {
        return Err("a program wrote outside its scratch folder".into());
    }
    if !jail.scratch().join("inside").exists() {
        return Err("a program could not write in its scratch folder".into());
    }
    Ok(())
}
