//! The approximate neighbour search beside the exact one, on made-up embeddings.
//!
//! `cargo run --release -p castlist-graph --example recall [ROWS]`

use std::time::Instant;

use castlist_graph::Matrix;
use castlist_graph::neighbours::{Candidates, Search};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const K: usize = 10;
const WIDTH: usize = 128;
const CHECKED: usize = 2000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count: usize = std::env::args().nth(1).map_or(Ok(100_000), |text| text.parse())?;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for people in [100, 5000, count] {
        let centres = Matrix::from_fn(people, WIDTH, |_, _| random.random_range(-1.0..1.0));
        let mut rows = Matrix::from_fn(count, WIDTH, |row, at| {
            centres.row(row % people)[at] + random.random_range(-0.9..0.9)
        });
        rows.normalise_rows();
        let start = Instant::now();
        let found = Search::Approximate.nearest(rows.view(), K, Candidates::All)?;
        let (seconds, checked) = (start.elapsed().as_secs_f64(), CHECKED.min(count));
        let exact = Search::Exact.nearest_to(rows.view().slice(0..checked), rows.view(), K + 1)?;
        let hits = |row| found.indices(row).iter().filter(|other| exact.indices(row).contains(other)).count();
        let recall = (0..checked).map(hits).sum::<usize>() as f64 / (K * checked) as f64;
        println!("{count} rows of {people} people: {seconds:.2} s, recall {:.1}%", 100.0 * recall);
    }
    Ok(())
}
