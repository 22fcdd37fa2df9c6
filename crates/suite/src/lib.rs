//! Task files, tests and the output folder.
