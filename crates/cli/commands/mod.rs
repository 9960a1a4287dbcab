//! One file for each command.

pub mod bench;
pub mod calibrate;
pub mod compare;
pub mod conform;
pub mod data;
pub mod excite;
pub mod init;
pub mod inspect;
pub mod list;
pub mod report;
pub mod run;
pub mod sweep;
pub mod transfer;
