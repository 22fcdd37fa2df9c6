//! Reads a function's types from libclang.

use std::collections::HashMap;

use clang::{Entity, EntityKind, Linkage, TypeKind};

use crate::find::place;
use crate::types::{
    Callback, Extent, Function, Integer, Kind, Record, Slot, Success, Type, is_nameless,
};
use crate::uses::{named_variable, variables_in};

fn pointer_to(target: Type) -> Type {
    let name = format!("__typeof__({}) *", target.name);
    Type { name, is_const: false, kind: Kind::Pointer(Box::new(target)), size: 0 }
}

/// Reads functions of one translation unit, and numbers the records that they lead to.
#[derive(Default)]
pub struct Reader<'a> {
    records: Vec<Record>,
    numbers: HashMap<Entity<'a>, usize>,
    /// The structs whose members are still to be read.
    pending: Vec<(usize, clang::Type<'a>)>,
}

impl<'a> Reader<'a> {
    /// Describes a function as it is declared. Its `definition` names the parameters that have no name.
    pub fn function(
        &mut self,
        declaration: Entity<'a>,
        definition: Entity<'_>,
    ) -> Option<Function> {
        let defined = definition.get_arguments().unwrap_or_default();
        let mut parameters = Vec::<Slot>::new();
        for (index, parameter) in declaration.get_arguments()?.into_iter().enumerate() {
            let name = parameter.get_name().or_else(|| defined.get(index)?.get_name());
            let name = name.filter(|name| parameters.iter().all(|other| other.name != *name));
            let mut slot =
                self.slot(parameter, name.unwrap_or_else(|| format!("argument{}", index + 1)))?;
            match &mut slot.ty.kind {
                Kind::Array(_, Extent::Variable { names, is_plain }) => {
                    let size = parameter.get_children().into_iter().rfind(Entity::is_expression);
                    *is_plain = size.and_then(named_variable).is_some();
                    *names = variables_in(parameter);
                }
                Kind::Callback(_) => slot.ty = pointer_to(slot.ty),
                _ => {}
            }
            parameters.push(slot);
        }
        let has_prototype = |ty: clang::Type<'_>| ty.get_kind() == TypeKind::FunctionPrototype;
        Some(Function {
            name: declaration.get_name()?,
            parameters,
            is_variadic: declaration.is_variadic()
                && declaration.get_type().is_some_and(has_prototype),
            is_inline_only: declaration.is_inline_function()
                && declaration.is_definition()
                && declaration.get_linkage() == Some(Linkage::External),
            is_macro: false,
            is_deprecated: declaration.get_availability() == clang::Availability::Deprecated,
            result: self.ty(declaration.get_result_type()?),
            success: Success::Any,
            gives: None,
            destructor: None,
            family: None,
            members: Vec::new(),
            after: Vec::new(),
            is_named: false,
        })
    }

    /// The records, by their numbers.
    pub fn finish(mut self) -> Vec<Record> {
        while let Some((number, record)) = self.pending.pop() {
            self.records[number].members = self.members(record);
        }
        self.records
    }

