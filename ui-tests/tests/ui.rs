//! Each file in `cases/` fails with the errors in its `.stderr`. `TRYBUILD=overwrite` writes those anew.

#[test]
fn mistakes_give_their_errors() {
    trybuild::TestCases::new().compile_fail("cases/*/*.rs");
}
