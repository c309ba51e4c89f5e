//! Who is on screen with whom.

use std::collections::BTreeMap;

use castlist_project::Appearance;

use crate::selection::{FilmView, Part};

pub(crate) struct Pair<'a> {
    pub parts: [&'a Part<'a>; 2],
    /// In the same frame.
    pub seconds: f64,
    /// In overlapping appearances, which takes in the shot and reverse shot of a dialogue.
    pub scene_seconds: f64,
}

/// Everyone who shares a frame or a scene, longest first.
pub(crate) fn pairs<'a>(film: &'a FilmView) -> Vec<Pair<'a>> {
    let mut shared = BTreeMap::<_, [f64; 2]>::new();
    overlaps(film.parts.iter().map(|part| &part.spans), |key, seconds| {
        shared.entry(key).or_default()[0] += seconds
    });
    overlaps(film.parts.iter().map(|part| &part.appearances), |key, seconds| {
        shared.entry(key).or_default()[1] += seconds;
    });
    let mut pairs: Vec<_> = shared
        .into_iter()
        .map(|(key, [seconds, scene_seconds])| Pair {
            parts: key.map(|part| &film.parts[part]),
            seconds,
            scene_seconds,
        })
        .collect();
    pairs.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(b.scene_seconds.total_cmp(&a.scene_seconds)));
    pairs
}

/// Visits each overlap between two of the lists, with their places in order.
fn overlaps<'a>(lists: impl Iterator<Item = &'a Vec<Appearance>>, mut visit: impl FnMut([usize; 2], f64)) {
    let mut all: Vec<_> =
        lists.enumerate().flat_map(|(place, list)| list.iter().map(move |one| (place, one))).collect();
    all.sort_by_key(|(_, span)| span.first);
    for (index, &(place, span)) in all.iter().enumerate() {
        for &(other, later) in all[index + 1..].iter().take_while(|(_, later)| later.first <= span.last) {
            visit([place.min(other), place.max(other)], span.end.min(later.end) - later.start);
        }
    }
}
