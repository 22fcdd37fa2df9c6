//! A picture of the program's memory, byte by byte.
//!
//! A byte that was never written is as in the executable, or else zero. The picture is only relied
//! on inside a known object, and not once a library may have written to that object. A real load
//! needs none of this: its value is in the log, and a byte keeps its node only if the value agrees.

mod image;

use std::collections::BTreeMap;
use std::ops::Range;

pub use image::Image;
use rustc_hash::FxHashMap;
use slalom_model::formula::{NodeId, Sort};

use crate::tracer::terms::{CONCRETE, Term, Terms};

const PAGE: u64 = 256;
/// A copy or a fill of more bytes than this is not followed.
pub const LARGEST_BLOCK: u64 = 1 << 18;

/// One byte.
#[derive(Clone, Copy)]
struct Cell {
    /// The integer that it is a byte of.
    node: NodeId,
    /// Which byte of it.
    part: u8,
    value: u8,
    /// The time at which it was last written, or zero for never.
    time: u32,
}

const UNWRITTEN: Cell = Cell { node: CONCRETE, part: 0, value: 0, time: 0 };

struct Page {
    cells: [Cell; PAGE as usize],
    changed: u32,
}

/// A variable, or a block of the heap.
#[derive(Clone, Copy)]
struct Object {
    end: u64,
    /// Its bytes from before this time may be stale.
    doubted: u32,
}

pub struct Memory<'a> {
    image: &'a Image,
    pages: FxHashMap<u64, Box<Page>>,
    objects: BTreeMap<u64, Object>,
    /// Goes up with every change.
    pub time: u32,
    /// The number of bytes that have been gone through.
    pub work: u64,
}

/// The `size` addresses from `start` on.
pub fn span(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}

/// The number of bytes that a load or a store of this sort touches.
pub fn size_of(sort: Sort) -> u64 {
    sort.width().div_ceil(8).into()
}

impl<'a> Memory<'a> {
    pub fn new(image: &'a Image) -> Self {
        Self { image, pages: FxHashMap::default(), objects: BTreeMap::new(), time: 1, work: 0 }
    }

    /// The number of bytes in the picture.
    pub fn size(&self) -> u64 {
        self.pages.len() as u64 * PAGE
    }

    /// Starts an object, in place of any that it overlaps.
    pub fn create(&mut self, bytes: Range<u64>) {
        if bytes.is_empty() {
            return;
        }
        while let Some((&start, other)) = self.objects.range(..bytes.end).next_back()
            && other.end > bytes.start
        {
            self.destroy(start);
        }
        self.objects.insert(bytes.start, Object { end: bytes.end, doubted: 0 });
        self.forget(bytes);
    }

    /// Makes these bytes an object, with the contents that they have.
    pub fn extend(&mut self, bytes: Range<u64>) {
        self.objects.insert(bytes.start, Object { end: bytes.end, doubted: 0 });
    }

    /// Ends the object that starts at an address.
    pub fn destroy(&mut self, start: u64) {
        if let Some(object) = self.objects.remove(&start) {
            self.forget(start..object.end);
        }
    }

    fn holder(&self, address: u64) -> Option<(u64, Object)> {
        let (&start, &object) = self.objects.range(..=address).next_back()?;
        (address < object.end).then_some((start, object))
    }

    /// The bytes of the object that an address is in.
    pub fn object(&self, address: u64) -> Option<Range<u64>> {
        self.holder(address).map(|(start, object)| start..object.end)
    }

    /// Says that the object at an address may have been written to.
    pub fn doubt(&mut self, address: u64) {
        if let Some((start, object)) = self.holder(address) {
            self.time += 1;
            self.objects.insert(start, Object { doubted: self.time, ..object });
        }
    }

    /// The numbers of the pages in the picture that hold some of these bytes.
    fn pages_of(&mut self, bytes: &Range<u64>) -> Vec<u64> {
        let numbers = bytes.start / PAGE..bytes.end.div_ceil(PAGE);
        let count = numbers.end - numbers.start;
        self.work += count.min(self.pages.len() as u64);
        if count <= self.pages.len() as u64 {
            numbers.filter(|number| self.pages.contains_key(number)).collect()
        } else {
            self.pages.keys().copied().filter(|number| numbers.contains(number)).collect()
        }
    }

    /// Calls `visit` with each page that holds some of these bytes, and their places in it.
    fn visit(&mut self, bytes: Range<u64>, mut visit: impl FnMut(&mut Page, Range<usize>)) {
        for number in self.pages_of(&bytes) {
            let place = |address: u64| address.saturating_sub(number * PAGE).min(PAGE) as usize;
            let places = place(bytes.start)..place(bytes.end);
            self.work += places.len() as u64 / 16;
            self.pages.entry(number).and_modify(|page| visit(page, places));
        }
    }

    fn forget(&mut self, bytes: Range<u64>) {
        self.time += 1;
        let time = self.time;
        self.visit(bytes, |page, places| {
            page.cells[places].fill(UNWRITTEN);
            page.changed = time;
        });
    }

    /// How many of these bytes depend on input.
    pub fn count_symbolic(&mut self, bytes: Range<u64>) -> usize {
        let mut count = 0;
        self.visit(bytes, |page, places| {
            count += page.cells[places].iter().filter(|cell| cell.node != CONCRETE).count();
        });
        count
    }

