//! The reference of every flag, as Markdown.

use clap::{Arg, Command};

const OPENING: &str = "# Reference

Every command and flag. [Usage](usage.md) has the units, the exit codes and what the flags do together.
Each command also takes `-h` or `--help`, and `slalom --version` prints the version.
[`slalom-cc`](../guides/projects.md) takes the arguments of `clang-19`.

<!-- Generated: cargo run -- manual reference > docs/reference/commands.md -->

| Command | What it does |
|---|---|
";

/// The page for a command that has been built.
pub fn markdown(slalom: &Command) -> String {
    let mut page = OPENING.to_owned();
    for command in slalom.get_subcommands() {
        let name = command.get_name();
        page += &format!("| [`slalom {name}`](#slalom-{name}) | {} |\n", cell(&about(command)));
    }
    page.extend(slalom.get_subcommands().map(section));
    page
}

fn section(command: &Command) -> String {
    let usage = usage(command);
    let (name, about) = (command.get_name(), cell(&about(command)));
    let mut text = format!("\n## `slalom {name}`\n\n{about}.\n\n```\n{usage}\n```\n");

    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    let mut args: Vec<_> = shown.collect();
    args.sort_by_key(|arg| !arg.is_positional());
    let mut headings = vec![None];
    for heading in args.iter().map(|arg| arg.get_help_heading()) {
        if !headings.contains(&heading) {
            headings.push(heading);
        }
    }
    for heading in headings {
        let members = args.iter().filter(|arg| arg.get_help_heading() == heading);
        let rows: String = members.map(|arg| row(arg)).collect();
        if !rows.is_empty() {
            let title = heading.unwrap_or("Argument");
            text += &format!("\n| {title} | Default | Meaning |\n|---|---|---|\n{rows}");
        }
    }
    text
}

/// The line that shows how a command is called.
pub fn usage(command: &Command) -> String {
    command.clone().render_usage().to_string().trim_start_matches("Usage: ").to_owned()
}

fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

fn row(arg: &Arg) -> String {
    let help = arg.get_long_help().or(arg.get_help()).map(ToString::to_string).unwrap_or_default();
    // A default that depends on other flags is written in the help.
    let (help, mut default) = match help.strip_suffix(']').and_then(|h| h.split_once("[default: "))
    {
        Some((help, default)) => (help, cell(default)),
        None => (help.as_str(), String::new()),
    };
    let mut meaning = cell(help.trim_end().trim_end_matches('.'));
    if arg.get_action().takes_values() {
        default += &list(arg.get_default_values().iter().map(|value| value.to_string_lossy()));
        let values = arg.get_possible_values();
        let values = values.iter().filter(|value| !value.is_hide_set());
        let values = list(values.map(|value| value.get_name()));
        if !values.is_empty() {
            meaning += &format!(". Values: {values}");
        }
    }
    format!("| `{}` | {default} | {meaning} |\n", spelling(arg).replace('|', "\\|"))
}

fn spelling(arg: &Arg) -> String {
    match (arg.get_short(), arg.get_long()) {
        (Some(short), Some(_)) => format!("-{short}, {arg}"),
        _ if arg.is_last_set() => format!("-- {arg}"),
        _ => arg.to_string(),
    }
}

fn list(values: impl Iterator<Item = impl AsRef<str>>) -> String {
    values.map(|value| format!("`{}`", value.as_ref())).collect::<Vec<_>>().join(", ")
}

/// Text on one line, with nothing outside its code that would end a cell or start a tag.
fn cell(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.to_owned(),
    };
    line.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}
