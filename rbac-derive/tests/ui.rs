//! Each mistake is one error on the offending token. The programs also use the marked item, which
//! would add errors if it had been lost.

#[test]
fn mistakes() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
#[rustversion::attr(
    not(stable(1.95)),
    ignore = "the expected wording is that of rustc 1.95"
)]
fn mistakes_that_rustc_reports() {
    trybuild::TestCases::new().compile_fail("tests/ui/rustc/*.rs");
}
