use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Matrix;
use crate::rows::squared_distance;

/// Rows round `people` centres, with values on a grid so that distances tie.
fn clustered(rows: usize, width: usize, people: usize, seed: u64) -> Matrix {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let centres = Matrix::from_fn(people, width, |_, _| random.random_range(-8..=8) as f32);
    Matrix::from_fn(rows, width, |row, column| {
        centres.row(row % people)[column] + random.random_range(-6..=6) as f32
    })
}

fn by_sorting(query: &[f32], rows: Rows, k: usize, allowed: impl Fn(usize) -> bool) -> Vec<(usize, f32)> {
    let candidates = (0..rows.len()).filter(|&row| allowed(row));
    let mut all: Vec<_> = candidates.map(|row| (row, squared_distance(query, rows.row(row)))).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all.truncate(k);
    all
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn exact_search_equals_sorting(
        count in 0usize..200, width in 1usize..300, k in 1usize..40, reach in 0usize..90, seed: u64,
        (offset, scale) in prop::sample::select(vec![(0.0, 1.0), (1e5, 1.0), (0.0, 1e-9), (0.0, 1e9), (3.0, 0.0)]),
    ) {
        let mut matrix = clustered(count, width, 5, seed);
        matrix.values_mut().iter_mut().for_each(|value| *value = offset + scale * *value);
        let (rows, anchors) = (matrix.view(), Vec::from_iter((0..count).rev().step_by(7)));
        let all = nearest(rows, k, Candidates::All).unwrap();
        let band = nearest(rows, k, Candidates::Band { reach }).unwrap();
        let anchored = nearest(rows, k, Candidates::AnchoredBand { reach, anchors: &anchors }).unwrap();
        let half = rows.slice(0..count / 2);
        let queried = nearest_to(rows, half, k).unwrap();
        for (row, values) in rows.iter().enumerate() {
            let near = |other: usize| other.abs_diff(row) <= reach;
            prop_assert_eq!(Vec::from_iter(all.of(row)), by_sorting(values, rows, k, |other| other != row));
            prop_assert_eq!(Vec::from_iter(band.of(row)), by_sorting(values, rows, k, |other| other != row && near(other)));
            let allowed = |other| other != row && (near(other) || anchors.contains(&other));
            prop_assert_eq!(Vec::from_iter(anchored.of(row)), by_sorting(values, rows, k, allowed));
            prop_assert_eq!(Vec::from_iter(queried.of(row)), by_sorting(values, half, k, |_| true));
        }
    }
}

#[test]
fn exact_search_spans_many_rows_and_a_far_outlier() {
    for outlier in [1.0, 1e3] {
        let mut matrix = clustered(12_000, 32, 50, 2);
        matrix.row_mut(77).iter_mut().for_each(|value| *value *= outlier);
        let queries = matrix.view().slice(60..100);
        let found = nearest_to(queries, matrix.view(), 10).unwrap();
        for (query, values) in queries.iter().enumerate() {
            assert_eq!(Vec::from_iter(found.of(query)), by_sorting(values, matrix.view(), 10, |_| true));
        }
    }
}

#[test]
fn approximate_search_finds_most_neighbours() {
    for (people, width) in [(20, 64), (400, 64), (1, 16), (1, 2), (1, 64), (1500, 64)] {
        let matrix = clustered(4000, width, people, 3);
        let rows = matrix.view();
        let both = |search: Search| {
            [search.nearest(rows, 10, Candidates::All), search.nearest_to(rows.slice(0..900), rows, 10)]
        };
        for (exact, found) in both(Search::Exact).into_iter().zip(both(Search::Approximate)) {
            let (exact, found) = (exact.unwrap(), found.unwrap());
            assert!((0..found.len()).all(|row| found.indices(row).len() == 10));
            let hits = |row| {
                found.of(row).filter(|(_, distance)| *distance <= exact.squared_distances(row)[9]).count()
            };
            let recall = (0..found.len()).map(hits).sum::<usize>() as f32 / (10 * found.len()) as f32;
            assert!(recall >= 0.95, "{people} people in {width} columns: {recall}");
        }
    }
}

