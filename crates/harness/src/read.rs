//! Reads a function's types from libclang.

use std::collections::HashMap;

use clang::{Entity, EntityKind, Linkage, TypeKind};

use crate::files;
use crate::types::{
    Callback, Extent, Function, Integer, Kind, Record, Slot, Type, Uses, is_nameless,
};
use crate::uses::{self, named_variable, variables_in};

/// Describes a function's definition.
pub fn function(definition: Entity<'_>) -> Function {
    let mut reader = Reader::default();
    let uses = uses::of(definition);
    let declared = definition.get_arguments().unwrap_or_default().into_iter();
    let slots = declared.enumerate().filter_map(|(index, parameter)| {
        let name = parameter.get_name().unwrap_or_else(|| format!("argument{}", index + 1));
        let mut slot = reader.slot(parameter, name)?;
        slot.uses = uses.get(&parameter).copied().unwrap_or_default();
        if slot.ty.target().is_some() {
            files::note_uses(definition, parameter, &mut slot.uses);
        }
        match &mut slot.ty.kind {
            Kind::Array(_, Extent::Variable { names, is_plain }) => {
                let size = parameter.get_children().into_iter().rfind(Entity::is_expression);
                *is_plain = size.and_then(named_variable).is_some();
                *names = variables_in(parameter);
            }
            Kind::Callback(_) => slot.ty = pointer_to(slot.ty),
            _ => {}
        }
        Some(slot)
    });
    let parameters = slots.collect();
    reader.finish();
    let has_prototype = |ty: clang::Type<'_>| ty.get_kind() == TypeKind::FunctionPrototype;
    Function {
        name: definition.get_name().unwrap_or_default(),
        parameters,
        is_variadic: definition.is_variadic() && definition.get_type().is_some_and(has_prototype),
        is_inline_only: definition.is_inline_function()
            && definition.get_linkage() == Some(Linkage::External),
        records: reader.records,
    }
}

fn pointer_to(target: Type) -> Type {
    let name = format!("__typeof__({}) *", target.name);
    Type { name, is_const: false, kind: Kind::Pointer(Box::new(target)) }
}

#[derive(Default)]
struct Reader<'a> {
    records: Vec<Record>,
    numbers: HashMap<Entity<'a>, usize>,
    /// The structs whose members are still to be read.
    pending: Vec<(usize, clang::Type<'a>)>,
}

impl<'a> Reader<'a> {
    fn finish(&mut self) {
        while let Some((number, record)) = self.pending.pop() {
            self.records[number].members = self.members(record);
        }
    }

    fn members(&mut self, record: clang::Type<'a>) -> Vec<Slot> {
        let mut members = Vec::new();
        for field in record.get_fields().unwrap_or_default() {
            let ty = field.get_type().map(|ty| ty.get_canonical_type());
            let inner = ty.and_then(|ty| ty.get_declaration());
            match (ty, inner.filter(Entity::is_anonymous_record_decl)) {
                (Some(ty), Some(inner)) if inner.get_kind() == EntityKind::StructDecl => {
                    members.extend(self.members(ty));
                }
                (_, Some(_)) => members.extend(self.slot(field, "(anonymous)".into())),
                _ => members.extend(field.get_name().and_then(|name| self.slot(field, name))),
            }
        }
        members
    }

    fn slot(&mut self, entity: Entity<'a>, name: String) -> Option<Slot> {
        let ty = entity.get_type()?;
        let width = entity.get_bit_field_width().map(|width| width as u32);
        let written = ty.get_display_name();
        Some(Slot { name, ty: self.ty(ty), written, width, uses: Uses::default() })
    }

    fn ty(&mut self, ty: clang::Type<'a>) -> Type {
        let (bare, canonical) = (without_aliases(ty), ty.get_canonical_type());
        let name = unqualified_name(ty);
        let mut is_const = canonical.is_const_qualified();
        let mut array = |extent| {
            let element = self.ty(bare.get_element_type()?);
            let is_const = element.is_const || std::mem::take(&mut is_const);
            Some(Kind::Array(Box::new(Type { is_const, ..element }), extent))
        };
        let kind = match canonical.get_kind() {
            TypeKind::Void => Some(Kind::Void),
            TypeKind::Pointer => bare.get_pointee_type().map(|target| {
                let mut target = self.ty(target);
                if !target.is_named() && !name.contains('(') {
                    target.name = format!("__typeof__(*({name})0)");
                }
                Kind::Pointer(Box::new(target))
            }),
            _ if name.ends_with("va_list") => Some(Kind::Unknown("a list of variable arguments")),
            TypeKind::ConstantArray => {
                array(Extent::Fixed(canonical.get_size().unwrap_or(0) as u64))
            }
            TypeKind::IncompleteArray => array(Extent::Open),
            TypeKind::VariableArray => array(Extent::Variable { names: vec![], is_plain: false }),
            TypeKind::Enum => enumerators(canonical),
            TypeKind::Record => self.record(canonical),
            TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype => self.callback(bare),
            _ => scalar(canonical, &name),
        };
        Type { name, is_const, kind: kind.unwrap_or(Kind::Unknown("of a kind that has no input")) }
    }

