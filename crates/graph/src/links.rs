//! Must-links and cannot-links between rows.

use crate::{Data, Error, Result, Sparse};

/// More pairs of overlapping tracks than this mean that the spans are not those of a film.
const MAX_OVERLAPS: usize = 20_000_000;

/// A symmetric 0/1 matrix with a zero diagonal: all pairs within each group, and some more pairs.
///
/// Groups are never expanded, so a track of any length costs time in proportion to its rows.
#[derive(Clone, Debug)]
pub struct Links {
    pub(crate) groups: Vec<Vec<usize>>,
    pub(crate) group_of: Vec<Option<u32>>,
    pub(crate) pairs: Sparse,
}

impl Links {
    /// Links the rows that share a key, and `pairs`, whose indices must be below `rows`.
    pub(crate) fn new<Key: Ord + Copy>(rows: usize, keys: Option<&[Key]>, pairs: &[(usize, usize)]) -> Self {
        let mut groups = keys.map(group_by_key).unwrap_or_default();
        groups.retain(|group| group.len() > 1);
        let mut group_of = vec![None; rows];
        for (number, group) in groups.iter().enumerate() {
            group.iter().for_each(|&row| group_of[row] = Some(number as u32));
        }
        let apart = pairs.iter().filter(|&&(a, b)| group_of[a].is_none() || group_of[a] != group_of[b]);
        let pairs = Sparse::undirected(rows, apart.map(|&(a, b)| (a, b, 1.0)));
        Self { groups, group_of, pairs }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.pairs.entry_count() == 0
    }

    fn group(&self, row: usize) -> &[usize] {
        self.group_of[row].map_or(&[], |group| &self.groups[group as usize])
    }

    pub fn contains(&self, a: usize, b: usize) -> bool {
        let grouped = self.group_of[a].is_some() && self.group_of[a] == self.group_of[b];
        a != b && (grouped || self.pairs.contains(a, b))
    }

    /// The rows linked to `row`.
    pub fn partners(&self, row: usize) -> impl Iterator<Item = usize> + '_ {
        let grouped = self.group(row).iter().copied().filter(move |&other| other != row);
        grouped.chain(self.pairs.row(row).map(|(other, _)| other))
    }

    /// Refuses groups too large for their pairs to be listed.
    pub(crate) fn check_expandable(&self) -> Result<()> {
        match self.groups.iter().map(|group| group.len().pow(2) / 2).sum::<usize>() {
            0..=MAX_OVERLAPS => Ok(()),
            _ => Err(Error::Input(format!("more than {MAX_OVERLAPS} pairs of rows share a frame"))),
        }
    }

    pub fn degrees(&self) -> Vec<f64> {
        let paired = self.pairs.degrees().into_iter().enumerate();
        paired.map(|(row, degree)| degree + self.group(row).len().saturating_sub(1) as f64).collect()
    }
}

/// The rows of each distinct key, in order of key and then of row.
pub fn group_by_key<Key: Ord + Copy>(keys: &[Key]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by_key(|&row| keys[row]);
    order.chunk_by(|&a, &b| keys[a] == keys[b]).map(<[usize]>::to_vec).collect()
}

/// The links of a data set, known not to contradict each other.
#[derive(Clone, Debug)]
pub struct Constraints {
    pub must: Links,
    pub cannot: Links,
    /// The rows of each set that must-links join, in order of their first row. Lone rows are sets too.
    pub components: Vec<Vec<usize>>,
    pub component_of: Vec<usize>,
}

impl Constraints {
    /// Must-links from tracks, cannot-links from frames and overlapping spans, and the extra links.
    pub fn new(data: &Data) -> Result<Self> {
        let rows = data.rows()?;
        let must = Links::new(rows, data.tracks, data.must_links);
        let mut apart = overlaps(data)?;
        apart.extend_from_slice(data.cannot_links);
        let constraints = Self::of(must, Links::new(rows, data.frames, &apart));
        constraints.check(&apart).map(|()| constraints)
    }

