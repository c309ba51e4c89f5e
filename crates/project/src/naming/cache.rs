//! Keeping the names that a method of the papers gives in the file, for the commands that only read.

use castlist_archive::SOURCE_HASH;
use castlist_graph::Method;
use castlist_store::cache::Cache;

use crate::{Project, Result, Verdict};

/// Fewer tracks are named in no time.
const MIN_TRACKS: usize = 1000;

impl Project {
    /// As [`Self::verdicts`], from the file if it has them for this revision.
    pub(super) fn kept_verdicts(&self, method: &Method) -> Result<(Vec<Verdict>, Vec<String>)> {
        let Some(edits) =
            self.committed_edits().filter(|_| !method.is_auto() && self.tracks().len() >= MIN_TRACKS)
        else {
            return self.verdicts(method);
        };
        let (mut cache, record) =
            (Cache::open(&self.db(), "method".into())?, format!("{} {SOURCE_HASH}", self.revision()));
        if let Some(Ok(kept)) = cache.get(&self.db(), &record)?.map(|bytes| postcard::from_bytes(&bytes)) {
            return Ok(kept);
        }
        let (verdicts, archives) = (self.verdicts(method)?, self.caches_besides(""));
        let records = [(record, postcard::to_stdvec(&verdicts).ok())];
        // It only saves time, so a file that cannot be written is no error.
        let _ = cache.put(&self.db(), edits, Some(&archives), records.into_iter());
        Ok(verdicts)
    }
}
