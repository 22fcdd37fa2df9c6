//! Other people's words in a C comment, where they must stay text.

/// A shell command as it can stand in a comment, with the same meaning.
///
/// Its words are quoted, so each `*` and `?` is between single quotes, where `''` adds nothing.
pub fn command_in_comment(command: &str) -> String {
    let mut text = String::new();
    for c in command.chars() {
        if matches!(
            (text.chars().next_back(), c),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            text += "''";
        }
        text.push(c);
    }
    text
}
