//! The nearest rows found so far for a batch of queries. Estimates shortlist rows; true distances rank them.

use std::ops::Range;

use super::estimate::{EMPTY, Estimator, Queries};
use super::packing::GROUP;
use crate::rows::{prefetch, squared_distance, vectorised};
use crate::{Result, Rows, interrupt};

/// Slots scored at once. More give a better first shortlist, fewer stay in the cache.
const SPAN: usize = 5120;

/// A squared distance above a row's index: in the order of distance, then index.
pub type Entry = u64;
pub const VACANT: Entry = u64::MAX;

#[inline(always)]
pub fn entry(squared_distance: f32, row: u32) -> Entry {
    u64::from(squared_distance.to_bits()) << 32 | u64::from(row)
}

pub fn row_of(entry: Entry) -> usize {
    entry as u32 as usize
}

pub fn distance_of(entry: Entry) -> f32 {
    f32::from_bits((entry >> 32) as u32)
}

/// What the batches of one search share.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub queries: Rows<'a>,
    pub rows: Rows<'a>,
    pub estimator: &'a Estimator,
    pub k: usize,
    /// The share of the estimates' worst error that is allowed for: 1 for an exact search.
    pub caution: f32,
}

/// Memory that one thread's batches reuse.
#[derive(Default)]
pub struct Scratch {
    tile: Vec<f32>,
    shortlist: Vec<u32>,
    maxima: Vec<f32>,
    entries: Vec<Entry>,
}

pub struct QueryBatch<'a> {
    comparison: Comparison<'a>,
    members: &'a [u32],
    prepared: Queries,
    /// `k` for each member, nearest first.
    pub best: Vec<Entry>,
}

impl<'a> QueryBatch<'a> {
    pub fn new(comparison: Comparison<'a>, members: &'a [u32]) -> Self {
        let prepared = vectorised(
            #[inline(always)]
            || comparison.estimator.prepare(comparison.queries, members),
        );
        Self { comparison, members, prepared, best: vec![VACANT; members.len() * comparison.k] }
    }

    /// Compares the members at the positions `which` with the rows in `slots`.
    ///
    /// `hide` gets a query, the first slot and the scores, and sets those of forbidden rows to minus infinity.
    pub fn visit(
        &mut self,
        which: &[usize],
        slots: Range<usize>,
        hide: impl Fn(usize, usize, &mut [f32]),
        scratch: &mut Scratch,
    ) -> Result<()> {
        let estimator = self.comparison.estimator;
        let mut tile = std::mem::take(&mut scratch.tile);
        tile.resize(tile.len().max(estimator.height() * slots.len().min(SPAN)), 0.0);
        for start in slots.clone().step_by(SPAN) {
            interrupt::check()?;
            let span = start..slots.end.min(start + SPAN);
            for which in which.chunks(estimator.height()) {
                estimator.score(&self.prepared, which, span.clone(), &mut tile);
                vectorised(
                    #[inline(always)]
                    || {
                        for (&member, scores) in which.iter().zip(tile.chunks_exact_mut(span.len())) {
                            hide(self.members[member] as usize, start, scores);
                            self.absorb(member, &estimator.slots[span.clone()], scores, scratch);
                        }
                    },
                );
            }
        }
        scratch.tile = tile;
        Ok(())
    }

    #[inline(always)]
    fn absorb(&mut self, member: usize, slots: &[u32], scores: &[f32], scratch: &mut Scratch) {
        let Comparison { queries, rows, estimator, k, caution } = self.comparison;
        let best = &mut self.best[member * k..][..k];
        let error = caution * estimator.error(&self.prepared, member);
        let floor = match best[k - 1] {
            VACANT => reached_by(k, scores, &mut scratch.maxima) - 2.0 * error,
            last => estimator.score_at(&self.prepared, member, distance_of(last)) - error,
        };
        scratch.shortlist.clear();
        estimator.reaching(scores, floor.max(f32::MIN), &mut scratch.shortlist);
        if scratch.shortlist.is_empty() {
            return;
        }
        let query = queries.row(self.members[member] as usize);
        let entries = &mut scratch.entries;
        entries.clear();
        for &position in &scratch.shortlist {
            prefetch(rows.row(slots[position as usize] as usize), 0);
        }
        for &position in &scratch.shortlist {
            let row = slots[position as usize];
            debug_assert_ne!(row, EMPTY);
            entries.push(entry(squared_distance(query, rows.row(row as usize)), row));
        }
        if let [only] = best {
            *only = entries.iter().fold(*only, |best, &entry| best.min(entry));
            return;
        }
        entries.retain(|&entry| entry < best[k - 1]);
        if entries.is_empty() {
            return;
        }
        entries.extend(best.iter().take_while(|&&entry| entry != VACANT));
        if entries.len() <= 64 {
            // Counting ranks has no branch to mispredict.
            let count = entries.len();
            entries.resize(count.next_multiple_of(8), VACANT);
            for &entry in &entries[..count] {
                let mut below = 0;
                for &other in entries.iter() {
                    below += usize::from(other < entry);
                }
                *best.get_mut(below).unwrap_or(&mut 0) = entry;
            }
        } else {
            entries.sort_unstable();
            best.iter_mut().zip(entries.iter()).for_each(|(best, &entry)| *best = entry);
        }
    }
}

/// A value that at least `k` scores reach, close to the highest such: the k-th highest of interleaved maxima.
///
/// The loops are plain: `for_each` is not always inlined, and then lacks the wider instructions.
#[inline(always)]
fn reached_by(k: usize, scores: &[f32], maxima: &mut Vec<f32>) -> f32 {
    let higher = |a: f32, b: f32| if a > b { a } else { b };
    if 2 * k <= GROUP {
        let mut maxima = [f32::NEG_INFINITY; GROUP];
        for scores in scores.as_chunks::<GROUP>().0 {
            for lane in 0..GROUP {
                maxima[lane] = higher(maxima[lane], scores[lane]);
            }
        }
        if k > 1 {
            let mut reaching = [0u32; GROUP];
            for other in maxima {
                for lane in 0..GROUP {
                    reaching[lane] += u32::from(other >= maxima[lane]);
                }
            }
            for lane in 0..GROUP {
                maxima[lane] = if reaching[lane] >= k as u32 { maxima[lane] } else { f32::NEG_INFINITY };
            }
        }
        for width in [16, 8, 4, 2, 1] {
            for lane in 0..width {
                maxima[lane] = higher(maxima[lane], maxima[lane + width]);
            }
        }
        return maxima[0];
    }
    maxima.clear();
    maxima.resize((2 * k).next_multiple_of(GROUP), f32::NEG_INFINITY);
    for scores in scores.chunks(maxima.len()) {
        maxima.iter_mut().zip(scores).for_each(|(highest, &score)| *highest = higher(*highest, score));
    }
    *maxima.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1
}

/// Hides the slots in `hidden` among scores that start at slot `first`.
#[inline(always)]
pub fn hide_slots(hidden: Range<usize>, first: usize, scores: &mut [f32]) {
    let [start, end] = [hidden.start, hidden.end].map(|slot| slot.saturating_sub(first).min(scores.len()));
    scores[start..end].fill(f32::NEG_INFINITY);
}
