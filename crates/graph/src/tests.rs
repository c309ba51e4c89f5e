//! What holds for every method.

use proptest::prelude::*;

use super::*;
use crate::testing::{Footage, PEOPLE, ROWS, assert_close, seeded, wide};

/// Every method but `auto`, as text, with a band that suits a small film.
fn papers() -> impl Iterator<Item = String> {
    let widened = |method: Method| method.with("band", 1).unwrap_or(method).to_string();
    Algorithm::ALL[1..].iter().copied().map(Method::new).map(widened)
}

fn on_graph(method: &str, data: Data, edges: &[(usize, usize, f64)], labels: Labels) -> Result<Propagation> {
    let graph = Sparse::from_edges(labels.given.len(), edges.iter().copied())?;
    method.parse::<Method>()?.propagate(&Data { graph: Some(&graph), ..data }, &labels)
}

fn two_classes(given: &[Option<usize>]) -> Labels<'_> {
    Labels { classes: 2, given, denied: &[] }
}

#[test]
fn every_method_beats_chance_and_keeps_its_labels() {
    let film = Footage::new(0, 2);
    let variants = [
        "pcb-mlpp-clp:preset=paper,band=1",
        "pb-mlpp-clp:band_mode=anchored",
        "mlpp-clp:fusion=early",
        "lgc:kernel=rbf",
        "gfhf:kernel=binary",
    ];
    for method in papers().chain(variants.map(String::from)) {
        let result = film.run(&method);
        let right = (0..ROWS).filter(|&row| result.classes[row] == Some(film.people[row])).count();
        assert!(right > ROWS / 2 && result.convergence.converged, "{method}: {right} right");
        assert!(film.labels().labelled().all(|(row, class)| result.classes[row] == Some(class)));
        assert!(result.confidences.iter().all(|share| (0.0..=1.0).contains(share)), "{method}");
    }
}

#[test]
fn parameters_out_of_range_are_refused_by_name() {
    for method in Algorithm::ALL.iter().copied().map(Method::new) {
        for Parameter { name, value, .. } in method.parameters() {
            assert_eq!(method.with(name, value).unwrap().values, method.values);
            for bad in ["NaN", "-1", "inf", ""] {
                let refusal = method.with(name, bad).unwrap_err().to_string();
                assert!(refusal.starts_with(&format!("{name} must be")), "{refusal}");
            }
        }
    }
    for (text, start) in [
        ("lgc:k=0", "k must"),
        ("cmlpp-clp:alpha=1", "alpha must"),
        ("lgc:beta=1", "lgc has no"),
        ("lcg", "method must"),
    ] {
        assert!(text.parse::<Method>().unwrap_err().to_string().starts_with(start), "{text}");
    }
}

#[test]
fn a_method_survives_as_text_and_its_own_settings_beat_the_preset() {
    let method: Method = "PCB_MLPP_CLP: scale=0.5, weights=3/1, preset=paper".parse().unwrap();
    assert_eq!((method.values.scale, method.values.dimensions, method.values.decode), (0.5, 75, false));
    assert_eq!(method.to_string().parse(), Ok(method));
}

#[test]
fn rows_that_no_label_reaches_are_unknown() {
    let edges = [(0, 1, 1.0), (1, 2, 0.5), (3, 4, 1.0)];
    let given = [Some(1), None, Some(0), None, None, None];
    for method in ["lgc", "gfhf", "mad", "omni-prop", "camlp", "poisson", "mlpp-clp", "cmlpp-clp"] {
        let result = on_graph(method, Data::default(), &edges, two_classes(&given)).unwrap();
        assert_eq!(result.classes, [Some(1), Some(1), Some(0), None, None, None], "{method}");
        assert_eq!(result.confidences[3..], [0.0; 3]);
    }
    let linked = Data { must_links: &[(2, 3)], ..Data::default() };
    let classes = on_graph("cmlpp-clp", linked, &edges, two_classes(&given)).unwrap().classes;
    assert!(classes[3] == Some(0) && classes[4].is_some() && classes[5].is_none());
}

