//! Starts the inspection build in the sandbox, and exchanges batches with it.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use slalom_exec::sandbox::{Jail, Launch, Process};
use slalom_model::{ExecError, Request};

use crate::Settings;
use crate::protocol::{self, Orders, REPORT_SIZE, RESULTS_SIZE, Report, Results};

/// How often a wait looks at the stop flag.
const POLL: Duration = Duration::from_millis(20);
/// A server that is silent for this long beyond its runs' limits has been stopped by the program.
const PATIENCE: Duration = Duration::from_secs(60);

/// The harness takes the signals and the stacks. Leaks are not findings.
const OPTIONS: &str = "symbolize=0:halt_on_error=0:suppress_equal_pcs=0:print_summary=0:\
    print_legend=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_abort=0:\
    use_sigaltstack=0:detect_leaks=0:detect_odr_violation=0:allocator_may_return_null=1:\
    malloc_context_size=6:quarantine_size_mb=16:allocator_release_to_os_interval_ms=-1";

/// The inspection build, ready to run.
pub struct Runner {
    /// Absent after the program has ended it, until the next batch.
    server: Option<Server>,
    jail: Jail,
    binary: PathBuf,
    options: String,
    stop: Arc<AtomicBool>,
}

struct Server {
    channel: UnixStream,
    _process: Process,
}

impl Runner {
    pub fn start(binary: &Path, settings: &Settings) -> Result<Self, ExecError> {
        let memory = settings.limits.memory;
        // A sanitizer reserves terabytes that it never uses. The server caps what is in use.
        let address_space = if settings.sanitizes { u64::MAX } else { memory };
        let jail = Jail::new(settings.sandbox, address_space)
            .map_err(|error| ExecError::Fault(error.to_string()))?;
        let options = format!("{OPTIONS}:max_allocation_size_mb={}", (memory >> 20).max(1));
        let stop = settings.stop.clone();
        let mut runner = Self { server: None, jail, binary: binary.to_owned(), options, stop };
        if runner.exchange(&Orders::default(), &[])?.is_none() {
            let advice = match settings.sanitizes {
                true => "sanitizers need an unlimited address space (`ulimit -v unlimited`)",
                false => "if its variables are very large, raise --max-memory",
            };
            return Err(ExecError::Fault(format!(
                "the build that confirms findings does not start; {advice}"
            )));
        }
        Ok(runner)
    }

    /// Runs a batch, of which the first input gets a fresh process.
    pub fn run(&mut self, orders: &Orders, requests: &[Request<'_>]) -> Result<Results, ExecError> {
        let lost = Results { runs: 1, stalls: 1, ..Results::default() };
        Ok(self.exchange(orders, requests)?.unwrap_or(lost))
    }

    fn exchange(
        &mut self,
        orders: &Orders,
        requests: &[Request<'_>],
    ) -> Result<Option<Results>, ExecError> {
        let fault =
            |error| ExecError::Fault(format!("cannot run the program for a finding: {error}"));
        let mut server = self.server.take().map_or_else(|| self.spawn(), Ok).map_err(fault)?;
        self.jail.clean_scratch().map_err(fault)?;
        let each = orders
            .time
            .saturating_add(Duration::from_nanos(orders.steps.saturating_mul(orders.step_time)));
        let patience = PATIENCE.saturating_add(each.saturating_mul(16));
        let wait = Wait { stop: &self.stop, deadline: Instant::now().checked_add(patience) };
        match server.exchange(&orders.encode(requests), &wait) {
            Ok(results) => {
                self.server = Some(server);
                Ok(Some(results))
            }
            Err(_) if self.stop.load(Ordering::Relaxed) => Err(ExecError::Interrupted),
            Err(_) => Ok(None),
        }
    }

    fn spawn(&self) -> io::Result<Server> {
        let (channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(POLL))?;
        channel.set_write_timeout(Some(POLL))?;
        let env = ["ASAN_OPTIONS", "UBSAN_OPTIONS"]
            .map(|name| (name.as_ref(), OsStr::new(&self.options)));
        let (binary, descriptor) = (&self.binary, theirs.as_fd());
        let launch = Launch { binary, args: &[], env: &env, descriptor, show_output: false };
        Ok(Server { channel, _process: self.jail.spawn(&launch)? })
    }
}

/// How long to go on with a transfer.
struct Wait<'a> {
    stop: &'a AtomicBool,
    deadline: Option<Instant>,
}

impl Wait<'_> {
    /// Repeats `step`, which is told how many bytes are done, until all are.
    fn transfer(
        &self,
        size: usize,
        mut step: impl FnMut(usize) -> io::Result<usize>,
    ) -> io::Result<()> {
        let mut done = 0;
        while done < size {
            if self.stop.load(Ordering::Relaxed)
                || self.deadline.is_some_and(|end| Instant::now() > end)
            {
                return Err(ErrorKind::TimedOut.into());
            }
            match step(done) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => done += count,
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Server {
    fn exchange(&mut self, message: &[u8], wait: &Wait<'_>) -> io::Result<Results> {
        wait.transfer(message.len(), |done| self.channel.write(&message[done..]))?;
        let mut receive = |size| {
            let mut bytes = vec![0; size];
            wait.transfer(size, |done| self.channel.read(&mut bytes[done..])).map(|()| bytes)
        };
        let (mut results, reports, values) = Results::decode(&receive(RESULTS_SIZE)?);
        results.reports =
            receive(reports)?.chunks(REPORT_SIZE).filter_map(Report::decode).collect();
        results.values = protocol::decode_values(&receive(values)?);
        Ok(results)
    }
}