    /// A union is made by a member that has a pointer, since any other would make a wild one.
    /// Failing that, its largest member stands for all.
    fn members(&mut self, record: clang::Type<'a>) -> Vec<Slot> {
        let mut members = Vec::new();
        let mut fields = record.get_fields().unwrap_or_default();
        if record.get_declaration().is_some_and(|it| it.get_kind() == EntityKind::UnionDecl) {
            let rank = |field: &Entity<'_>| {
                field.get_type().map(|ty| (has_pointer(ty), ty.get_sizeof().ok()))
            };
            fields = fields.into_iter().rev().max_by_key(rank).into_iter().collect();
        }
        for field in fields {
            let offset = field.get_offset_of_field().unwrap_or(0) as u64;
            let moved = |slot: Slot| Slot { offset: slot.offset + offset, ..slot };
            let ty = field.get_type().map(|ty| ty.get_canonical_type());
            let inner = ty.and_then(|ty| ty.get_declaration());
            match (ty, inner.filter(Entity::is_anonymous_record_decl)) {
                (Some(ty), Some(_)) => members.extend(self.members(ty).into_iter().map(moved)),
                _ => members
                    .extend(field.get_name().and_then(|name| self.slot(field, name)).map(moved)),
            }
        }
        members
    }

    pub fn slot(&mut self, entity: Entity<'a>, name: String) -> Option<Slot> {
        let ty = entity.get_type()?;
        let width = entity.get_bit_field_width().map(|width| width as u32);
        let key = entity.get_usr().map(|usr| usr.0).unwrap_or_default();
        let mut slot = Slot { width, key, ..Slot::new(name, self.ty(ty), ty.get_display_name()) };
        if let Kind::Pointer(target) = &mut slot.ty.kind
            && let Kind::Callback(callback) = &mut target.kind
        {
            callback.names = parameter_names(entity);
        }
        Some(slot)
    }

    pub fn ty(&mut self, ty: clang::Type<'a>) -> Type {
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
            _ if name.ends_with("jmp_buf") => Some(Kind::Jump),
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
        let kind = kind.unwrap_or(Kind::Unknown("of a kind that has no input"));
        let has_size = !matches!(kind, Kind::Void | Kind::Callback(_));
        let size = canonical.get_sizeof().ok().filter(|_| has_size).unwrap_or(0) as u64;
        Type { name, is_const, kind, size }
    }

    fn record(&mut self, ty: clang::Type<'a>) -> Option<Kind> {
        let declaration = ty.get_declaration()?;
        Some(match declaration.get_definition() {
            _ if declaration.get_name().is_some_and(|name| name == "_IO_FILE") => Kind::File,
            None => Kind::Opaque(declaration.get_name()?),
            Some(definition) => {
                Kind::Struct(*self.numbers.entry(definition).or_insert_with(|| {
                    self.pending.push((self.records.len(), ty));
                    let is_system = definition.is_in_system_header();
                    let is_in_header = place(definition).0.extension().is_none_or(|it| it != "c");
                    self.records.push(Record { is_system, is_in_header, ..Record::default() });
                    self.records.len() - 1
                }))
            }
        })
    }

    fn callback(&mut self, ty: clang::Type<'a>) -> Option<Kind> {
        if ty.get_kind() == TypeKind::FunctionNoPrototype {
            return Some(Kind::Unknown("a function with no fixed parameters"));
        }
        let parameters = ty
            .get_argument_types()?
            .into_iter()
            .map(|one| (self.ty(one), one.get_display_name()))
            .collect();
        let result = self.ty(ty.get_result_type()?);
        Some(Kind::Callback(Box::new(Callback {
            result,
            parameters,
            names: Vec::new(),
            is_variadic: ty.is_variadic(),
        })))
    }
}

/// The names in the declaration of a function pointer, or in the `typedef` that it uses.
fn parameter_names(declaration: Entity<'_>) -> Vec<Option<String>> {
    let children = declaration.get_children();
    let own = children.iter().filter(|it| it.get_kind() == EntityKind::ParmDecl);
    let names: Vec<_> = own.map(Entity::get_name).collect();
    let alias = children.iter().find(|it| it.get_kind() == EntityKind::TypeRef);
    let alias = alias.and_then(Entity::get_reference);
    alias
        .filter(|it| names.is_empty() && it.get_kind() == EntityKind::TypedefDecl)
        .map_or(names, parameter_names)
}

pub fn has_pointer(ty: clang::Type<'_>) -> bool {
    let ty = ty.get_canonical_type();
    let fields = ty.get_fields().unwrap_or_default().into_iter().filter_map(|it| it.get_type());
    ty.get_kind() == TypeKind::Pointer || fields.chain(ty.get_element_type()).any(has_pointer)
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
    // Clang gives a type with no tag the name of its first `typedef`, and puts the keyword before that.
    let key = named.get_declaration().and_then(|it| it.get_usr()).map(|usr| usr.0);
    if key.is_some_and(|key| ["@SA@", "@UA@", "@EA@"].iter().any(|it| key.contains(it))) {
        let keywords = ["struct ", "union ", "enum "];
        name = keywords
            .iter()
            .find_map(|it| name.strip_prefix(it))
            .filter(|_| !is_nameless(name))
            .unwrap_or(name);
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
