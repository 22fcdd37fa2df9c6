//! Writes the C that makes one value of a type, and the helper functions that it calls.

mod callbacks;
mod made;

use std::collections::HashMap;

pub use self::made::{ANSWERS, Made};
use crate::layout::Scope;
use crate::names;
use crate::types::{Extent, Kind, Record, Slot, Type, declaration};

/// The longest string or buffer in a struct or an array.
const INNER_BYTES: u64 = 256;
/// How many structs of recursive types one input has at most.
const NODES: u32 = 32;

/// Why a value cannot be made, as in "it is a union".
pub type Why = String;

/// Gives the statements that fill a struct, from its number, the prefix of its members, its name
/// and the depth of the loops around it. Structs hold values, and values hold structs.
pub type Members = fn(&mut Writer<'_>, usize, &str, &str, usize) -> Vec<String>;

/// Collects the helper functions of a harness, and what the user must be told about it.
pub struct Writer<'a> {
    pub records: &'a [Record],
    /// Whether the harness makes sequences of calls.
    pub is_sequence: bool,
    /// Whether it tells the runtime of its calls, and so has `slalom-calls.h`.
    pub takes_notes: bool,
    /// The values that functions of the harness make.
    pub made: Vec<Made>,
    max_length: u64,
    members: Members,
    /// Each helper's name, by what it is for.
    helpers: HashMap<String, String>,
    /// The head and the body of each helper, with those that it calls first unless they recurse.
    pub definitions: Vec<(String, Vec<String>)>,
    /// The helpers that are called before their definition.
    pub prototypes: Vec<String>,
    unfinished: Vec<(String, String)>,
    pub warnings: Vec<String>,
    /// Whether an argument names the file of `--input file`.
    pub has_file: bool,
    /// The structs that the library leaves to its caller to free, by their names.
    pub handed_over: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(
        records: &'a [Record],
        is_sequence: bool,
        max_length: u64,
        members: Members,
    ) -> Self {
        Self {
            records,
            is_sequence,
            takes_notes: is_sequence,
            made: Vec::new(),
            max_length,
            members,
            helpers: HashMap::new(),
            definitions: Vec::new(),
            prototypes: Vec::new(),
            unfinished: Vec::new(),
            warnings: Vec::new(),
            has_file: false,
            handed_over: Vec::new(),
        }
    }

    /// The most elements in a block whose length is searched.
    pub fn most(&self, element: &Type, is_inner: bool) -> u64 {
        let most = match (&element.kind, is_inner) {
            (_, false) if element.is_byte() => u64::MAX,
            (_, true) if element.is_byte() => INNER_BYTES,
            (Kind::Struct(_) | Kind::Pointer(_) | Kind::Array(..), false) => 32,
            (Kind::Struct(_) | Kind::Pointer(_) | Kind::Array(..), true) => 8,
            (_, false) => 256,
            (_, true) => 32,
        };
        most.min(self.max_length)
    }

    /// An expression for a scalar, or for a pointer to one thing or to a string.
    pub fn value(&mut self, ty: &Type, name: &str, is_inner: bool) -> Result<String, Why> {
        match &ty.kind {
            Kind::Integer(integer) => Ok(integer.reader.to_owned()),
            Kind::Scalar(reader) => Ok((*reader).to_owned()),
            Kind::Enum(enumerators) => Ok(one_of(enumerators)),
            Kind::Pointer(target) => match &target.kind {
                Kind::Void => Err("nothing tells what it points at".into()),
                Kind::Callback(_) => self.callback(ty, name, false),
                Kind::Opaque(_) => {
                    Err("what it points at is opaque, and no function here makes one".into())
                }
                Kind::Jump => Err("what it points at is a place to jump to".into()),
                Kind::Struct(number) if self.records[*number].is_object => {
                    Err("only the library can make what it points at".into())
                }
                Kind::File => Err("what it points at is an open file".into()),
                Kind::Unknown(what) => Err(format!("what it points at is {what}")),
                _ if target.is_character() => self.string(target, self.most(target, is_inner)),
                _ if target.is_byte() => Ok(terminated(&self.most(target, true).to_string())),
                _ => self.block(target, "1"),
            },
            Kind::Unknown(what) => Err(format!("it is {what}")),
            _ => Err("it has no plain value".into()),
        }
    }

    /// A string of at most `most` characters.
    pub fn string(&mut self, character: &Type, most: u64) -> Result<String, Why> {
        if character.is_byte() {
            let cast = if character.is_character() { "" } else { "(void *)" };
            return Ok(format!("{cast}slalom_string({most})"));
        }
        let head = |name: &str| format!("{} *{name}(void)", character.name);
        let helper = self.helper("wide_string", "", head, |_| {
            Ok(vec![
                format!("size_t length = slalom_urange(0, {most});"),
                format!("{} *text = slalom_alloc((length + 1) * sizeof *text);", character.name),
                "for (size_t i = 0; i < length; i++) text[i] = slalom_range(1, 0x10ffff);".into(),
                "return text;".into(),
            ])
        })?;
        Ok(format!("{helper}()"))
    }

    /// A heap block of `count` searched elements.
    pub fn block(&mut self, element: &Type, count: &str) -> Result<String, Why> {
        if element.is_byte() {
            return Ok(format!("slalom_bytes(slalom_alloc({count}), {count})"));
        }
        if !element.is_named() {
            return Err("its elements' type has no name".into());
        }
        if has_unknown_size(element) {
            return Err("the length of its rows is not fixed".into());
        }
        let pointer = pointer_to(element);
        let head = |name: &str| declaration(&pointer, &format!("{name}(size_t count)"));
        let helper = self.helper("new", &element.name, head, |writer| {
            let mut lines = vec![format!(
                "{} = slalom_alloc(count * sizeof *items);",
                declaration(&pointer, "items")
            )];
            let element = Type { is_const: false, ..element.clone() };
            lines.extend(repeat("i", "count", writer.fill("items[i]", &element, "", 1)?));
            lines.push("return items;".into());
            Ok(lines)
        })?;
        Ok(format!("{helper}({count})"))
    }

    /// The statements that fill a zeroed `place`, inside `depth` loops.
    pub fn fill(
        &mut self,
        place: &str,
        ty: &Type,
        name: &str,
        depth: usize,
    ) -> Result<Vec<String>, Why> {
        Ok(match &ty.kind {
            Kind::Array(element, Extent::Fixed(count)) if element.is_byte() => {
                // The last character stays zero, to end the string.
                let spare = if element.is_character() && *count > 0 { " - 1" } else { "" };
                let cast = if element.is_const { "(void *)" } else { "" };
                vec![format!("slalom_bytes({cast}{place}, sizeof {place}{spare});")]
            }
            Kind::Array(element, Extent::Fixed(count)) => {
                let index =
                    ["i", "j", "k"].get(depth).map_or(format!("i{depth}"), |&one| one.into());
                let count = count.saturating_sub(element.is_character().into());
                let body = self.fill(&format!("{place}[{index}]"), element, name, depth + 1)?;
                repeat(&index, &count.to_string(), body)
            }
            Kind::Array(..) => return Err("it is an array of no stated length".into()),
            Kind::Struct(number) if ty.is_named() => {
                let cast = if ty.is_const { "(void *)" } else { "" };
                vec![format!("{}({cast}&{place});", self.filler(ty, *number)?)]
            }
            Kind::Struct(number) => {
                let inner = (self.members)(self, *number, &format!("{place}."), name, depth);
                block_of("", inner)
            }
            _ => vec![assignment(place, ty, &self.value(ty, name, true)?)],
        })
    }

    fn filler(&mut self, ty: &Type, number: usize) -> Result<String, Why> {
        let head = |name: &str| format!("void {name}({} *p)", ty.name);
        self.helper("fill", &ty.name, head, |writer| {
            Ok((writer.members)(writer, number, "p->", &ty.name, 0))
        })
    }

    /// A condition that says whether a recursive type goes on.
    pub fn another(&mut self) -> Result<String, Why> {
        let helper = self.helper(
            "another",
            "",
            |name| format!("int {name}(void)"),
            |_| {
                Ok(vec![
                    "static int nodes;".into(),
                    format!("return nodes < {NODES} && slalom_bool() && ++nodes;"),
                ])
            },
        )?;
        Ok(format!("{helper}()"))
    }

    /// Whether a value of `ty` can hold or lead to the struct that `scope` is in.
    pub fn leads_back(&self, ty: &Type, scope: Scope) -> bool {
        let mut seen = vec![false; self.records.len()];
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            pending.extend(ty.element());
            if let Kind::Struct(number) = ty.kind
                && !std::mem::replace(&mut seen[number], true)
            {
                pending.extend(self.records[number].members.iter().map(|one| &one.ty));
            }
        }
        matches!(scope, Scope::Members(number) if seen[number])
    }

    /// The name of the helper that does `verb` for `subject`. It is written when first asked for.
    fn helper(
        &mut self,
        verb: &str,
        subject: &str,
        head: impl Fn(&str) -> String,
        body: impl FnOnce(&mut Self) -> Result<Vec<String>, Why>,
    ) -> Result<String, Why> {
        let purpose = format!("{verb} {subject}");
        if let Some(name) = self.helpers.get(&purpose) {
            let early = self.unfinished.iter().find(|(other, _)| other == name);
            self.prototypes.extend(
                early.map(|(_, head)| head.clone()).filter(|head| !self.prototypes.contains(head)),
            );
            return Ok(name.clone());
        }
        let noun = subject.split('/').next().unwrap_or_default().replace('*', " pointer ");
        let words = noun.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let words =
            words.filter(|word| !["", "struct", "enum", "const", "__typeof__", "0"].contains(word));
        let stem = ["slalom", verb].into_iter().chain(words).collect::<Vec<_>>().join("_");
        let name = unused(&stem, |name| self.helpers.values().any(|other| other == name));
        self.helpers.insert(purpose.clone(), name.clone());
        self.unfinished.push((name.clone(), head(&name)));
        let lines = body(self);
        self.unfinished.pop();
        let lines = lines.inspect_err(|_| drop(self.helpers.remove(&purpose)))?;
        self.definitions.push((head(&name), lines));
        Ok(name)
    }

    pub fn warn(&mut self, owner: &str, slot: &Slot, text: &str) {
        let warning = format!("{}: {text}", described(owner, slot));
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// Names a parameter, or a member of `owner`, and its type.
pub fn described(owner: &str, slot: &Slot) -> String {
    match owner {
        "" => format!("parameter `{}` ({})", slot.name, slot.written),
        _ => format!("member `{}` ({}) of `{owner}`", slot.name, slot.written),
    }
}

/// `stem`, or the first numbered form of it that is not taken.
pub fn unused(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|n| format!("{stem}{n}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub fn pointer_to(ty: &Type) -> String {
    declaration(&ty.name, "*")
}

/// `count` searched bytes, and a zero in case they are read as a string.
pub fn terminated(count: &str) -> String {
    format!("slalom_bytes(slalom_alloc({count} + 1), {count})")
}

pub fn assignment(place: &str, ty: &Type, value: &str) -> String {
    match ty.is_const {
        true => format!("*({})&{place} = {value};", pointer_to(ty)),
        false => format!("{place} = {value};"),
    }
}

fn has_unknown_size(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Array(element, Extent::Fixed(_)) => has_unknown_size(element),
        kind => matches!(kind, Kind::Array(..)),
    }
}

fn one_of(enumerators: &[(String, i64)]) -> String {
    let mut all: Vec<_> = enumerators.iter().collect();
    if let [.., before, last] = all[..]
        && names::is_enumerator_count(&last.0)
        && last.1 == before.1.wrapping_add(1)
        && last.1 + 1 == all.len() as i64
    {
        all.pop();
    }
    all.sort_by_key(|(_, value)| *value);
    all.dedup_by_key(|(_, value)| *value);
    let names: Vec<_> = all.iter().map(|(name, _)| name.as_str()).collect();
    match names[..] {
        [] => "0".into(),
        [only] => only.into(),
        [first, .., last] if all.windows(2).all(|pair| pair[0].1 + 1 == pair[1].1) => {
            format!("slalom_range({first}, {last})")
        }
        _ => {
            format!("(long long[]){{{}}}[slalom_urange(0, {})]", names.join(", "), names.len() - 1)
        }
    }
}

pub fn repeat(index: &str, count: &str, body: Vec<String>) -> Vec<String> {
    let head = format!("for (size_t {index} = 0; {index} < {count}; {index}++) ");
    match &body[..] {
        [line] => vec![head + line],
        _ => block_of(&head, body),
    }
}

/// `body` in braces, after `head`.
pub fn block_of(head: &str, body: Vec<String>) -> Vec<String> {
    let inner = body.into_iter().map(|line| format!("  {line}"));
    std::iter::once(format!("{head}{{")).chain(inner).chain(["}".into()]).collect()
}
