//! Turns C sources into instrumented targets.
