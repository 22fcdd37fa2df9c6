//! The XML of one Test-Comp test.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, Event};
use slalom_model::Literal;

use super::error::{Problem, ReadError, quote};
use super::{literal, text};

/// One test that was read.
#[derive(Clone, Debug, PartialEq)]
pub struct TestFile {
    /// Its path within the folder or zip that was read, or else its file name.
    pub name: String,
    /// Its values, in the order in which the program reads them.
    pub values: Vec<Literal>,
}

/// What an XML file holds.
#[derive(Debug, PartialEq)]
pub enum Document {
    /// A test with these values.
    Test(Vec<Literal>),
    /// Something else, with this root element.
    Other(String),
}

/// Reads a test. Entities that a DTD declares are never expanded or fetched.
pub fn parse(bytes: &[u8]) -> Result<Document, Problem> {
    let text = text::decode(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let mut parser = Parser { text, reader: Reader::from_str(text), start: 0 };
    parser.reader.config_mut().expand_empty_elements = true;

    match parser.markup()? {
        Event::Start(root) if root.local_name().as_ref() == "testcase" => {}
        Event::Start(root) => return Ok(Document::Other(root.local_name().as_ref().to_owned())),
        _ => return Err(parser.problem("expected a Test-Comp test, which is a <testcase>")),
    }
    let mut values = Vec::new();
    loop {
        match parser.markup()? {
            Event::Start(tag) if tag.local_name().as_ref() == "input" => {
                values.push(parser.value()?);
            }
            Event::End(_) => break,
            Event::Eof => return Err(parser.problem("the file ends before </testcase>")),
            _ => return Err(parser.unexpected("<input> or </testcase>")),
        }
    }
    match parser.markup()? {
        Event::Eof => Ok(Document::Test(values)),
        _ => Err(parser.unexpected("the end of the file, which holds one test")),
    }
}

/// Reads a file of at most `limit` bytes that must be a test.
pub fn read_test(path: &Path, limit: u64) -> Result<TestFile, ReadError> {
    match parse(&text::read_bytes(path, limit)?).map_err(|problem| problem.in_file(path))? {
        Document::Test(values) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(TestFile { name, values })
        }
        Document::Other(root) => {
            let cause = format!("expected a <testcase>, but its root element is {}", quote(&root));
            Err(ReadError::new(path, cause))
        }
    }
}

/// Whether a file that starts so is meant as a Test-Comp test. Other formats have a `<testcase>` too.
pub fn starts_as_test(text: &str) -> bool {
    text.contains("sosy-lab.org//DTD test-format testcase")
        || text.split_once("<testcase").is_some_and(|(before, after)| {
            let is_root = before.split('<').skip(1).all(|tag| tag.starts_with(['?', '!']));
            is_root && after.contains("<input")
        })
}

struct Parser<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    /// Where the latest event starts.
    start: usize,
}

impl<'a> Parser<'a> {
    /// The next event that is neither a comment nor a declaration.
    fn next(&mut self) -> Result<Event<'a>, Problem> {
        loop {
            self.start = self.reader.buffer_position() as usize;
            match self.reader.read_event() {
                Ok(Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_)) => {}
                Ok(event) => return Ok(event),
                Err(error) => return Err(self.problem(format_args!("bad XML: {error}"))),
            }
        }
    }

    /// The next event that is not white space either.
    fn markup(&mut self) -> Result<Event<'a>, Problem> {
        loop {
            match self.next()? {
                Event::Text(text) if text.trim().is_empty() => {}
                event => return Ok(event),
            }
        }
    }

    /// Reads the rest of an `<input>`.
    fn value(&mut self) -> Result<Literal, Problem> {
        let tag = self.start;
        let mut content = Cow::Borrowed("");
        loop {
            let piece = match self.next()? {
                Event::Text(text) => text.into_inner(),
                Event::CData(text) => text.into_inner(),
                Event::GeneralRef(name) => self.entity(&name)?,
                Event::End(_) => break,
                Event::Eof => return Err(self.problem("the file ends before </input>")),
                _ => return Err(self.unexpected("a value and </input>")),
            };
            content += piece;
        }
        self.start = tag;
        match content.trim() {
            "" => Err(self.problem("this <input> has no value")),
            content => literal::parse(content).map_err(|cause| {
                self.problem(format_args!("cannot read the value {}: {cause}", quote(content)))
            }),
        }
    }

    fn entity(&self, name: &BytesRef<'_>) -> Result<Cow<'a, str>, Problem> {
        match name.resolve_char_ref() {
            Ok(Some(character)) => Ok(character.to_string().into()),
            _ => resolve_xml_entity(name)
                .map(Cow::Borrowed)
                .ok_or_else(|| self.unexpected("a value, or one of XML's own entities")),
        }
    }

    fn unexpected(&self, expected: &str) -> Problem {
        let end = self.reader.buffer_position() as usize;
        let found = quote(self.text.get(self.start..end).unwrap_or_default().trim());
        self.problem(format_args!("found {found}, but expected {expected}"))
    }

    /// A problem on the line where the latest event first has something to see.
    fn problem(&self, cause: impl Display) -> Problem {
        let rest = self.text.get(self.start..).unwrap_or_default().trim_start();
        let before = &self.text[..self.text.len() - rest.len()];
        let before = if rest.is_empty() { before.trim_end() } else { before };
        Problem::new(1 + before.matches('\n').count(), cause)
    }
}
