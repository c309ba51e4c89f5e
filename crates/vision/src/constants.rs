//! The tracker's tuned constants. Scores, overlaps (intersection over union), qualities and similarities run from
//! 0 to 1. A face's side is the longer side of its box.

/// Searching for faces.
pub mod search {
    /// Detections from this score up can continue a track, which holds it through a head turn.
    pub const LEAST_SCORE: f32 = 0.45;
    /// The score at which a detection is probably a face, and at which it starts a track.
    pub const PROBABLE_SCORE: f32 = 0.6;
    pub const START_SCORE: f32 = 0.72;
    /// Without a face of this score, a picture is searched once more for one that fills it.
    pub const CLEAR_SCORE: f32 = 0.85;
    /// Pixels a side of the window, twice the face's side, in which a face is looked for again.
    pub const WINDOW: usize = 96;
    /// Pixels a side of the window that gives exact landmarks.
    pub const CLOSE_WINDOW: usize = 128;
    /// The most pixels of a full search, whatever the smallest face. It bounds memory.
    pub const MOST_PIXELS: f32 = 2048.0 * 1152.0;
    /// This many faces at the detector's smallest size suggest a crowd with smaller ones, and double the scale.
    pub const CROWD_FACES: usize = 3;
    /// A full search is due after this many seconds or this much change, in mean grey levels.
    pub const SECONDS: f64 = 1.0;
    pub const CHANGE: f32 = 30.0;
}

/// Linking faces from sample to sample.
pub mod link {
    use std::ops::Range;

    /// A face that stays away for longer starts a new track.
    pub const LONGEST_GAP_SECONDS: f64 = 1.05;
    /// Samples kept for tracing a new face back: all since the last full search.
    pub const SAMPLES_KEPT: usize = 6;
    /// The least overlap that continues a tracklet, and the overlap that needs no search for a better one.
    pub const LEAST_OVERLAP: f32 = 0.12;
    pub const GOOD_OVERLAP: f32 = 0.35;
    /// How much a face's side may change from one sample to the next, as a factor.
    pub const SIZE_CHANGE: Range<f32> = 0.55..1.8;
    /// A face that looks this similar continues a tracklet from up to this many sides away: it is moving fast.
    pub const JUMP_SIMILARITY: f32 = 0.6;
    pub const LONGEST_JUMP_SIDES: f32 = 3.0;
    /// From this many sides a sample, a face is taken to move on before its first sample and after its last.
    pub const FAST_SIDES: f32 = 0.5;
    /// A link's cost is (1 − overlap) + (1 − similarity), and this much more across a gap or a change of eye.
    pub const GAP_COST: f32 = 0.5;
    /// A link of this cost may join two people, so the faces on both sides of it are compared.
    pub const DOUBTFUL_COST: f32 = 1.0;
    /// A tracklet of fewer samples needs one of this score, which hands and patterns seldom reach.
    pub const FEW_SAMPLES: usize = 3;
    pub const CERTAIN_SCORE: f32 = 0.8;
}

/// Choosing the faces to describe.
pub mod describe {
    /// Each stretch of a tracklet offers its best face. Stretches are at least this long.
    pub const STRETCH_SECONDS: f64 = 0.75;
    /// The qualities below which a face is not worth describing, says nothing about whether two faces are one
    /// person, and is poor; and from which another face adds little.
    pub const USELESS_QUALITY: f32 = 0.25;
    pub const COMPARABLE_QUALITY: f32 = 0.35;
    pub const POOR_QUALITY: f32 = 0.5;
    pub const CLEAR_QUALITY: f32 = 0.8;
    /// A track of this length whose faces are poor gets two more tries, since so much screen time hangs on it.
    pub const LONG_SECONDS: f64 = 2.5;
    /// Comparable faces that are less similar are two people: across a doubtful link, and across a smooth one.
    pub const DIFFERENT_IF_DOUBTFUL: f32 = 0.25;
    pub const DIFFERENT_IF_SMOOTH: f32 = 0.15;
    pub const MOST_FACES: usize = 6;
}

/// Following a head by its looks, where a frontal detector has lost it.
pub mod template {
    /// Seconds between the frames that are kept for it, which bounds memory.
    pub const LEAST_STEP_SECONDS: f64 = 0.12;
    /// The least correlation with the head in the frame before.
    pub const LEAST_CORRELATION: f32 = 0.7;
    /// The least similarity of colour to the last detected face. It ends a drift onto the background.
    pub const LEAST_COLOUR_SIMILARITY: f32 = 0.85;
    /// The factor by which a head may grow or shrink in a step, and what that costs in correlation.
    pub const SCALE_STEP: f32 = 1.06;
    pub const SCALE_COST: f32 = 0.01;
    /// A head that overlaps another track's face this much has reached it.
    pub const MEETING_OVERLAP: f32 = 0.3;
}

