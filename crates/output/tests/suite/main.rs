//! Tests of the crate through its public interface and real files.

#![cfg(test)]

mod corpus;
mod dictionaries;
mod extras;
mod keeping;
mod output;
mod reduction;
mod seeds;
mod settings;
mod suites;
mod support;
mod survival;
mod values;
