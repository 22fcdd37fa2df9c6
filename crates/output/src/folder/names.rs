//! The names in an output folder.

use slalom_model::Stream;

/// The version of the output folder's format.
pub const FORMAT_VERSION: u32 = 1;

/// The file that states that version.
pub const FORMAT: &str = "slalom-format.json";
/// The summary of the last run.
pub const SUMMARY: &str = "summary.json";
/// The folder of the tests.
pub const SUITE: &str = "test-suite";
pub const MANIFEST: &str = "slalom-files.sha256";
pub const METADATA: &str = "test-suite/metadata.xml";
/// The folder of the findings' inputs.
pub const FINDINGS: &str = "findings";
/// The folder of the tests that are kept aside.
pub const ASIDE: &str = "aside";
/// The folder that damaged files are moved to.
pub const DAMAGED: &str = "damaged";
/// The folder of the raw files.
pub const CORPUS: &str = "corpus";

/// The manifest's first line.
pub const MANIFEST_HEADING: &str =
    "# Slalom wrote these files, and leaves alone any that has changed since.";

/// The name that users type and read for a stream, and that its subfolder has.
pub fn stream_name(stream: Stream) -> &'static str {
    match stream {
        Stream::Data => "data",
        Stream::Argv => "argv",
        Stream::File => "file",
        Stream::Stdin => "stdin",
    }
}

/// The file name of a test.
pub fn test_name(number: u64) -> String {
    format!("test-{number:06}.xml")
}

/// The number in the file name of a test.
pub fn test_number(name: &str) -> Option<u64> {
    let number: u32 = name.strip_prefix("test-")?.strip_suffix(".xml")?.parse().ok()?;
    Some(number.into()).filter(|&number| test_name(number) == name)
}

/// Whether a file beside the suite may have this name, which then stays inside the folder.
pub fn is_extra_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        (1..=255).contains(&part.len())
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    let first = name.split('/').next().unwrap_or_default();
    name.split('/').all(is_plain) && ![FORMAT, SUMMARY, SUITE, MANIFEST].contains(&first)
}