/// Matching the eyes of a stereo film.
pub mod stereo {
    /// The largest disparity that is measured, as shares of the picture's width and height.
    pub const LARGEST_DISPARITY: (f32, f32) = (0.2, 0.07);
    /// A block of the picture gives a disparity if it correlates this well, and elsewhere errs twice as much.
    pub const LEAST_CORRELATION: f32 = 0.85;
    /// How far a face may lie from a measured disparity, as a share of the width: it has a depth of its own.
    pub const TOLERANCE: f32 = 0.04;
    /// The least overlap of one face's two boxes, once they are moved to the same column.
    pub const LEAST_OVERLAP: f32 = 0.45;
    /// The least similarity of one face's features in the two eyes.
    pub const LEAST_SIMILARITY: f32 = 0.5;
    /// Whole pictures that correlate less show different things, as when one eye is covered.
    pub const SAME_PICTURE_CORRELATION: f32 = 0.8;
}

/// Finding and following whole people.
pub mod people {
    /// The detector's pixels: usually, and for the rest of a shot that has small people.
    pub const PIXELS: f32 = 320.0 * 180.0;
    pub const WIDE_SHOT_PIXELS: f32 = 416.0 * 234.0;
    /// A wide shot has this many people lower than this share of the picture.
    pub const WIDE_SHOT: (usize, f32) = (2, 0.3);
    /// A search is due after this many seconds or this much change, in mean grey levels.
    pub const SECONDS: f64 = 1.0;
    pub const CHANGE: f32 = 25.0;
    /// Boxes from this score up can continue a person, or belong to a face.
    pub const LEAST_SCORE: f32 = 0.2;
    /// The score at which a box without a face starts a person.
    pub const START_SCORE: f32 = 0.45;
    /// A person without a face needs scores that exceed the least by this much in all.
    pub const FACELESS_EVIDENCE: f32 = 0.45;
    /// Two boxes that overlap more are of one person.
    pub const DUPLICATE_OVERLAP: f32 = 0.55;
    /// A box lies inside another if this share of it does.
    pub const INSIDE: f32 = 0.85;

    /// Where a face lies in its body's box, as the median and spread over 543 faces of two series: below the top
    /// in face sides, beside the middle in box widths, and the logarithm of its side over the expected one.
    pub const FACE_BELOW_TOP: (f32, f32) = (0.33, 0.2);
    pub const FACE_BESIDE_MIDDLE: (f32, f32) = (0.0, 0.17);
    pub const FACE_LOG_SIZE: (f32, f32) = (0.0, 0.3);
    /// The expected side is this times width^¾ height^¼ of the box.
    pub const FACE_SIDE: f32 = 0.31;
    /// A head stays in the picture when its edge cuts the box: this many widths nearer the edge, and larger.
    pub const CUT_BOX_SHIFT: f32 = 0.2;
    pub const CUT_BOX_GROWTH: f32 = 1.25;
    /// The nats that a unit of contrast with its surroundings is worth, in placing a head that shows no face.
    pub const HEAD_CONTRAST_WEIGHT: f32 = 2.0;
    /// The highest cost, in nats, at which a face belongs to a body, and the lead that it needs over another face.
    pub const MOST_FACE_COST: f32 = 7.0;
    pub const FACE_COST_MARGIN: f32 = 1.5;

    /// Someone whose face and body both stay away for longer starts a new track.
    pub const LONGEST_GAP_SECONDS: f64 = 3.1;
    /// Without a face to go by, a body continues a person if both its box and its colours agree this well.
    pub const LEAST_OVERLAP: f32 = 0.2;
    pub const LEAST_COLOUR_SIMILARITY: f32 = 0.8;
    /// Someone who was missed in the last search, perhaps behind somebody else, must be back this exactly. Whoever
    /// was not missed has this much more claim to a body.
    pub const RETURN_OVERLAP: f32 = 0.55;
    pub const RECENT_BONUS: f32 = 0.3;
    /// A link must lead its rivals by this much overlap and similarity together.
    pub const LINK_MARGIN: f32 = 0.1;
}

/// Telling pictures of people from people.
pub mod depicted {
    /// The least score of a screen, and the share of a person that must lie in it.
    pub const SCREEN_SCORE: f32 = 0.5;
    pub const INSIDE_SCREEN: f32 = 0.9;
    /// The fewest frames that either test goes by. One can mislead: a framed picture behind someone is a "screen".
    pub const LEAST_FRAMES: usize = 3;
    /// Nobody keeps so still for this long that head and surroundings always correlate this well. The stillest
    /// actor of two series reached 0.998.
    pub const STILL_SECONDS: f64 = 3.0;
    pub const STILL_CORRELATION: f32 = 0.999;
    /// A head that correlates less has moved, so the film is not merely a still picture.
    pub const MOVING_CORRELATION: f32 = 0.95;
}
