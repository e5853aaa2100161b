//! The driver, which puts the stages in order for every kind of suite.

mod checkpoint;
mod document;
mod driver;
mod request;
mod secrets;

pub use driver::Run;
pub use request::Request;
