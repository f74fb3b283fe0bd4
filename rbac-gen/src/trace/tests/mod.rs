//! The tracer, from source to permissions.
