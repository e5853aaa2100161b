//! The driver, which puts the stages in order for every kind of suite.

mod checkpoint;
mod document;
mod driver;
mod prepare;
mod request;
mod revision;
mod secrets;

pub use driver::Run;
pub(crate) use prepare::prepare;
pub use request::Request;
