//! Each command turns its flags into a call of the driver, and prints the result.

pub mod build;
pub mod campaign;
pub mod client;
pub mod doctor;
pub mod export;
pub mod merge;
pub mod replay;
pub mod report;
pub mod run;
pub mod trace;
