//! The limits on one execution.

use std::time::Duration;

use clap::{Arg, Args};
use slalom_driver::replay::{MAX_INPUT_BYTES, replay_limits};
use slalom_model::{Fuel, Limits};

use super::units::{self, Scale};

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits on one execution", mut_args(with_search_limit))]
pub struct LimitArgs {
    /// Comparisons and reads that are traced in order
    #[arg(long, required = false, value_name = "N")]
    #[arg(value_parser = Scale::Count.parser(1..=10_000_000))]
    max_trace: u64,
    /// Calls on the stack
    #[arg(long, required = false, value_name = "N")]
    #[arg(value_parser = Scale::Count.parser(1..=10_000_000))]
    max_stack_depth: u64,
    /// Input bytes read
    #[arg(long, required = false, value_name = "SIZE")]
    #[arg(value_parser = Scale::Bytes.parser(1..=MAX_INPUT_BYTES.into()))]
    max_input_bytes: u64,
    /// Comparisons, reads and loop iterations in all
    #[arg(long, required = false, value_name = "N")]
    #[arg(value_parser = Scale::Count.parser(1..=10u64.pow(15)))]
    max_steps: u64,
    /// Memory in use, by all of the program's processes together
    #[arg(long, required = false, value_name = "SIZE")]
    #[arg(value_parser = Scale::Bytes.parser(1 << 20..=1 << 40))]
    max_memory: u64,
    /// Real time; a run that takes longer is a hang
    #[arg(long, required = false, value_name = "TIME", value_parser = units::time)]
    run_timeout: Duration,
}

impl LimitArgs {
    /// The limits. The parsers' ranges make every one fit.
    pub fn get(&self) -> Limits {
        Limits {
            trace: self.max_trace as u32,
            steps: Fuel(self.max_steps),
            stack_depth: self.max_stack_depth as u32,
            input_bytes: self.max_input_bytes as u32,
            memory: self.max_memory,
            time: self.run_timeout,
        }
    }
}

fn with_search_limit(arg: Arg) -> Arg {
    with_default_limit(arg, Limits::default())
}

/// Gives a limit the default that it has for tests that are replayed.
pub fn with_replay_limit(arg: Arg) -> Arg {
    with_default_limit(arg, replay_limits())
}

fn with_default_limit(arg: Arg, limits: Limits) -> Arg {
    let default = match arg.get_id().as_str() {
        "max_trace" => Scale::Count.show(limits.trace.into()),
        "max_stack_depth" => Scale::Count.show(limits.stack_depth.into()),
        "max_input_bytes" => Scale::Bytes.show(limits.input_bytes.into()),
        "max_steps" => Scale::Count.show(limits.steps.0),
        "max_memory" => Scale::Bytes.show(limits.memory),
        "run_timeout" => humantime::format_duration(limits.time).to_string(),
        _ => return arg,
    };
    arg.default_value(default)
}

#[cfg(test)]
mod tests {
    use clap::{Command, FromArgMatches};

    use super::*;

    #[test]
    fn the_default_limits_are_the_models() {
        let matches = LimitArgs::augment_args(Command::new("run")).get_matches_from(["run"]);
        assert_eq!(LimitArgs::from_arg_matches(&matches).unwrap().get(), Limits::default());
    }
}