    /// Whether these bytes of one object are surely as they were at an earlier time.
    pub fn is_unchanged(&mut self, bytes: Range<u64>, since: u32) -> bool {
        self.holder(bytes.start).is_some_and(|(_, object)| object.doubted <= since)
            && self.pages_of(&bytes).iter().all(|number| self.pages[number].changed <= since)
    }

    fn cell(&self, address: u64) -> Cell {
        let page = self.pages.get(&(address / PAGE));
        page.map_or(UNWRITTEN, |page| page.cells[(address % PAGE) as usize])
    }

    fn put(&mut self, address: u64, cell: Cell) {
        let blank = || Box::new(Page { cells: [UNWRITTEN; PAGE as usize], changed: 0 });
        let page = self.pages.entry(address / PAGE).or_insert_with(blank);
        page.cells[(address % PAGE) as usize] = Cell { time: self.time, ..cell };
        page.changed = self.time;
        self.work += 1;
    }

    /// Some bytes, and whether they can all be relied on.
    fn cells(&mut self, bytes: Range<u64>) -> (Vec<Cell>, bool) {
        self.work += bytes.end - bytes.start;
        let holder = self.holder(bytes.start).filter(|(_, object)| bytes.end <= object.end);
        let oldest = holder.map_or(1, |(_, object)| object.doubted);
        let cell = |address| match self.cell(address) {
            Cell { time: 0, .. } => {
                Cell { value: self.image.byte(address).unwrap_or(0), ..UNWRITTEN }
            }
            cell => cell,
        };
        let cells: Vec<_> = bytes.map(cell).collect();
        let is_sure = cells.iter().all(|cell| cell.time >= oldest);
        (cells, is_sure)
    }

    /// The value that the program has just loaded. There is none if bytes that depended on input
    /// have been overwritten unseen; the picture then gets what was loaded.
    pub fn loaded(&mut self, terms: &mut Terms, address: u64, seen: Term) -> Option<Term> {
        if seen.is_nan() {
            let (cells, _) = self.cells(address..address.checked_add(size_of(seen.sort))?);
            let stored = join(terms, &cells, seen.sort);
            if stored.is_nan() && !stored.is_concrete() {
                return Some(stored);
            }
        }
        let (size, mut is_stale, mut is_lost) = (size_of(seen.sort), false, false);
        let mut cells = seen.bits.to_le_bytes().map(|value| Cell { value, ..UNWRITTEN });
        for (address, cell) in span(address, size).zip(&mut cells) {
            let old = self.cell(address);
            if old.value == cell.value {
                *cell = old;
            } else {
                is_stale |= old.time != 0;
                is_lost |= old.node != CONCRETE;
            }
        }
        self.work += size;
        let value = (!is_lost).then(|| join(terms, &cells[..size as usize], seen.sort));
        if is_stale {
            self.write(terms, address, value.unwrap_or(seen));
        }
        value
    }

    /// What a load would give, if that is known.
    pub fn read(&mut self, terms: &mut Terms, address: u64, sort: Sort) -> Option<Term> {
        let (cells, is_sure) = self.cells(address..address.checked_add(size_of(sort))?);
        is_sure.then(|| join(terms, &cells, sort))
    }

    pub fn write(&mut self, terms: &mut Terms, address: u64, value: Term) {
        let size = size_of(value.sort);
        let Term { bits, node, .. } = terms.resize(value, 8 * size as u8);
        self.time += 1;
        for (address, part) in span(address, size).zip(0..) {
            self.put(address, Cell { node, part, value: (bits >> (8 * part)) as u8, time: 0 });
        }
    }

    /// Sets some bytes to one that has eight bits.
    pub fn fill(&mut self, bytes: Range<u64>, byte: Term) {
        if byte.is(0) && self.image.byte(bytes.start).is_none() {
            self.forget(bytes);
        } else if bytes.end - bytes.start > LARGEST_BLOCK {
            self.doubt(bytes.start);
            self.forget(bytes);
        } else {
            self.time += 1;
            let cell = Cell { node: byte.node, value: byte.bits as u8, ..UNWRITTEN };
            bytes.for_each(|address| self.put(address, cell));
        }
    }

    /// Copies bytes. Returns false if some that depend on input were left behind.
    pub fn copy(&mut self, to: u64, from: Range<u64>) -> bool {
        let size = from.end - from.start;
        if size > LARGEST_BLOCK {
            let is_concrete = self.count_symbolic(from) == 0;
            self.doubt(to);
            self.forget(span(to, size));
            return is_concrete;
        }
        let (cells, is_sure) = self.cells(from);
        self.time += 1;
        span(to, size).zip(cells).for_each(|(address, cell)| self.put(address, cell));
        if !is_sure && size > 0 {
            self.doubt(to);
        }
        true
    }
}

/// The value that some bytes make, the lowest first.
fn join(terms: &mut Terms, cells: &[Cell], sort: Sort) -> Term {
    let follows = |low: &Cell, high: &Cell| {
        low.node == high.node && (low.node == CONCRETE || low.part + 1 == high.part)
    };
    let mut whole = None;
    for run in cells.chunk_by(follows) {
        let width = 8 * run.len() as u8;
        let piece = if run[0].node == CONCRETE {
            let bits = run.iter().rev().fold(0, |bits, cell| bits << 8 | u128::from(cell.value));
            Term::constant(Sort::Bits(width), bits)
        } else {
            terms.extract(terms.get(run[0].node), 8 * run[0].part, width)
        };
        whole = Some(whole.map_or(piece, |low| terms.concat(piece, low)));
    }
    terms.cast(whole.unwrap_or(Term::truth(false)), sort)
}
