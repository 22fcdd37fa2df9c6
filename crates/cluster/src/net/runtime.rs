//! The background thread that does all reading and writing.

use std::io;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

/// The thread is started by the first call.
pub(super) fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(1).thread_name("net").enable_all().build()
    });
    RUNTIME.as_ref().map_err(|error| io::Error::other(error.to_string()))
}
