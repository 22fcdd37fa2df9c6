//! Writes a suite as a C regression test.
