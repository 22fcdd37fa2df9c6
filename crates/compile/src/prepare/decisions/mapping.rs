//! Reads the decisions out of the coverage mapping that clang leaves in a module.
//!
//! LLVM's "Code Coverage Mapping Format" describes the bytes.

use md5::{Digest, Md5};
use rustc_hash::FxHashMap;
use slalom_model::mcdc::{Condition, SourceSpan};

use crate::ir::{Module, Value};

/// A decision as the mapping has it.
pub struct Mapped {
    /// Where it is in its function's own file, outside all macros.
    pub place: SourceSpan,
    pub is_in_macro: bool,
    /// The index in the function's bitmap after those of its test vectors.
    pub bitmap_end: u64,
    /// In the order of the source.
    pub conditions: Vec<Condition>,
    /// Beside those, the number that clang has given each.
    pub ids: Vec<u64>,
}

/// The mappings of a module's functions.
pub struct Mappings<'m> {
    module: &'m Module,
    /// The file names of each source, by the hash of their bytes.
    files: FxHashMap<u64, Vec<String>>,
}

/// A stretch of a file, or of one use of a macro. Those are the function's numbered *views*.
#[derive(Clone, Copy)]
struct Region {
    view: usize,
    start: (u32, u32),
    end: (u32, u32),
}

/// A condition's region. Its `next` are ids, of which 0 ends the decision.
#[derive(Clone, Copy)]
struct Branch {
    region: Region,
    id: u64,
    next: [u64; 2],
    is_constant: bool,
}

/// A decision's region, and the conditions that are known to be its own.
struct Pending {
    region: Region,
    bitmap_end: u64,
    count: u64,
    branches: Vec<Branch>,
}

/// The regions of one function that matter here.
#[derive(Default)]
struct Regions {
    /// The index of each view's file.
    files: Vec<usize>,
    /// The region that each view but the first is expanded from.
    parents: FxHashMap<usize, Region>,
    decisions: Vec<Pending>,
    branches: Vec<Branch>,
}

impl<'m> Mappings<'m> {
    pub fn new(module: &'m Module) -> Self {
        let is_list = |one: &Value| one.name().starts_with("__llvm_coverage_mapping");
        let lists = module.variables().into_iter().filter(is_list).filter_map(|list| {
            let bytes = list.initializer()?.operands().nth(1)?.bytes()?;
            Some((hash(&bytes), file_names(&mut Reader(&bytes))?))
        });
        Self { module, files: lists.collect() }
    }

    /// The decisions of the function that has this name in profiles. `None` if its mapping makes
    /// no sense.
    pub fn decisions(&self, name: &[u8]) -> Option<Vec<Mapped>> {
        let Some(record) = self.module.variable(&format!("__covrec_{:X}u", hash(name))) else {
            return Some(Vec::new());
        };
        let [_, _, _, files, bytes] = record.initializer()?.operands().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let files = self.files.get(&files.integer()?)?;
        let mut regions = Regions::read(&mut Reader(&bytes.bytes()?))?;
        regions.assign_branches();
        let whole = regions.decisions.iter().filter(|it| it.branches.len() as u64 == it.count);
        whole.map(|decision| regions.finish(decision, files)).collect()
    }
}

