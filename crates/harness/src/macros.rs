//! What a header's macros say about its functions: the versions, sizes and flags that a caller passes.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind};

use crate::names;
use crate::types::{Function, Given, Kind};

/// The macros that the user's files define, each with its tokens after the name.
pub struct Macros {
    plain: BTreeMap<String, Vec<String>>,
    /// Those with parameters. Their tokens start with the list of those.
    calls: BTreeMap<String, Vec<String>>,
}

impl Macros {
    /// Whether a macro with parameters has this name.
    pub fn has(&self, name: &str) -> bool {
        self.calls.contains_key(name)
    }

    pub fn of(root: Entity<'_>) -> Self {
        let (mut plain, mut calls) = (BTreeMap::new(), BTreeMap::new());
        for entity in root
            .get_children()
            .into_iter()
            .filter(|it| it.get_kind() == EntityKind::MacroDefinition)
        {
            let is_users = !entity.is_in_system_header()
                && entity.get_location().is_some_and(|it| it.get_file_location().file.is_some());
            let (Some(name), Some(range)) =
                (entity.get_name().filter(|_| is_users), entity.get_range())
            else {
                continue;
            };
            let tokens =
                range.tokenize().iter().skip(1).map(|token| token.get_spelling()).collect();
            if entity.is_function_like_macro() { &mut calls } else { &mut plain }
                .insert(name, tokens);
        }
        Self { plain, calls }
    }

    /// Fixes the arguments of a function that only one value is right for.
    pub fn apply(&self, function: &mut Function) {
        function.is_macro = self.has(&function.name);
        for tokens in self.calls.values() {
            let end = tokens.iter().position(|token| token == ")").unwrap_or(0);
            let (own, body) = tokens.split_at(end);
            let Some(start) =
                body.windows(2).position(|pair| pair[0] == function.name && pair[1] == "(")
            else {
                continue;
            };
            // Beside anything else, a `sizeof` is only what one macro happens to pass.
            let is_mark = |token: &String| {
                token.ends_with("longjmp")
                    || names::is_version(token) && self.plain.contains_key(token)
            };
            let arguments = arguments(&body[start + 2..]);
            let has_mark = arguments.iter().any(|argument| argument.iter().any(is_mark));
            for (slot, argument) in function.parameters.iter_mut().zip(arguments) {
                let is_fixed = |token: &String| is_mark(token) || has_mark && token == "sizeof";
                let is_parameter =
                    |token: &String| crate::formula::is_name(token) && own.contains(token);
                if argument.iter().any(is_fixed) && !argument.iter().any(is_parameter) {
                    slot.given = Some(Given::Fixed(joined(argument)));
                }
            }
        }
        for slot in function.parameters.iter_mut().filter(|slot| slot.given.is_none()) {
            let jumps = slot
                .ty
                .callback()
                .and_then(|it| it.parameters.first())
                .is_some_and(|it| matches!(it.0.kind, Kind::Jump));
            let version =
                self.version_text().filter(|_| names::is_version(&slot.name) && slot.is_string());
            slot.given =
                if jumps { Some("longjmp") } else { version }.map(|text| Given::Fixed(text.into()));
        }
    }

    /// The macros for single bits that are named like one of some `masks`, if there are several.
    pub fn flags(&self, masks: &BTreeSet<String>) -> Option<Vec<(String, i64)>> {
        let bit = |name: &String| self.plain.get(name).and_then(|tokens| single_bit(tokens));
        let tested = masks.iter().filter(|name| bit(name).is_some());
        let starts: Vec<_> = tested.clone().filter_map(|it| Some(&it[..=it.rfind('_')?])).collect();
        let kin = self.plain.keys().filter(|name| starts.iter().any(|it| name.starts_with(it)));
        let mut flags = BTreeMap::new();
        for name in tested.chain(kin) {
            bit(name).inspect(|&value| _ = flags.entry(value).or_insert(name));
        }
        // With any other mask, some bits hold a number.
        let are_all_bits = masks.iter().all(|name| bit(name).is_some());
        let named = flags.iter().map(|(&value, &name)| (name.clone(), value));
        (flags.len() > 1 && are_all_bits).then(|| named.collect())
    }

    /// The shortest string that is named as a version.
    fn version_text(&self) -> Option<&str> {
        let texts = self.plain.iter().filter_map(|(name, tokens)| match &tokens[..] {
            [text] if text.starts_with('"') && names::is_version(name) => {
                Some((text.len(), &**name))
            }
            _ => None,
        });
        texts.min().map(|it| it.1)
    }

    /// The macro that is named as the version of a struct.
    pub fn version_of(&self, type_name: &str) -> Option<String> {
        let name = format!(
            "{}_VERSION",
            type_name.trim_start_matches("struct ").trim_end_matches("_t").to_uppercase()
        );
        self.plain.contains_key(&name).then_some(name)
    }
}

/// The value of a macro such as `0x10` or `(1u << 4)`, if it has one bit.
fn single_bit(tokens: &[String]) -> Option<i64> {
    let number = |text: &str| {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let radix = if digits.starts_with('0') { 8 } else { 10 };
        let (digits, radix) = digits.strip_prefix("0x").map_or((digits, radix), |rest| (rest, 16));
        i64::from_str_radix(digits, radix).ok()
    };
    let words = tokens.iter().map(String::as_str).filter(|it| !["(", ")"].contains(it));
    let value = match words.collect::<Vec<_>>()[..] {
        [only] => number(only)?,
        [one, "<<", by] => number(one)?.checked_shl(number(by)?.try_into().ok()?)?,
        _ => return None,
    };
    (value > 0 && value.count_ones() == 1).then_some(value)
}

/// The arguments of a call, from the tokens after its opening parenthesis.
fn arguments(tokens: &[String]) -> Vec<&[String]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match (&**token, depth) {
            (",", 0) => found.push(&tokens[std::mem::replace(&mut start, at + 1)..at]),
            (")", 0) => return [found, vec![&tokens[start..at]]].concat(),
            ("(", _) => depth += 1,
            (")", _) => depth -= 1,
            _ => {}
        }
    }
    found
}

fn joined(tokens: &[String]) -> String {
    tokens.join(" ").replace(" (", "(").replace("( ", "(").replace(" )", ")").replace(") ", ")")
}
