//! Drawn people, and models that find them by their colours.

use image::{Rgb, RgbImage};

use super::{Models, ShotTracker};
use crate::faces::{Ability, Describer, Detection, FaceDetector, FaceModels, FaceSearch};
use crate::media::{DecodedFrame, DecodedShot};
use crate::people::{Object, ObjectKind, PersonDetector};
use crate::picture::{EyeView, Picture};
use crate::{Rect, Result, ScannedTrack, Still};

pub const PICTURE: Rect = Rect { x: 0.0, y: 0.0, width: 320.0, height: 180.0 };
/// Frames from one sample to the next, at 25 frames a second.
pub const STEP: u32 = 5;
/// Each person's face, and their shirt and hair.
const COLOURS: [[[u8; 3]; 2]; 2] = [[[250, 200, 60], [200, 20, 20]], [[60, 230, 230], [20, 20, 200]]];
const BEZEL: [u8; 3] = [20, 200, 20];

#[derive(Clone, Copy, PartialEq)]
pub enum Facing {
    Camera,
    /// The face is there, but a mark on it hides it from the detector.
    Aside,
    Away,
}

#[derive(Clone, Copy)]
pub struct Puppet {
    pub who: usize,
    /// The middle of the face.
    pub at: (f32, f32),
    pub facing: Facing,
}

impl Puppet {
    pub fn face(self) -> Rect {
        Rect::around(self.at, 26.0, 32.0)
    }

    pub fn body(self) -> Rect {
        Rect { x: self.at.0 - 45.0, y: self.at.1 - 27.0, width: 90.0, height: 120.0 }
    }

    fn colour(self, x: f32, y: f32) -> Option<[u8; 3]> {
        let [face, shirt] = COLOURS[self.who];
        let (across, down) = (x - self.at.0, y - self.at.1);
        if self.face().contains(x, y) && self.facing != Facing::Away {
            let is_eye =
                (across.abs() - 6.0).abs() < 3.0 && (down + 4.0 - 10.0 * self.who as f32).abs() < 3.0;
            let is_mark = self.facing == Facing::Aside && across.abs() < 4.0 && (down - 8.0).abs() < 4.0;
            return Some(if is_mark {
                [255, 170, 255]
            } else if is_eye {
                [0; 3]
            } else {
                face
            });
        }
        (self.body().contains(x, y) && (down > 18.0 || across.abs() < 17.0)).then_some(shirt)
    }
}

#[derive(Clone, Default)]
pub struct Staging {
    /// Chooses the wall's pattern of greys.
    pub room: u32,
    /// Nearest first.
    pub actors: Vec<Puppet>,
    pub screen: Option<Rect>,
    /// Stereo: how far everything moves in the right eye.
    pub disparity: Option<(f32, f32)>,
}

impl Staging {
    fn view(&self, shift: (f32, f32)) -> EyeView {
        let photo = RgbImage::from_fn(PICTURE.width as u32, PICTURE.height as u32, |x, y| {
            let (x, y) = (x as f32 + 0.5 - shift.0, y as f32 + 0.5 - shift.1);
            let tile = ((x + 400.0) / 14.0) as u32 * 97 + ((y + 400.0) / 14.0) as u32 * 1009 + self.room * 31;
            let wall = [40 + (tile.wrapping_mul(tile).wrapping_mul(2_654_435_761) >> 25) as u8; 3];
            let behind = if self.screen.is_some_and(|screen| screen.contains(x, y)) { BEZEL } else { wall };
            Rgb(self.actors.iter().find_map(|actor| actor.colour(x, y)).unwrap_or(behind))
        });
        EyeView::whole(Picture::from_rgb(&photo))
    }
}

