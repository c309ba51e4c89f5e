//! An archive's records: those that are saved, which are read when needed, and those that are yet to be.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use castlist_graph::auto::{Shard, Shards};
use castlist_graph::{Error, Matrix, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Catalogue,
    Index,
    Progress,
    Shard(u32),
    Faces(u32),
    Spans(u32),
    Decisions(u32),
    /// The level in the tree, 0 for a shard, and the place in that level.
    Summary(u32, u32),
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// A record's name, and its bytes unless it is to be deleted.
pub type Change = (String, Option<Vec<u8>>);

trait Record: Any + Send + Sync {
    fn bytes(&self) -> Vec<u8>;
}

impl<T: Serialize + Any + Send + Sync> Record for T {
    fn bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a record holds nothing that cannot be written")
    }
}

/// `None` is a record that has been removed.
#[derive(Clone, Default)]
pub struct Unsaved(BTreeMap<Name, Option<Arc<dyn Record>>>);

impl Unsaved {
    pub fn put<T: Serialize + Any + Send + Sync>(&mut self, name: Name, value: Arc<T>) {
        self.0.insert(name, Some(value));
    }

    pub fn remove(&mut self, name: Name) {
        self.0.insert(name, None);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Change> {
        self.0.iter().map(|(name, record)| (name.to_string(), record.as_deref().map(Record::bytes)))
    }
}

pub struct Records<'a, S>(pub &'a Unsaved, pub &'a S);

impl<S: Source> Records<'_, S> {
    pub fn get<T: DeserializeOwned + Any + Send + Sync>(&self, name: Name) -> Result<Arc<T>> {
        let found = match self.0.0.get(&name) {
            Some(record) => record.clone().and_then(|it| (it as Arc<dyn Any + Send + Sync>).downcast().ok()),
            None => self
                .1
                .record(&name.to_string())
                .and_then(|bytes| postcard::from_bytes(&bytes).ok().map(Arc::new)),
        };
        found.ok_or_else(|| Error::MissingRecord(name.to_string()))
    }
}

impl<S: Source> Shards for Records<'_, S> {
    fn shard(&self, number: u32) -> Result<Arc<Shard>> {
        self.get(Name::Shard(number))
    }

    fn faces(&self, number: u32) -> Result<Arc<Matrix>> {
        self.get(Name::Faces(number))
    }
}