    fn record(&mut self, ty: clang::Type<'a>) -> Option<Kind> {
        let declaration = ty.get_declaration()?;
        Some(match declaration.get_definition() {
            _ if declaration.get_name().is_some_and(|name| name == "_IO_FILE") => Kind::File,
            None => Kind::Unknown("opaque, with no members in this file"),
            Some(union) if union.get_kind() == EntityKind::UnionDecl => Kind::Unknown("a union"),
            Some(definition) => {
                Kind::Struct(*self.numbers.entry(definition).or_insert_with(|| {
                    self.pending.push((self.records.len(), ty));
                    self.records.push(Record::default());
                    self.records.len() - 1
                }))
            }
        })
    }

    fn callback(&mut self, ty: clang::Type<'a>) -> Option<Kind> {
        if ty.is_variadic() {
            return Some(Kind::Unknown("a function with no fixed parameters"));
        }
        let parameters =
            ty.get_argument_types()?.iter().map(|one| one.get_display_name()).collect();
        let result = self.ty(ty.get_result_type()?);
        Some(Kind::Callback(Box::new(Callback { result, parameters })))
    }
}

/// What a `typedef`, or a tag with its keyword, stands for.
fn aliased(ty: clang::Type<'_>) -> Option<clang::Type<'_>> {
    match ty.get_kind() {
        TypeKind::Elaborated => ty.get_elaborated_type(),
        TypeKind::Typedef => ty.get_declaration()?.get_typedef_underlying_type(),
        _ => None,
    }
}

/// The type behind its aliases. Unlike the canonical type, it keeps the names of its parts.
fn without_aliases(ty: clang::Type<'_>) -> clang::Type<'_> {
    let bare = std::iter::successors(Some(ty), |&ty| aliased(ty)).last().unwrap_or(ty);
    let canonical = ty.get_canonical_type();
    if bare.get_kind() == canonical.get_kind() { bare } else { canonical }
}

/// The first of a type's names that has no `const` hidden in it.
fn unqualified_name(ty: clang::Type<'_>) -> String {
    let chain: Vec<_> = std::iter::successors(Some(ty), |&ty| aliased(ty)).collect();
    let named = chain.into_iter().rfind(clang::Type::is_const_qualified).unwrap_or(ty);
    let name = named.get_display_name();
    let is_pointer = named.get_kind() == TypeKind::Pointer;
    let mut name = name.as_str();
    for _ in 0..3 {
        for word in ["const", "volatile", "restrict", "__restrict"] {
            let rest = match is_pointer {
                true => name.strip_suffix(word).filter(|rest| rest.ends_with([' ', '*'])),
                false => name.strip_prefix(word).filter(|rest| rest.starts_with(' ')),
            };
            name = rest.map_or(name, str::trim);
        }
    }
    let written = ty.get_display_name();
    match is_nameless(name) && !is_nameless(&written) {
        // A value has no qualifiers, and the comma operator makes one.
        true => format!("__typeof__(((void)0, *({written} *)0))"),
        false => name.to_owned(),
    }
}

fn enumerators(ty: clang::Type<'_>) -> Option<Kind> {
    let definition = ty.get_declaration()?.get_definition()?;
    let is_signed = definition.get_enum_underlying_type()?.get_canonical_type().is_signed_integer();
    let constants = definition.get_children().into_iter().filter_map(|one| {
        let (signed, unsigned) = one.get_enum_constant_value()?;
        Some((one.get_name()?, if is_signed { signed } else { unsigned as i64 }))
    });
    Some(Kind::Enum(constants.collect()))
}

fn scalar(ty: clang::Type<'_>, name: &str) -> Option<Kind> {
    use TypeKind::*;
    let reader = match ty.get_kind() {
        Bool => return Some(Kind::Scalar("slalom_bool()")),
        Float => return Some(Kind::Scalar("slalom_float()")),
        Double | LongDouble | Float128 => return Some(Kind::Scalar("slalom_double()")),
        Complex => {
            return Some(Kind::Scalar("__builtin_complex(slalom_double(), slalom_double())"));
        }
        Int128 | UInt128 => {
            return Some(Kind::Scalar("*(__int128 *)slalom_bytes(slalom_alloc(16), 16)"));
        }
        CharS | SChar => "slalom_char()",
        CharU | UChar => "slalom_uchar()",
        Short => "slalom_short()",
        UShort => "slalom_ushort()",
        Int => "slalom_int()",
        UInt => "slalom_uint()",
        Long => "slalom_long()",
        ULong => "slalom_ulong()",
        LongLong => "slalom_longlong()",
        ULongLong => "slalom_ulonglong()",
        _ => return None,
    };
    Some(Kind::Integer(Integer {
        reader,
        bits: 8 * ty.get_sizeof().ok()? as u32,
        is_signed: ty.is_signed_integer(),
        is_character: matches!(ty.get_kind(), CharS | CharU) || name == "wchar_t",
    }))
}
