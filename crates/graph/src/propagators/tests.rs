//! Each propagator against its equation, solved densely.

use faer::Mat;
use proptest::prelude::*;

use crate::similarity::{self, Scope, Signs};
use crate::testing::*;
use crate::{Data, Error, FeatureKind, Labels, Matrix, Method, Rows, Sparse};

const PLAIN: &str = "projection=none,tolerance=1e-10";

fn graph(film: &Footage, method: &str) -> Mat<f64> {
    dense(film.prepare(method).graph().unwrap())
}

fn scores(film: &Footage, method: &str) -> Mat<f64> {
    wide(&film.run(method).scores)
}

fn nearest(rows: Rows, k: usize) -> Sparse {
    similarity::distances(rows, k, Scope::All(Default::default())).unwrap()
}

fn assert_rows_sum_to_one(scores: &Mat<f64>) {
    assert_close(&(scores * Mat::<f64>::ones(PEOPLE, 1)), &Mat::ones(ROWS, 1), 1e-5);
}

#[test]
fn the_worked_example_of_four_points() {
    let views = [Rows::new(&[0.0, 1.0, 3.0, 4.0], 1).unwrap()];
    let plain = Data { views: &views, kind: FeatureKind::Raw, ..Data::default() };
    let linked = Data { must_links: &[(0, 1)], cannot_links: &[(1, 2)], ..plain };
    let labels = Labels { classes: 2, given: &[Some(0), None, None, Some(1)], denied: &[] };
    let weights = similarity::heat(&nearest(views[0], 2), 1.0);
    assert!((dense(&weights)[(0, 1)] - 0.849366).abs() < 1e-6);
    for (method, data, column) in [
        ("lgc:", plain, [0.451462, 0.235682, 0.142025, 0.088704]),
        ("mlpp-clp:projection=none,", plain, [0.451462, 0.235682, 0.142025, 0.088704]),
        ("cmlpp-clp:projection=none,gamma=0.125,", linked, [0.409261, 0.302725, 0.141470, 0.096289]),
    ] {
        let method: Method = format!("{method}k=2,scale=1,mu=0.5").parse().unwrap();
        let scores = method.propagate(&data, &labels).unwrap().scores;
        assert!((0..4).all(|row| (scores.row(row)[0] - column[row]).abs() < 1e-6), "{method}: {scores:?}");
    }
}

#[test]
fn a_gamma_that_could_make_the_system_indefinite_is_refused() {
    let film = Footage::new(0, 1);
    let refusal = film.prepare("cmlpp-clp:gamma=0.025").propagate(&film.labels());
    assert!(matches!(refusal, Err(Error::Parameter { name: "gamma", .. })));
    assert_eq!(film.run("cmlpp-clp:gamma=auto"), film.run("cmlpp-clp:gamma=0.0125"));
}

