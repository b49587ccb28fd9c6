//! The shared bytes of a string.

use std::cell::OnceCell;
use std::rc::Rc;

use inlay_budget::{Budget, Limit};

use super::joined::{Joined, Part};

#[derive(Clone)]
pub(super) enum Bytes {
    Whole(Rc<[u8]>),
    Joined(Rc<JoinedBytes>),
}

pub(super) struct JoinedBytes {
    parts: Joined<Bytes>,
    read: OnceCell<Vec<u8>>,
    /// A copy in the form of a map's key.
    whole: OnceCell<Rc<[u8]>>,
}

impl Bytes {
    pub fn joined(parts: Vec<Self>, budget: &Budget) -> Result<Self, Limit> {
        Ok(Self::Joined(Rc::new(JoinedBytes {
            parts: Joined::new(parts, budget)?,
            read: OnceCell::new(),
            whole: OnceCell::new(),
        })))
    }

    /// Returns the bytes in one buffer. Over budget they are empty, and the budget keeps the error.
    pub fn to_whole(&self) -> Rc<[u8]> {
        let joined = match self {
            Self::Whole(bytes) => return Rc::clone(bytes),
            Self::Joined(joined) => joined,
        };
        let copy = || match joined.parts.budget().allocate(self.length()) {
            Ok(()) => self.as_slice().into(),
            Err(_) => Rc::default(),
        };
        Rc::clone(joined.whole.get_or_init(copy))
    }

    /// How many handles share the bytes. Joined bytes report 0, because they are already charged.
    pub fn holders(&self) -> usize {
        match self {
            Self::Whole(bytes) => Rc::strong_count(bytes),
            Self::Joined(_) => 0,
        }
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Self::Whole(Rc::default())
    }
}

impl Part for Bytes {
    type Item = u8;
    const ITEM_SIZE: usize = 1;

    fn length(&self) -> usize {
        self.unread_parts()
            .map_or_else(|| self.as_slice().len(), Joined::length)
    }

    fn unread_parts(&self) -> Option<&Joined<Self>> {
        match self {
            Self::Joined(joined) if joined.read.get().is_none() => Some(&joined.parts),
            _ => None,
        }
    }

    #[inline]
    fn as_slice(&self) -> &[u8] {
        match self {
            Self::Whole(bytes) => bytes,
            Self::Joined(joined) => joined.read(),
        }
    }

    fn take_if_unshared(&mut self) -> Option<Vec<u8>> {
        match self {
            Self::Whole(_) => None,
            Self::Joined(joined) => Rc::get_mut(joined)?.read.take(),
        }
    }
}

impl JoinedBytes {
    #[inline(never)]
    fn read(&self) -> &[u8] {
        self.read.get_or_init(|| self.parts.read())
    }
}

/// Drops without recursion, because a template's loop can nest joins to any depth.
impl Drop for JoinedBytes {
    fn drop(&mut self) {
        let mut pending = self.parts.take_parts();
        while let Some(part) = pending.pop() {
            if let Bytes::Joined(joined) = part
                && let Some(last) = Rc::into_inner(joined)
            {
                pending.append(&mut last.parts.take_parts());
            }
        }
    }
}
