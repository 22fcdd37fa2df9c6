//! From addresses to the program's functions, lines and their text.

use std::collections::HashMap;
use std::path::Path;

use addr2line::Loader;
use slalom_model::ExecError;

use crate::Frame;
use crate::source::read_lines;

/// A frame, and the line on which its function starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub frame: Frame,
    pub start: u32,
}

impl Place {
    /// Whether the user wrote it, as opposed to the makers of a system header or of `slalom.h`.
    pub fn is_users(&self) -> bool {
        slalom_tools::is_users(&self.frame.file, &self.frame.function)
    }
}

/// The debugging information of one binary.
pub struct Symbols {
    loader: Loader,
    places: HashMap<u32, Vec<Place>>,
    files: HashMap<String, Vec<String>>,
}

impl Symbols {
    pub fn load(binary: &Path) -> Result<Self, ExecError> {
        let loader = Loader::new(binary).map_err(|error| {
            ExecError::Fault(format!("cannot read the program's line tables: {error}"))
        })?;
        Ok(Self { loader, places: HashMap::new(), files: HashMap::new() })
    }

    /// The program's own frames among `addresses`, with the calls that were inlined.
    pub fn stack(&mut self, addresses: &[u32]) -> Vec<Place> {
        let mut stack = Vec::new();
        for &address in addresses {
            let look_up = || places(&self.loader, address.into()).unwrap_or_default();
            stack.extend_from_slice(self.places.entry(address).or_insert_with(look_up));
        }
        stack
    }

    /// The lines of a source file, without the space around them. One that is gone has none.
    pub fn lines(&mut self, file: &str) -> &[String] {
        self.files.entry(file.to_owned()).or_insert_with(|| {
            let lines = read_lines(file.as_ref());
            lines.iter().map(|line| String::from_utf8_lossy(line).trim().to_owned()).collect()
        })
    }
}

fn places(loader: &Loader, address: u64) -> Option<Vec<Place>> {
    let symbol = loader.find_symbol_info(address)?;
    let start = loader.find_location(symbol.address()).ok().flatten().and_then(|first| first.line);
    let (mut frames, mut places) = (loader.find_frames(address).ok()?, Vec::new());
    while let Some(found) = frames.next().ok()? {
        let location = found.location?;
        let mut file = location.file.filter(|file| !file.contains("compiler-rt/lib/"))?;
        while let Some(rest) = file.strip_prefix("./") {
            file = rest;
        }
        let inlined = found.function.as_ref().and_then(|function| function.raw_name().ok());
        // The build adds an ending to each name, after a dot.
        let function = inlined.as_deref().unwrap_or(symbol.name()).split('.').next()?;
        let function = slalom_tools::names::plain_name(function);
        let (line, column) = (location.line.unwrap_or(0), location.column.unwrap_or(0));
        let frame = Frame { file: file.to_owned(), line, column, function };
        places.push(Place { frame, start: start.unwrap_or(0) });
    }
    Some(places)
}
