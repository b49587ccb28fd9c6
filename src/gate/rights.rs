//! Whose rights a template reads with.

use inlay_kubernetes::Reference;

use crate::request::Requester;
use crate::trace;

/// What is public is open to all of them.
#[derive(Clone, Copy)]
pub(crate) enum Rights<'r> {
    /// A rule's own text: whatever the policy is granted.
    Administrator,
    /// The requester's.
    Requester,
    /// The requester's, and only for what the patch's author has read. If `author` is given, they
    /// must still be allowed to read it too.
    Receipt {
        reads: &'r [Reference],
        author: Option<&'r Requester>,
    },
    /// The author's present rights, and only for what they have read. The requester's do not count.
    Author {
        reads: &'r [Reference],
        author: &'r Requester,
    },
}

impl<'r> Rights<'r> {
    /// All that may be read besides what is public, if there is such a list.
    pub(super) fn only(self) -> Option<&'r [Reference]> {
        match self {
            Self::Receipt { reads, .. } | Self::Author { reads, .. } => Some(reads),
            Self::Administrator | Self::Requester => None,
        }
    }

    pub(super) fn author(self) -> Option<&'r Requester> {
        match self {
            Self::Receipt { author, .. } => author,
            Self::Author { author, .. } => Some(author),
            Self::Administrator | Self::Requester => None,
        }
    }

    pub fn traced(self, requester: &Requester) -> trace::Rights {
        match self {
            Self::Administrator => trace::Rights::Policy,
            Self::Requester => trace::Rights::Requester(requester.username.clone()),
            Self::Receipt { author, .. } => {
                let users = [requester].into_iter().chain(author);
                trace::Rights::Receipt(users.map(|user| user.username.clone()).collect())
            }
            Self::Author { author, .. } => trace::Rights::Receipt(vec![author.username.clone()]),
        }
    }
}
