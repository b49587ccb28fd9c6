//! Plays the API server and Kubewarden for the policy's own admission code.

mod admission;
mod api_server;
mod authorizer;
pub mod changes;
mod creation;
mod host;
mod offline;
pub mod overlay;
mod payload;
mod request;
mod routing;
mod simulator;
mod user;

pub(crate) use admission::add_idle_steps;
pub use admission::{Admission, Finding};
pub(crate) use api_server::fold_string_data;
pub use authorizer::Authorizer;
pub use creation::WithNamespace;
pub use offline::Offline;
pub use request::{Action, Request};
pub use simulator::Simulator;
pub use user::User;

pub use crate::objects::subresource::Subresource;
