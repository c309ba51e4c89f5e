//! The loaded models, and what can be done with them.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;

use image::{RgbImage, imageops};

use crate::faces::{
    Cascade, Describer, Detection, FaceCrop, FaceDetector, FaceModels, FaceSearch, Pixels, YuNet,
};
use crate::media::read_photo;
use crate::nets::{self, Embedder};
use crate::people::{People, PersonDetector, Yolox, faceless_heads};
use crate::picture::{EyeView, Picture};
use crate::pipeline::{self, Event};
use crate::shot::Models;
use crate::{Engine, Error, Eye, Face, FeatureKind, Film, GivenBox, Rect, Result, Resume, Settings};

/// The quality of a drawn box in which no face is found: it keeps its name, and carries it to no other track.
pub const NO_FACE_QUALITY: f32 = 0.02;

/// A face with this score needs no other turn of its photograph to be tried.
const SURELY_UPRIGHT: f32 = 0.92;
/// A turn must beat the photograph as it lies by this much score.
const TURN_MARGIN: f32 = 0.02;

impl EyeView {
    /// One view for each eye of a film's frame, which holds both as planar YUV 4:2:0 of even size.
    pub fn of_frame(film: &Film, width: usize, height: usize, planes: Vec<u8>) -> Vec<Self> {
        film.views(Picture::new(width, height, planes, None), (width, height))
    }
}

pub struct Scanner {
    settings: Settings,
    models: Models,
    people: People,
}

impl Scanner {
    /// Checks the settings and loads the models, downloading them if no folder is given.
    pub fn new(settings: &Settings) -> Result<Self> {
        settings.check()?;
        let neural = settings.engine != Engine::Classic;
        let detector: Box<dyn FaceDetector> =
            if neural { Box::new(YuNet(nets::face_detector(settings)?)) } else { Box::new(Cascade) };
        let describer: Box<dyn Describer> = match settings.feature_kind() {
            FeatureKind::Embedding => Box::new(Embedder::load(settings)?),
            FeatureKind::Pixels => Box::new(Pixels { aligned: neural }),
        };
        let faces = FaceModels { search: FaceSearch::new(detector, settings.min_face), describer };
        let scanner = Self {
            settings: settings.clone(),
            models: Models { faces, people: None },
            people: People::NotSought,
        };
        let (name, identity, file) = match &settings.person_detector {
            _ if settings.faces_only => return Ok(scanner),
            Some(path) => {
                let file = std::fs::read(path).map_err(Error::unreadable(path))?;
                (path.display().to_string(), nets::identity(&file), file)
            }
            None if !neural => return Ok(scanner),
            None => match nets::person_detector_file(settings)? {
                Ok(file) => ("YOLOX".into(), "yolox-nano".into(), file),
                Err(why) => {
                    let people =
                        People::Unavailable(format!("Only faces are looked for, not whole people: {why}"));
                    return Ok(Self { people, ..scanner });
                }
            },
        };
        Ok(scanner.with_person_detector(&identity, Box::new(Yolox::load(&name, file, settings.runtime)?)))
    }

