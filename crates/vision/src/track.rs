//! What a scan finds. Frames count from 0 in display order, and times are seconds from the first frame.

use serde::{Deserialize, Serialize};

use crate::Eye;

/// A box in fractions of one eye's displayed picture, from its top left. It may overhang the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn centre(self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    pub fn contains(self, x: f32, y: f32) -> bool {
        (self.x..=self.x + self.width).contains(&x) && (self.y..=self.y + self.height).contains(&y)
    }

    pub fn right(self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(self) -> f32 {
        self.y + self.height
    }

    /// Between the centres.
    pub(crate) fn distance(self, other: Self) -> f32 {
        let (own, other) = (self.centre(), other.centre());
        (own.0 - other.0).hypot(own.1 - other.1)
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self {
            x,
            y,
            width: self.right().max(other.right()) - x,
            height: self.bottom().max(other.bottom()) - y,
        }
    }

    /// Whether two boxes in one picture overlap too much to be two heads.
    pub(crate) fn is_same_head(self, other: Self) -> bool {
        self.overlap(other) > 0.3 || self.intersection(other).area() > 0.7 * self.area().min(other.area())
    }

    pub fn area(self) -> f32 {
        self.width * self.height
    }

    /// The part that lies in both boxes, empty if none does.
    pub fn intersection(self, other: Self) -> Self {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = ((self.x + self.width).min(other.x + other.width) - x).max(0.0);
        let height = ((self.y + self.height).min(other.y + other.height) - y).max(0.0);
        Self { x, y, width, height }
    }

    /// The part inside the picture.
    pub fn clipped(self) -> Self {
        self.intersection(Self { x: 0.0, y: 0.0, width: 1.0, height: 1.0 })
    }

    /// Intersection over union.
    pub fn overlap(self, other: Self) -> f32 {
        let shared = self.intersection(other).area();
        shared / (self.area() + other.area() - shared).max(f32::MIN_POSITIVE)
    }

    pub fn around((x, y): (f32, f32), width: f32, height: f32) -> Self {
        Self { x: x - width / 2.0, y: y - height / 2.0, width, height }
    }

    /// A square with the same centre, `factor` times the longer side.
    pub fn squared(self, factor: f32) -> Self {
        Self::around(self.centre(), self.side() * factor, self.side() * factor)
    }

    pub fn side(self) -> f32 {
        self.width.max(self.height)
    }

    /// The same box in other units.
    pub fn scaled(self, across: f32, down: f32) -> Self {
        Self { x: self.x * across, y: self.y * down, width: self.width * across, height: self.height * down }
    }

    /// The box `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share;
        Self {
            x: mix(self.x, other.x),
            y: mix(self.y, other.y),
            width: mix(self.width, other.width),
            height: mix(self.height, other.height),
        }
    }
}

/// A box at one frame: in the left eye, or in the right where only that eye sees the person.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub frame: u32,
    pub rect: Rect,
    pub eye: Eye,
}

/// A face that was described: one of its track's best and most different.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Face {
    pub frame: u32,
    pub rect: Rect,
    /// From 0 (blurred, tiny or side-on) to 1.
    pub quality: f32,
    /// One feature vector for each eye that it was described in, left first: one or two.
    pub views: Vec<(Eye, Vec<f32>)>,
    /// A square JPEG, with some room round the face.
    pub thumbnail: Vec<u8>,
}

/// What is compared of a person besides the face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cue {
    Clothes = 1,
    Hair = 2,
    /// The whole picture, which is alike whenever the camera returns to a set-up.
    Setup = 3,
    /// The colours of hair and face together, where the face is seen.
    Head = 4,
}

/// A unit vector, compared by cosine with others of its cue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CueVector {
    pub cue: Cue,
    /// The frame that it was taken in, or the middle one of several.
    pub frame: u32,
    /// From 0 (mostly hidden or out of the picture) to 1.
    pub quality: f32,
    pub values: Vec<f32>,
}

