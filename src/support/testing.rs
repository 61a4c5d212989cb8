//! What unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests run the same cases every time, and leave no files.
pub(crate) fn seeded() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// For a file that is made from the code. `INSTA_UPDATE=always` rewrites it, as it does a snapshot.
pub(crate) fn assert_up_to_date(path: &str, stored: &str, made: &str) {
    match std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        true => std::fs::write(path, made).unwrap(),
        false => assert!(stored == made, "{path} is out of date"),
    }
}

/// A built-in matrix.
pub(crate) fn matrix(name: &str) -> crate::measure::matrix::Matrix {
    crate::measure::matrix::load(name, &crate::engines::matrices()).unwrap()
}