    /// `name` is equal for detectors that find the same people.
    pub fn with_person_detector(mut self, name: &str, detector: Box<dyn PersonDetector>) -> Self {
        (self.people, self.models.people) = (People::Sought { detector: name.into() }, Some(detector));
        self
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Equal for scanners whose features can be compared.
    pub fn space(&self) -> String {
        self.models.faces.describer.space()
    }

    pub fn people(&self) -> &People {
        &self.people
    }

    /// The faces in `area` of a view, drawn at `width` by `height` (multiples of 32), with their scores.
    pub fn faces_in(
        &self,
        view: &EyeView,
        area: Rect,
        width: usize,
        height: usize,
    ) -> Result<Vec<(Rect, f32)>> {
        let found = self.models.faces.search.in_area(view, area, width, height)?;
        Ok(found.into_iter().map(|face| (face.rect, face.score)).collect())
    }

    /// The estimated head and the score of each person in a view to whom none of `faces` belongs.
    pub fn faceless_heads(&self, view: &EyeView, faces: &[Rect]) -> Result<Vec<(Rect, f32)>> {
        self.models.people.as_deref().map_or(Ok(vec![]), |detector| faceless_heads(detector, view, faces))
    }

    pub fn feature_kind(&self) -> FeatureKind {
        self.settings.feature_kind()
    }

    /// Scans from `resume` to the end on every core. `on` is called on this thread, several times a second and
    /// with the segments in order; when it breaks, the scan ends with [`Error::Stopped`].
    pub fn scan(
        &self,
        film: &Film,
        resume: Resume,
        given: Option<&[GivenBox]>,
        on: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut given = given.map(<[GivenBox]>::to_vec);
        given.iter_mut().for_each(|boxes| boxes.sort_by_key(|one| one.frame));
        pipeline::run(&self.models, &self.settings, film, resume, given.as_deref(), on)
    }

    /// The faces in a photograph, largest first. It may lie on its side or upside down.
    pub fn photo(&self, path: &Path) -> Result<Vec<Face>> {
        let Some((_, view, mut found)) = self.upright(&read_photo(path)?)? else { return Ok(vec![]) };
        found.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
        found.into_iter().map(|face| self.describe(&view, face)).collect()
    }

    /// The clockwise quarter turns, from 0 to 3, that make a picture's faces upright. `None` without a face.
    pub fn upright_turns(&self, photo: &RgbImage) -> Result<Option<u32>> {
        Ok(self.upright(photo)?.map(|(turns, ..)| turns))
    }

    /// The quarter turns at which the detector is surest, with the turned picture and its faces.
    fn upright(&self, photo: &RgbImage) -> Result<Option<(u32, EyeView, Vec<Detection>)>> {
        let (mut best, mut to_beat, mut photo) = (None, 0.0, Cow::Borrowed(photo));
        for turns in 0..4 {
            if photo.width().min(photo.height()) < 2 {
                break;
            }
            let view = EyeView::whole(Picture::from_rgb(&photo));
            let found = self.models.faces.search.in_photo(&view)?;
            let score = found.iter().map(Detection::upright_score).fold(0.0, f32::max);
            if score > to_beat {
                to_beat = score + if turns == 0 { TURN_MARGIN } else { 0.0 };
                best = Some((turns, view, found));
            }
            if to_beat >= SURELY_UPRIGHT + TURN_MARGIN {
                break;
            }
            photo = Cow::Owned(imageops::rotate90(&*photo));
        }
        Ok(best)
    }

    /// Describes a box that the user drew in the left eye. The face's `frame` is left at 0.
    pub fn describe_box(&self, film: &Film, time: f64, rect: Rect) -> Result<Face> {
        if !(rect.area().is_finite() && rect.clipped().area() > 0.0) {
            return Err(Error::Setting("the box must lie in the picture and have a size".into()));
        }
        let view = film.frame_view(time, Eye::Left, film.width)?;
        let drawn = rect.scaled(view.area().width, view.area().height);
        Ok(match self.models.faces.search.inside(&view, drawn)? {
            Some(face) => Face { rect, ..self.describe(&view, face)? },
            None => {
                let face = self.describe(&view, Detection { rect: drawn, score: 0.0, landmarks: None })?;
                Face { rect, quality: NO_FACE_QUALITY, ..face }
            }
        })
    }

    fn describe(&self, view: &EyeView, face: Detection) -> Result<Face> {
        let crop =
            FaceCrop { frame: 0, eye: Eye::Left, face, drawn: false, view: view.clone(), other_eye: None };
        let face = self.models.faces.describe(&crop)?;
        Ok(Face { rect: face.rect.scaled(1.0 / view.area().width, 1.0 / view.area().height), ..face })
    }
}
