//! Answers why a permission is needed.
