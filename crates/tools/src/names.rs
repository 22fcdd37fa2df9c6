//! The names that people know C++ symbols by.

use cpp_demangle::{DemangleOptions, Symbol};

/// What a demangler adds and no source has.
const NOISE: [&str; 3] = ["(anonymous namespace)::", "[abi:cxx11]", "__cxx11::"];
/// The operators whose names have angle brackets, with the longest first.
const OPERATORS: [&str; 11] = ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"];

fn demangle(mangled: &str, options: &DemangleOptions) -> Option<String> {
    let name = Symbol::new(mangled).ok()?.demangle_with_options(options).ok()?;
    Some(NOISE.iter().fold(name, |name, noise| name.replace(noise, "")))
}

/// A symbol with its parameters, such as `geo::area(int)`. A C name stays as it is.
pub fn signature(symbol: &str) -> String {
    let demangled = symbol.starts_with("_Z").then(|| demangle(symbol, &DemangleOptions::new()));
    demangled.flatten().unwrap_or_else(|| symbol.to_owned())
}

/// A symbol as `Stack::push`: the one name of all overloads, and of all instances of a template.
pub fn plain_name(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let demangled = symbol.starts_with("_Z").then(|| demangle(symbol, &options));
    without_template_arguments(demangled.flatten().as_deref().unwrap_or(symbol))
}

/// The type that `std::type_info::name` calls so.
pub fn type_name(mangled: &str) -> String {
    demangle(mangled, &DemangleOptions::new()).unwrap_or_else(|| mangled.to_owned())
}

fn without_template_arguments(name: &str) -> String {
    let (mut plain, mut depth, mut rest) = (String::new(), 0_usize, name);
    while let Some(letter) = rest.chars().next() {
        let operator = rest.strip_prefix("operator").and_then(|after| {
            OPERATORS.iter().find(|sign| after.starts_with(**sign)).map(|sign| sign.len())
        });
        let piece;
        (piece, rest) =
            rest.split_at(operator.map_or(letter.len_utf8(), |sign| "operator".len() + sign));
        match piece {
            "<" => depth += 1,
            ">" => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push_str(piece),
            _ => {}
        }
    }
    plain.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_name_has_no_parameters_or_template_arguments() {
        for (symbol, name) in [
            ("_ZNK5Frame6acceptEv", "Frame::accept"),
            ("_ZN5StackISt6vectorIiSaIiEEE4pushERKS2_", "Stack::push"),
            ("_Z5clampIiET_S0_", "clamp"),
            ("_ZN12_GLOBAL__N_14readB5cxx11Ev", "read"),
            ("_ZN3BoxIiElsEi", "Box::operator<<"),
            ("_ZN3BoxIiEptEv", "Box::operator->"),
            ("i", "i"),
            ("_Znot", "_Znot"),
        ] {
            assert_eq!(plain_name(symbol), name);
        }
        assert_eq!(signature("_ZN3geo4areaEi"), "geo::area(int)");
        assert_eq!(type_name("St12out_of_range"), "std::out_of_range");
    }
}