/// One person, followed within one shot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScannedTrack {
    /// The first and last frame, both inside the track.
    pub first: u32,
    pub last: u32,
    /// The face where it is seen, and else the head. In frame order, never empty.
    pub sightings: Vec<Sighting>,
    /// The first and last frame of each stretch in which the face is seen, in order.
    pub face_spans: Vec<[u32; 2]>,
    /// All that is visible of the person, in frame order. Empty where no body was found.
    pub body: Vec<Sighting>,
    /// Best first, never empty. Someone whose face is never seen has one without views, for its thumbnail.
    pub faces: Vec<Face>,
    pub observations: Vec<CueVector>,
    /// Whether it is only a picture of a person: a poster, a statue, a face on a screen.
    pub depicted: bool,
}

impl ScannedTrack {
    pub fn shows_face(&self, frame: u32) -> bool {
        self.face_spans.iter().any(|&[first, last]| (first..=last).contains(&frame))
    }

    /// The eye of the sighting at or next after a frame, or else of the last.
    pub(crate) fn eye_at(&self, frame: u32) -> Eye {
        let next = self.sightings.partition_point(|sighting| sighting.frame < frame);
        self.sightings[next.min(self.sightings.len() - 1)].eye
    }

    /// Repeats the first and last face of each span at its edges, so that the face's box is not interpolated
    /// towards a head that was only estimated.
    pub(crate) fn hold_faces(&mut self) {
        let mut held = vec![];
        for &[first, last] in &self.face_spans {
            let mut inside =
                self.sightings.iter().filter(|sighting| (first..=last).contains(&sighting.frame));
            held.extend(inside.clone().next().map(|&sighting| Sighting { frame: first, ..sighting }));
            held.extend(inside.next_back().map(|&sighting| Sighting { frame: last, ..sighting }));
        }
        self.sightings.extend(held);
        self.sightings.sort_by_key(|sighting| sighting.frame);
        self.sightings.dedup_by_key(|sighting| sighting.frame);
    }
}

/// The box at `frame`: interpolated between sightings, and held before the first and after the last.
///
/// # Panics
/// If there are no sightings.
pub fn rect_at(sightings: &[Sighting], frame: u32) -> Rect {
    let next = sightings.partition_point(|sighting| sighting.frame < frame);
    match (next.checked_sub(1).map(|index| sightings[index]), sightings.get(next)) {
        (Some(from), Some(to)) => {
            from.rect.towards(to.rect, (frame - from.frame) as f32 / (to.frame - from.frame) as f32)
        }
        _ => sightings[next.min(sightings.len() - 1)].rect,
    }
}

/// A small JPEG of one eye's whole picture, so that a track can be shown in its setting without the film.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Still {
    pub frame: u32,
    pub jpeg: Vec<u8>,
}

/// A half-open stretch of time, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

/// At most a minute of film, complete in itself: the unit in which a scan is saved and resumed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub first_frame: u32,
    /// The time of each frame from `first_frame` on, increasing.
    pub times: Vec<f64>,
    /// When the last frame leaves the screen.
    pub end: f64,
    /// The frames that begin a shot.
    pub cuts: Vec<u32>,
    pub tracks: Vec<ScannedTrack>,
    /// Every track has a still at one of its frames.
    pub stills: Vec<Still>,
    /// What could not be decoded.
    pub missing: Vec<Span>,
}

impl Segment {
    /// Where a scan that has saved this segment goes on.
    pub fn resume(&self) -> Resume {
        Resume { frame: self.first_frame + self.times.len() as u32, time: self.end }
    }
}

/// The first frame that is still to be scanned, and its time. The default is the film's start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resume {
    pub frame: u32,
    pub time: f64,
}

/// A box from another tracker, in place of detection.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GivenBox {
    pub frame: u32,
    pub track: u32,
    pub rect: Rect,
}
