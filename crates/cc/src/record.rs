//! What `slalom-cc` keeps in a binary.
//!
//! Each record is an ELF note, since linkers keep those even with `--gc-sections`. The note's type
//! is the format's version, and its content a checksum and then the record.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use flate2::{Compression, Crc};
use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::NoteIterator;
use serde::{Deserialize, Serialize};

use crate::flags;

/// The section that holds the records.
pub const SECTION: &str = ".note.slalom";
/// The owner of the notes. With its zero it needs no padding.
const OWNER: &[u8; 8] = b"Slalom.\0";
const VERSION: u32 = 2;
/// The most bytes in one source with its headers, or in one object.
pub const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    Unit(Unit),
    Object(Object),
    Link(Link),
}

/// One source.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unit {
    /// Where it was. Standard input has no path.
    pub path: OsString,
    /// The name that the compiler was given, and so the value of `__FILE__`.
    pub spelling: String,
    /// The [`checksum`] of that file.
    pub checksum: u32,
    pub flags: Vec<String>,
    /// Those of an unoptimised build, which may need more than the object does.
    pub symbols: Symbols,
    /// The source, with its headers and the command line's macros written into it. Where
    /// sanitizers change it, it has each version in an arm of an `#if`.
    pub text: Packed,
    /// Its sanitizer ignore lists.
    pub ignorelists: Vec<Packed>,
}

impl Unit {
    /// The extension that says which language it is in.
    pub fn extension(&self) -> &'static str {
        let language = self.flags.first().and_then(slalom_tools::Language::of_standard);
        if language == Some(slalom_tools::Language::Cxx) { "cc" } else { "c" }
    }
}

/// The global names of some code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Symbols {
    pub(crate) defined: Vec<String>,
    /// Without the weak ones, for which a linker searches no archive.
    pub(crate) undefined: Vec<String>,
}

/// Linked code that has no C source.
#[derive(Debug, Serialize, Deserialize)]
pub struct Object {
    pub name: String,
    pub bytes: Packed,
}

/// The libraries of one link. All paths are absolute.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Link {
    /// Each archive, and whether it has members that `slalom-cc` did not build.
    pub archives: Vec<(OsString, bool)>,
    /// The name by which each shared library is needed, and its path.
    pub shared: Vec<(OsString, OsString)>,
    /// The values of `-l` that were left to the system's folders.
    pub system: Vec<String>,
    /// The values of `--wrap`.
    pub wrapped: Vec<String>,
}

/// Compressed bytes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packed(Vec<u8>);

impl Packed {
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
        encoder.write_all(bytes)?;
        encoder.finish().map(Self)
    }

    /// The bytes, unless they are damaged or too many.
    pub fn unpack(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let length =
            GzDecoder::new(&self.0[..]).take(MAX_BYTES + 1).read_to_end(&mut bytes).ok()?;
        (length as u64 <= MAX_BYTES).then_some(bytes)
    }
}

pub fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// The content of a section with these records.
pub fn encode(records: &[Record]) -> io::Result<Vec<u8>> {
    let mut section = Vec::new();
    for record in records {
        let body = postcard::to_stdvec(record).map_err(io::Error::other)?;
        let length = u32::try_from(body.len() + 4).map_err(io::Error::other)?;
        section.extend([OWNER.len() as u32, length, VERSION].map(u32::to_le_bytes).as_flattened());
        section.extend(OWNER);
        section.extend(checksum(&body).to_le_bytes());
        section.extend(body);
        section.resize(section.len().next_multiple_of(4), 0);
    }
    Ok(section)
}

/// The records in a section, or what is wrong with them.
pub fn decode(section: &[u8]) -> Result<Vec<Record>, &'static str> {
    const DAMAGED: &str = "what slalom-cc kept in it has been changed";
    let notes = NoteIterator::<FileHeader64<LittleEndian>>::new(LittleEndian, 4, section);
    let mut records = Vec::new();
    for note in notes.map_err(|_| DAMAGED)? {
        let note = note.ok().filter(|note| note.name_bytes() == OWNER).ok_or(DAMAGED)?;
        if note.n_type(LittleEndian) != VERSION {
            return Err("it is from another version of slalom-cc");
        }
        let (sum, body) = note.desc().split_first_chunk().ok_or(DAMAGED)?;
        if u32::from_le_bytes(*sum) != checksum(body) {
            return Err(DAMAGED);
        }
        let record = postcard::from_bytes(body).map_err(|_| DAMAGED)?;
        if !is_allowed(&record) {
            return Err("it asks for a flag or a path that slalom-cc never keeps");
        }
        records.push(record);
    }
    Ok(records)
}

/// Whether a library's name is no path and no flag.
pub fn is_library_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.:".contains(c))
}

fn is_allowed(record: &Record) -> bool {
    let is_absolute = |path: &OsString| path.as_encoded_bytes().starts_with(b"/");
    match record {
        Record::Unit(unit) => unit.flags.iter().all(|flag| flags::is_kept(flag)),
        Record::Object(_) => true,
        Record::Link(link) => {
            link.archives.iter().all(|(path, _)| is_absolute(path))
                && link.shared.iter().all(|(_, path)| is_absolute(path))
                && link.system.iter().all(|name| is_library_name(name))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(flag: &str) -> Record {
        Record::Unit(Unit {
            path: "/a.c".into(),
            spelling: "a.c".into(),
            checksum: 0,
            flags: vec![flag.into()],
            symbols: Symbols::default(),
            text: Packed::new(b"int a;").expect("memory"),
            ignorelists: Vec::new(),
        })
    }

    fn section(record: Record) -> Vec<u8> {
        encode(&[record]).expect("memory")
    }

    #[test]
    fn joined_sections_give_all_records() {
        let joined = [section(unit("-ansi")), section(Record::Link(Link::default()))].concat();
        let records = decode(&joined).expect("records");
        let [Record::Unit(unit), Record::Link(_)] = &records[..] else { panic!("{records:?}") };
        assert_eq!(unit.text.unpack().as_deref(), Some(&b"int a;"[..]));
    }

    #[test]
    fn every_changed_byte_and_every_cut_is_refused() {
        let whole = section(unit("-ansi"));
        for place in 0..whole.len() - 3 {
            let mut changed = whole.clone();
            changed[place] ^= 0x40;
            assert!(decode(&changed).is_err(), "byte {place}");
            assert!(place == 0 || decode(&whole[..place]).is_err(), "{place} bytes");
        }
    }

    #[test]
    fn flags_and_paths_that_are_never_kept_are_refused() {
        let archive = Link { archives: vec![("@words".into(), true)], ..Link::default() };
        let system = Link { system: vec![":../a".into()], ..Link::default() };
        for record in [unit("-fplugin=a.so"), Record::Link(archive), Record::Link(system)] {
            assert!(decode(&section(record)).is_err_and(|why| why.contains("never keeps")));
        }
    }
}
