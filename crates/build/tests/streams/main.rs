//! Streams and arguments: the runtime's models, checked against the real libc of a plain build.

mod entries;
mod models;
mod support;
