//! Checks the roles against the requests linked into the binary.