    /// From the row that stands for each row's must-link component, and the cannot-links between components.
    pub(crate) fn of_components(keys: &[usize], apart: &[(usize, usize)]) -> Self {
        let must = Vec::from_iter(keys.iter().copied().enumerate().filter(|(row, key)| row != key));
        Self::of(Links::new::<()>(keys.len(), None, &must), Links::new::<()>(keys.len(), None, apart))
    }

    fn of(must: Links, cannot: Links) -> Self {
        let rows = must.group_of.len();
        let mut component_of = vec![usize::MAX; rows];
        let mut components = Vec::new();
        let mut group_seen = vec![false; must.groups.len()];
        let mut waiting = Vec::new();
        for start in 0..rows {
            let mut members = Vec::new();
            waiting.push(start);
            while let Some(row) = waiting.pop() {
                if component_of[row] != usize::MAX {
                    continue;
                }
                component_of[row] = components.len();
                members.push(row);
                waiting.extend(must.pairs.row(row).map(|(other, _)| other));
                if must.group_of[row].is_some_and(|at| !std::mem::replace(&mut group_seen[at as usize], true))
                {
                    waiting.extend(must.group(row));
                }
            }
            if !members.is_empty() {
                members.sort_unstable();
                components.push(members);
            }
        }
        Self { must, cannot, components, component_of }
    }

    fn check(&self, apart: &[(usize, usize)]) -> Result<()> {
        let joined = |&(a, b): &(usize, usize)| self.component_of[a] == self.component_of[b];
        for frame in &self.cannot.groups {
            let mut rows = frame.clone();
            rows.sort_by_key(|&row| self.component_of[row]);
            if let Some((first, second)) = rows.windows(2).map(|pair| (pair[0], pair[1])).find(joined) {
                let why = "share a frame, so are two people, but a track or must-links make them one";
                return Err(Error::Contradiction { first, second, why });
            }
        }
        match apart.iter().copied().find(joined) {
            Some((first, second)) => {
                let why = "are cannot-linked or on screen together, but a track or must-links make them one";
                Err(Error::Contradiction { first, second, why })
            }
            None => Ok(()),
        }
    }

    /// Refuses two different labels within one component.
    pub fn check_labels(&self, given: &[Option<usize>]) -> Result<()> {
        for rows in &self.components {
            let mut labelled = rows.iter().copied().filter(|&row| given[row].is_some());
            if let Some(first) = labelled.next()
                && let Some(second) = labelled.find(|&row| given[row] != given[first])
            {
                let why = "have different labels, but a track or must-links make them one person";
                return Err(Error::Contradiction { first, second, why });
            }
        }
        Ok(())
    }
}

/// One pair of rows, near in time, for every two tracks whose spans overlap.
fn overlaps(data: &Data) -> Result<Vec<(usize, usize)>> {
    let Some(spans) = data.spans else { return Ok(Vec::new()) };
    let tracks = data.tracks.map_or_else(|| (0..spans.len()).map(|row| vec![row]).collect(), group_by_key);
    let frame = |row: usize| data.frames.map_or(spans[row].0, |frames| frames[row]);
    let mut tracks: Vec<(i64, i64, Vec<usize>)> = (tracks.into_iter())
        .map(|mut rows| {
            rows.sort_by_key(|&row| frame(row));
            let (first, last) = (rows.iter().map(|&row| spans[row]))
                .fold((i64::MAX, i64::MIN), |all, span| (all.0.min(span.0), all.1.max(span.1)));
            (first, last, rows)
        })
        .collect();
    tracks.sort_by_key(|track| track.0);
    let mut pairs = Vec::new();
    for (at, (_, last, rows)) in tracks.iter().enumerate() {
        for (_, _, later) in tracks[at + 1..].iter().take_while(|later| later.0 <= *last) {
            let place = rows.partition_point(|&row| frame(row) < frame(later[0]));
            pairs.push((rows[place.min(rows.len() - 1)], later[0]));
        }
        if pairs.len() > MAX_OVERLAPS {
            return Err(Error::Input(format!("more than {MAX_OVERLAPS} pairs of tracks overlap in time")));
        }
    }
    Ok(pairs)
}
