//! NN-descent (Dong, Moses and Li, 2011): a neighbour's neighbours are likely to be neighbours.
//!
//! Rows go by their place in an order in which near rows are near, which keeps them together in the cache.

use rayon::prelude::*;

use super::batch::{Entry, VACANT, distance_of, entry, row_of};
use super::trial::Trial;
use crate::rows::{prefetch, squared_distance, vectorised};
use crate::{Result, Rows, interrupt};

/// Rows per task.
const CHUNK: usize = 256;
/// How many candidates ahead a row is fetched.
const AHEAD: usize = 8;
/// A candidate is measured exactly if its rounded squared distance is below this times the last neighbour's.
const SLACK: f32 = 1.02;

pub struct Descent<'a> {
    rows: Rows<'a>,
    /// The row at each place.
    order: &'a [u32],
    place_of: Vec<u32>,
    k: usize,
    /// The rows in that order, less the first, in multiples of `step`. Reading rows is most of a round's time.
    bytes: Vec<i8>,
    step: f32,
}

impl<'a> Descent<'a> {
    pub fn new(rows: Rows<'a>, order: &'a [u32], k: usize) -> Self {
        let mut place_of = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &row)| place_of[row as usize] = place as u32);
        let offsets = |row: &'a [f32]| row.iter().zip(rows.row(0)).map(|(value, first)| value - first);
        // Larger values than the sample's are clipped.
        let sample = rows.iter().step_by(rows.len().div_ceil(1024));
        let step = sample.flat_map(offsets).fold(f32::MIN_POSITIVE, |top, it| top.max(it.abs())) / 127.0;
        let mut bytes = vec![0; rows.values().len()];
        bytes.par_chunks_mut(rows.width()).zip(order).with_min_len(CHUNK).for_each(|(bytes, &row)| {
            for (byte, offset) in bytes.iter_mut().zip(offsets(rows.row(row as usize))) {
                *byte = (offset / step + 0.5f32.copysign(offset)) as i8;
            }
        });
        Self { rows, order, place_of, k, bytes, step }
    }

    /// Improves `lists`, which has `k` entries for each place, until `trial` is content. False if that stalls.
    pub fn reach_recall(&self, trial: &Trial, lists: &mut [Entry]) -> Result<bool> {
        let (mut before, mut misses) = (usize::MAX, trial.misses(lists));
        while misses > trial.allowed_misses() && misses <= before / 4 * 3 {
            self.improve(lists)?;
            (before, misses) = (misses, trial.misses(lists));
        }
        Ok(misses <= trial.allowed_misses())
    }

    fn improve(&self, lists: &mut [Entry]) -> Result<()> {
        let (k, adjacent) = (self.k, self.adjacent(lists));
        let around = |place: u32| &adjacent[place as usize * 2 * k..][..2 * k];
        let scratch = || (vec![false; self.order.len()], vec![0; 2 * k * (2 * k + 1) + 2]);
        let tasks = lists.par_chunks_mut(CHUNK * k).enumerate().with_min_len(16);
        tasks.try_for_each_init(scratch, |(seen, candidates), (task, lists)| {
            let (seen, candidates) = (&mut seen[..], &mut candidates[..]);
            for (own, best) in ((task * CHUNK) as u32..).zip(lists.chunks_exact_mut(k)) {
                let mut count = 0;
                let further = around(own).iter().map(|&near| around(near));
                for places in [std::slice::from_ref(&own), around(own)].into_iter().chain(further) {
                    // Without a branch to mispredict.
                    for &place in places {
                        candidates[count] = place;
                        count += usize::from(!std::mem::replace(&mut seen[place as usize], true));
                    }
                }
                candidates[..count].iter().for_each(|&place| seen[place as usize] = false);
                // The first are the row itself and those that it lists.
                let new = &candidates[1 + best.partition_point(|&entry| entry != VACANT)..count];
                vectorised(
                    #[inline(always)]
                    || self.absorb(own, new, best),
                );
            }
            interrupt::check()
        })
    }

    #[inline(always)]
    fn absorb(&self, own: u32, candidates: &[u32], best: &mut [Entry]) {
        let (width, last) = (self.rows.width(), self.k - 1);
        let bytes = |place: u32| &self.bytes[place as usize * width..][..width];
        let query = self.rows.row(self.order[own as usize] as usize);
        for (at, &place) in candidates.iter().enumerate() {
            prefetch(bytes(candidates[(at + AHEAD).min(candidates.len() - 1)]), 0);
            let rounded = squared_steps(bytes(own), bytes(place)) as f32 * self.step * self.step;
            if rounded > SLACK * distance_of(best[last]) {
                continue;
            }
            let row = self.order[place as usize];
            let found = entry(squared_distance(query, self.rows.row(row as usize)), row);
            if found < best[last] {
                let rank = best.partition_point(|&other| other < found);
                best.copy_within(rank..last, rank + 1);
                best[rank] = found;
            }
        }
    }

    /// For each place, the places that it lists and then up to `k` others that list it. The place itself fills up.
    fn adjacent(&self, lists: &[Entry]) -> Vec<u32> {
        let (k, mut adjacent) = (self.k, vec![0; 2 * lists.len()]);
        let all = adjacent.par_chunks_mut(2 * k).zip(lists.par_chunks(k)).enumerate().with_min_len(CHUNK);
        all.for_each(|(own, (places, list))| {
            places.fill(own as u32);
            let listed = list.iter().take_while(|&&entry| entry != VACANT);
            places.iter_mut().zip(listed).for_each(|(place, &entry)| *place = self.place_of[row_of(entry)]);
        });
        let mut ends = vec![k; self.order.len()];
        for place in 0..self.order.len() {
            for rank in 0..k {
                let other = adjacent[place * 2 * k + rank] as usize;
                let others = &mut adjacent[other * 2 * k..][..2 * k];
                if ends[other] < 2 * k && !others[..k].contains(&(place as u32)) {
                    others[ends[other]] = place as u32;
                    ends[other] += 1;
                }
            }
        }
        adjacent
    }
}

/// The squared distance of two rounded rows. If it wraps, a far row is only measured in vain.
#[inline(always)]
fn squared_steps(left: &[i8], right: &[i8]) -> i32 {
    let mut sum = 0i32;
    for (&left, &right) in left.iter().zip(right) {
        let difference = i32::from(i16::from(left) - i16::from(right));
        sum = sum.wrapping_add(difference * difference);
    }
    sum
}
