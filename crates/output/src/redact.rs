//! Keeps the values of `-D` and `--env` out of the files that users publish, since one may be a key.

use crate::text::quoted;

/// The flags whose next word is a definition, and the ways to join one to its flag.
const SEPARATE: [&str; 2] = ["-D", "--define-macro"];
const JOINED: [&str; 3] = ["-D=", "-D", "--define-macro="];
/// These hand on the next word, and may stand between a flag and its definition.
const WRAPPERS: [&str; 2] = ["-Xclang", "-Xpreprocessor"];

/// A command of [`quoted`] words, with a shell variable for each macro's value: `-DKEY=1` becomes
/// `-DKEY="${D_KEY?}"`. A shell refuses the command until that is set.
pub fn without_values(command: &str) -> String {
    let mut is_due = false;
    let hide = |spelling: &str| {
        let word = unquoted(spelling);
        if WRAPPERS.contains(&&*word) {
            return spelling.to_owned();
        }
        let list = word.strip_prefix("-Wp,");
        let pieces = list.map_or_else(|| vec![&*word], |list| list.split(',').collect());
        let hidden: Vec<_> = pieces.iter().map(|piece| hide_value(piece, &mut is_due)).collect();
        if hidden.iter().all(Option::is_none) {
            return spelling.to_owned();
        }
        let shown = hidden.into_iter().zip(pieces).map(|(new, old)| new.unwrap_or(quoted(old)));
        list.map(|_| "-Wp".to_owned()).into_iter().chain(shown).collect::<Vec<_>>().join(",")
    };
    words(&without_environment(command)).map(hide).collect::<Vec<_>>().join(" ")
}

/// The same for variables alone: `--env=KEY=1` becomes `--env=KEY="${ENV_KEY?}"`.
pub fn without_environment(command: &str) -> String {
    let mut is_due = false;
    let hide = |spelling: &str| {
        let word = unquoted(spelling);
        let is_separate = std::mem::replace(&mut is_due, word == "--env");
        let definition = if is_separate { Some(&*word) } else { word.strip_prefix("--env=") };
        definition.and_then(|it| as_variable(&word, it, "ENV")).unwrap_or(spelling.to_owned())
    };
    words(command).map(hide).collect::<Vec<_>>().join(" ")
}

/// An argument for a shell, if it has a value to hide. `is_due` says whether a definition is next.
fn hide_value(argument: &str, is_due: &mut bool) -> Option<String> {
    let definition = match std::mem::replace(is_due, SEPARATE.contains(&argument)) {
        true => argument,
        false => JOINED.iter().find_map(|flag| argument.strip_prefix(flag))?,
    };
    as_variable(argument, definition, "D")
}

/// An argument that ends in a `definition`, with a variable in place of that one's value.
fn as_variable(argument: &str, definition: &str, prefix: &str) -> Option<String> {
    let (name, value) = definition.split_once('=').filter(|(_, value)| !value.is_empty())?;
    let name: String =
        name.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
    Some(format!("{}\"${{{prefix}_{name}?}}\"", quoted(&argument[..argument.len() - value.len()])))
}

/// The words of a command, with their quotes.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    command.split(move |c| {
        is_quoted ^= c == '\'' && !is_escaped;
        is_escaped = c == '\\' && !is_quoted;
        c == ' ' && !is_quoted
    })
}

/// The text that [`quoted`] made `spelling` of.
fn unquoted(spelling: &str) -> String {
    let inside = |start| spelling.strip_prefix(start)?.strip_suffix('\'');
    let Some(escaped) = inside("$'") else {
        return inside("'").map_or(spelling.into(), |text| text.replace(r"'\''", "'"));
    };
    let mut parts = escaped.split(r"\x");
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(words: &[&str]) -> String {
        without_values(&words.iter().map(quoted).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_value_is_hidden_in_every_spelling() {
        for value in ["1", "\"it's a -DB=2\"", "a=b\\", "line\nbreak"] {
            for spelling in [
                "-DK=%",
                "-D K=%",
                "-D=K=%",
                "--define-macro=K=%",
                "--define-macro K=%",
                "-Wp,-MD,a.d,-DK=%,-DL",
                "-Wp,-D,K=%",
                "-Wp,-D -Wp,K=%",
                "-Xclang -D -Xclang K=%",
                "-Xpreprocessor -DK=%",
            ] {
                let words: Vec<_> = spelling.split(' ').map(|it| it.replace('%', value)).collect();
                let words: Vec<_> = words.iter().map(String::as_str).chain(["a=1.c"]).collect();
                assert_eq!(shown(&words), spelling.replace('%', "\"${D_K?}\"") + " a=1.c");
            }
        }
        assert_eq!(shown(&["-DF(x)=x"]), "'-DF(x)='\"${D_F?}\"");
    }

    #[test]
    fn the_value_of_a_variable_is_hidden_too() {
        let expected = r#"--env A="${ENV_A?}" --env=B="${ENV_B?}" -DC="${D_C?}""#;
        assert_eq!(shown(&["--env", "A=it's", "--env=B=a=b", "-DC=1"]), expected);
    }

    #[test]
    fn other_words_stay_as_they_are() {
        let words = ["it's -DA=1.c", "-DNDEBUG", "-DEMPTY=", "-D", "B", "-std=c99", "", "\n"];
        assert_eq!(shown(&words), words.map(quoted).join(" "));
    }
}
