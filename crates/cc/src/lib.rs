//! Keeps the sources of a project in the binaries that it builds.