impl Regions {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        const EXPANSION: u64 = 0b100;
        const BRANCH: u64 = 4 << 3;
        const DECISION: u64 = 5 << 3;
        const CONDITION: u64 = 6 << 3;
        let mut regions = Self::default();
        for _ in 0..reader.number()? {
            regions.files.push(reader.number()? as usize);
        }
        for _expression in 0..reader.number()? {
            reader.numbers::<2>()?;
        }
        for view in 0..regions.files.len() {
            let mut line = 0;
            for _ in 0..reader.number()? {
                match reader.number()? {
                    DECISION => {
                        let [bitmap_end, count] = reader.numbers()?;
                        let (region, branches) = (reader.region(view, &mut line)?, Vec::new());
                        regions.decisions.push(Pending { region, bitmap_end, count, branches });
                    }
                    CONDITION => {
                        let [trues, falses, id, on_true, on_false] = reader.numbers()?;
                        regions.branches.push(Branch {
                            region: reader.region(view, &mut line)?,
                            id,
                            next: [on_false, on_true],
                            // It has no counters.
                            is_constant: trues == 0 && falses == 0,
                        });
                    }
                    BRANCH => _ = (reader.numbers::<2>()?, reader.region(view, &mut line)?),
                    header if header & 0b111 == EXPANSION => {
                        let region = reader.region(view, &mut line)?;
                        regions.parents.insert((header >> 3) as usize, region);
                    }
                    _ => _ = reader.region(view, &mut line)?,
                }
            }
        }
        Some(regions)
    }

    /// A region, and then the uses of macros that it has come from.
    fn outwards(&self, region: Region) -> impl Iterator<Item = Region> {
        std::iter::successors(Some(region), |inner| self.parents.get(&inner.view).copied())
            .take(self.files.len())
    }

    /// Gives each condition to the first decision around it that has none with its id.
    fn assign_branches(&mut self) {
        for branch in std::mem::take(&mut self.branches) {
            let is_own = |Pending { region, count, branches, .. }: &Pending| {
                let is_inside = |it: Region| {
                    it.view == region.view && region.start <= it.start && it.end <= region.end
                };
                branch.id <= *count
                    && self.outwards(branch.region).any(is_inside)
                    && branches.iter().all(|other| other.id != branch.id)
            };
            if let Some(index) = self.decisions.iter().position(is_own) {
                self.decisions[index].branches.push(branch);
            }
        }
    }

    fn finish(&self, decision: &Pending, files: &[String]) -> Option<Mapped> {
        let span = |Region { view, start, end }| {
            Some(SourceSpan { file: files.get(*self.files.get(view)?)?.clone(), start, end })
        };
        let branches = in_source_order(&decision.branches)?;
        let indices: FxHashMap<_, _> = branches.iter().map(|it| it.id).zip(0..).collect();
        let condition = |branch: &Branch| {
            let next = |value: usize| {
                indices.get(&branch.next[value]).copied().unwrap_or(branches.len() + value)
            };
            Some(Condition {
                span: span(branch.region)?,
                next: [next(0), next(1)],
                is_constant: branch.is_constant,
                ..Condition::default()
            })
        };
        Some(Mapped {
            place: span(self.outwards(decision.region).last()?)?,
            is_in_macro: self.parents.contains_key(&decision.region.view),
            bitmap_end: decision.bitmap_end,
            conditions: branches.iter().map(condition).collect::<Option<_>>()?,
            ids: branches.iter().map(|it| it.id).collect(),
        })
    }
}

/// Sorts a decision's conditions so that each comes after all that can lead to it.
fn in_source_order(branches: &[Branch]) -> Option<Vec<Branch>> {
    let (mut left, mut sorted) = (branches.to_vec(), Vec::new());
    let mut ways_in = FxHashMap::<u64, usize>::default();
    left.iter().flat_map(|it| it.next).for_each(|id| *ways_in.entry(id).or_default() += 1);
    while !left.is_empty() {
        let is_next = |it: &Branch| ways_in.get(&it.id).is_none_or(|&ways| ways == 0);
        let branch = left.remove(left.iter().position(is_next)?);
        branch.next.iter().for_each(|&id| _ = ways_in.entry(id).and_modify(|ways| *ways -= 1));
        sorted.push(branch);
    }
    Some(sorted)
}

/// A list of file names that is not compressed.
fn file_names(reader: &mut Reader<'_>) -> Option<Vec<String>> {
    let [count, _size, 0] = reader.numbers()? else { return None };
    let name = |_| {
        let length = reader.number()? as usize;
        Some(String::from_utf8_lossy(reader.0.split_off(..length)?).into_owned())
    };
    (0..count).map(name).collect()
}

/// The hash by which a mapping refers to a name or a list.
fn hash(bytes: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(bytes).into()) as u64
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    /// An unsigned LEB128.
    fn number(&mut self) -> Option<u64> {
        let length = self.0.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        let bytes = self.0.split_off(..length)?.iter().rev();
        Some(bytes.fold(0, |high, byte| high << 7 | u64::from(byte & 0x7f)))
    }

    fn numbers<const N: usize>(&mut self) -> Option<[u64; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Some(numbers)
    }

    /// A region's bounds. Its first `line` is counted from that of the view's previous region.
    fn region(&mut self, view: usize, line: &mut u32) -> Option<Region> {
        let [down, first, lines, last] = self.numbers()?.map(|number| number as u32);
        *line = line.wrapping_add(down);
        Some(Region { view, start: (*line, first), end: (line.wrapping_add(lines), last) })
    }
}
