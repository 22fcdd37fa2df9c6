//! Tests of the crate through its public interface and real files.

#![cfg(test)]

mod output;
mod reduction;
mod settings;
mod suites;
mod support;
mod survival;
mod values;
