//! The table as a page that needs no other file.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quick_xml::escape::escape;
use slalom_output::text::printable;

use super::{COLUMNS, Row, Table};
use crate::folder::log_name;

/// What a link cannot have of a path.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Slalom campaign</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; }
body { margin: 2rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .8rem; text-align: right; border-bottom: 1px solid #8884; }
tr > :nth-child(-n+2) { text-align: left; }
thead th { position: sticky; top: 0; background: Canvas; }
th::first-letter { text-transform: uppercase; }
tbody tr:hover { background: #8882; }
tfoot { font-weight: bold; }
td + td { white-space: nowrap; }
meter { margin-left: .6rem; }
.trouble td:nth-child(2) { color: #d33; font-weight: bold; }
</style>
<h1>Slalom campaign</h1>
"#;

impl Table {
    pub(crate) fn html(&self) -> String {
        let settings = escaped(&self.settings);
        let header = COLUMNS.map(|name| format!("<th>{}</th>", name.replace('_', " "))).concat();
        let rows: String = self.rows.iter().map(task_row).collect();
        let total = cells(&self.total);
        format!(
            "{HEAD}<p>Each task ran with <code>{settings}</code>. The last row has the sums of the \
             tasks that are done, and their mean percentage.</p>\n\
             <table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n{rows}</tbody>\n\
             <tfoot><tr><td>Total</td>{total}</tr></tfoot>\n</table>\n</html>\n"
        )
    }
}

fn task_row(row: &Row) -> String {
    let class = if row[1] == "done" { "" } else { r#" class="trouble""# };
    let (log, name) = (log_name(&row[0]), escaped(&row[0]));
    let address = utf8_percent_encode(&log, ENCODED);
    format!("<tr{class}><td><a href=\"{address}\">{name}</a></td>{}</tr>\n", cells(row))
}

/// The cells after the task's name.
fn cells(row: &Row) -> String {
    let cell = |(text, column): (&String, &str)| match escaped(text) {
        text if column == "percent" && !text.is_empty() => {
            format!(r#"<td>{text}<meter max="100" value="{text}"></meter></td>"#)
        }
        text => format!("<td>{text}</td>"),
    };
    row.iter().zip(COLUMNS).skip(1).map(cell).collect()
}

fn escaped(text: &str) -> String {
    escape(printable(text)).into_owned()
}
