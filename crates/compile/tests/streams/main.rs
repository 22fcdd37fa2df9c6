//! Streams and arguments: each build, checked against a program that reads real files.

mod entries;
mod sequences;
mod support;
