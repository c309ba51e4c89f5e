//! Each projection against its eigenproblem, written out with dense matrices.

use faer::{Mat, MatRef};
use proptest::prelude::*;

use super::*;
use crate::eigen::{self, End, trace};
use crate::similarity::{self, Signs};
use crate::testing::*;

fn fit(film: &Footage, method: &str) -> Projection {
    let method: Method = method.parse().unwrap();
    method.fit_projection(&film.data(&film.views()), &film.labels()).unwrap().projections.remove(0)
}

fn columns(projection: &Projection) -> Mat<f64> {
    MatRef::from_row_major_slice(&projection.matrix, projection.mean.len(), projection.dimensions())
        .to_owned()
}

/// The same for any two bases of one subspace.
fn projector(basis: &Mat<f64>) -> Mat<f64> {
    basis * inverse(basis.transpose() * basis) * basis.transpose()
}

fn centred(film: &Footage) -> Mat<f64> {
    (identity(ROWS) - Mat::full(ROWS, ROWS, 1.0 / ROWS as f64)) * wide(&film.features[0])
}

fn nearest(film: &Footage, k: usize) -> crate::Sparse {
    similarity::distances(film.features[0].view(), k, Scope::All(Default::default())).unwrap()
}

#[track_caller]
fn assert_solves(projection: &Projection, left: Mat<f64>, right: Mat<f64>, end: End) {
    let wanted = eigen::solve(left.as_ref(), Some(right.as_ref()), end, projection.dimensions()).unwrap();
    assert_close(&projector(&columns(projection)), &projector(&wanted.vectors), 1e-3);
    assert!(
        projection.eigenvalues.iter().zip(wanted.values).all(|(found, wanted)| (found - wanted).abs() < 1e-4)
    );
}

#[test]
fn pca_stops_at_the_rank_and_keeps_distances_whichever_side_is_shorter() {
    for (rows, width) in [(30, 6), (5, 20)] {
        let flat = Matrix::from_fn(rows, width, |row, at| (row * row % 7 * at + row % 3 * (at % 2)) as f32);
        let pca = Projection::pca(&[flat.view()], FeatureKind::Raw, 200).unwrap();
        assert_eq!(pca.dimensions(), 2);
        let apart = |rows: &Matrix| crate::rows::squared_distance(rows.row(1), rows.row(2));
        assert!((apart(&pca.transform(flat.view()).unwrap()) / apart(&flat) - 1.0).abs() < 1e-5);
    }
}

