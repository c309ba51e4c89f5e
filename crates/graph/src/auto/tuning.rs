//! Every tuned constant of `auto`. They were chosen on the footage that `docs/naming.md` names.

pub struct Tuning {
    /// People. With this many, the fitted centre of all faces is trusted half way.
    pub centre_prior: f32,
    /// People with wholly blurred faces. With this many, the direction of blur is trusted half way.
    pub blur_prior: f32,
    /// The share of the scatter within people that may come from the project. The rest is a sphere.
    pub most_whitening: f32,
    /// Cases. With this many, any other fitted figure is trusted half way.
    pub prior_cases: f32,
    /// The standard deviation of two strangers' cosine, until it is fitted.
    pub spread: f32,
    /// How far off a face's reliability may be, as a share of it.
    pub reliability_error: f32,
    /// The summed prior odds that a track is someone of its scene, against a stranger.
    pub scene_prior: f32,
    /// Shots over which those odds fall by a factor of e.
    pub scene_shots: f32,
    /// The weights τ of the scene's terms, in log odds, until they are fitted.
    pub view_weights: [f32; 7],
    /// The summed precision at which a cluster is a seed: that of about two good faces.
    pub seed_precision: f32,
    /// Odds below which two unseeded clusters are not linked. This keeps the system's blocks small.
    pub least_link: f32,
    /// The factor on the odds of a name that has found no clear cluster.
    pub lone_label_odds: f32,
    /// Parts of a cluster are two people if they resemble each other less than this share of themselves.
    pub distinct: f32,
    /// The chance below which no name is given: a wrong name costs three missing ones.
    pub least_confidence: f32,
    /// The quality from which an unnamed face is shown as someone in the cast.
    pub clear_quality: f32,
    /// How much a question about someone who resembles nobody counts, beside one about a likely lead.
    pub extra_share: f32,
}

pub const TUNING: Tuning = Tuning {
    centre_prior: 25.0,
    blur_prior: 2.5,
    most_whitening: 0.8,
    prior_cases: 10.0,
    spread: 0.09,
    reliability_error: 0.42,
    scene_prior: 8.0,
    scene_shots: 4.0,
    view_weights: [-0.5, 0.55, 0.5, 0.15, 0.7, 4.0, 1.0],
    seed_precision: 2.0,
    least_link: 0.2,
    lone_label_odds: 20.0,
    distinct: 0.8,
    least_confidence: 0.75,
    clear_quality: 0.35,
    extra_share: 0.3,
};

/// What depends on the kind of face.
pub struct FaceTuning {
    /// The cosine of a good face with its person's true direction, until it is fitted.
    pub reliability: f32,
    /// Odds at which two clusters are merged before any answer. Crops' ratios have heavier tails.
    pub sure_odds: f32,
    /// The summed prior odds of all other tracks nearby. Crops gather so few of a person's tracks that two which
    /// are left apart are often one person.
    pub window_prior: f32,
    /// Whether look-alikes pass for each other, so that a face which the clothes speak against is not trusted.
    pub confuses_people: bool,
}

pub const EMBEDDINGS: FaceTuning =
    FaceTuning { reliability: 0.75, sure_odds: 50.0, window_prior: 1.0, confuses_people: false };
pub const CROPS: FaceTuning =
    FaceTuning { reliability: 0.37, sure_odds: 1500.0, window_prior: 35.0, confuses_people: true };

/// Only the user's word has confidence 1.
pub const MAX_CONFIDENCE: f32 = 0.99;
