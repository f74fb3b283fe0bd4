//! Tests the tracer on generated programs whose requests are known.
