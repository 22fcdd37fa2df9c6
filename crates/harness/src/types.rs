//! What a harness must know about a function and its types.

use crate::formula::Formula;
use crate::names;

/// A C type.
#[derive(Clone, Debug)]
pub struct Type {
    /// Its name in C, with no qualifier of its own.
    pub name: String,
    pub is_const: bool,
    pub kind: Kind,
    /// In bytes, or 0 if it has none.
    pub size: u64,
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
    /// A struct or a union, by its number among the records.
    Struct(usize),
    /// One whose members are not known, by its tag.
    Opaque(String),
    /// A `jmp_buf`.
    Jump,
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
    /// Each type, and how it is written.
    pub parameters: Vec<(Type, String)>,
    /// Their names, as far as a declaration has them.
    pub names: Vec<Option<String>>,
    pub is_variadic: bool,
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
    /// A member's place in its struct in bits, and the name by which all sources know it.
    pub offset: u64,
    pub key: String,
    /// What it gets, if that is not for its type and its name to say.
    pub given: Option<Given>,
    /// How many elements it points at, if a contract says so.
    pub stated: Option<Stated>,
    /// Whether it is sometimes NULL.
    pub is_optional: bool,
}

/// A value that no guess is made about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Given {
    /// This expression.
    Fixed(String),
    /// An integer from the first to the second.
    Range(i64, i64),
    /// An open file, or a socket, with searched bytes.
    Descriptor { is_socket: bool },
    /// An object of the type with this number.
    Object(usize, Role),
}

/// What a call does with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It stores a new or a borrowed one through the parameter.
    Makes(Ownership),
    /// It makes one in the caller's memory.
    Initialises,
    /// It sets the caller's memory up, and leaves no object in it.
    Borrows,
    Reads,
    Changes,
    /// The object then belongs to another.
    Takes,
    /// Something then refers to the object, which must stay as it is.
    Shares,
    /// The call, which is about another object, may destroy it.
    Ends,
    /// The library then holds on to the object.
    Pins,
    /// It is a part of the call's first object.
    Part,
    Destroys,
    /// The object that is destroyed was made from it.
    Owner,
}

/// Whose an object is that a call gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Borrowed,
    /// The caller's, to be destroyed before the call's other objects.
    Owned,
    /// The caller's, to be destroyed at any time.
    Independent,
}

/// How many elements a block has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stated {
    /// As many as other parameters say.
    Formula(Formula),
    /// More than any of them says.
    Unknown,
}

/// The results by which a function says that it has succeeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Success {
    #[default]
    Any,
    Equal(i64),
    NotZero,
    NotNegative,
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
    /// The largest constant factor in the function, if this is an array.
    pub stride: u64,
    /// It adds it to something, and subtracts it from nothing.
    pub as_addend: bool,
    /// What it and the functions that it calls do with the value.
    pub fate: Fate,
}

/// A set of things that happen to a parameter's value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fate(u32);

impl Fate {
    /// A pointer is compared with NULL, or a number with anything.
    pub const TESTED: Self = Self(1);
    pub const FOLLOWED: Self = Self(1 << 1);
    /// Something is stored through it.
    pub const WRITTEN: Self = Self(1 << 2);
    /// All that it points at is set by `memset`.
    pub const CLEARED: Self = Self(1 << 3);
    pub const FREED: Self = Self(1 << 4);
    /// It, or a copy of the struct that it points at, outlives the call.
    pub const STORED: Self = Self(1 << 5);
    /// It does so in a global variable.
    pub const REGISTERED: Self = Self(1 << 6);
    pub const PASSED_ON: Self = Self(1 << 7);
    /// It goes to a function that is named like an initialiser, or like a destructor.
    pub const INITIALISED: Self = Self(1 << 8);
    pub const ENDED: Self = Self(1 << 9);
    pub const DESCRIPTOR: Self = Self(1 << 10);
    pub const SOCKET: Self = Self(1 << 11);
    /// What it points at may be read.
    pub const LOADED: Self = Self(1 << 12);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// A struct, or a union with the one member that it is made by. The members of anonymous structs
/// in it count as its own.
#[derive(Debug, Default)]
pub struct Record {
    pub members: Vec<Slot>,
    /// Whether a system header defines it.
    pub is_system: bool,
    /// Whether any header does.
    pub is_in_header: bool,
    /// Whether only the library's own functions can make one.
    pub is_object: bool,
}

/// A function that a harness can call.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Slot>,
    pub is_variadic: bool,
    /// Whether it is an inline definition, which C emits only after an `extern` declaration.
    pub is_inline_only: bool,
    /// Whether a macro has the same name.
    pub is_macro: bool,
    pub is_deprecated: bool,
    pub result: Type,
    pub success: Success,
    /// The type of the object that it returns, and whose that is.
    pub gives: Option<(usize, Ownership)>,
    /// The destructor of the objects that it makes, and the one whose objects alone it takes.
    pub destructor: Option<String>,
    pub family: Option<String>,
    /// If it is no function but sets members of its first parameter, their names. The other
    /// parameters are their values.
    pub members: Vec<String>,
    /// The functions of which one must have succeeded before it is called.
    pub after: Vec<String>,
    /// Whether the user has named it with `--function`.
    pub is_named: bool,
}

