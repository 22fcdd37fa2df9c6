//! The manual pages.

use std::path::Path;
use std::{fs, io};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

/// `slalom-cc` takes clang's arguments, so there is no definition to make its page from.
const COMPILER: &str = include_str!("slalom-cc.1");
/// The sections that end each generated page.
const ENDING: &str = include_str!("ending.roff");
const SOURCE: &str = concat!("Slalom ", env!("CARGO_PKG_VERSION"));

/// Writes a page for `slalom`, for each of its commands and for `slalom-cc`.
pub fn write(slalom: &Command, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for command in [slalom].into_iter().chain(slalom.get_subcommands()) {
        let name = command.get_display_name().unwrap_or(command.get_name());
        fs::write(folder.join(format!("{name}.1")), page(command, name)?)?;
    }
    fs::write(folder.join("slalom-cc.1"), COMPILER.replace("@SOURCE@", SOURCE))
}

fn page(command: &Command, name: &str) -> io::Result<Vec<u8>> {
    // An empty date would shift the title's later fields.
    let man = Man::new(command.clone()).title(name.to_uppercase()).date("\"\"");
    let man = man.source(SOURCE).manual("User Commands");
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    // The generator's own synopsis lists every flag without its value, and omits replay's tests.
    let usage = roman(command.clone().render_usage().to_string().trim_start_matches("Usage: "));
    Roff::new().control("SH", ["SYNOPSIS"]).text([usage]).to_writer(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    page.extend(ENDING.bytes());
    Ok(page)
}
