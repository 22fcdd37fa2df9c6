//! Writes damaged tests anew from their raw files.

use super::damage::marked_name;
use super::layout::{Folder, write_whole};
use super::names::{MANIFEST, SUITE, test_number};
use super::store::Store;
use super::{OutputError, corpus, xml};

/// Moves the damaged files away, and writes each test among them anew if it has raw files.
pub fn repair(folder: &Folder, store: &mut Store) -> Result<(), OutputError> {
    for name in folder.damaged() {
        if name == MANIFEST {
            store.tidy()?;
            continue;
        }
        folder.move_if_damaged(&name)?;
        let Some(marked) = marked_name(&name) else { continue };
        let raw = match test_number(marked) {
            Some(number) => corpus::all_names(number).collect(),
            None => vec![format!("{}.bin", name.trim_end_matches(".xml"))],
        };
        let streams: Vec<_> = raw.iter().filter_map(|name| folder.bytes(name)).collect();
        if streams.is_empty() {
            continue;
        }
        let values = streams.iter().flat_map(|bytes| slalom_model::Entry::stream_values(bytes));
        let (path, text) = (folder.path(&name), xml::test(marked, &Vec::from_iter(values)));
        if name.starts_with(SUITE) {
            write_whole(folder.root(), &path, |out| std::io::Write::write_all(out, &text))?;
        } else {
            store.write(&name, &text)?;
        }
    }
    Ok(())
}
