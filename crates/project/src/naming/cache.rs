//! Keeping the names of a large project in its file, so that a command that only reads need not work them out.

use serde::{Deserialize, Serialize};

use crate::{Project, Question, Result, Verdict, store};

/// Fewer tracks are named in no time.
const MIN_TRACKS_FOR_AUTO: usize = 5000;
const MIN_TRACKS_FOR_OTHERS: usize = 1000;
pub(crate) const QUESTIONS_KEPT: usize = 100;

#[derive(Serialize, Deserialize)]
pub(crate) struct Kept {
    pub verdicts: Vec<Verdict>,
    pub notes: Vec<String>,
    pub questions: Vec<Question>,
}

impl Project {
    /// Names the state of the file, and the code, that a result holds for.
    fn cache_key(&self) -> String {
        format!("names at revision {} by {}", self.revision(), env!("CASTLIST_SOURCE_HASH"))
    }

    pub(super) fn is_worth_keeping(&self) -> bool {
        let is_auto = self.answers.method.as_deref().is_none_or(|method| method == "auto");
        self.tracks().len() >= if is_auto { MIN_TRACKS_FOR_AUTO } else { MIN_TRACKS_FOR_OTHERS }
    }

    pub(super) fn keep(&self, kept: &Kept) {
        let _ = postcard::to_stdvec(kept).map(|bytes| store::cache(&self.db(), &self.cache_key(), &bytes));
    }

    pub(crate) fn kept(&self) -> Result<Option<Kept>> {
        if !self.is_worth_keeping() {
            return Ok(None);
        }
        let kept = store::cached(&self.db(), &self.cache_key())?
            .and_then(|bytes| postcard::from_bytes::<Kept>(&bytes).ok());
        Ok(kept.filter(|kept| kept.verdicts.len() == self.tracks().len()))
    }
}
