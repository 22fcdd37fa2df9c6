//! Writes a harness for a C function.
