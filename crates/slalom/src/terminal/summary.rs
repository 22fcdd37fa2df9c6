//! The few lines that end a run.

use std::fmt::Write;

use slalom_driver::run::{CONTRACTS, Options};
use slalom_driver::summary::{
    Changed, Finding, Functions, Mcdc, Missed, Mutants, Renamed, Shown, StopReason, Summary,
    UnitTests,
};
use slalom_model::Termination;
use slalom_output::text::{counted, printable, quoted};
use slalom_output::{ASIDE, AsideCounts, FINDINGS, SUITE, SUMMARY};

use super::finding::describe_finding;

/// The most crashes and findings that are listed; the summary file has them all.
const LISTED_CRASHES: usize = 5;
const LISTED_FINDINGS: usize = 10;

/// What the run found, and where its files are.
pub fn describe_run(summary: &Summary, options: &Options) -> String {
    let choosing = summary.unit_tests.as_ref().map_or(0.0, |units| units.seconds);
    let seconds = summary.build_seconds + summary.search_seconds + choosing;
    let mut text = String::new();
    for finding in summary.findings.iter().take(LISTED_FINDINGS) {
        text += &(describe_finding(finding) + "\n\n");
    }
    let _ = write!(text, "Stopped after {seconds:.1} s: {}.", reason(summary.stop_reason));
    let mut row = |label: &str, value: String| {
        let _ = write!(text, "\n  {label:<10} {}", printable(&value));
    };
    let replay = |test: &String| options.program.replay_command(&options.out.join(test), &[]);

    if let (Some(coverage), Some(executor)) = (&summary.coverage, &summary.executor) {
        let (covered, total) = (coverage.branches.covered, coverage.branches.total);
        if summary.read_input {
            row("Coverage", branch_share(covered, total));
        } else {
            row("Coverage", format!("{} run without any input", counted(covered, "branch")));
        }
        if let Some(Mcdc { conditions, in_macros }) = coverage.mcdc {
            row("MC/DC", mcdc_share(conditions));
            if in_macros.total > 0 {
                row("", format!("and inside macros, {}", mcdc_share(in_macros)));
            }
        }
        if let Some(Changed { revision, lines, branches, missed }) = &summary.changed {
            let (lines, branches) = (
                format!("{} of {}", lines.covered, counted(lines.total, "line")),
                format!("{} of {}", branches.covered, counted(branches.total, "branch")),
            );
            row("Changed", format!("{branches} and {lines} that differ from {revision}"));
            listed(missed.iter().map(describe_missed).collect()).for_each(|text| row("", text));
        }
        let executions = summary.executions as f64;
        let speed = rounded(executions / summary.search_seconds.max(1e-6));
        row("Executions", format!("{} at {speed}/s, by {}", rounded(executions), executor.name));
    }
    match (options.jobs, summary.most_clients) {
        (1, 0) => {}
        (jobs, 0) => row("Team", counted(jobs, "job")),
        (jobs, most) => {
            row("Team", format!("{}, and up to {}", counted(jobs, "job"), counted(most, "client")))
        }
    }
    if !summary.limits_hit.is_empty() {
        let hits = summary.limits_hit.iter();
        let hits = hits.map(|(limit, &runs)| format!("{limit} ({})", rounded(runs as f64)));
        row("Limits hit", hits.collect::<Vec<_>>().join(", "));
    }
    if let Some(test) = &summary.error_test {
        row("Error", "reach_error is called".into());
        row("", replay(test));
    }

    if !summary.findings.is_empty() {
        row("Findings", tally(&summary.findings));
    }

    if let Some(Functions { total, never_succeeded }) = &summary.functions {
        let succeeded = total - never_succeeded.len();
        row("Functions", format!("{succeeded} of {total} called successfully"));
        let reasons = never_succeeded.iter().map(|it| format!("{}: {}", it.name, it.reason));
        listed(reasons.collect()).for_each(|text| row("", text));
        let (file, broken) = (options.out.join(CONTRACTS), summary.preconditions.len());
        row(
            "Contracts",
            format!(
                "{}, with {} learnt from failures",
                file.display(),
                counted(broken, "precondition")
            ),
        );
        listed(summary.preconditions.iter().map(|it| it.contract.clone()).collect())
            .for_each(|text| row("", text));
    }

    for (index, Renamed { old, new }) in summary.renamed.iter().enumerate() {
        row(if index == 0 { "New ids" } else { "" }, format!("{old} is now {new}"));
    }
    if let count @ 1.. = summary.not_reproduced.len() {
        let (shows, inputs) =
            if count == 1 { ("shows", "input is") } else { ("show", "inputs are") };
        let (count, folder) = (counted(count, "earlier finding"), options.out.join(FINDINGS));
        row(
            "Earlier",
            format!("{count} no longer {shows}; the {inputs} kept in {}", folder.display()),
        );
        for Finding { id, kind, place, .. } in summary.not_reproduced.iter().take(LISTED_FINDINGS) {
            row("", format!("{id}: {kind} at {place}"));
        }
    }

    let mut crashes: Vec<_> = summary.unexplained_crashes().collect();
    crashes.sort_by_key(|crash| crash.termination == Termination::Aborted);
    for crash in crashes.iter().take(LISTED_CRASHES) {
        let place = crash.position.as_ref().map(|position| format!(" after {position}"));
        row("Crash", format!("{}{}", crash.termination, place.unwrap_or_default()));
        if let Some(test) = &crash.test {
            row("", replay(test));
        }
    }
    if crashes.len() > LISTED_CRASHES {
        row("", format!("and {} more, listed in the summary", crashes.len() - LISTED_CRASHES));
    }
    row("Tests", format!("{} in {}", summary.tests, options.out.join(SUITE).display()));
    if let AsideCounts { kept: kept @ 1.., moved, .. } = summary.tests_aside {
        let folder = options.out.join(ASIDE);
        let new = if moved > 0 { format!(" ({moved} just moved)") } else { String::new() };
        row("", format!("{kept} in {}{new}, adding nothing to this program", folder.display()));
    }
    if let Some(UnitTests { tests, mutants, .. }) = &summary.unit_tests {
        let score = mutants.as_ref().map_or(String::new(), mutation_score);
        row("Unit tests", format!("{tests}{score}"));
        row("", format!("slalom export {}", quoted(&options.out)));
    }
    row("Summary", options.out.join(SUMMARY).display().to_string());
    row("Report", format!("slalom report {}", quoted(&options.out)));
    text
}

