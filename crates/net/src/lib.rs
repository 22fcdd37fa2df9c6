//! Connections between a server and its clients.
