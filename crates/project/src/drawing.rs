//! Boxes that the user draws round a face that the scan missed.

use castlist_vision::{Engine, Face, Rect, Scanner, Settings};

use crate::{Anchor, Claim, Error, FilmId, Project, Result, Step};
use castlist_store::facts::Fact;
use castlist_store::samples;
use castlist_store::timeline::{Hit, offset};

/// A box is drawn round a known face if its centre is this near the face's; 1 is the face's edge.
const CENTRED: f32 = 0.5;
/// Answers could not tell two boxes apart that overlap this much.
const SAME_BOX: f32 = 0.9;

impl Project {
    /// The face in a box. Without the project's models it has only a thumbnail, and without the film nothing.
    pub(crate) fn describe_box(&self, film: FilmId, time: f64, rect: Rect) -> Option<Face> {
        let film = self.check_film(film).and(self.film(film)).ok()?;
        let classic = || {
            Scanner::new(&Settings { engine: Engine::Classic, ..Settings::default() }).ok().map(Into::into)
        };
        let scanner = self.scanner(None).ok().or_else(classic)?;
        let mut face = scanner.describe_box(&film.film, time, rect).ok()?;
        face.views.retain(|_| scanner.space() == film.space);
        Some(face)
    }

    /// Adds a face that the scan missed, and names it if `name` is given. It lasts a second, within its shot.
    ///
    /// A box that is centred on a known face names that one, unless it is confirmed as someone else.
    pub fn draw(&mut self, film: FilmId, time: f64, rect: Rect, name: Option<&str>) -> Result<Option<Step>> {
        let finite = [rect.x, rect.y, rect.width, rect.height].iter().all(|value| value.is_finite());
        if !(finite && rect.clipped().area() > 0.0 && (0.0..self.film(film)?.end).contains(&time)) {
            return Err(Error::Invalid("a drawn box must lie in the picture and within the film".into()));
        }
        let frames = self.frames(film)?;
        let at = Anchor { film, time: frames.time(frames.frame_at(time)), rect: rect.clipped() };
        let face = self.describe_box(film, at.time, at.rect);
        self.edit(|draft| {
            let project = draft.project;
            let frames = project.frames(film)?;
            let frame = frames.frame_at(at.time);
            let person = name.map(|name| draft.person(name)).transpose()?;
            let covered: Vec<_> =
                project.timeline.around_anchor(frames, at).filter(|hit| hit.frame == frame).collect();
            let rect_of = |hit: &Hit| project.tracks()[hit.track].rect_at(frame);
            let is_meant = |hit: &&Hit| {
                let given = project.claims(hit.track).filter(|claim| matches!(claim, Claim::Is(_))).last();
                match given.zip(person) {
                    Some((given, person)) => given == Claim::Is(person),
                    None => offset(rect_of(hit), at.rect.centre()) <= CENTRED,
                }
            };
            if let Some(hit) = covered.iter().find(is_meant) {
                let person =
                    person.ok_or_else(|| Error::Invalid("that face has been found already".into()))?;
                draft.claim(hit.track, Some(frame), Claim::Is(person))?;
            } else if covered.iter().any(|hit| rect_of(hit).overlap(at.rect) >= SAME_BOX) {
                return Err(Error::Invalid("that face has another name: click it to change that".into()));
            } else {
                let sample =
                    samples::insert(&project.db(), face.as_ref().map_or(&[], |face| &face.thumbnail), None)?;
                if let Some(face) = &face {
                    samples::describe(&project.db(), sample, &project.film(film)?.space, face)?;
                }
                draft.add(Fact::Answer { at, claim: Claim::Drawn(sample) });
                for hit in covered {
                    draft
                        .add(Fact::Answer { at, claim: Claim::Different(project.anchor(hit.track, frame)?) });
                }
                if let Some(person) = person {
                    draft.add(Fact::Answer { at, claim: Claim::Is(person) });
                }
            }
            Ok(name.map_or("draw a face".into(), |name| format!("draw a face of {}", name.trim())))
        })
    }
}
