//! What MySQL and MariaDB share.

pub(crate) mod advice;
pub(crate) mod audit;
mod live;

pub(crate) const MYSQL: &str = "mysql";
pub(crate) const MARIADB: &str = "mariadb";

/// Storage engines, with their other names.
const WITHOUT_RECOVERY: &[&str] = &[
    "archive",
    "blackhole",
    "csv",
    "heap",
    "memory",
    "merge",
    "mrg_myisam",
    "myisam",
];
