//! Handing tracks and answers to the graph crate. Films of different feature spaces are named apart.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use castlist_graph::Method;
use castlist_graph::auto::{self, Namer, Naming};
use castlist_vision::{Face, PIXEL_COLUMNS, PIXEL_ROWS};

use crate::cache::QUESTIONS_KEPT;
use crate::method::Graph;
use crate::model::Origin;
use crate::project::lazily;
use crate::store::{samples, scans};
use crate::{Ask, Claim, Names, PersonId, Project, Question, Result, Track, Verdict, Who};

/// The number of values in the paper's face crops.
pub(crate) const PIXELS: usize = PIXEL_ROWS * PIXEL_COLUMNS;

/// The tracks of one feature space, ready to be named. Its rows are the tracks, then the portraits.
pub(crate) struct Prepared {
    /// Indices into the project's tracks, increasing.
    pub tracks: Vec<usize>,
    /// Indices into the project's portraits.
    pub portraits: Vec<usize>,
    pub space: String,
    /// For a method other than `auto`.
    pub graph: Mutex<Option<Arc<Graph>>>,
    namer: Namer,
    /// The last naming, with the answers that it followed from.
    last: OnceLock<(auto::Answers, Naming)>,
}

impl Prepared {
    pub(crate) fn row(&self, track: usize) -> Option<usize> {
        row_among(&self.tracks, track)
    }

    pub(crate) fn forget_naming(&mut self) {
        self.last.take();
    }
}

fn row_among(tracks: &[usize], track: usize) -> Option<usize> {
    // Nearly every project has one space, whose rows are its tracks.
    if tracks.get(track) == Some(&track) { Some(track) } else { tracks.binary_search(&track).ok() }
}

