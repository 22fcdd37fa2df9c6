//! The output folder. `docs/reference/output.md` describes its format.
//!
//! Every change is one `rename` or one `unlink`, and a test goes only once those that replace it
//! are in place. So the folder is a valid suite whenever the process dies.

mod aside;
mod corpus;
mod damage;
mod ending;
mod error;
mod extras;
mod goals;
mod hash;
mod layout;
mod manifest;
mod names;
mod output;
mod recognise;
mod reduce;
mod repair;
mod store;
mod survey;
mod xml;

pub use self::aside::{AsideCounts, MAX_ASIDE_BYTES, MAX_ASIDE_TESTS};
pub use self::damage::is_damaged;
pub use self::ending::TestEnding;
pub use self::error::OutputError;
pub use self::extras::Extras;
pub use self::hash::digest;
pub use self::layout::{Folder, lock, remove, write_whole};
pub use self::names::{
    ASIDE, CORPUS, DAMAGED, FINDINGS, FORMAT, FORMAT_VERSION, SUITE, SUMMARY, stream_name,
};
pub use self::output::{Opening, Output, Showing};
pub use self::survey::check_version;
pub use self::xml::{MARK, Metadata, test as test_xml};
