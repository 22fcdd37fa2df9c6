//! The site table while it grows.

use rustc_hash::FxHashMap;
use slalom_model::{Location, Program, Site, SiteId, SiteKind};

use crate::ir::Value;

#[derive(Default)]
pub struct Table {
    pub program: Program,
    files: FxHashMap<String, u32>,
}

impl Table {
    /// Adds a site at the first known source position from `instruction` on in its block.
    pub fn add(&mut self, kind: SiteKind, instruction: Value) -> SiteId {
        let mut onward = std::iter::successors(Some(instruction), |one| one.next());
        let placed = onward.find(|one| one.position().0 != 0);
        let location = placed.map_or_else(Location::default, |one| self.locate(one));
        self.program.sites.push(Site { kind, location, after_xor: false, branches: [false; 2] });
        self.program.sites.len() as SiteId - 1
    }

    pub fn locate(&mut self, instruction: Value) -> Location {
        let (line, column) = instruction.position();
        Location { file: self.file(instruction.file()), line, column }
    }

    pub fn file(&mut self, name: String) -> u32 {
        *self.files.entry(name).or_insert_with_key(|name| {
            self.program.files.push(name.clone());
            self.program.files.len() as u32 - 1
        })
    }
}
