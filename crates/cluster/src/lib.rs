//! Several searches of one program, on one machine or many, and the connections between them.

pub mod net;
pub mod team;
