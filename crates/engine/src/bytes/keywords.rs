//! Reads, from a run's comparisons, how the keywords go on whose start an input has matched.

use slalom_model::{Event, Program, SiteId, SiteKind};

/// The most events between the comparisons of two neighbouring characters.
const GAP: usize = 12;

/// One operand, or side of a library comparison, and then the other.
pub(super) fn sides(event: &Event, is_left: bool) -> (u64, u64) {
    if is_left { (event.left, event.right) } else { (event.right, event.left) }
}

/// The bytes before the first zero.
pub(super) fn text(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

/// For each keyword that `site` compares `ours` with: how many bytes match, if any do, and the
/// keyword's next ones. There are none at its end.
pub(super) fn sequels(
    program: &Program,
    events: &[Event],
    site: SiteId,
    is_left: bool,
    ours: &[u8],
) -> Vec<(usize, Vec<u8>)> {
    let mut found = Vec::new();
    let theirs = |event: &Event| text(&sides(event, is_left).1.to_le_bytes()).to_vec();
    if program.sites[site as usize].kind == SiteKind::Library {
        let visits = events.iter().filter(|event| event.outcome.site() == site);
        found.extend(visits.map(|event| (event.context as usize, theirs(event))));
    } else {
        // Each character is a visit of the site.
        let (mut matched, mut idle) = (0, 0);
        for event in events {
            let is_visit = event.outcome.site() == site;
            idle = if is_visit { 0 } else { idle + 1 };
            let seen = sides(event, is_left).0 as u8;
            let is_at = |at: usize| ours.get(at).unwrap_or(&0).eq_ignore_ascii_case(&seen);
            if (is_visit && !is_at(matched)) || idle == GAP {
                found.push((std::mem::take(&mut matched), Vec::new()));
            }
            if is_visit && is_at(matched) && event.left == event.right {
                matched += 1;
            } else if is_visit {
                let next = text(&[sides(event, is_left).1 as u8]).to_vec();
                found.push((std::mem::take(&mut matched), next));
            }
        }
        found.push((matched, Vec::new()));
    }
    found.retain(|(matched, _)| (1..=ours.len()).contains(matched));
    found
}

#[cfg(test)]
mod tests {
    use slalom_model::{Location, Outcome, Site};

    use super::*;

    #[test]
    fn each_keyword_that_starts_like_the_input_is_followed() {
        let (location, branches) = (Location::default(), [true; 2]);
        let site = Site { kind: SiteKind::Branch, location, after_xor: false, branches };
        let program = Program { sites: vec![site], ..Program::default() };
        // "in?" against "do", "if", "in" and "int".
        let events =
            [b"id", b"ii", b"nf", b"ii", b"nn", b"ii", b"nn", b"?t"].map(|&[left, right]| {
                let outcome = Outcome::new(0, left == right);
                Event { outcome, context: 0, left: left.into(), right: right.into() }
            });
        let expected = [(1, b"f".to_vec()), (2, Vec::new()), (2, b"t".to_vec())];
        assert_eq!(sequels(&program, &events, 0, true, b"in?"), expected);
    }
}