/// The box round the pixels that have one of these colours, in three planes with blue first.
fn box_round(planes: &[f32], width: usize, colours: &[[u8; 3]]) -> Option<Rect> {
    let count = planes.len() / 3;
    let has = |at: usize, colour: &[u8; 3]| {
        (0..3).all(|channel| (planes[(2 - channel) * count + at] - f32::from(colour[channel])).abs() < 30.0)
    };
    let found = (0..count).filter(|&at| colours.iter().any(|colour| has(at, colour)));
    found
        .map(|at| Rect { x: (at % width) as f32, y: (at / width) as f32, width: 1.0, height: 1.0 })
        .reduce(Rect::union)
}

pub struct ByColour {
    frontal_only: bool,
}

impl FaceDetector for ByColour {
    fn detect(&self, view: &EyeView, area: Rect, width: usize, height: usize) -> Result<Vec<Detection>> {
        let planes = view.bgr(area, width, height);
        let mark = box_round(&planes, width, &[[255, 170, 255]]);
        let faces = COLOURS.iter().filter_map(|colours| box_round(&planes, width, &colours[..1]));
        let is_whole = |face: &Rect| (0.7..0.95).contains(&(face.width / face.height)) && face.height > 16.0;
        let found = faces.filter(is_whole).filter(|face| mark.is_none_or(|mark| face.overlap(mark) == 0.0));
        Ok(found.map(|rect| Detection { rect, score: 0.95, landmarks: None }).collect())
    }

    fn ability(&self) -> Ability {
        Ability { search_pixels: PICTURE.area(), smallest_face: 14.0, frontal_only: self.frontal_only }
    }
}

impl PersonDetector for ByColour {
    fn detect(&self, planes: &[f32], width: usize, _: usize) -> Result<Vec<Object>> {
        let object = |kind, colours: &[[u8; 3]]| {
            Some(Object { kind, rect: box_round(planes, width, colours)?, score: 0.9 })
        };
        let people = COLOURS.iter().map(|colours| object(ObjectKind::Person, colours));
        Ok(people.chain([object(ObjectKind::Screen, &[BEZEL])]).flatten().collect())
    }
}

impl Describer for ByColour {
    fn space(&self) -> String {
        "colour".into()
    }

    fn features(&self, view: &EyeView, face: &Detection) -> Result<(Vec<f32>, Option<f32>)> {
        let planes = view.bgr(face.rect, 16, 16);
        let has = |colours: &[[u8; 3]; 2]| f32::from(box_round(&planes, 16, &colours[..1]).is_some());
        Ok((COLOURS.iter().map(has).collect(), Some(1.0)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Finds {
    People,
    Faces,
    FrontalFaces,
}

/// Scans one shot of so many samples. `scene` gives each by its frame. The boxes come back in pixels.
pub fn scan(finds: Finds, samples: u32, scene: impl Fn(u32) -> Staging) -> (Vec<ScannedTrack>, Vec<Still>) {
    let fake = || Box::new(ByColour { frontal_only: finds == Finds::FrontalFaces });
    let models = Models {
        faces: FaceModels { search: FaceSearch::new(fake(), None), describer: fake() },
        people: (finds == Finds::People).then(|| fake() as Box<dyn PersonDetector>),
    };
    let time = |frame: u32| f64::from(frame) / 25.0;
    let mut tracker = ShotTracker::new(&models, None, PICTURE);
    for frame in (0..samples).map(|sample| sample * STEP) {
        let scene = scene(frame);
        let views = [(0.0, 0.0)].into_iter().chain(scene.disparity).map(|shift| scene.view(shift)).collect();
        tracker
            .step(
                DecodedFrame { frame, time: time(frame), views, change: 0.0 },
                frame + STEP == samples * STEP,
            )
            .unwrap();
    }
    let mut found = tracker
        .finish(&DecodedShot { times: (0..samples * STEP).map(time).collect(), ..DecodedShot::default() })
        .unwrap();
    for sighting in
        found.tracks.iter_mut().flat_map(|track| track.sightings.iter_mut().chain(&mut track.body))
    {
        sighting.rect = sighting.rect.scaled(PICTURE.width, PICTURE.height);
    }
    (found.tracks, found.stills)
}