#[test]
fn a_long_chain_is_named_from_its_nearer_end() {
    let edges: Vec<_> = (1..1000).map(|row| (row - 1, row, 1.0)).collect();
    let mut given = vec![None; 1000];
    (given[0], given[999]) = (Some(1), Some(0));
    let classes = on_graph("lgc", Data::default(), &edges, two_classes(&given)).unwrap().classes;
    assert!((0..1000).all(|row| classes[row] == Some(usize::from(row < 500))));
}

#[test]
fn stopping_early_is_reported() {
    let convergence = Footage::new(0, 1).run("lgc:max_iterations=2").convergence;
    assert!(!convergence.converged && convergence.iterations == 2 && convergence.residual > 1e-3);
}

#[test]
fn decoding_gives_the_surer_row_its_class_and_the_other_what_is_left() {
    let edges = [(0, 2, 1.0), (0, 3, 1.0), (1, 3, 0.01), (0, 4, 0.5), (1, 4, 0.001)];
    let given = [Some(0), Some(1), None, None, None];
    let together = Data { frames: Some(&[0, 1, 2, 2, 2]), ..Data::default() };
    let classes = |method, labels| on_graph(method, together, &edges, labels).unwrap().classes;
    assert_eq!(classes("gfhf", two_classes(&given))[2..], [Some(0); 3]);
    assert_eq!(classes("gfhf:decode=true", two_classes(&given))[2..], [Some(0), None, Some(1)]);
    assert_eq!(classes("gfhf", Labels { denied: &[(3, 0)], ..two_classes(&given) })[3], Some(1));
}

#[test]
fn contradictions_name_their_rows() {
    let tracks = Data { tracks: Some(&[7, 7, 8]), ..Data::default() };
    let (calm, torn) = ([Some(0), None, Some(1)], [Some(0), Some(1), None]);
    for (data, given, rows) in [
        (tracks, torn, (0, 1)),
        (Data { must_links: &[(1, 2)], ..tracks }, calm, (0, 2)),
        (Data { frames: Some(&[4, 4, 5]), ..tracks }, calm, (0, 1)),
        (Data { cannot_links: &[(1, 0)], ..tracks }, calm, (1, 0)),
        (Data { spans: Some(&[(0, 5), (0, 5), (5, 9)]), must_links: &[(0, 2)], ..tracks }, [None; 3], (1, 2)),
    ] {
        let refusal = on_graph("cmlpp-clp", data, &[], two_classes(&given));
        assert!(
            matches!(refusal, Err(Error::Contradiction { first, second, .. }) if (first, second) == rows),
            "{refusal:?}"
        );
    }
    assert_eq!(on_graph("cmlpp-clp:decode=false", tracks, &[], two_classes(&torn)).unwrap().classes, torn);
}

#[test]
fn degenerate_features_give_a_result_or_an_error_but_no_panic() {
    let inputs: [&[f32]; 6] = [
        &[1.0, 2.0],
        &[0.0; 12],
        &[5.0; 12],
        &[1e30, 0.0, -1e30, 1e30],
        &[1e-30, 0.0, 0.0, 1e-30],
        &[1.0, 0.0, 1.0, 0.0, 0.0, 1.0],
    ];
    for (values, kind) in inputs
        .into_iter()
        .flat_map(|values| [FeatureKind::Raw, FeatureKind::Pixels].map(|kind| (values, kind)))
    {
        let views = [Rows::new(values, 2).unwrap(); 2];
        let mut given = vec![None; views[0].len()];
        given[0] = Some(1);
        for method in Algorithm::ALL.iter().copied().map(Method::new) {
            if let Ok(result) =
                method.propagate(&Data { views: &views, kind, ..Data::default() }, &two_classes(&given))
            {
                assert!(!result.classes.contains(&Some(0)), "{method} on {values:?}");
                assert!(
                    result.confidences.iter().all(|share| (0.0..=1.0).contains(share)),
                    "{method} on {values:?}"
                );
            }
        }
    }
}

