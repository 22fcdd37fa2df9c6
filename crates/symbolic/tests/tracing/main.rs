//! Traces C programs, and holds their formulas against real runs.

mod cases;
mod generator;
mod property;
mod support;
