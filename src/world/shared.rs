//! Values that clones share until one of them writes.

use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::Arc;

/// A value that clones share, until one of them is written to.
#[derive(Clone, Default)]
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    /// Whether neither has been written to since one was cloned from the other.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

const RUN: usize = 64;

/// A list of which a write copies only one run.
#[derive(Clone)]
pub(super) struct Table<T>(Shared<Vec<Arc<[T]>>>);

impl<T: Clone> Table<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flat_map(|run| run.iter())
    }

    pub fn runs_mut(&mut self) -> Vec<&mut [T]> {
        self.0.iter_mut().map(Arc::make_mut).collect()
    }

    /// The places at which two tables of one length may differ.
    pub fn unshared(&self, other: &Self) -> impl Iterator<Item = usize> {
        let runs = self.0.iter().zip(other.0.iter()).enumerate();
        runs.filter(|(_, (a, b))| !Arc::ptr_eq(a, b)).flat_map(|(run, (a, _))| run * RUN..run * RUN + a.len())
    }
}

impl<T> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter().peekable();
        let runs = std::iter::from_fn(|| items.peek().is_some().then(|| items.by_ref().take(RUN).collect()));
        Self(Vec::from_iter(runs).into())
    }
}

impl<T> Index<usize> for Table<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index / RUN][index % RUN]
    }
}

impl<T: Clone> IndexMut<usize> for Table<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.0[index / RUN])[index % RUN]
    }
}
