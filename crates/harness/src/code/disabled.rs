//! Reads the assertions that `NDEBUG` has compiled out. They still say what a function expects.

use clang::Entity;

/// The statement after a function's first assertions, as each line of it that uses a member whose
/// range they bound, with the text of that assertion.
pub fn guarded_lines(definition: Entity<'_>) -> Vec<(u32, String)> {
    let tokens = definition.get_range().map_or(Vec::new(), |range| range.tokenize());
    let words: Vec<_> = tokens.iter().map(|token| token.get_spelling()).collect();
    let (mut start, mut bounds) = (0, Vec::new());
    for statement in words.split_inclusive(|word| word == ";") {
        let opening = statement.windows(2).position(|pair| pair == ["assert", "("]);
        if let Some(condition) = opening.and_then(|at| statement.get(at + 2..statement.len() - 2)) {
            let is_bound =
                |it: &&[String]| it[0] == "->" && ["<", "<=", ">", ">="].contains(&&*it[2]);
            let members = condition.windows(3).filter(is_bound);
            bounds.extend(members.map(|it| (&it[1], condition.concat())));
        } else if !bounds.is_empty() {
            let uses = statement.iter().zip(&tokens[start..]).filter_map(|(word, token)| {
                let (_, text) = bounds.iter().find(|it| it.0 == word)?;
                Some((token.get_location().get_presumed_location().1, text.clone()))
            });
            return uses.collect();
        }
        start += statement.len();
    }
    Vec::new()
}
