//! A write to the API server.

use inlay_kubernetes::{GroupVersionKind, Operation};
use serde_json::Value;

use super::user::User;
use crate::input::Document;
use crate::objects::fields::Fields;
use crate::objects::subresource::{self, Subresource};

/// A write to the API server.
#[derive(Clone)]
pub struct Request {
    /// The object, as the first webhook sees it.
    pub object: Document,
    /// What is done with it.
    pub action: Action,
    /// Who does it.
    pub user: User,
    /// The part of the object that is written, if it is not the object itself.
    pub subresource: Option<Subresource>,
}

/// What a request does to its object.
#[derive(Clone)]
pub enum Action {
    /// Creates it.
    Create,
    /// Replaces this stored object with it.
    Update(Value),
    /// Deletes it.
    Delete,
}

impl Request {
    /// A write of the object itself.
    pub fn new(object: Document, action: Action, user: User) -> Self {
        Self {
            object,
            action,
            user,
            subresource: None,
        }
    }

    /// Makes this a write of a subresource. A subresource such as `status` needs a stored object,
    /// so the sent object serves as the stored one if none was given.
    pub fn aim_at(&mut self, subresource: Subresource) {
        let is_update = subresource::only_operation(&subresource.name) != Some(Operation::Create);
        if is_update && matches!(self.action, Action::Create) {
            self.action = Action::Update(self.object.value.clone());
        }
        self.subresource = Some(subresource);
    }

    /// The same requester's write of another state of the object.
    pub(crate) fn with(&self, object: Value, action: Action) -> Self {
        Self {
            object: self.object.with_value(object),
            action,
            user: self.user.clone(),
            subresource: self.subresource.clone(),
        }
    }

    /// The kind whose resource is written.
    pub(super) fn kind(&self) -> GroupVersionKind {
        let parent = self.subresource.as_ref().and_then(|it| it.parent.clone());
        parent.unwrap_or_else(|| self.object.value.kind())
    }

    pub(super) fn subresource_name(&self) -> &str {
        self.subresource.as_ref().map_or("", |it| &it.name)
    }
}