#[test]
fn quadratic_methods_refuse_too_many_rows() {
    let features = Matrix::from_fn(30_001, 1, |row, _| row as f32);
    let data = Data { views: &[features.view()], kind: FeatureKind::Raw, ..Data::default() };
    for method in ["golpp", "lgc:kernel=rbf"] {
        assert!(matches!(method.parse::<Method>().unwrap().prepare(&data), Err(Error::TooManyRows { .. })));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, ..seeded() })]

    #[test]
    fn the_widest_band_is_the_full_graph(seed: u64) {
        let film = Footage::new(seed, 2);
        let full = wide(&film.run("cmlpp-clp").scores);
        for mode in ["inside", "anchored", "masked"] {
            assert_close(&wide(&film.run(&format!("pcb-mlpp-clp:band=2,band_mode={mode}")).scores), &full, 1e-4);
        }
    }

    #[test]
    fn the_band_follows_the_frames_in_any_order_of_rows(seed: u64) {
        let film = Footage::new(seed, 1);
        let mut turned = Footage::new(seed, 1);
        turned.features[0] = film.features[0].view().select((0..ROWS).map(|row| (row + 31) % ROWS));
        turned.tracks.rotate_left(31);
        turned.frames.rotate_left(31);
        turned.given.rotate_left(31);
        let method = "pcb-mlpp-clp:band=0.3,dimensions=4";
        prop_assert!(film.prepare(method).graph().unwrap().entries().all(|(a, b, _)| a.abs_diff(b) <= 13));
        let scores = turned.run(method).scores.view().select((0..ROWS).map(|row| (row + ROWS - 31) % ROWS));
        assert_close(&wide(&scores), &wide(&film.run(method).scores), 1e-3);
    }

    #[test]
    fn a_repeated_view_or_another_scale_changes_nothing(seed: u64) {
        let (film, mut twice, mut scaled) = (Footage::new(seed, 1), Footage::new(seed, 1), Footage::new(seed, 1));
        twice.features.push(film.features[0].clone());
        scaled.features[0].values_mut().iter_mut().for_each(|value| *value *= 1024.0);
        for method in papers() {
            let (once, twice) = (wide(&film.run(&method).scores), twice.run(&method));
            prop_assert!(twice.view_weights.iter().all(|weight| (weight - 0.5).abs() < 1e-9), "{method}");
            assert_close(&wide(&twice.scores), &once, 1e-3);
            assert_close(&wide(&scaled.run(&method).scores), &once, 1e-3);
        }
    }

    #[test]
    fn renumbering_the_classes_renumbers_the_result(seed: u64) {
        let (film, mut renumbered) = (Footage::new(seed, 2), Footage::new(seed, 2));
        renumbered.given.iter_mut().flatten().for_each(|class| *class = (*class + 1) % PEOPLE);
        for method in papers() {
            let scores = renumbered.run(&method).scores;
            let back = Matrix::from_fn(ROWS, PEOPLE, |row, class| scores.row(row)[(class + 1) % PEOPLE]);
            assert_close(&wide(&back), &wide(&film.run(&method).scores), 1e-4);
        }
    }

    #[test]
    fn decoding_satisfies_every_link(seed: u64) {
        let film = Footage::new(seed, 1);
        let classes = film.run("lgc:decode=true").classes;
        for (a, b) in (0..ROWS).flat_map(|a| (0..a).map(move |b| (a, b))) {
            prop_assert!(film.tracks[a] != film.tracks[b] || classes[a] == classes[b]);
            prop_assert!(film.frames[a] != film.frames[b] || classes[a] != classes[b]);
        }
    }
}
