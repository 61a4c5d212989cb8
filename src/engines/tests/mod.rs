//! The engines on made-up records. The integration tests ask the real ones.

mod advice;
mod audit;
mod live;
mod one_answer;
