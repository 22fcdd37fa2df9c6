//! The join secret, which comes from a file or the environment, since anyone can read a command line.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::Args;
use slalom_cluster::net::Secret;

use crate::failure::Failure;
use crate::process::{Process, SECRET_VARIABLE};

/// A longer file is not a secret.
const MAX_BYTES: usize = 4096;

#[derive(Debug, Args)]
pub struct SecretArgs {
    /// The file with the secret that server and clients share [default: $SLALOM_SECRET]
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
}

impl SecretArgs {
    pub fn is_named(&self) -> bool {
        self.secret_file.is_some()
    }

    /// The secret's text, and its keys.
    pub fn read(&self, process: &Process) -> Result<(Vec<u8>, Secret), Failure> {
        let mut text = Vec::new();
        let (source, read) = match (&self.secret_file, &process.secret) {
            (Some(path), _) => {
                let read = |file: File| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut text);
                (format!("--secret-file {}", path.display()), File::open(path).and_then(read))
            }
            (None, Some(value)) => {
                (SECRET_VARIABLE.into(), value.as_bytes().read_to_end(&mut text))
            }
            (None, None) => {
                return Err(Failure::usage(format!(
                    "a server and its clients need one secret, in --secret-file FILE or in \
                     {SECRET_VARIABLE}. To make one:\n  (umask 077; head -c 32 /dev/urandom | base64 > \
                     slalom.secret)"
                )));
            }
        };
        let refuse = |why: String| Failure::usage(format!("{source}: {why}"));
        if read.map_err(|error| refuse(error.to_string()))? > MAX_BYTES {
            return Err(refuse(format!("a secret has at most {MAX_BYTES} bytes")));
        }
        let secret = Secret::new(&text).map_err(refuse)?;
        Ok((text, secret))
    }
}
