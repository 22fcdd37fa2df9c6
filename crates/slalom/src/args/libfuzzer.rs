//! libFuzzer's flags, such as `-max_len=64`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::Command;

use crate::failure::Failure;

/// Those that have a twin: its name, the unit of the value, and the value that asks for the default.
const TWINS: [(&str, &str, &str, &str); 11] = [
    ("max_len", "max-length", "", "0"),
    ("max_total_time", "time", "s", "0"),
    ("runs", "max-executions", "", "-1"),
    ("seed", "seed", "", ""),
    ("dict", "dict", "", ""),
    ("timeout", "run-timeout", "s", "0"),
    ("rss_limit_mb", "max-memory", "M", "0"),
    ("malloc_limit_mb", "max-memory", "M", "0"),
    ("workers", "jobs", "", "0"),
    ("fork", "jobs", "", "0"),
    ("jobs", "jobs", "", "0"),
];

/// Those that are asked for in another way.
const OTHERS: [(&str, &str); 8] = [
    ("merge set_cover_merge merge_control_file", "use `slalom merge PROGRAM CORPUS... --out DIR`"),
    ("artifact_prefix exact_artifact_path", "give --out DIR, and findings go to DIR/findings"),
    ("minimize_crash cleanse_crash", "give the input with --seeds, and its finding is minimised"),
    ("detect_leaks", "give --sanitize address,undefined,no-leak"),
    ("seed_inputs", "give --seeds for each input"),
    ("error_exitcode timeout_exitcode", "give --fail-on-finding"),
    ("print_coverage print_full_coverage dump_coverage", "run `slalom report` afterwards"),
    ("help", "give --help"),
];

/// Those that tune libFuzzer's own search and log.
const NEEDLESS: &str = "close_fd_mask cross_over entropic focus_function handle_abrt handle_fpe \
    handle_segv ignore_crashes ignore_ooms ignore_timeouts keep_seed len_control mutate_depth \
    only_ascii prefer_small print_corpus_stats print_final_stats print_funcs print_pcs \
    reduce_depth reduce_inputs reload report_slow_units shrink shuffle use_cmp use_counters \
    use_memmem use_value_profile verbosity";

/// A command line with Slalom's flags in place of libFuzzer's, and warnings of those without effect.
pub fn translate(
    words: Vec<OsString>,
    cli: &Command,
) -> Result<(Vec<OsString>, Vec<String>), Failure> {
    let command = words.get(1).and_then(|name| cli.find_subcommand(name));
    let has = |long: &str| {
        command.is_some_and(|it| it.get_arguments().any(|it| it.get_long() == Some(long)))
    };
    if !has("max-length") {
        return Ok((words, Vec::new()));
    }
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    let (mut translated, mut warnings) = (Vec::<OsString>::new(), Vec::new());
    for (index, word) in words.iter().enumerate() {
        let is_flag = (1..end).contains(&index) && words[index - 1] != "--arg";
        let Some((name, value)) = split(word).filter(|_| is_flag) else {
            translated.push(word.clone());
            continue;
        };
        let refuse = |advice: &str| {
            Err(Failure::usage(format!("`{}` is libFuzzer's flag: {advice}", word.display())))
        };
        let is_in = |list: &str| list.split_whitespace().any(|known| known == name);
        let twin = TWINS.iter().find(|twin| twin.0 == name);
        let other = OTHERS.iter().find(|(names, _)| is_in(names));
        // Only the search for leaks is on unless it is turned off.
        let usual = if name == "detect_leaks" { "1" } else { "0" };
        match (twin, other) {
            _ if name == "runs" && value == "0" => {
                return refuse("use `slalom replay PROGRAM CORPUS`");
            }
            (Some(&(.., default)), _) if value == default => {}
            (Some(&(_, long, unit, _)), _) if has(long) => {
                let start = format!("--{long}=");
                translated
                    .retain(|it| long == "dict" || !it.as_bytes().starts_with(start.as_bytes()));
                translated.push(OsString::from_iter([start.as_ref(), value, unit.as_ref()]));
            }
            (_, Some(_)) if value == usual => {}
            (_, Some((_, advice))) => return refuse(advice),
            _ if twin.is_some() || is_in(NEEDLESS) => {
                warnings.push(format!("libFuzzer's -{name} has no effect here"));
            }
            _ => translated.push(word.clone()),
        }
    }
    Ok((translated, warnings))
}

/// The two parts of `-name=value`.
fn split(word: &OsStr) -> Option<(&str, &OsStr)> {
    let mut parts = word.as_bytes().strip_prefix(b"-")?.splitn(2, |&byte| byte == b'=');
    Some((str::from_utf8(parts.next()?).ok()?, OsStr::from_bytes(parts.next()?)))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    fn translated(line: &str) -> Result<String, String> {
        let words = format!("slalom {line}").split(' ').map(Into::into).collect();
        let words = translate(words, &Cli::command()).map_err(|it| it.into_exit().1.unwrap())?.0;
        Ok(words[1..].join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn flags_are_translated_dropped_or_explained() {
        let line = "run -max_total_time=5 -len_control=0 -runs=-1 -jobs=8 -workers=2 -lm -Da=1";
        assert_eq!(translated(line).unwrap(), "run --time=5s --jobs=2 -lm -Da=1");
        let others = "run --arg -seed=1 -- -max_len=1";
        assert_eq!(translated(others).unwrap(), others);
        assert!(translated("run -merge=1").unwrap_err().contains("slalom merge"));
    }
}
