//! The real engines, which `ci/engines` installs. Servers listen only on a socket in a private
//! directory.

mod audit;
mod cuts;
mod data_directories;
mod etcd;
mod live;
mod records;
mod remedies;
pub mod servers;
mod settings;
mod site;
mod unseen;