impl Function {
    /// One of which nothing else is known.
    pub fn new(name: String, parameters: Vec<Slot>, result: Type) -> Self {
        Self {
            name,
            parameters,
            result,
            success: Success::Any,
            members: Vec::new(),
            gives: None,
            destructor: None,
            family: None,
            after: Vec::new(),
            is_variadic: false,
            is_inline_only: false,
            is_macro: false,
            is_deprecated: false,
            is_named: false,
        }
    }

    /// The number by which an input names it. It outlasts changes of the library.
    pub fn id(&self) -> u32 {
        id_of(&self.name)
    }

    /// Each parameter that is an object, with its place, its type and its role.
    pub fn objects(&self) -> impl Iterator<Item = (usize, usize, Role)> + Clone {
        self.parameters.iter().enumerate().filter_map(|(place, slot)| match slot.given {
            Some(Given::Object(ty, role)) => Some((place, ty, role)),
            _ => None,
        })
    }

    /// The types of the objects that it needs.
    pub fn needs(&self) -> impl Iterator<Item = usize> + Clone {
        self.objects().filter(|(.., role)| role.is_picked()).map(|(_, ty, _)| ty)
    }

    /// The types of the objects that it gives, and whose they are.
    pub fn products(&self) -> impl Iterator<Item = (usize, Ownership)> {
        let through_parameters = self.objects().filter_map(|(_, ty, role)| match role {
            Role::Makes(ownership) => Some((ty, ownership)),
            Role::Initialises => Some((ty, Ownership::Owned)),
            _ => None,
        });
        self.gives.into_iter().chain(through_parameters)
    }

    /// The lines that give an inline function a definition, unless a source has one.
    pub fn external_definition(&self) -> Option<String> {
        let name = &self.name;
        self.is_inline_only
            .then(|| format!("#pragma weak {name}\nextern __typeof__({name}) {name};"))
    }

    pub fn is_destructor(&self) -> bool {
        self.objects().any(|(.., role)| role == Role::Destroys)
    }
}

/// FNV-1a, made unlike any small number and any fill byte.
pub fn id_of(name: &str) -> u32 {
    let hash = name
        .bytes()
        .fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    hash & 0x3fff_ffbf | 0x4000_0000
}

impl Role {
    /// Whether the call takes an object that is there already.
    pub fn is_picked(self) -> bool {
        !matches!(self, Self::Makes(_) | Self::Initialises | Self::Borrows)
    }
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

    pub fn callback(&self) -> Option<&Callback> {
        match &self.target()?.kind {
            Kind::Callback(callback) => Some(callback),
            _ => None,
        }
    }

    /// Whether a value of it has a pointer in it.
    pub fn has_pointer(&self, records: &[Record]) -> bool {
        match &self.kind {
            Kind::Pointer(_) => true,
            Kind::Array(element, _) => element.has_pointer(records),
            Kind::Struct(number) => {
                records[*number].members.iter().any(|it| it.ty.has_pointer(records))
            }
            _ => false,
        }
    }

    /// Whether C has a way to write its name.
    pub fn is_named(&self) -> bool {
        !is_nameless(&self.name)
    }
}

impl Record {
    /// Whether tests may look at its members. Those of an object are private unless a header has them.
    pub fn is_public(&self) -> bool {
        self.is_in_header || !self.is_object
    }
}

impl Slot {
    pub fn new(name: String, ty: Type, written: String) -> Self {
        let (width, uses, offset, key, given, stated, is_optional) = Default::default();
        Self { name, ty, written, width, uses, offset, key, given, stated, is_optional }
    }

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
