//! The reference, the manual pages and the completions agree with `--help`.

use std::fs;
use std::process::Command;

use crate::support::{Desk, Printed, in_repository};

/// The commands that `--help` lists.
fn commands(desk: &Desk) -> Vec<String> {
    let help = desk.slalom(0, "--help").stdout;
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let entries = list.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = entries.filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

/// The long flags that a command's `--help` lists.
fn flags(desk: &Desk, command: &str) -> Vec<String> {
    let help = desk.slalom(0, &format!("{command} --help")).stdout;
    let entries = help.lines().filter_map(|line| line.get(6..)?.strip_prefix("--"));
    let names = entries.filter_map(|line| line.split([' ', '[']).next());
    names.filter(|name| *name != "help").map(|name| format!("--{name}")).collect()
}

#[test]
fn the_reference_is_up_to_date() {
    let kept = fs::read_to_string(in_repository("docs/reference/commands.md")).unwrap();
    assert!(
        Desk::with("").slalom(0, "manual reference").stdout == kept,
        "the reference is stale; run: cargo run -- manual reference > docs/reference/commands.md"
    );
}

#[test]
fn every_flag_is_in_the_reference_and_on_its_commands_page() {
    let desk = Desk::with("");
    let reference = desk.slalom(0, "manual reference").stdout;
    desk.slalom(0, "manual pages man");
    let commands = commands(&desk);
    assert!(flags(&desk, &commands[0]).contains(&"--max-executions".to_owned()));
    for command in &commands {
        let title = format!("`slalom {command}`\n");
        let section = reference.split("\n## ").find(|part| part.starts_with(&title)).unwrap();
        let page = desk.read(&format!("man/slalom-{command}.1")).replace("\\-", "-");
        for flag in flags(&desk, command) {
            assert!(section.contains(&flag) && page.contains(&flag), "{command} {flag}");
        }
    }
    assert!(desk.read("man/slalom-cc.1").contains(env!("CARGO_PKG_VERSION")));
    assert!(desk.read("man/slalom.1").contains("EXIT STATUS"));
    assert_eq!(desk.names("man").len(), commands.len() + 2);
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let desk = Desk::with("");
    desk.write("slalom.bash", desk.slalom(0, "completions bash").stdout);
    let complete = |words: &str| {
        let script = format!(
            "source slalom.bash; COMP_WORDS=(slalom {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _slalom slalom \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\""
        );
        let bash = Command::new("bash").args(["-c", &script]).current_dir(desk.path("")).output();
        Printed::of(bash.unwrap(), 0).stdout.trim().to_owned()
    };
    assert_eq!(complete("doc"), "doctor");
    assert_eq!(complete("man"), "");
    assert_eq!(complete("client --cor"), "");
    assert_eq!(complete("client --wa"), "--wait");
    assert_eq!(complete("run --max-ex"), "--max-executions");
    assert_eq!(complete("run --strategy cl"), "classic");
}

#[test]
fn other_shells_have_completions_or_are_refused() {
    let desk = Desk::with("");
    desk.slalom(0, "completions zsh").has("#compdef slalom").has("--max-executions");
    desk.slalom(0, "completions fish").has("complete -c slalom").has("-l max-executions");
    desk.slalom(2, "completions csh").has("bash").has("zsh");
}
