//! The means of searching untyped bytes, which several stages share.
