//! What is fitted once on a project, and then holds for every film that joins it.

use serde::{Deserialize, Serialize};

use super::centroid::Centroid;
use super::evidence::Evidence;
use super::space::Space;
use super::tracks::FaceKind;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub kind: FaceKind,
    pub space: Space,
    pub evidence: Evidence,
    /// Qualities are divided by this, which raises them all where even the best faces are mediocre.
    pub best_quality: f32,
    /// The number of tracks, of which a cluster's share is its prior.
    pub population: usize,
}

impl Model {
    /// The odds that two clusters are one person: the face's likelihood ratio times the prior odds, which are
    /// the larger one's share of the project and `scene`.
    pub fn odds(&self, first: &Centroid, second: &Centroid, scene: f32) -> f32 {
        self.odds_at(
            first.cosine(second),
            [first.precision, second.precision],
            first.size.max(second.size),
            scene,
        )
    }

    pub fn odds_at(&self, cosine: f32, [first, second]: [f32; 2], size: usize, scene: f32) -> f32 {
        let share = if first.min(second) > 0.0 { size as f32 / self.population as f32 } else { 0.0 };
        self.evidence.ratio(cosine, first, second) * (share + scene)
    }
}

/// Qualities as shares of the best.
pub fn relative(qualities: &[f32], best: f32) -> Vec<f32> {
    qualities.iter().map(|quality| (quality / best).min(1.0)).collect()
}