#[test]
fn the_default_search_finds_95_in_100_neighbours_among_many_small_clusters() {
    let matrix = clustered(40_000, 64, 2000, 4);
    let (rows, k) = (matrix.view(), 10);
    let found = nearest(rows, k, Candidates::All).unwrap();
    let exact = Search::Exact.nearest_to(rows.slice(0..2000), rows, k + 1).unwrap();
    let hits =
        |row| found.of(row).filter(|(_, distance)| *distance <= exact.squared_distances(row)[k]).count();
    assert!((0..2000).map(hits).sum::<usize>() >= 19_000);
}

#[test]
fn approximate_search_tells_cells_apart_within_tight_groups_that_lie_far_from_each_other() {
    let (groups, mut matrix) = (clustered(2, 64, 2, 7), clustered(4000, 64, 40, 8));
    for (row, values) in matrix.iter_mut().enumerate() {
        crate::rows::add_scaled(values, 300.0, groups.row(row % 2));
    }
    let [exact, found] = [Search::Exact, Search::Approximate]
        .map(|search| search.nearest(matrix.view(), 10, Candidates::All).unwrap());
    let hits =
        |row| found.of(row).filter(|(_, distance)| *distance <= exact.squared_distances(row)[9]).count();
    assert!((0..4000).map(hits).sum::<usize>() >= 38_000);
}

#[test]
fn descent_finds_the_neighbours_of_people_who_each_vary_in_a_few_directions() {
    let (count, width, people, k) = (12_000, 64, 30, 6);
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let directions = Matrix::from_fn(people * 10, width, |_, _| random.random_range(-1.0..1.0));
    let mut matrix = Matrix::from_fn(count, width, |_, _| random.random_range(-1.0..1.0));
    for (row, values) in matrix.iter_mut().enumerate() {
        for direction in directions.view().iter().skip(row % people).step_by(people) {
            crate::rows::add_scaled(values, random.random_range(-1.0..1.0), direction);
        }
    }
    let rows = matrix.view();
    let found = Search::Approximate.nearest(rows, k, Candidates::All).unwrap();
    let mut hits = 0;
    for row in (0..count).step_by(12) {
        let (listed, truth) =
            (Vec::from_iter(found.of(row)), by_sorting(rows.row(row), rows, k, |it| it != row));
        assert!(listed.len() == k && listed.is_sorted_by(|a, b| (a.1, a.0) < (b.1, b.0)), "{listed:?}");
        assert!(
            listed
                .iter()
                .all(|&(other, it)| other != row && it == squared_distance(rows.row(row), rows.row(other)))
        );
        hits += listed.iter().filter(|neighbour| truth.contains(neighbour)).count();
    }
    assert!(hits >= 950 * k, "{hits}");
}

#[test]
fn the_nearest_of_each_class_is_that_found_by_sorting() {
    let matrix = clustered(700, 9, 4, 5);
    let classes = [Vec::from_iter(0..600), Vec::new(), vec![3, 650]];
    let mut found = Matrix::zeros(700, 3);
    nearest_by_class(matrix.view(), &classes, &mut found).unwrap();
    for (values, found) in matrix.view().iter().zip(found.view().iter()) {
        let nearest =
            |class: &Vec<usize>| by_sorting(values, matrix.view(), 1, |row| class.contains(&row)).pop();
        assert_eq!(found, classes.each_ref().map(|class| nearest(class).map_or(f32::INFINITY, |it| it.1)));
    }
}

#[test]
fn bad_input_is_refused() {
    let rows = |values| Rows::new(values, 1).unwrap();
    assert!(matches!(nearest(rows(&[1.0]), 0, Candidates::All), Err(Error::Parameter { name: "k", .. })));
    assert_eq!(nearest(rows(&[1.0, f32::NAN]), 1, Candidates::All), Err(Error::NotFinite { row: 1 }));
    assert!(matches!(nearest(rows(&[1.0, 1e30]), 1, Candidates::All), Err(Error::Input(_))));
    let anchored = Candidates::AnchoredBand { reach: 1, anchors: &[2] };
    assert!(matches!(nearest(rows(&[1.0, 2.0]), 1, anchored), Err(Error::NoSuchRow { row: 2, .. })));
}