impl Project {
    /// The views of the track's faces. `vectors` is room for their values.
    pub(crate) fn views<'a>(
        &self,
        track: &Track,
        space: &str,
        vectors: &'a mut Vec<f32>,
    ) -> Result<Vec<auto::Face<'a>>> {
        let row = match track.id.origin() {
            Origin::Scanned(row) => row,
            Origin::Drawn(sample) => return self.sample_view(sample, space, vectors),
        };
        scans::features(&self.db(), row, vectors)?;
        Ok(track.views(self.as_scanned(track), vectors).collect())
    }

    pub(crate) fn sample_view<'a>(
        &self,
        sample: i64,
        space: &str,
        vector: &'a mut Vec<f32>,
    ) -> Result<Vec<auto::Face<'a>>> {
        let Some((quality, values)) = samples::features(&self.db(), sample, space)? else {
            return Ok(Vec::new());
        };
        *vector = values;
        Ok(vec![auto::Face { view: 0, quality, values: vector }])
    }

    /// The whole track that `track` is, or is a piece of.
    pub(crate) fn as_scanned<'a>(&'a self, track: &'a Track) -> &'a Track {
        if Arc::ptr_eq(&self.scanned, &self.timeline) {
            return track;
        }
        let mut there =
            self.scanned.during(track.film, track.first..=track.first).map(|at| &self.scanned.tracks[at]);
        there.find(|whole| whole.id.origin() == track.id.origin()).unwrap_or(track)
    }

    /// The indices of the tracks of each feature space.
    pub(crate) fn spaces(&self) -> BTreeMap<&str, Vec<usize>> {
        let mut spaces: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for film in self.films() {
            spaces.entry(&film.space).or_default().extend(self.tracks_of(film.id));
        }
        spaces
    }

    /// `query` becomes the last row.
    fn prepare(
        &self,
        space: &str,
        tracks: Vec<usize>,
        query: Option<auto::Face>,
    ) -> Result<Option<Prepared>> {
        let mut vectors = Vec::new();
        let mut width = None;
        for &track in &tracks {
            width =
                self.views(&self.tracks()[track], space, &mut vectors)?.first().map(|face| face.values.len());
            if width.is_some() {
                break;
            }
        }
        let Some(width) = width else { return Ok(None) };
        let features = if width == PIXELS { auto::Features::Pixels } else { auto::Features::Embeddings };
        let mut rows = auto::Tracks::new(features, width);
        for track in tracks.iter().map(|&track| &self.tracks()[track]) {
            rows.push(track.seconds() as f32, self.views(track, space, &mut vectors)?)?;
        }
        let mut portraits = Vec::new();
        for (index, &(sample, _)) in self.answers.portraits.iter().enumerate() {
            let face = self.sample_view(sample, space, &mut vectors)?;
            if !face.is_empty() {
                rows.push(0.0, face)?;
                portraits.push(index);
            }
        }
        query.map(|face| rows.push(0.0, [face])).transpose()?;
        let row = |track| row_among(&tracks, track);
        let together: Vec<_> = self.timeline.together().filter_map(|(a, b)| row(a).zip(row(b))).collect();
        Ok(Some(Prepared {
            namer: Namer::new(rows, &together)?,
            tracks,
            portraits,
            space: space.into(),
            graph: Mutex::default(),
            last: OnceLock::new(),
        }))
    }

    fn prepared(&self) -> Result<&[Prepared]> {
        let each = || {
            self.spaces()
                .into_iter()
                .filter_map(|(space, tracks)| self.prepare(space, tracks, None).transpose())
        };
        lazily(&self.prepared, || self.reading(|| each().collect())).map(Vec::as_slice)
    }

    fn answers_for(&self, prepared: &Prepared) -> auto::Answers {
        let class = |person: PersonId| person.0 as usize;
        let mut answers = auto::Answers::default();
        let mut labels = HashMap::new();
        for placed in &self.answers.placed {
            let Some(row) = prepared.row(placed.track) else { continue };
            let pair = placed.other.and_then(|other| prepared.row(other)).filter(|&other| other != row);
            match placed.claim {
                Claim::Is(person) => drop(labels.insert(row, class(person))),
                Claim::IsNot(person) => answers.rejected.push((row, class(person))),
                Claim::Ignore => answers.ignored.push(row),
                Claim::Same(_) => answers.same.extend(pair.map(|other| (row, other))),
                Claim::Different(_) => answers.different.extend(pair.map(|other| (row, other))),
                Claim::Split | Claim::Drawn(_) | Claim::Skipped => {}
            }
        }
        // A rescan can join an ignored track to a named one.
        answers.ignored.retain(|row| !labels.contains_key(row));
        let portraits = prepared.portraits.iter().map(|&index| class(self.answers.portraits[index].1));
        answers.labels = labels.into_iter().chain((prepared.tracks.len()..).zip(portraits)).collect();
        answers.labels.sort_unstable();
        answers
    }

    fn naming<'a>(&self, prepared: &'a Prepared) -> Result<&'a (auto::Answers, Naming)> {
        lazily(&prepared.last, || {
            let answers = self.answers_for(prepared);
            let naming = prepared.namer.name(&answers)?;
            Ok((answers, naming))
        })
    }

    /// Also returns what the user should know of them.
    pub(crate) fn verdicts(&self, method: &Method) -> Result<(Vec<Verdict>, Vec<String>)> {
        let mut notes = Vec::new();
        let mut verdicts = vec![Verdict::default(); self.tracks().len()];
        let mut groups = 0;
        for prepared in self.prepared()? {
            let by_auto = self.naming(prepared)?;
            let renamed = (!method.is_auto())
                .then(|| self.renamed(prepared, by_auto, method, &mut notes))
                .transpose()?;
            let naming = renamed.as_ref().unwrap_or(&by_auto.1);
            for (row, &track) in prepared.tracks.iter().enumerate() {
                let who = match (naming.classes[row], naming.groups[row]) {
                    (Some(class), _) => Who::Person(PersonId(class as u32)),
                    (None, Some(group)) => Who::Group(groups + group),
                    (None, None) => Who::Unknown,
                };
                let (confidence, fit) = (naming.confidences[row], naming.fits[row]);
                verdicts[track] = Verdict { who, confidence, fit, confirmed: false };
            }
            groups += naming.groups.len();
        }
        // Whatever was inferred, the user's word stands, also on a face without features.
        for placed in &self.answers.placed {
            let verdict = &mut verdicts[placed.track];
            match placed.claim {
                Claim::Is(person) => {
                    *verdict =
                        Verdict { who: Who::Person(person), confidence: 1.0, fit: 1.0, confirmed: true }
                }
                Claim::Ignore if !verdict.confirmed => {
                    *verdict = Verdict { who: Who::Ignored, ..Verdict::default() }
                }
                _ => {}
            }
        }
        Ok((verdicts, notes))
    }

    /// The tracks that would get the name of `face` if it were the only portrait, with their confidence.
    pub(crate) fn tracks_like(&self, face: &Face, space: &str) -> Result<BTreeMap<usize, f32>> {
        let tracks = self.spaces().remove(space).unwrap_or_default();
        let query =
            face.views.first().map(|(_, values)| auto::Face { view: 0, quality: face.quality, values });
        let Some(prepared) = self.reading(|| self.prepare(space, tracks, query))?.filter(|_| query.is_some())
        else {
            return Ok(BTreeMap::new());
        };
        let labels = vec![(prepared.tracks.len() + prepared.portraits.len(), 0)];
        // Someone who does not matter to the cast may still be the one who is looked for.
        let answers = auto::Answers {
            labels,
            rejected: Vec::new(),
            ignored: Vec::new(),
            ..self.answers_for(&prepared)
        };
        let naming = prepared.namer.name(&answers)?;
        let rows = prepared.tracks.iter().enumerate().filter(|&(row, _)| naming.classes[row].is_some());
        Ok(rows.map(|(row, &track)| (track, naming.confidences[row])).collect())
    }

    /// The tracks that are a person's, increasing. The papers' methods name every stranger, so `auto` decides.
    pub fn tracks_of_person(&self, person: PersonId) -> Result<Vec<usize>> {
        let verdicts = self.verdicts(&Method::default())?.0;
        Ok((0..verdicts.len()).filter(|&track| verdicts[track].who == Who::Person(person)).collect())
    }

    /// Who every track is. It is worked out on first use after each change.
    pub fn names(&self) -> Result<&Names> {
        lazily(&self.names, || {
            let (verdicts, notes) = match self.kept()? {
                Some(kept) => (kept.verdicts, kept.notes),
                None => self.verdicts(&self.method()?)?,
            };
            Ok(Names::new(self.tracks(), verdicts, notes))
        })
    }

    /// Up to `count` questions, most useful first. None has been answered or skipped before.
    pub fn questions(&self, count: usize) -> Result<Vec<Question>> {
        if self.prepared.get().is_none()
            && count <= QUESTIONS_KEPT
            && let Some(kept) = self.kept()?
        {
            return Ok(kept.questions.into_iter().take(count).collect());
        }
        let mut questions = Vec::new();
        for prepared in self.prepared()? {
            let (answers, naming) = self.naming(prepared)?;
            let skipped = self.answers.placed.iter().filter(|placed| placed.claim == Claim::Skipped);
            let skipped: Vec<_> = skipped.filter_map(|placed| prepared.row(placed.track)).collect();
            let asked = prepared.namer.questions(answers, naming, &skipped, count.min(prepared.tracks.len()));
            questions.extend(asked.into_iter().filter_map(|question| {
                let ask = match question.ask {
                    auto::Ask::Who => Ask::Who,
                    auto::Ask::Is { class } => Ask::Is(PersonId(class as u32)),
                    auto::Ask::SameAs { track } => Ask::SameAs(*prepared.tracks.get(track)?),
                };
                let (seconds, worthwhile) = (question.seconds.into(), question.worthwhile);
                Some(Question { track: *prepared.tracks.get(question.track)?, ask, seconds, worthwhile })
            }));
        }
        if self.prepared()?.len() > 1 {
            questions.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
            questions.truncate(count);
        }
        Ok(questions)
    }
}
