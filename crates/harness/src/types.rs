//! What a harness must know about a function and its types.

use crate::names;

/// A C type.
#[derive(Clone, Debug)]
pub struct Type {
    /// Its name in C, with no qualifier of its own.
    pub name: String,
    pub is_const: bool,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Integer(Integer),
    /// Any other scalar, and the expression that reads one.
    Scalar(&'static str),
    /// The enumerators and their values.
    Enum(Vec<(String, i64)>),
    Pointer(Box<Type>),
    Array(Box<Type>, Extent),
    /// An index into [`Function::records`].
    Struct(usize),
    Callback(Box<Callback>),
    /// A `FILE`.
    File,
    /// Why no value can be made, as in "it is a union".
    Unknown(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Integer {
    /// The expression that reads one.
    pub reader: &'static str,
    pub bits: u32,
    pub is_signed: bool,
    /// Whether it is plain `char` or `wchar_t`, of which strings are made.
    pub is_character: bool,
}

/// The stated length of an array.
#[derive(Clone, Debug)]
pub enum Extent {
    Fixed(u64),
    /// The parameters that it is computed from, and whether it is no more than one of them.
    Variable {
        names: Vec<String>,
        is_plain: bool,
    },
    Open,
}

/// The type of a function that is called through a pointer.
#[derive(Clone, Debug)]
pub struct Callback {
    pub result: Type,
    /// The names of the parameters' types.
    pub parameters: Vec<String>,
}

/// A parameter or a member.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub ty: Type,
    /// The type as the source has it.
    pub written: String,
    /// The width of a bit-field.
    pub width: Option<u32>,
    pub uses: Uses,
}

/// What a function's body does with a parameter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    /// It hands it to `strlen` or the like.
    pub as_string: bool,
    /// It indexes it, steps it or hands it to `memcpy` or the like.
    pub as_array: bool,
    /// It reaches members through it.
    pub as_object: bool,
    /// It does no more than test it, and read or write the one scalar that it points at.
    pub as_single: bool,
    /// It hands it, or a function that it calls does, to `fopen` or the like.
    pub as_path: bool,
    /// It is a file's name or an open file, and the file is only written.
    pub as_sink: bool,
    /// It indexes another parameter with it.
    pub as_subscript: bool,
    /// It applies `&` to it.
    pub as_bits: bool,
    /// A bit for each parameter that it compares it with.
    pub compared_with: u64,
}

/// A struct. The members of anonymous structs in it count as its own.
#[derive(Debug, Default)]
pub struct Record {
    pub members: Vec<Slot>,
}

/// A function's definition.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Slot>,
    pub is_variadic: bool,
    /// Whether it is an inline definition, which C emits only after an `extern` declaration.
    pub is_inline_only: bool,
    pub records: Vec<Record>,
}

impl Type {
    pub fn integer(&self) -> Option<Integer> {
        match self.kind {
            Kind::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    /// What a pointer points at.
    pub fn target(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// What a pointer points at, or what an array holds.
    pub fn element(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Pointer(element) | Kind::Array(element, _) => Some(element),
            _ => None,
        }
    }

    /// Whether a block of these is a block of bytes.
    pub fn is_byte(&self) -> bool {
        matches!(self.kind, Kind::Void | Kind::Integer(Integer { bits: 8, .. }))
    }

    pub fn is_character(&self) -> bool {
        self.integer().is_some_and(|integer| integer.is_character)
    }

    /// Whether C has a way to write its name.
    pub fn is_named(&self) -> bool {
        !is_nameless(&self.name)
    }
}

impl Slot {
    /// Whether it seems to point at a terminated string, if no length goes with it.
    pub fn is_string(&self) -> bool {
        let is_text = self.uses.as_string || names::is_text(&self.name);
        self.ty.element().is_some_and(|one| one.is_character() || (one.is_byte() && is_text))
    }

    /// Whether the function compares it with the parameter at this place.
    pub fn is_compared_with(&self, other: usize) -> bool {
        other < 64 && self.uses.compared_with >> other & 1 == 1
    }

    /// The greatest value of an integer, or of the integer that it points at.
    pub fn greatest(&self) -> u64 {
        let Some(integer) = self.ty.target().unwrap_or(&self.ty).integer() else { return u64::MAX };
        let bits = self.width.unwrap_or(integer.bits).saturating_sub(integer.is_signed.into());
        u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
    }
}

/// Whether this is how clang describes a type that has no name.
pub fn is_nameless(name: &str) -> bool {
    name.contains("(unnamed ") || name.contains("(anonymous ")
}

/// Declares `name` to be of the type that is called `ty`.
pub fn declaration(ty: &str, name: &str) -> String {
    match ty.find("(*") {
        Some(place) if !ty.contains("typeof") && ty[place..].starts_with("(*)") => {
            format!("{}{name}{}", &ty[..place + 2], &ty[place + 2..])
        }
        _ if ty.contains(['(', '[']) && !ty.starts_with("__typeof__") => {
            format!("__typeof__({ty}) {name}")
        }
        _ if ty.ends_with('*') => format!("{ty}{name}"),
        _ => format!("{ty} {name}"),
    }
}
