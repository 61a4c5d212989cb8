//! The list of database engines, which both the built-in matrices and the advice follow.

/// Each line needs `judge/advice/NAME.rs` and `measure/matrix/engines/NAME.toml`. The list is
/// handed to `$define` beside each of them.
macro_rules! with_each_engine {
    ($define:ident) => {
        $define! {
            postgres,
            mysql,
            mariadb,
            sqlite,
            rocksdb,
        }
    };
}
pub(crate) use with_each_engine;