/// The first of some lines, and then how many more the summary has.
fn listed(mut lines: Vec<String>) -> impl Iterator<Item = String> {
    let more = lines.split_off(lines.len().min(LISTED_CRASHES)).len();
    lines.into_iter().chain((more > 0).then(|| format!("and {more} more, listed in the summary")))
}

fn describe_missed(Missed { file, line, column, direction }: &Missed) -> String {
    match column.zip(*direction) {
        Some((column, direction)) => {
            format!("{file}:{line}:{column}: no test takes the {direction} branch")
        }
        None => format!("{file}:{line}: no test runs this line"),
    }
}

fn mutation_score(Mutants { total, caught, untried, .. }: &Mutants) -> String {
    let share = 1000 * caught / total.max(&1);
    let rest = if *untried > 0 { format!("; {untried} were not tried") } else { String::new() };
    format!(
        ", which catch {caught} of {} ({}.{}%){rest}",
        counted(*total, "mutant"),
        share / 10,
        share % 10
    )
}

fn tally(findings: &[Finding]) -> String {
    let mut text = findings.len().to_string();
    if let known @ 1.. = findings.iter().filter(|finding| finding.known).count() {
        let _ = write!(text, ", of which {known} known");
    }
    if findings.len() > LISTED_FINDINGS {
        let _ = write!(text, "; the first {LISTED_FINDINGS} are above");
    }
    text
}

fn reason(reason: StopReason) -> &'static str {
    match reason {
        StopReason::Time => "the time is up",
        StopReason::Executions => "the executions are used up",
        StopReason::Signal => "interrupted",
        StopReason::Covered => "every branch is covered",
        StopReason::Exhausted => "the search has nothing more to try",
        StopReason::NoInput => "the program read no input",
        StopReason::ErrorReached => "the error is reached",
    }
}

/// A count in few characters: "950", "12.3k", "4.5M".
pub fn rounded(count: f64) -> String {
    match count {
        ..9_999.5 => format!("{count:.0}"),
        ..999_950.0 => format!("{:.1}k", count / 1e3),
        ..999_950_000.0 => format!("{:.1}M", count / 1e6),
        _ => format!("{:.1}G", count / 1e9),
    }
}

/// "3 of 4 branches (75.0%)". The share is rounded down, so that 100% means all.
pub fn branch_share(covered: usize, total: usize) -> String {
    match (1000 * covered).checked_div(total) {
        Some(share) => format!("{covered} of {total} branches ({}.{}%)", share / 10, share % 10),
        None => "no branches in the program".to_owned(),
    }
}

/// "5 of 8 conditions shown (62.5%)", and how many of them no input can change.
fn mcdc_share(Shown { covered, total, unreachable }: Shown) -> String {
    let Some(share) = (1000 * covered).checked_div(total) else {
        return "no conditions to show".to_owned();
    };
    let mut text =
        format!("{covered} of {total} conditions shown ({}.{}%)", share / 10, share % 10);
    if unreachable > 0 {
        let _ = write!(text, "; {unreachable} cannot be reached or measured");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_overstate_coverage() {
        assert_eq!([950.0, 12_340.0, 999_999.0].map(rounded), ["950", "12.3k", "1.0M"]);
        assert_eq!(branch_share(9_999, 10_000), "9999 of 10000 branches (99.9%)");
    }
}
