//! Small source fixtures for tests.
