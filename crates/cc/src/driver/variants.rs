//! One text that serves builds with any sanitizers.
//!
//! `-frewrite-includes` evaluates every `#if`, also one that asks for a sanitizer. So a source is
//! rewritten for each set of sanitizers, and the texts that differ are put in the arms of an `#if`.

use crate::Error;

/// What `__has_feature` calls a sanitizer, and a value of `-fsanitize` that gives it that feature.
const SANITIZERS: [(&str, &str); 4] = [
    ("memory_sanitizer", "memory"),
    ("address_sanitizer", "address"),
    ("leak_sanitizer", "leak"),
    ("undefined_behavior_sanitizer", "null"),
];
/// A text without this, in itself and in its macros, names no sanitizer's feature.
const MENTION: &[u8] = b"_sanitizer";

/// Gives a source's text under these flags.
type Rewrite<'a> = &'a dyn Fn(&[String]) -> Result<Vec<u8>, Error>;

/// A source's texts.
pub struct Variants {
    /// Each text once, and first the one without a sanitizer.
    pub distinct: Vec<Vec<u8>>,
    /// For each of them, the sets of sanitizers that give it. A set has a bit for each sanitizer.
    sets: Vec<Vec<u32>>,
}

impl Variants {
    /// `macros` are the directives that will come before the text.
    pub fn new(macros: &[u8], rewrite: Rewrite<'_>) -> Result<Self, Error> {
        let (mut distinct, mut sets) = (vec![rewrite(&[])?], vec![vec![0]]);
        // Every header of libstdc++ asks about the thread sanitizer, which no build has.
        let mentions = |text: &[u8]| {
            let mut parts = text.windows(MENTION.len()).enumerate();
            parts.any(|(at, part)| part == MENTION && !text[..at].ends_with(b"thread"))
        };
        if !mentions(macros) && !mentions(&distinct[0]) {
            return Ok(Self { distinct, sets });
        }
        for set in 1..1 << SANITIZERS.len() {
            let on: Vec<_> = members(set).filter(|one| one.1).map(|((_, name), _)| name).collect();
            // clang refuses these together.
            if on.contains(&"memory") && (on.contains(&"address") || on.contains(&"leak")) {
                continue;
            }
            let text = variant(&on, rewrite)?;
            match distinct.iter().position(|known| *known == text) {
                Some(index) => sets[index].push(set),
                None => {
                    distinct.push(text);
                    sets.push(vec![set]);
                }
            }
        }
        Ok(Self { distinct, sets })
    }

    /// The text that chooses among them.
    pub fn whole(&self) -> Vec<u8> {
        let is = |&set: &u32| {
            let ask =
                |((feature, _), is_on)| format!("__has_feature({feature}) == {}", u8::from(is_on));
            format!("({})", members(set).map(ask).collect::<Vec<_>>().join(" && "))
        };
        let mut whole = Vec::new();
        for (text, sets) in self.distinct.iter().zip(&self.sets).skip(1) {
            let condition = sets.iter().map(is).collect::<Vec<_>>().join(" || ");
            // The empty line ends a text whose last character is a backslash.
            whole.extend([b"#if ", condition.as_bytes(), b"\n", text, b"\n\n#else\n"].concat());
        }
        whole.extend(&self.distinct[0]);
        whole.extend(b"\n\n#endif\n".repeat(self.distinct.len() - 1));
        whole
    }
}

/// Each sanitizer, and whether it is in `set`.
fn members(set: u32) -> impl Iterator<Item = ((&'static str, &'static str), bool)> {
    SANITIZERS.into_iter().zip((0..).map(move |bit| set >> bit & 1 == 1))
}

/// The text with some sanitizers on. If it has an error, only builds that choose it are to fail.
fn variant(on: &[&str], rewrite: Rewrite<'_>) -> Result<Vec<u8>, Error> {
    // The driver would ask for the sanitizers' runtimes, and refuse some for 32-bit code.
    match rewrite(&["-Xclang".into(), format!("-fsanitize={}", on.join(","))]) {
        Err(Error::Compile(why)) => {
            let why = why.lines().find(|line| line.contains("error:")).unwrap_or_default();
            Ok(format!("#error slalom-cc could not keep this source for this sanitizer: {why:?}\n")
                .into_bytes())
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_source_that_names_no_sanitizer_is_rewritten_once() {
        let calls = Cell::new(0);
        let rewrite = |_: &[String]| {
            calls.set(calls.get() + 1);
            Ok(b"int a;".to_vec())
        };
        assert_eq!(Variants::new(b"", &rewrite).expect("texts").whole(), b"int a;");
        assert_eq!(calls.get(), 1);
    }

    #[test]
    fn only_texts_that_differ_are_kept() {
        let rewrite = |flags: &[String]| match flags.concat().contains("memory") {
            true => Ok(b"with".to_vec()),
            false => Ok(b"memory_sanitizer".to_vec()),
        };
        let variants = Variants::new(b"", &rewrite).expect("texts");
        assert_eq!(variants.distinct, [&b"memory_sanitizer"[..], b"with"]);
        let whole = String::from_utf8(variants.whole()).expect("UTF-8");
        assert!(whole.ends_with("\nwith\n\n#else\nmemory_sanitizer\n\n#endif\n"), "{whole}");
    }
}
