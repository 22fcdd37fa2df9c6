//! `--exclude`: the files that the figures leave out.

use std::path::Path;

use glob::{MatchOptions, Pattern};
use slalom_cc::database::shortest;
use slalom_model::Program;

/// Takes the files that match out of a program's figures. Warns of each pattern that matches none.
pub fn apply(patterns: &[Pattern], program: &mut Program) -> Vec<String> {
    let mut warnings = Vec::new();
    for pattern in patterns {
        let files = (0..).zip(&program.files).filter(|(_, name)| matches(pattern, name.as_ref()));
        let earlier = program.excluded.len();
        program.excluded.extend(files.map(|(index, _)| index));
        if program.excluded.len() == earlier {
            warnings.push(format!("--exclude {pattern} matches no file of the program"));
        }
    }
    program.excluded.sort_unstable();
    program.excluded.dedup();
    let excluded = program.excluded.clone();
    let is_excluded = |file| excluded.binary_search(&file).is_ok();
    for site in program.sites.iter_mut().filter(|site| is_excluded(site.location.file)) {
        site.branches = [false; 2];
    }
    for condition in program.decisions.iter_mut().flat_map(|it| &mut it.conditions) {
        // Such a condition needs no pair.
        condition.is_constant |=
            patterns.iter().any(|it| matches(it, condition.span.file.as_ref()));
    }
    warnings
}

/// Whether a pattern matches a file or one of its folders, from any folder of its path on.
fn matches(pattern: &Pattern, file: &Path) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let is_absolute = pattern.as_str().starts_with('/');
    let path = if is_absolute { crate::paths::canonical(file) } else { shortest(file) };
    let parts: Vec<_> = path.iter().collect();
    (0..parts.len()).any(|start| {
        let tail = std::path::PathBuf::from_iter(&parts[start..]);
        let mut paths = tail.ancestors().filter(|path| !path.as_os_str().is_empty());
        paths.any(|path| pattern.matches_path_with(path, options))
    }) || pattern.matches_path_with(file, options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_files_or_folders_at_any_depth() {
        let hits =
            |pattern| matches(&Pattern::new(pattern).unwrap(), "lib/vendor/z/zip.c".as_ref());
        assert_eq!(["vendor", "vendor/*", "lib/**/*.c", "zip.c", "*.c"].map(hits), [true; 5]);
        assert_eq!(["vend", "lib/*.c", "ip.c", "*.h"].map(hits), [false; 4]);
    }
}
