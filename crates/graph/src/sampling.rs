//! The stereo paper's sampling of tracks, for data with a row for every frame.

use crate::links::group_by_key;
use crate::{Data, Error, Labels, Matrix, Method, Propagation, Result};

/// Of a shorter track only the first row is kept.
const LONG_TRACK: usize = 20;
const STRIDE: usize = 10;

/// For each row, the kept row of its track that stands in for it: itself, or the last kept before it.
///
/// Rows that are `needed` are kept besides.
pub fn sample_tracks(tracks: &[usize], frames: Option<&[i64]>, needed: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut stand_ins = vec![0; tracks.len()];
    for mut rows in group_by_key(tracks) {
        rows.sort_by_key(|&row| frames.map(|frames| frames[row]));
        let mut last = rows[0];
        for (place, &row) in rows.iter().enumerate() {
            if needed(row) || (rows.len() >= LONG_TRACK && place % STRIDE == 0) {
                last = row;
            }
            stand_ins[row] = last;
        }
    }
    stand_ins
}

/// The values of the given rows.
pub fn select<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

impl Method {
    /// Propagates among the sampled, labelled and linked rows only. The others inherit within their track.
    pub fn propagate_sampled(&self, data: &Data, labels: &Labels) -> Result<Propagation> {
        let rows = data.rows()?;
        labels.check(rows)?;
        let Some(tracks) = data.tracks.filter(|_| data.graph.is_none()) else {
            return Err(Error::Input("sampling needs features and tracks".into()));
        };
        let mut needed: Vec<bool> = labels.given.iter().map(Option::is_some).collect();
        let linked = data.must_links.iter().chain(data.cannot_links).flat_map(|&(a, b)| [a, b]);
        linked.chain(labels.denied.iter().map(|denial| denial.0)).for_each(|row| needed[row] = true);
        let stand_ins = sample_tracks(tracks, data.frames, |row| needed[row]);
        let kept: Vec<usize> = (0..rows).filter(|&row| stand_ins[row] == row).collect();
        let place: Vec<usize> =
            stand_ins.iter().map(|&row| kept.partition_point(|&other| other < row)).collect();

        let views: Vec<Matrix> = data.views.iter().map(|view| view.select(kept.iter().copied())).collect();
        let (frames, spans) =
            (data.frames.map(|all| select(all, &kept)), data.spans.map(|all| select(all, &kept)));
        let renumbered =
            |links: &[(usize, usize)]| links.iter().map(|&(a, b)| (place[a], place[b])).collect::<Vec<_>>();
        let sample = Data {
            views: &views.iter().map(Matrix::view).collect::<Vec<_>>(),
            tracks: Some(&select(tracks, &kept)),
            frames: frames.as_deref(),
            spans: spans.as_deref(),
            must_links: &renumbered(data.must_links),
            cannot_links: &renumbered(data.cannot_links),
            ..*data
        };
        let denied: Vec<_> = labels.denied.iter().map(|&(row, class)| (place[row], class)).collect();
        let result = self
            .propagate(&sample, &Labels { given: &select(labels.given, &kept), denied: &denied, ..*labels });
        let result = result.map_err(|error| match error {
            Error::Contradiction { first, second, why } => {
                Error::Contradiction { first: kept[first], second: kept[second], why }
            }
            Error::NotFinite { row } => Error::NotFinite { row: kept[row] },
            other => other,
        })?;
        Ok(Propagation {
            classes: select(&result.classes, &place),
            confidences: select(&result.confidences, &place),
            scores: result.scores.view().select(place.iter().copied().filter(|_| !result.scores.is_empty())),
            dummy: result.dummy.as_ref().map(|dummy| select(dummy, &place)),
            ..result
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Footage, ROWS};

    #[test]
    fn skipped_rows_inherit_from_the_last_kept_row_of_their_track() {
        let mut film = Footage::new(0, 1);
        film.given[8] = Some(film.people[8]);
        let method: Method = "lgc".parse().unwrap();
        let result = method.propagate_sampled(&film.data(&film.views()), &film.labels()).unwrap();
        assert_eq!((result.classes[8], result.confidences[8]), (film.given[8], 1.0));
        assert_ne!(result.scores.row(6), result.scores.row(8));
        assert!((12..ROWS).all(|row| result.scores.row(row) == result.scores.row(row / 6 * 6 + row % 2)));
    }
}
