//! Writes a recording as the statements of a test.

use slalom_model::{Check, Relation, Statement};

use super::{Assertions, Recording, Step, StubCall};

/// The most calls of stubs in a round that is written as a loop, and the fewest rounds.
const MAX_PERIOD: usize = 8;
const MIN_ROUNDS: usize = 4;

impl Recording {
    /// The statements that make the calls, and assert nothing.
    pub fn listing(&self) -> Vec<String> {
        let text =
            |statement| if let Statement::Plain(text) = statement { Some(text) } else { None };
        self.statements(&Assertions::default()).into_iter().filter_map(text).collect()
    }

    /// Whether any stub is called.
    pub fn has_stubs(&self) -> bool {
        self.steps.iter().any(|step| !step.stubs.is_empty())
    }

    /// The statements of the test. They are written from the last, since a result gets a variable only
    /// if a later one needs that.
    pub fn statements(&self, assertions: &Assertions) -> Vec<Statement> {
        let (mut later, mut blocks) = (String::new(), Vec::new());
        for (index, step) in self.steps.iter().enumerate().rev() {
            let own = step.statements(index, assertions, &later);
            for statement in &own {
                later += &match statement {
                    Statement::Plain(text) => format!("{text}\n"),
                    Statement::Check(it) | Statement::CheckedCall(it) => {
                        format!("{} {}\n", it.actual, it.expected)
                    }
                };
            }
            blocks.push(own);
        }
        blocks.into_iter().rev().flatten().collect()
    }
}

impl Step {
    /// The chosen checks, each after those that say that its pointers are not NULL.
    fn checks(&self, index: usize, assertions: &Assertions) -> Vec<Check> {
        let is_chosen =
            |key| assertions.chosen.contains(&key) && !assertions.unstable.contains(&key);
        let chosen: Vec<_> = self
            .observed(index)
            .filter_map(|(key, it)| is_chosen(key).then_some(&it.check))
            .collect();
        let is_needed = |check: &&Check| match check.relation {
            Relation::Null => {
                let way = format!("{}->", check.actual);
                let says_more =
                    |it: &&Check| it.actual == check.actual && it.relation != Relation::Null;
                chosen.iter().any(|it| it.actual.starts_with(&way))
                    || chosen.contains(check) && !chosen.iter().any(says_more)
            }
            _ => chosen.contains(check),
        };
        self.observations.iter().map(|it| &it.check).filter(is_needed).cloned().collect()
    }

    fn statements(&self, index: usize, assertions: &Assertions, later: &str) -> Vec<Statement> {
        let Self { guard, call, .. } = self;
        let expected: Vec<_> =
            self.stubs.iter().map(|it| it.expectation(index, assertions)).collect();
        let lines =
            self.before.iter().cloned().chain(with_loops(&expected)).chain(self.last.clone());
        let mut all: Vec<_> = lines.map(Statement::Plain).collect();

        let mut checks = self.checks(index, assertions);
        let name = self.result.as_ref().map_or("", |it| &it.1);
        let uses =
            checks.iter().filter(|it| mentions(&it.actual, name) || mentions(&it.expected, name));
        let direct = checks.iter().position(|it| it.actual == name);
        let is_needed = uses.count() > usize::from(direct.is_some()) || mentions(later, name);
        match (self.result.as_ref().filter(|_| is_needed), direct) {
            (Some((variable, _)), _) if guard.is_empty() => {
                all.push(Statement::Plain(format!("{variable} = {call};")));
            }
            (Some((variable, _)), _) => {
                let zero = if variable.contains('*') { "NULL" } else { "{0}" };
                all.push(Statement::Plain(format!(
                    "{variable} = {zero};\n{guard}{name} = {call};"
                )));
            }
            (None, Some(direct)) => {
                let check =
                    Statement::CheckedCall(Check { actual: call.clone(), ..checks.remove(direct) });
                match guard.is_empty() {
                    true => all.push(check),
                    false => all.extend([
                        Statement::Plain(format!("{guard}{{")),
                        check,
                        Statement::Plain("}".into()),
                    ]),
                }
            }
            (None, None) => all.push(Statement::Plain(format!("{guard}{call};"))),
        }
        all.extend(checks.into_iter().map(Statement::Check));
        all
    }
}

impl StubCall {
    fn expectation(&self, index: usize, assertions: &Assertions) -> String {
        let (mut text, mut unchecked) = (format!("EXPECT({}", self.name), String::new());
        for field in &self.fields {
            if assertions.unstable.contains(&self.key(index, field)) {
                unchecked += &format!(" {}", field.name);
            } else if field.is_shown {
                text += &format!(", .{} = {}", field.name, field.value);
            }
        }
        if !unchecked.is_empty() {
            text += &format!(", .unchecked = \"{unchecked} \"");
        }
        text + ");"
    }
}

/// Whether C text has a name as a word, which is no member's and is not in a comment.
fn mentions(text: &str, name: &str) -> bool {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            !before.ends_with(|it| is_word(it) || it == '.' || it == '>')
                && !after.starts_with(is_word)
                && !after.starts_with(" */")
        })
}

/// The statements, with those that repeat in loops.
fn with_loops(mut rest: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    while !rest.is_empty() {
        let rounds =
            |period: usize| rest.chunks(period).take_while(|it| *it == &rest[..period]).count();
        let periods = (1..=MAX_PERIOD.min(rest.len())).map(|period| (period, rounds(period)));
        let (period, count) = periods.into_iter().find(|it| it.1 >= MIN_ROUNDS).unwrap_or((1, 1));
        let head = format!("for (int i = 0; i < {count}; i++)");
        lines.push(match &rest[..period] {
            [only] if count == 1 => only.clone(),
            [only] => format!("{head} {only}"),
            round => format!("{head} {{\n  {}\n}}", round.join("\n  ")),
        });
        rest = &rest[period * count..];
    }
    lines
}
