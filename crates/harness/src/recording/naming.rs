//! Names a test for its last call and for that call's inputs. What it asserts is no part of the name,
//! which therefore stays true when the code changes.

use super::{Recording, Step};

/// The most characters of a value in a name, and of a name before its last part is added.
const MAX_VALUE: usize = 20;
const MAX_NAME: usize = 56;

impl Recording {
    /// The function that the test is about.
    pub fn subject(&self) -> &str {
        self.main_steps().last().map_or("", |step| &step.function)
    }

    /// Names for the test, from the shortest to the most detailed.
    pub fn names(&self) -> Vec<String> {
        let steps = self.main_steps();
        let Some((last, earlier)) = steps.split_last() else { return vec!["nothing".into()] };
        let mut parts = last.case();
        let other = earlier.iter().rfind(|it| it.function != last.function).or(earlier.last());
        parts.extend(other.map(|it| format!("after_{}", word(&it.function))));
        let (mut name, mut names) = (word(&last.function), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            if name.len() > MAX_NAME {
                break;
            }
            name += &format!("_{part}");
            if index > 0 || parts.len() == 1 || last.inputs.len() < 2 {
                names.push(name.clone());
            }
        }
        if names.is_empty() { vec![name] } else { names }
    }

    fn main_steps(&self) -> Vec<&Step> {
        let main: Vec<_> = self.steps.iter().filter(|step| !step.is_incidental).collect();
        if main.is_empty() { self.steps.iter().collect() } else { main }
    }
}

impl Step {
    /// What is special about a call, the most telling first.
    fn case(&self) -> Vec<String> {
        let refusal = self.last.iter().filter_map(|it| it.strip_prefix("FAIL_ALLOCATION("));
        let mut parts: Vec<_> =
            refusal.map(|it| format!("when_allocation_{}_fails", word(it))).collect();
        let named = |(name, it): &(String, String)| Some(format!("{}_{}", word(name), value(it)?));
        parts.extend(self.inputs.iter().filter_map(named));
        let replies = self.stubs.iter().rev().flat_map(|stub| {
            let own = stub.fields.iter().filter(|it| it.is_reply && it.is_shown);
            own.filter_map(|it| Some((&stub.name, value(&it.value)?)))
        });
        let (replies, zeroes): (Vec<_>, Vec<_>) = replies.partition(|it| it.1 != "0");
        let reply = |(stub, value): &(&String, String)| format!("{stub}_gives_{value}");
        let others =
            replies.iter().take(1).map(reply).chain(self.settings.iter().filter_map(named));
        let others = others.chain(replies.iter().skip(1).chain(zeroes.last()).map(reply));
        let words = ["when", "and"].into_iter().zip(others);
        parts.extend(words.map(|(word, part)| format!("{word}_{part}")));
        parts
    }
}

/// A constant as part of a name, if it can be read there.
fn value(text: &str) -> Option<String> {
    let own = match text {
        "\"\"" => "empty".to_owned(),
        "NULL" => "null".to_owned(),
        _ if text.contains(['\\', '(', '&']) => return None,
        _ if let Some(whole) = text.trim_end_matches('f').strip_suffix(".0") => {
            return value(whole);
        }
        _ => word(&text.replacen('-', "minus ", usize::from(!text.starts_with('"')))),
    };
    (1..=MAX_VALUE).contains(&own.len()).then_some(own)
}

fn word(text: &str) -> String {
    let parts = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("_")
}
