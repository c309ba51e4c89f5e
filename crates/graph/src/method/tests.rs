//! What holds for every method.

use super::*;
use crate::testing::{Film, ROWS};

fn papers() -> impl Iterator<Item = Method> {
    Algorithm::ALL[1..].iter().map(|&algorithm| Method::new(algorithm))
}

#[test]
fn every_method_beats_chance_and_keeps_its_labels() {
    let film = Film::new(0, 2);
    let views = film.views();
    for method in papers() {
        let method = method.with("band", 1).unwrap_or(method);
        let result = method.propagate(&film.data(&views), &film.labels()).unwrap();
        let right = (0..ROWS).filter(|&row| result.classes[row] == Some(film.people[row])).count();
        assert!(right > ROWS / 2 && result.convergence.converged, "{method}: {right} right");
        assert!(film.labels().labelled().all(|(row, class)| result.classes[row] == Some(class)));
        assert!(result.confidences.iter().all(|share| (0.0..=1.0).contains(share)), "{method}");
    }
}
