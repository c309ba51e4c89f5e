//! What a method takes.

use serde::{Deserialize, Serialize};

use crate::{Error, Matrix, Result, Rows, Sparse};

/// The most rows times classes, which is 4 GB of scores.
const MAX_SCORES: usize = 1_000_000_000;

/// What the features are, which decides how they are scaled first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureKind {
    /// Each row loses its own mean and gets unit length; principal components follow.
    Pixels,
    /// Each row gets unit length.
    #[default]
    Embeddings,
    /// Used as they are.
    Raw,
}

/// The rows to name: features or a ready graph, and what is known of their tracks.
///
/// Every slice but the links has one entry per row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Data<'a> {
    /// One matrix per view, such as the left and the right eye.
    pub views: &'a [Rows<'a>],
    pub kind: FeatureKind,
    /// In place of views: weights from [`Sparse::from_edges`].
    pub graph: Option<&'a Sparse>,
    /// Rows of one track are one person. Any numbers will do.
    pub tracks: Option<&'a [usize]>,
    /// Rows of one frame are different people. Without frames, rows are taken to be in time order.
    pub frames: Option<&'a [i64]>,
    /// The first and last frame of each row's track. Tracks that overlap are different people.
    pub spans: Option<&'a [(i64, i64)]>,
    pub must_links: &'a [(usize, usize)],
    pub cannot_links: &'a [(usize, usize)],
}

impl Data<'_> {
    /// The number of rows, once every part agrees on it.
    pub fn rows(&self) -> Result<usize> {
        let rows = match (self.views, self.graph) {
            ([first, ..], None) => first.len(),
            ([], Some(graph)) => graph.size(),
            _ => return Err(Error::Input("give either features or a graph".into())),
        };
        if rows == 0 {
            return Err(Error::Input("there are no rows".into()));
        }
        let columns = [
            ("tracks", self.tracks.map(<[_]>::len)),
            ("frames", self.frames.map(<[_]>::len)),
            ("spans", self.spans.map(<[_]>::len)),
        ];
        let views = self.views.iter().map(|view| ("rows in another view", Some(view.len())));
        for (what, count) in views.chain(columns) {
            if let Some(count) = count.filter(|&count| count != rows) {
                return Err(Error::Input(format!("there are {rows} rows, but {count} {what}")));
            }
        }
        for (what, links) in [("a must-link", self.must_links), ("a cannot-link", self.cannot_links)] {
            if let Some(row) = links.iter().map(|&(a, b)| a.max(b)).find(|&row| row >= rows) {
                return Err(Error::NoSuchRow { what, row, rows });
            }
        }
        Ok(rows)
    }

    /// The rows by frame, then track.
    pub fn time_order(&self) -> Result<Vec<usize>> {
        let mut order: Vec<usize> = (0..self.rows()?).collect();
        if let Some(frames) = self.frames {
            order.sort_by_key(|&row| (frames[row], self.tracks.map(|tracks| tracks[row])));
        }
        Ok(order)
    }
}

/// What the user has said. Classes count from 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Labels<'a> {
    pub classes: usize,
    /// One entry per row.
    pub given: &'a [Option<usize>],
    /// `(row, class)`: the row is not of that class.
    pub denied: &'a [(usize, usize)],
}

impl Labels<'_> {
    pub(crate) fn check(&self, rows: usize) -> Result<()> {
        if self.given.len() != rows {
            return Err(Error::Input(format!("there are {rows} rows, but {} labels", self.given.len())));
        }
        if let Some(&(row, _)) = self.denied.iter().find(|denial| denial.0 >= rows) {
            return Err(Error::NoSuchRow { what: "a negative label", row, rows });
        }
        let mut used = self.labelled().chain(self.denied.iter().copied());
        if let Some((row, class)) = used.find(|label| label.1 >= self.classes) {
            return Err(Error::Input(format!("row {row} has class {class} of only {}", self.classes)));
        }
        Ok(())
    }

    /// For methods that keep a score for every row and class.
    pub(crate) fn check_dense(&self) -> Result<()> {
        let rows = self.given.len();
        if rows.saturating_mul(self.classes) > MAX_SCORES {
            let limit = MAX_SCORES / self.classes;
            return Err(Error::TooManyRows { what: "propagating this many names", limit, rows });
        }
        Ok(())
    }

    /// Every `(row, class)` that is given.
    pub fn labelled(&self) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        self.given.iter().enumerate().filter_map(|(row, class)| Some((row, (*class)?)))
    }

    /// The labelled rows of each class.
    pub(crate) fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.classes];
        self.labelled().for_each(|(row, class)| members[class].push(row));
        members
    }

    /// The one-hot matrix `Y`, with each row multiplied by `weight(row)`.
    pub(crate) fn seeds(&self, weight: impl Fn(usize) -> f64) -> Matrix {
        let mut seeds = Matrix::zeros(self.given.len(), self.classes.max(1));
        self.labelled().for_each(|(row, class)| seeds.row_mut(row)[class] = weight(row) as f32);
        seeds
    }
}
