//! Who each track is, who is in the cast, and what to ask next.

use castlist_archive::Tally;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{PersonId, Track};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Who {
    Person(PersonId),
    /// Someone without a name. Groups count from 0 by falling screen time, anew after every edit.
    Group(usize),
    Ignored,
    /// Too poor or too doubtful to place.
    #[default]
    Unknown,
}

impl Who {
    pub fn person(self) -> Option<PersonId> {
        match self {
            Self::Person(person) => Some(person),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub who: Who,
    /// In the name, from 0 to 1: 1 for what the user said, 0 without a name.
    pub confidence: f32,
    /// How well the track fits its person or group, from 0 to 1. The lowest are the doubtful ones.
    pub fit: f32,
    /// Whether the user gave this track its name.
    pub confirmed: bool,
}

/// A person or unnamed group that is on screen.
#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub who: Who,
    /// Indices into the project's tracks, increasing.
    pub tracks: Vec<usize>,
    /// Screen time. Being in a frame twice counts once.
    pub seconds: f64,
    /// The track whose best face should stand for them.
    pub portrait: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    /// One for each of the project's tracks.
    pub verdicts: Vec<Verdict>,
    /// People and groups by falling screen time.
    pub cast: Vec<Role>,
    /// The summed lengths of the tracks that have a name, and of all that are not ignored.
    pub named_seconds: f64,
    pub face_seconds: f64,
    /// What the user should be told, such as that the method did not converge.
    pub notes: Vec<String>,
    places: FxHashMap<Who, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ask {
    Who,
    Is(PersonId),
    /// Is it the same person as that track?
    SameAs(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub track: usize,
    pub ask: Ask,
    /// The screen time that the answer is expected to name.
    pub seconds: f64,
    /// If this is false for the first question, more answers would add little.
    pub worthwhile: bool,
}

/// The sums of tracks that are in the project's order.
pub(crate) fn tally<'a>(tracks: impl Iterator<Item = &'a Track>) -> Tally {
    Tally::of(tracks.map(|track| (track.film, track.start..track.end)))
}

impl Names {
    /// Sums up the verdicts, and numbers their groups by screen time.
    pub(crate) fn new(tracks: &[Track], mut verdicts: Vec<Verdict>, notes: Vec<String>) -> Self {
        let mut members: FxHashMap<Who, Vec<usize>> = FxHashMap::default();
        let (mut named_seconds, mut face_seconds) = (0.0, 0.0);
        for (index, (track, verdict)) in tracks.iter().zip(&verdicts).enumerate() {
            if matches!(verdict.who, Who::Person(_) | Who::Group(_)) {
                members.entry(verdict.who).or_default().push(index);
            }
            named_seconds += if verdict.who.person().is_some() { track.seconds() } else { 0.0 };
            face_seconds += if verdict.who == Who::Ignored { 0.0 } else { track.seconds() };
        }
        let merit = |index: usize| tracks[index].quality() * (0.1 + verdicts[index].fit);
        let roles = members.into_iter().map(|(who, own)| Role {
            who,
            seconds: tally(own.iter().map(|&index| &tracks[index])).seconds,
            portrait: own.iter().copied().max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0),
            tracks: own,
        });
        let mut cast: Vec<_> = roles.collect();
        cast.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.tracks[0].cmp(&b.tracks[0])));
        for (number, role) in cast.iter_mut().filter(|role| role.who.person().is_none()).enumerate() {
            role.who = Who::Group(number);
            role.tracks.iter().for_each(|&index| verdicts[index].who = role.who);
        }
        let places = cast.iter().map(|role| role.who).zip(0..).collect();
        Self { verdicts, cast, named_seconds, face_seconds, notes, places }
    }

    /// `None` for someone who is not on screen.
    pub fn role(&self, who: Who) -> Option<&Role> {
        self.places.get(&who).map(|&place| &self.cast[place])
    }
}
