//! Finds function bodies in C text by their braces, without a compiler.

use super::sources::lines;

/// The body of a function.
#[derive(Debug, PartialEq, Eq)]
pub struct Body {
    /// The lines of its braces.
    pub first: u32,
    pub last: u32,
    /// Whether it has an `if`, a `switch` or a loop.
    pub decides: bool,
}

#[derive(Default)]
struct Scanner {
    bodies: Vec<Body>,
    open: Option<Body>,
    depth: u32,
    in_comment: bool,
    after_parenthesis: bool,
}

/// The bodies in `text`, in order.
pub fn bodies(text: &str) -> Vec<Body> {
    let mut scanner = Scanner::default();
    let mut in_directive = false;
    for (number, line) in (1..).zip(lines(text)) {
        in_directive |= !scanner.in_comment && line.trim_start().starts_with('#');
        scanner.scan(number, line.as_bytes(), in_directive);
        in_directive &= line.ends_with('\\');
    }
    scanner.bodies
}

impl Scanner {
    fn scan(&mut self, number: u32, line: &[u8], in_directive: bool) {
        let mut rest = line;
        while !rest.is_empty() {
            let length = match rest {
                [b'*', b'/', ..] if self.in_comment => {
                    self.in_comment = false;
                    2
                }
                _ if self.in_comment => 1,
                [b'/', b'*', ..] => {
                    self.in_comment = true;
                    2
                }
                [b'/', b'/', ..] => rest.len(),
                _ => {
                    let token = &rest[..token_length(rest)];
                    if !in_directive && !token[0].is_ascii_whitespace() {
                        self.take(token, number, line.trim_ascii_end() == b"}");
                    }
                    token.len()
                }
            };
            rest = &rest[length..];
        }
    }

    fn take(&mut self, token: &[u8], line: u32, is_alone: bool) {
        match token {
            // An old-style definition has a semicolon before its body, which counts the same.
            b"{" if self.open.is_none() && self.after_parenthesis => {
                self.open = Some(Body { first: line, last: line, decides: false });
                self.depth = 1;
            }
            b"{" => self.depth += 1,
            // Both arms of an `#if` may open a brace, so one alone at the margin closes them all.
            b"}" if self.depth <= 1 || is_alone => {
                self.bodies.extend(self.open.take().map(|body| Body { last: line, ..body }));
                self.depth = 0;
            }
            b"}" => self.depth -= 1,
            b"if" | b"switch" | b"for" | b"while" => {
                self.open.iter_mut().for_each(|body| body.decides = true);
            }
            _ => {}
        }
        self.after_parenthesis = matches!(token, b")" | b";");
    }
}

/// The length of the word, the literal or the one other byte that `text` starts with.
fn token_length(text: &[u8]) -> usize {
    let quote = text[0];
    if quote != b'"' && quote != b'\'' {
        return text.iter().take_while(|&&c| c.is_ascii_alphanumeric() || c == b'_').count().max(1);
    }
    let mut end = 1;
    while end < text.len() && text[end] != quote {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    text.len().min(end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bodies_are_told_from_data_comments_and_macros() {
        let text = r#"struct s { int a; } all[] = {{1}};
#define M(x) { \
  if (x) {
int plain(void) { return '}' + "\"{ if"[0]; /* if {
  */ }
int old(a) int a; {
#if A
  if (a) {
#else
  if (!a) {
#endif
  }
}
"#;
        let expected = [
            Body { first: 4, last: 5, decides: false },
            Body { first: 6, last: 13, decides: true },
        ];
        assert_eq!(bodies(text), expected);
    }
}
