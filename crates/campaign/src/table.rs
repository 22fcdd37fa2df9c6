//! The campaign's table. It has nothing that depends on when or where the tasks ran.

mod html;

use slalom_output::text::printable;

use crate::Plan;
use crate::outcome::{State, Stats};

const COLUMNS: [&str; 9] = [
    "task",
    "status",
    "covered",
    "branches",
    "percent",
    "tests",
    "error_reached",
    "findings",
    "executions",
];
/// The first columns are words, and the others numbers.
const WORDS: usize = 2;

type Row = [String; COLUMNS.len()];

/// One row for each task, and their total.
pub struct Table {
    /// The flags of each run.
    settings: String,
    rows: Vec<Row>,
    total: Row,
}

impl Table {
    pub(crate) fn new(plan: &Plan, states: &[State]) -> Self {
        let rows = plan.tasks.iter().zip(states).map(|(name, state)| match state.stats() {
            Some(stats) => row(name, state.name(), &[stats]),
            None => row(name, state.name(), &[]),
        });
        let done: Vec<_> = states.iter().filter_map(|state| state.stats()).collect();
        let total = row("total", &format!("{} of {} done", done.len(), states.len()), &done);
        Self { settings: plan.settings.words().join(" "), rows: rows.collect(), total }
    }

    fn lines(&self) -> impl Iterator<Item = Row> {
        let rows = self.rows.iter().chain([&self.total]).cloned();
        [COLUMNS.map(String::from)].into_iter().chain(rows)
    }

    /// The table in aligned columns.
    pub fn text(&self) -> String {
        let shown = |cell: String| if cell.is_empty() { "-".into() } else { printable(&cell) };
        let lines: Vec<_> = self.lines().map(|row| row.map(shown)).collect();
        let widths: [usize; COLUMNS.len()] = std::array::from_fn(|column| {
            lines.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        let line = |row: &Row| {
            let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
                if column < WORDS { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            });
            cells.collect::<Vec<_>>().join("  ") + "\n"
        };
        lines.iter().map(line).collect()
    }

    pub(crate) fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for mut row in self.lines() {
            // A spreadsheet would take such a name for a formula.
            if row[0].starts_with(['=', '+', '-', '@', '\t', '\r']) {
                row[0].insert_str(0, "./");
            }
            // Rows of one length go to memory, which cannot fail.
            let _ = writer.write_record(&row);
        }
        writer.into_inner().unwrap_or_default()
    }
}

/// The sums of `tasks`, and the mean of their shares. It is rounded down, so that 100 means all.
fn row(name: &str, status: &str, tasks: &[Stats]) -> Row {
    let sum = |figure: fn(&Stats) -> u64| match tasks {
        [] => String::new(),
        _ => tasks.iter().map(|task| u128::from(figure(task))).sum::<u128>().to_string(),
    };
    let share = |task: &Stats| {
        (u128::from(task.covered) * 10u128.pow(12)).checked_div(task.branches.into())
    };
    let shares: Vec<_> = tasks.iter().filter_map(share).collect();
    // Adding one to each share makes up for what its division dropped.
    let mean = shares.iter().map(|share| share + 1).sum::<u128>().checked_div(shares.len() as u128);
    let mean = mean.map(|mean| mean / 10u128.pow(9));
    [
        name.into(),
        status.into(),
        sum(|task| task.covered),
        sum(|task| task.branches),
        mean.map(|mean| format!("{}.{}", mean / 10, mean % 10)).unwrap_or_default(),
        sum(|task| task.tests),
        sum(|task| task.error_reached.into()),
        sum(|task| task.findings),
        sum(|task| task.executions),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;
    use crate::outcome::Outcome;

    fn table() -> Table {
        let tasks = ["/t/=a,\"b\".c", "/t/<i>#\n.c", "/t/c.c", "/t/d/e.yml"].map(Into::into);
        let done = |covered, branches| {
            let stats = Stats { covered, branches, tests: 2, ..Stats::default() };
            State::Ended(Outcome::Done(Stats { error_reached: covered == 1, ..stats }))
        };
        let states = [done(1, 3), done(4, 6), done(0, 0), State::Ended(Outcome::BuildError)];
        Table::new(&Plan::new(&tasks, Settings::default()).unwrap(), &states)
    }

    #[test]
    fn the_total_has_sums_and_the_mean_of_the_tasks_with_branches() {
        let expected =
            "task,status,covered,branches,percent,tests,error_reached,findings,executions
\"./=a,\"\"b\"\".c\",done,1,3,33.3,2,1,0,0
\"<i>#\n.c\",done,4,6,66.6,2,0,0,0
c.c,done,0,0,,2,0,0,0
d/e.yml,build_error,,,,,,,
total,3 of 4 done,5,9,50.0,6,1,0,0
";
        assert_eq!(String::from_utf8(table().csv()).unwrap(), expected);
    }

    #[test]
    fn names_break_neither_the_text_nor_the_page() {
        let (text, html) = (table().text(), table().html());
        let widths: Vec<_> = text.lines().map(str::len).collect();
        assert_eq!(widths, [widths[0]; 6]);
        assert!(html.contains(r#"<a href="tasks/%3Ci%3E%23%0A.c/log.txt">&lt;i&gt;#\n.c</a>"#));
    }
}
