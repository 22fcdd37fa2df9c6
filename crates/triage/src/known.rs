//! The list of accepted findings: an id on each line, and comments after `#`.

use std::collections::{BTreeMap, HashSet};

use crate::{Bug, Finding, Frame};

const ID_LENGTH: usize = 10;

/// The ids of accepted findings.
#[derive(Clone, Debug, Default)]
pub struct Known(HashSet<String>);

impl Known {
    /// Reads a list. The error is the number of a line that is not an id, and what is wrong.
    pub fn parse(bytes: &[u8]) -> Result<Self, (usize, String)> {
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        if text.contains('\0') {
            return Err((1, "this is not plain text; save the file as UTF-8".into()));
        }
        let mut ids = HashSet::new();
        for (index, line) in text.trim_start_matches('\u{feff}').split(['\n', '\r']).enumerate() {
            let id = line.split('#').next().unwrap_or_default().trim();
            if id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                ids.insert(id.to_ascii_lowercase());
            } else if !id.is_empty() {
                let start: String = id.chars().take(40).collect();
                return Err((
                    index + 1,
                    format!(
                        "{start:?} is not a finding's id; put one id of {ID_LENGTH} hexadecimal \
                         digits on each line, and `#` before a comment"
                    ),
                ));
            }
        }
        Ok(Self(ids))
    }

    /// Whether the finding with this id is accepted.
    pub fn has(&self, id: &str) -> bool {
        self.0.contains(id)
    }

    /// The line that accepts a finding.
    pub fn line(finding: &Finding) -> String {
        let Finding { id, kind, place, .. } = finding;
        line(id, kind, place)
    }

    /// Says which of a run's bugs are accepted, and what replaces the ids of the first scheme.
    ///
    /// Such an id still accepts a bug if it can mean no other. One that named a helper, or a file
    /// name that two folders have, would hide bugs that nobody has looked at.
    pub fn review(&self, bugs: &[&Bug]) -> Review {
        let (mut review, mut meanings) = (Review::default(), BTreeMap::<_, Vec<&Bug>>::new());
        for &bug in bugs {
            if self.has(&bug.id) || self.has(&bug.twin_id) {
                review.accepted.insert(bug.id.clone());
            }
            for former in bug.former_ids.iter().filter(|id| self.has(id)) {
                meanings.entry(former).or_default().push(bug);
            }
        }
        for (former, bugs) in meanings {
            let lines: Vec<_> =
                bugs.iter().map(|bug| line(&bug.id, &bug.kind, &bug.place)).collect();
            let advice = match bugs[..] {
                [bug] if bug.origin.helpers == 0 => {
                    review.accepted.insert(bug.id.clone());
                    "replace it with"
                }
                _ => {
                    "it could stand for several bugs, so it accepts none; replace it with those that you accept of"
                }
            };
            review.outdated.push(format!(
                "{former} is an id of an earlier version; {advice}: {}",
                lines.join("; ")
            ));
        }
        review
    }
}

/// What a list says about a run's bugs.
#[derive(Clone, Debug, Default)]
pub struct Review {
    /// The ids of those that it accepts.
    pub accepted: HashSet<String>,
    /// A message for each of its ids that has been replaced.
    pub outdated: Vec<String>,
}

fn line(id: &str, kind: &str, place: &Frame) -> String {
    format!("{id}  # {kind} in {}, {}", place.function, place.file).replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_read_as_editors_save_them() {
        let text = "\u{feff}# ours\r\n\r\n  00FF00ff00\t# why\r\n0123456789";
        let known = Known::parse(text.as_bytes()).expect("the list is good");
        assert!(known.has("00ff00ff00") && known.has("0123456789") && known.0.len() == 2);
    }

    #[test]
    fn a_line_that_is_no_id_is_named() {
        let (line, cause) = Known::parse(b"0123456789\np.c:12\n").expect_err("line 2 is bad");
        assert!(line == 2 && cause.contains("\"p.c:12\""), "{line}: {cause}");
    }
}
