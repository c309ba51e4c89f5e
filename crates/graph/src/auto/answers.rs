//! What the user has said, and what follows from it. Tracks are numbered in the order they were pushed.

/// Classes are any numbers, such as a person's key in a database.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// (track, class): always kept. Of two labels on one track, the later holds.
    pub labels: Vec<(usize, usize)>,
    /// (track, class): the track is not that class.
    pub rejected: Vec<(usize, usize)>,
    /// Must-links. They hold even between tracks that are on screen together.
    pub same: Vec<(usize, usize)>,
    /// Cannot-links.
    pub different: Vec<(usize, usize)>,
    /// Tracks that are on screen together and may yet be one person, as in a mirror.
    pub twice: Vec<(usize, usize)>,
    /// Tracks that get no name or group, carry none, and are never asked about.
    pub ignored: Vec<usize>,
}

impl Answers {
    /// Every track that an answer speaks of.
    pub(super) fn tracks(&self) -> impl Iterator<Item = usize> + '_ {
        let pairs = self.same.iter().chain(&self.different).chain(&self.twice).flat_map(|&(a, b)| [a, b]);
        let classed = self.labels.iter().chain(&self.rejected).map(|&(track, _)| track);
        pairs.chain(classed).chain(self.ignored.iter().copied())
    }
}

/// One entry per track.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Naming {
    /// `None` is unknown.
    pub classes: Vec<Option<usize>>,
    /// From 0 to 1: 1 only for what the user said, 0 for unknown.
    pub confidences: Vec<f32>,
    /// Unnamed people, numbered by falling screen time. `None` if named, ignored or too poor to place.
    pub groups: Vec<Option<usize>>,
    /// From 0 to 1: how well the track fits its class or group. The lowest are the doubtful ones.
    pub fits: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ask {
    Who,
    Is { class: usize },
    SameAs { track: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Question {
    pub track: usize,
    pub ask: Ask,
    /// The screen time that the answer is expected to name.
    pub seconds: f32,
    /// False once this answer would add little: when it is false for the first question, say so.
    pub worthwhile: bool,
}