#[test]
fn unscreened_poisson_gives_a_part_with_one_class_that_class() {
    let graph =
        Sparse::from_edges(7, [(0, 1, 1.0), (1, 2, 2.0), (3, 4, 1.0), (5, 6, 1.0)].into_iter()).unwrap();
    let given = [Some(0), None, Some(1), Some(1), None, None, None];
    let method: Method = "poisson:screening=0".parse().unwrap();
    let data = Data { graph: Some(&graph), ..Data::default() };
    let result = method.propagate(&data, &Labels { classes: 2, given: &given, denied: &[] }).unwrap();
    assert_eq!(result.classes[2..], [Some(1), Some(1), Some(1), None, None]);
    // Half a unit flows from row 0 to row 2, and the degree-weighted mean is 0.
    assert!((result.scores.row(0)[0] - 0.5).abs() + (result.scores.row(2)[0] + 0.25).abs() < 1e-6);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_solver_matches_the_inverse_of_the_constrained_system(seed: u64) {
        let film = Footage::new(seed, 2);
        let [must, cannot] = film.links();
        for name in ["cmlpp-clp:", "pcb-mlpp-clp:band=0.4,"] {
            let method = format!("{name}{PLAIN},beta=0.7,gamma=0.02");
            let system = 1.05 * identity(ROWS) - graph(&film, &method) + 0.7 * laplacian(&must) - 0.02 * laplacian(&cannot);
            let wanted = 0.05 * inverse(system) * film.seeds();
            for solver in ["solver=iterative", "solver=dense", "solver=band"] {
                assert_close(&scores(&film, &format!("{method},{solver}")), &wanted, 1e-6);
            }
            assert_close(&scores(&film, &format!("{method},tolerance=1e-6")), &wanted, 1e-4);
        }
        let result = film.run(&format!("cmlpp-clp:{PLAIN}"));
        prop_assert!(result.convergence.residual <= 1e-10 && result.scores.values().iter().all(|&score| score >= 0.0));
    }

    #[test]
    fn diffused_links_match_their_closed_form(seed: u64) {
        let film = Footage::new(seed, 1);
        let near = nearest(film.features[0].view(), 5);
        let radius = similarity::mean_of(&near, f64::sqrt);
        let apart = |a, b| crate::rows::squared_distance(film.features[0].row(a), film.features[0].row(b)).sqrt();
        let within = Mat::from_fn(ROWS, ROWS, |a, b| f64::from(a != b && f64::from(apart(a, b)) < radius));
        for (kind, listed) in [("nearest", dense(&near.map(|_, _, _| 1.0))), ("threshold", within)] {
            let method = format!("cmlpp-clp:{PLAIN},alpha=0.5,gamma=0.01,diffusion={kind}");
            let listed = &listed + diagonal(ROWS, |row| f64::from(listed.row(row).sum() == 0.0));
            let spread = 0.5 * inverse(identity(ROWS) - 0.5 * inverse(degrees(&listed)) * listed);
            let [must, cannot] = film.links().map(|links| laplacian(&(0.5 * (&spread * &links + &links * spread.transpose()))));
            let system = 1.05 * identity(ROWS) - graph(&film, &method) + must - 0.01 * cannot;
            assert_close(&scores(&film, &method), &(0.05 * inverse(system) * film.seeds()), 1e-5);
        }
    }

    #[test]
    fn very_strong_must_links_solve_the_problem_on_tracks(seed: u64) {
        let (film, method) = (Footage::new(seed, 1), format!("cmlpp-clp:{PLAIN},beta=1e6"));
        let tracks = Mat::from_fn(ROWS, ROWS / 3, |row, track| f64::from(film.tracks[row] == track));
        let on_tracks = tracks.transpose() * (1.05 * identity(ROWS) - graph(&film, &method)) * &tracks;
        assert_close(&scores(&film, &method), &(0.05 * &tracks * inverse(on_tracks) * tracks.transpose() * film.seeds()), 1e-5);
    }

    #[test]
    fn gfhf_is_harmonic(seed: u64) {
        let film = Footage::new(seed, 2);
        let (weights, scores) = (graph(&film, "gfhf"), scores(&film, "gfhf"));
        let free = diagonal(ROWS, |row| f64::from(film.given[row].is_none()));
        assert_close(&scores, &(free * inverse(degrees(&weights)) * &weights * &scores + film.seeds()), 1e-5);
        assert_rows_sum_to_one(&scores);
    }

    #[test]
    fn omni_prop_and_camlp_are_the_limits_of_their_iterations(seed: u64) {
        let film = Footage::new(seed, 1);
        let weights = graph(&film, "lgc:scale=1");
        let prior = Mat::full(ROWS, PEOPLE, 1.0 / PEOPLE as f64);
        let free = diagonal(ROWS, |row| f64::from(film.given[row].is_none()));
        let omni = scores(&film, "omni-prop:scale=1,prior=0.5");
        let step = |from: &Mat<f64>| inverse(degrees(&weights) + 0.5 * identity(ROWS)) * (&weights * from + 0.5 * &prior);
        assert_close(&omni, &(&free * step(&step(&omni)) + film.seeds()), 1e-5);

        let camlp = scores(&film, "camlp:scale=1,coupling=0.3,affinity=0.8");
        let affinity = 0.8 * identity(PEOPLE) + Mat::full(PEOPLE, PEOPLE, 0.2 / PEOPLE as f64);
        let beliefs = &free * &prior + film.seeds() + 0.3 * &weights * &camlp * affinity;
        assert_close(&camlp, &(inverse(identity(ROWS) + 0.3 * degrees(&weights)) * beliefs), 1e-5);
        [omni, camlp].iter().for_each(assert_rows_sum_to_one);
    }

    #[test]
    fn mad_matches_its_dense_system(seed: u64) {
        let film = Footage::new(seed, 1);
        let weights = graph(&film, "mad");
        let walk = inverse(degrees(&weights)) * &weights;
        let chances = |row: usize| {
            let entropy: f64 = walk.row(row).iter().filter(|&&p| p > 0.0).map(|p| -p * p.log2()).sum();
            let proceed = 1.0 / (2.0 + entropy).log2();
            let inject = f64::from(film.given[row].is_some()) * (1.0 - proceed) * entropy.sqrt();
            [proceed, inject].map(|chance| chance / (proceed + inject).max(1.0))
        };
        let [proceed, inject] = [0, 1].map(|which| diagonal(ROWS, |row| chances(row)[which]));
        let solve = inverse(&inject + 2.0 * laplacian(&(&proceed * &weights + &weights * &proceed)) + 0.01 * identity(ROWS));
        let result = film.run("mad:mu2=2,dummy=true");
        assert_close(&wide(&result.scores), &(&solve * &inject * film.seeds()), 1e-5);
        let abandon = 0.01 * (identity(ROWS) - proceed - inject) * Mat::<f64>::ones(ROWS, 1);
        assert_close(&wide(&Matrix::new(result.dummy.unwrap(), 1)?), &(solve * abandon), 1e-5);
    }

    #[test]
    fn poisson_solves_its_equation_with_and_without_screening(seed: u64) {
        let film = Footage::new(seed, 1);
        let weights = graph(&film, "poisson:scale=1");
        let sources = film.seeds() - film.seeds() * Mat::full(PEOPLE, PEOPLE, 1.0 / PEOPLE as f64);
        for screening in [0.0, 0.01] {
            let scores = scores(&film, &format!("poisson:scale=1,screening={screening}"));
            assert_close(&((laplacian(&weights) + screening * degrees(&weights)) * &scores), &sources, 1e-5);
            prop_assert!((Mat::<f64>::ones(1, ROWS) * degrees(&weights) * scores).norm_max() < 1e-4);
        }
    }

    #[test]
    fn lnp_uses_the_best_convex_reconstruction(seed: u64) {
        let film = Footage::new(seed, 1);
        let (rows, x) = (film.features[0].view(), wide(&film.features[0]));
        let near = nearest(rows, 10);
        let weights = dense(&similarity::reconstruction(rows, &near, Signs::NonNegative)?);
        assert_close(&degrees(&weights), &identity(ROWS), 1e-12);
        assert_close(&scores(&film, "lnp"), &(0.1 * inverse(identity(ROWS) - 0.9 * &weights) * film.seeds()), 1e-6);
        // At the optimum, no neighbour has a lower slope than those in use.
        for row in 0..ROWS {
            let (missed, ridge) = (weights.row(row) * &x - x.row(row), 1e-3 * near.degrees()[row]);
            let slope = |other: usize| &missed * x.row(other).transpose() + ridge * weights[(row, other)];
            let least = near.row(row).map(|(other, _)| slope(other)).fold(f64::MAX, f64::min);
            prop_assert!((0..ROWS).all(|other| weights[(row, other)] == 0.0 || slope(other) < least + 1e-5));
        }
    }

    #[test]
    fn mlan_and_mlpp_trust_the_cleaner_view(seed: u64) {
        let mut film = Footage::new(seed, 2);
        film.features[1].values_mut().iter_mut().for_each(|value| *value *= 2.0);
        for method in ["mlan", "mlpp-clp:dimensions=3"] {
            let weights = film.run(method).view_weights;
            prop_assert!(weights[0] > weights[1] && (weights[0] + weights[1] - 1.0).abs() < 1e-12, "{method}: {weights:?}");
        }
    }
}
