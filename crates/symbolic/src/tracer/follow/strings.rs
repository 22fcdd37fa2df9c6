//! The library functions that compare, search and copy strings.

use slalom_model::formula::{Binary, Relation, Role, Sort};

use super::{Follower, pure};
use crate::tracer::memory::span;
use crate::tracer::terms::{Term, Terms};

const BYTE: Sort = Sort::Bits(8);
/// The most bytes of a string that are followed.
const MAX_LENGTH: u64 = 4096;
/// How many bytes are followed past the one at which the run's own call stopped.
const AHEAD: u64 = 64;

/// Whether a function's result is computed here. None of them writes to memory.
pub fn is_known(name: &str) -> bool {
    matches!(
        name,
        "bcmp"
            | "memchr"
            | "memcmp"
            | "strcasecmp"
            | "strchr"
            | "strcmp"
            | "strlen"
            | "strncasecmp"
            | "strncmp"
            | "strnlen"
    )
}

/// Whether a scan stops at a byte, and what it then gives.
type Exit = (Term, Term);

/// The result of the first exit that is taken, or else `rest`.
fn first_taken(terms: &mut Terms, exits: &[Exit], rest: Term) -> Term {
    exits.iter().rev().fold(rest, |later, &(stops, result)| terms.select(stops, result, later))
}

impl Follower<'_> {
    pub(super) fn string_result(
        &mut self,
        name: &str,
        arguments: &[Term],
        seen: Term,
    ) -> Option<Term> {
        if seen.is_float() || seen.width() < 16 || arguments.iter().any(|one| one.is_float()) {
            return None;
        }
        match (name, arguments) {
            ("strlen", &[text]) => self.length(text, None, seen),
            ("strnlen", &[text, size]) => self.length(text, Some(size), seen),
            ("strchr", &[text, byte]) => self.search(text, byte, None, seen),
            ("memchr", &[text, byte, size]) => self.search(text, byte, Some(size), seen),
            ("strcmp" | "strcasecmp", &[left, right]) => {
                self.order(name, [left, right], None, seen)
            }
            ("bcmp" | "memcmp" | "strncmp" | "strncasecmp", &[left, right, size]) => {
                self.order(name, [left, right], Some(size), seen)
            }
            _ => None,
        }
    }

    /// Lists the exits of a scan of up to `size` bytes. If it is cut short, one must be taken.
    fn scan(
        &mut self,
        size: Option<Term>,
        mut exit_at: impl FnMut(&mut Self, u64) -> Option<Exit>,
    ) -> Option<Vec<Exit>> {
        let size = size.map_or(u64::MAX, |size| self.pin(size));
        let (mut exits, mut end, mut has_stopped) = (Vec::new(), MAX_LENGTH, Term::truth(false));
        for offset in 0..size {
            let Some(exit) = (offset < end).then(|| exit_at(self, offset)).flatten() else {
                (has_stopped.bits == 1).then(|| self.require(Role::Access, has_stopped))?;
                break;
            };
            self.steps_done += 10;
            exits.push(exit);
            has_stopped = self.terms.binary(Binary::Or, has_stopped, exit.0);
            if has_stopped.is(1) {
                break;
            } else if has_stopped.bits == 1 {
                end = end.min(offset + AHEAD);
            }
        }
        Some(exits)
    }

    fn byte(&mut self, text: u64, offset: u64) -> Option<Term> {
        let address = text.checked_add(offset)?;
        self.memory.object(text).filter(|object| object.contains(&address))?;
        self.read(address, BYTE)
    }

    fn length(&mut self, text: Term, size: Option<Term>, like: Term) -> Option<Term> {
        let text = self.pin(text);
        let exits = self.scan(size, |this, offset| {
            let byte = this.byte(text, offset)?;
            Some((this.terms.equals(byte, 0), like.like(offset.into())))
        })?;
        Some(first_taken(&mut self.terms, &exits, like.like(exits.len() as u128)))
    }

    fn search(&mut self, text: Term, wanted: Term, size: Option<Term>, seen: Term) -> Option<Term> {
        let (text, wanted) = (self.pin(text), self.terms.resize(wanted, 8));
        let exits = self.scan(size, |this, offset| {
            let byte = this.byte(text, offset)?;
            let is_found = this.terms.compare(Relation::Equal, byte, wanted);
            let is_end =
                if size.is_some() { Term::truth(false) } else { this.terms.equals(byte, 0) };
            let result =
                this.terms.select(is_found, seen.like((text + offset).into()), seen.like(0));
            Some((this.terms.binary(Binary::Or, is_found, is_end), result))
        })?;
        Some(first_taken(&mut self.terms, &exits, seen.like(0)))
    }

    fn order(
        &mut self,
        name: &str,
        sides: [Term; 2],
        size: Option<Term>,
        seen: Term,
    ) -> Option<Term> {
        let sides = sides.map(|side| self.pin(side));
        let exits = self.scan(size, |this, offset| {
            let bytes = [this.byte(sides[0], offset)?, this.byte(sides[1], offset)?];
            let terms = &mut this.terms;
            let [left, right] = bytes.map(|byte| {
                let byte = if name.contains("case") { pure::to_lower(terms, byte) } else { byte };
                terms.resize(byte, seen.width())
            });
            let is_same = terms.compare(Relation::Equal, left, right);
            let mut stops = terms.not(is_same);
            if name.starts_with("str") {
                let is_end = terms.equals(if left.is_concrete() { left } else { right }, 0);
                stops = terms.binary(Binary::Or, stops, is_end);
            }
            Some((stops, terms.binary(Binary::Sub, left, right)))
        })?;
        let difference = first_taken(&mut self.terms, &exits, seen.like(0));
        let is_match = self.terms.equals(difference, 0);
        if let Some(event) = self.library_event.filter(|_| is_match.bits == u128::from(seen.is(0)))
        {
            self.add_decision(is_match, event);
        }
        if difference.bits == seen.bits {
            return Some(difference);
        }
        // Some versions of these functions give only the sign.
        let is_less = self.terms.compare(Relation::SLess, difference, seen.like(0));
        let sign = self.terms.select(is_less, seen.like(u128::MAX), seen.like(1));
        Some(self.terms.select(is_match, seen.like(0), sign))
    }

    /// The length of a string, which must then stay as it is.
    fn pinned_length(&mut self, text: Term, size: Option<Term>) -> Option<u64> {
        let length = self.length(text, size, Term::constant(Sort::Bits(16), 0))?;
        Some(self.pin(length))
    }

    /// Does `strcpy`, or with a size `strncpy`, if the string is known.
    pub(super) fn copy_string(&mut self, to: Term, from: Term, size: Option<Term>) -> Option<()> {
        let (to, length) = (self.pin(to), self.pinned_length(from, size)?);
        let zeroes = size.map_or(1, |size| (size.bits as u64).saturating_sub(length));
        self.copy(to, from.bits as u64, length);
        self.memory.fill(span(to.saturating_add(length), zeroes), Term::constant(BYTE, 0));
        Some(())
    }

    /// Does the `strdup` that gave `block`.
    pub(super) fn duplicate(&mut self, block: Term, from: Term) {
        match self.pinned_length(from, None) {
            Some(length) => {
                self.memory.create(span(block.bits as u64, length + 1));
                self.copy(block.bits as u64, from.bits as u64, length);
            }
            None => self.hand_over(&[from], false),
        }
    }
}
