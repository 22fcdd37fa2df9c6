//! The executors on real builds of the programs in `programs/`, in both data models.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod agreement;
mod batches;
mod endings;
mod fixture;
mod inputs;
mod state;
mod unruly;
