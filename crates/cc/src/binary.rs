//! Reads objects, archives, shared libraries and programs.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile, FileHeader};
use object::{Architecture, Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol, elf};
use slalom_model::DataModel;

use crate::Error;
use crate::record::{self, Record, Symbols};

const MAX_FILE_BYTES: u64 = 2 << 30;
const ARCHIVE_MAGICS: [&[u8]; 2] = [&object::archive::MAGIC, &object::archive::THIN_MAGIC];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Object,
    Shared,
    Program,
}

/// One ELF file.
#[derive(Debug)]
pub struct Elf {
    pub kind: Kind,
    pub data_model: DataModel,
    /// There are none unless `slalom-cc` built it.
    pub records: Vec<Record>,
    /// For what has been linked, the dynamic ones.
    pub symbols: Symbols,
    pub soname: Option<OsString>,
    pub needed: Vec<OsString>,
    pub run_path: OsString,
}

/// A file for the linker.
#[derive(Debug)]
pub enum Binary {
    Elf(Elf),
    /// The members' names, and those of them that are ELF files.
    Archive(Vec<(String, Option<Elf>)>),
}

/// Whether `path` is an ELF file or an archive.
pub fn is_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok()
        && (start.starts_with(&elf::ELFMAG) || ARCHIVE_MAGICS.contains(&&start[..]))
}

/// The bytes of an ordinary file that has no more than `limit`.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    } else if metadata.len() > limit {
        return Err(io::Error::other(format!("it has more than {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn damaged(path: &Path, why: impl Display) -> Error {
    Error::File(path.to_owned(), format!("cannot be used: {why}; build it again"))
}

impl Binary {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = |path: &Path| {
            read_file(path, MAX_FILE_BYTES)
                .map_err(|error| Error::File(path.to_owned(), format!("cannot be read: {error}")))
        };
        let bytes = read(path)?;
        if bytes.starts_with(&elf::ELFMAG) {
            return Elf::parse(&bytes, path).map(Self::Elf);
        }
        let broken = |error| damaged(path, format!("it is damaged ({error})"));
        let mut members = Vec::new();
        for member in ArchiveFile::parse(&bytes[..]).map_err(broken)?.members() {
            let member = member.map_err(broken)?;
            let outside;
            let content = if member.is_thin() {
                let folder = path.parent().unwrap_or(path);
                outside = read(&folder.join(OsStr::from_bytes(member.name())))?;
                &outside[..]
            } else {
                member.data(&bytes[..]).map_err(broken)?
            };
            let elf = content.starts_with(&elf::ELFMAG).then(|| Elf::parse(content, path));
            members.push((String::from_utf8_lossy(member.name()).into_owned(), elf.transpose()?));
        }
        Ok(Self::Archive(members))
    }
}

impl Elf {
    /// Reads `bytes`, which come from `path`.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let broken = |error| damaged(path, format!("it is damaged ({error})"));
        let file = object::File::parse(bytes).map_err(broken)?;
        let data_model = match file.architecture() {
            Architecture::X86_64 => DataModel::Lp64,
            Architecture::I386 => DataModel::Ilp32,
            _ => return Err(damaged(path, "it is not for x86-64 or i386")),
        };
        let (kind, symbols) = match file.kind() {
            ObjectKind::Relocatable => (Kind::Object, file.symbols()),
            ObjectKind::Dynamic => (Kind::Shared, file.dynamic_symbols()),
            _ => (Kind::Program, file.dynamic_symbols()),
        };
        let mut elf = Self {
            kind,
            data_model,
            records: Vec::new(),
            symbols: Symbols::default(),
            soname: None,
            needed: Vec::new(),
            run_path: OsString::new(),
        };
        for symbol in symbols.filter(|symbol| symbol.is_global()) {
            let name = String::from_utf8_lossy(symbol.name_bytes().map_err(broken)?);
            // `name@@VERSION` is the definition that plain `name` refers to.
            let name = name.split("@@").next().unwrap_or_default().to_owned();
            if !symbol.is_undefined() {
                elf.symbols.defined.push(name);
            } else if !symbol.is_weak() {
                elf.symbols.undefined.push(name);
            }
        }
        for section in file.sections().filter(|section| section.name() == Ok(record::SECTION)) {
            let records = record::decode(section.data().map_err(broken)?);
            elf.records.extend(records.map_err(|why| damaged(path, why))?);
        }
        match &file {
            object::File::Elf32(file) => elf.read_dynamic(file).map_err(broken)?,
            object::File::Elf64(file) => elf.read_dynamic(file).map_err(broken)?,
            _ => {}
        }
        Ok(elf)
    }

    /// Whether it has any C source.
    pub fn has_sources(&self) -> bool {
        self.records.iter().any(|record| matches!(record, Record::Unit(_)))
    }

    fn read_dynamic<Header: FileHeader<Endian = Endianness>>(
        &mut self,
        file: &ElfFile<'_, Header>,
    ) -> object::Result<()> {
        let (sections, endian, data) = (file.elf_section_table(), file.endian(), file.data());
        let Some((entries, index)) = sections.dynamic(endian, data)? else { return Ok(()) };
        let strings = sections.strings(endian, data, index)?;
        for entry in entries {
            let text = || entry.string(endian, strings).map(|text| OsStr::from_bytes(text).into());
            let is_pie = || entry.val32(endian).is_some_and(|flags| flags & elf::DF_1_PIE != 0);
            match entry.tag32(endian) {
                Some(elf::DT_NEEDED) => self.needed.push(text()?),
                Some(elf::DT_SONAME) => self.soname = Some(text()?),
                Some(elf::DT_RPATH | elf::DT_RUNPATH) => self.run_path = text()?,
                Some(elf::DT_FLAGS_1) if is_pie() => self.kind = Kind::Program,
                _ => {}
            }
        }
        Ok(())
    }
}
