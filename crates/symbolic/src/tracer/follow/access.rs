//! Loads and stores, also at addresses that depend on input.

use slalom_model::formula::{Binary, Role, Sort};

use super::{Follower, Stop, Window};
use crate::tracer::memory::{size_of, span};
use crate::tracer::terms::Term;

/// The most entries in a lookup's table.
const MAX_ENTRIES: u64 = 1024;
/// A table in which more bytes than this depend on input has only [`FEW_ENTRIES`].
const MAX_SYMBOLIC_BYTES: usize = 512;
/// Also the most places of a store that are all followed.
const FEW_ENTRIES: u64 = 64;
/// How deeply an address is searched for indices.
const ADDRESS_DEPTH: u8 = 6;

impl Window {
    fn addresses(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |index| self.first + index * self.stride)
    }

    fn bytes(self) -> std::ops::Range<u64> {
        span(self.first, (self.count - 1) * self.stride + size_of(self.sort))
    }

    /// No more than `most` of the places, around the one at `address`.
    fn around(self, address: u64, most: u64) -> Self {
        let count = self.count.min(most);
        let skipped = ((address - self.first) / self.stride).saturating_sub(count / 2);
        Self { first: self.first + skipped.min(self.count - count) * self.stride, count, ..self }
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Follower<'_> {
    pub(super) fn load(&mut self, address: Term, sort: Sort) -> Result<Term, Stop> {
        let seen = self.take_if_real(sort).inspect_err(|&stop| {
            // The run may have died here, for what the address was.
            if stop == Stop::Ended {
                self.pin(address);
            }
        })?;
        let value = match self.look_up(address, sort, seen) {
            Some(value) => value,
            None => {
                let value = match seen {
                    Some(seen) => self.loaded(address.bits as u64, seen),
                    None => self.read(address.bits as u64, sort).ok_or(Stop::Unknown)?,
                };
                self.pin(address);
                value
            }
        };
        Ok(self.terms.assuming(self.guard, true, value))
    }

    fn loaded(&mut self, address: u64, seen: Term) -> Term {
        self.memory.loaded(&mut self.terms, address, seen).unwrap_or_else(|| {
            self.lose();
            seen
        })
    }

    pub(super) fn read(&mut self, address: u64, sort: Sort) -> Option<Term> {
        self.memory.read(&mut self.terms, address, sort)
    }

    pub(super) fn store(&mut self, value: Term, address: Term) -> Result<(), Stop> {
        if self.store_at_index(value, address).is_some() {
            return Ok(());
        }
        let (address, mut stored) = (self.pin(address), value);
        if !self.guard.is_concrete() {
            match self.read(address, value.sort) {
                Some(old) => stored = self.terms.select(self.guard, value, old),
                None if self.is_real() => self.require(Role::Access, self.guard),
                None => return Err(Stop::Unknown),
            }
        }
        self.memory.write(&mut self.terms, address, stored);
        Ok(())
    }

    pub(super) fn copy(&mut self, to: u64, from: u64, size: u64) {
        if !self.memory.copy(to, span(from, size)) {
            self.lose();
        }
    }

    fn look_up(&mut self, address: Term, sort: Sort, seen: Option<Term>) -> Option<Term> {
        let (all, step) = self.places(address, sort)?;
        let mut window = all.around(address.bits as u64, MAX_ENTRIES);
        if self.memory.count_symbolic(window.bytes()) > MAX_SYMBOLIC_BYTES {
            window = window.around(address.bits as u64, FEW_ENTRIES);
        }
        let (table, index) = (self.table(window)?, self.index_in(window, address, step));
        let entry = self.terms.lookup(table, index)?;
        if seen.is_some_and(|seen| !entry.agrees_with(seen)) {
            return None;
        }
        self.keep_inside(window, index);
        Some(entry)
    }

    fn store_at_index(&mut self, value: Term, address: Term) -> Option<()> {
        let (window, step) =
            self.places(address, value.sort).filter(|all| all.0.count <= FEW_ENTRIES)?;
        let (entries, index) = (self.entries(window)?, self.index_in(window, address, step));
        self.keep_inside(window, index);
        for ((address, old), number) in window.addresses().zip(entries).zip(0..) {
            let is_there = self.terms.equals(index, number);
            let is_written = self.terms.binary(Binary::And, self.guard, is_there);
            let new = self.terms.select(is_written, value, old);
            self.memory.write(&mut self.terms, address, new);
        }
        Some(())
    }

    fn keep_inside(&mut self, window: Window, index: Term) {
        let is_inside = self.terms.below(index, window.count.into());
        self.require(Role::Access, is_inside);
    }

    fn entries(&mut self, window: Window) -> Option<Vec<Term>> {
        self.steps_done += 2 * window.count;
        window.addresses().map(|address| self.read(address, window.sort)).collect()
    }

    fn table(&mut self, window: Window) -> Option<u32> {
        if let Some(&(table, made)) = self.tables.get(&window)
            && self.memory.is_unchanged(window.bytes(), made)
        {
            return Some(table);
        }
        let entries = self.entries(window)?;
        let table = self.terms.table(&entries);
        self.tables.insert(window, (table, self.memory.time));
        Some(table)
    }

    /// The places in its object that an address can take, and a term that goes up by one from each
    /// to the next.
    fn places(&mut self, address: Term, sort: Sort) -> Option<(Window, Term)> {
        if address.is_concrete() {
            return None;
        }
        let (here, size) = (address.bits as u64, size_of(sort));
        let object = self.memory.object(here)?;
        let mut indices = Vec::new();
        self.find_indices(address, 1, ADDRESS_DEPTH, &mut indices);
        let stride = indices.iter().fold(0, |all, &(_, factor)| common_divisor(all, factor));
        if stride < size {
            return None;
        }
        let (mut step, mut most) = (address.like(0), 0_u128);
        for (index, factor) in indices {
            let times = u128::from(factor / stride);
            let part = self.terms.with(Binary::Mul, index, times);
            step = self.terms.binary(Binary::Add, step, part);
            most = most.saturating_add(self.terms.most(index).saturating_mul(times));
        }
        let mut before = (here - object.start) / stride;
        let mut after = (object.end - here).checked_sub(size)? / stride;
        if most < address.sort.mask() {
            before = before.min(step.bits as u64);
            after = after.min(most.saturating_sub(step.bits) as u64);
        }
        let window =
            Window { first: here - before * stride, stride, count: before + 1 + after, sort };
        (window.count > 1).then_some((window, step))
    }

    /// Lists terms and their factors, whose sum differs from `term * factor` by a constant.
    fn find_indices(&self, term: Term, factor: u64, depth: u8, found: &mut Vec<(Term, u64)>) {
        let scaled = |(index, times): (Term, Term)| {
            let times = u32::try_from(times.bits).ok().filter(|_| times.is_concrete())?;
            Some((index, factor.checked_mul(times.into())?))
        };
        let sum = self.terms.sides(term, Binary::Add).filter(|_| depth > 0);
        let product = self.terms.sides(term, Binary::Mul).and_then(scaled).filter(|_| depth > 0);
        if let Some((left, right)) = sum {
            self.find_indices(left, factor, depth - 1, found);
            self.find_indices(right, factor, depth - 1, found);
        } else if let Some((index, factor)) = product {
            self.find_indices(index, factor, depth - 1, found);
        } else if !term.is_concrete() {
            found.push((term, factor));
        }
    }

    /// The number of an address among a window's places.
    fn index_in(&mut self, window: Window, address: Term, step: Term) -> Term {
        let number = u128::from((address.bits as u64 - window.first) / window.stride);
        self.terms.with(Binary::Add, step, number.wrapping_sub(step.bits))
    }
}
