//! What MySQL and MariaDB share.

pub(crate) mod advice;
pub(crate) mod audit;