#[test]
fn views_of_different_kinds_get_their_own_projections_and_even_weights() {
    let mut film = Footage::new(0, 2);
    film.features[1] = Matrix::from_fn(ROWS, 5, |row, at| film.features[1].row(row)[at]);
    let prepared = film.prepare("mlpp-clp");
    assert_eq!(prepared.view_weights(), [0.5, 0.5]);
    for ((projection, view), features) in
        prepared.projections().iter().zip(prepared.views()).zip(film.views())
    {
        assert_close(&wide(&projection.transform(features).unwrap()), &wide(view), 1e-5);
    }
    assert!(prepared.projections()[0].transform(film.features[1].view()).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn unsupervised_projections_solve_their_eigenproblems(seed: u64) {
        let film = Footage::new(seed, 1);
        let (x, near, [must, cannot]) = (centred(&film), nearest(&film, 5), film.links());
        let weights = dense(&similarity::heat(&near, 1.0));
        let missed = identity(ROWS) - dense(&similarity::reconstruction(film.features[0].view(), &near, Signs::Free)?);
        let linked = &must - &cannot;
        let signed = Mat::from_fn(ROWS, ROWS, |a, b| if linked[(a, b)] == 0.0 { weights[(a, b)] } else { linked[(a, b)] });
        let unsigned = Mat::from_fn(ROWS, ROWS, |a, b| signed[(a, b)].abs());
        for (name, left, right) in [
            ("lpp", laplacian(&weights), degrees(&weights)),
            ("npe", missed.transpose() * &missed, identity(ROWS)),
            ("pclpp", laplacian(&signed), degrees(&unsigned)),
            ("mlpp-clp", laplacian(&weights) + 10.0 * laplacian(&must), identity(ROWS) + laplacian(&cannot)),
        ] {
            let left = x.transpose() * left * &x;
            let left = &left + 1e-3 * trace(left.as_ref()) / 8.0 * identity(8);
            assert_solves(&fit(&film, &format!("{name}:dimensions=3")), left, x.transpose() * right * &x, End::Lowest);
        }
    }

    #[test]
    fn olpp_is_orthonormal_and_starts_as_lpp(seed: u64) {
        let film = Footage::new(seed, 1);
        let (olpp, lpp) = (columns(&fit(&film, "olpp")), columns(&fit(&film, "lpp:dimensions=1")));
        assert_close(&(olpp.transpose() * &olpp), &identity(8), 1e-9);
        assert_close(&projector(&olpp.subcols(0, 1).to_owned()), &projector(&lpp), 1e-6);
    }

    #[test]
    fn golpp_preserves_its_soft_graph(seed: u64) {
        let film = Footage::new(seed, 1);
        let (x, width) = (centred(&film), 0.1 * similarity::mean_of(&nearest(&film, 5), |squared| squared));
        let soft = Mat::from_fn(ROWS, ROWS, |a, b| f64::from(a != b) * (-(x.row(a) - x.row(b)).squared_norm_l2() / width).exp());
        let soft = diagonal(ROWS, |row| soft.row(row).sum().recip()) * &soft;
        let left = x.transpose() * laplacian(&(0.5 * (&soft + soft.transpose()))) * &x;
        assert_solves(&fit(&film, "golpp:rounds=1,dimensions=3"), left, x.transpose() * &x, End::Lowest);
    }

    #[test]
    fn discriminant_projections_solve_their_eigenproblems(seed: u64) {
        let mut film = Footage::new(seed, 1);
        (0..ROWS).step_by(5).for_each(|row| film.given[row] = Some(film.people[row]));
        let (x, near, seeds) = (centred(&film), nearest(&film, 2), film.seeds());
        let form = |middle: Mat<f64>| x.transpose() * middle * &x;
        let ridge = 0.1 * x.squared_norm_l2() / ROWS as f64 * identity(8);
        let classmates = &seeds * inverse(seeds.transpose() * &seeds) * seeds.transpose();
        let labelled = &seeds * Mat::<f64>::ones(PEOPLE, PEOPLE) * seeds.transpose();
        let overall = &labelled / seeds.sum();
        let (between, total) = (form(&classmates - &overall), form(laplacian(&overall)));
        let edges = dense(&similarity::binary(&near));
        assert_solves(&fit(&film, "lda"), between.clone(), &total + &ridge, End::Highest);
        let smooth = &total + 0.1 * form(laplacian(&edges)) + &ridge;
        for method in ["sda", "ssdl:bandwidth=1e12"] {
            let projection = fit(&film, method);
            prop_assert!(projection.dimensions() == 2 && projection.eigenvalues.iter().all(|value| (0.0..1.0).contains(value)));
            assert_solves(&projection, between.clone(), smooth.clone(), End::Highest);
        }

        let alike = dense(&similarity::decaying(&near, similarity::mean_of(&near, |squared| squared)));
        let (similar, diverse) = (form(laplacian(&alike)), form(laplacian(&(&edges - &alike))));
        let weight = 0.1 * trace(form(laplacian(&edges)).as_ref()) / trace(similar.as_ref());
        let (left, right) = (between + 0.5 * weight * diverse, total + weight * similar + &ridge);
        assert_solves(&fit(&film, "ssdl:diversity=0.5"), left, right, End::Highest);

        let pick = |value: &dyn Fn((usize, usize)) -> f64| Mat::from_fn(ROWS, ROWS, |a, b| f64::from(a != b) * value((a, b)));
        let rivals = pick(&|at| edges[at] * labelled[at] * f64::from(classmates[at] < 1e-9));
        let within = pick(&|at| 5.0 * classmates[at] + edges[at] * (1.0 - labelled[at]));
        let left = form(0.1 * laplacian(&rivals) + 0.9 * &within);
        assert_solves(&fit(&film, "mmp"), left, form(degrees(&within)) + ridge, End::Highest);
    }
}
