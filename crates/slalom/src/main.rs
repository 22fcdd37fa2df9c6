//! The `slalom` command.

fn main() {}
