//! The project as a whole, on synthetic films.

mod archives;
mod edits;
mod history;
mod rescans;

use tempfile::TempDir;

use crate::{Edit, PersonId, Project, Synthetic, TrackId, Who};

/// 200 tracks of 6 people, none of them named.
struct Fixture {
    folder: TempDir,
    project: Project,
    truth: Vec<usize>,
}

impl Fixture {
    fn new() -> Self {
        Self::of(Synthetic { tracks: 200, people: 6, ..Synthetic::default() })
    }

    fn of(synthetic: Synthetic) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (project, truth) = synthetic.write(&folder.path().join("p.castlist")).unwrap();
        project.db().execute_batch("PRAGMA synchronous = OFF").unwrap();
        Self { folder, project, truth }
    }

    fn reopened(&self) -> Project {
        Project::open(self.project.path()).unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        std::fs::read(self.project.path()).unwrap()
    }

    /// The actor's tracks, best first.
    fn of_actor(&self, actor: usize) -> Vec<usize> {
        let tracks = self.project.tracks();
        let mut own: Vec<_> = (0..self.truth.len()).filter(|&track| self.truth[track] == actor).collect();
        own.sort_by(|&a, &b| tracks[b].quality().total_cmp(&tracks[a].quality()));
        own
    }

    fn ids(&self, tracks: &[usize]) -> Vec<TrackId> {
        tracks.iter().map(|&track| self.project.tracks()[track].id).collect()
    }

    fn apply(&mut self, edit: Edit) {
        assert!(self.project.apply(&edit).unwrap().is_some(), "{edit:?} changed nothing");
    }

    fn name(&mut self, track: usize, name: &str) -> PersonId {
        self.apply(Edit::Name { tracks: self.ids(&[track]), name: name.into() });
        self.project.person_named(name).unwrap().id
    }

    fn who(&self, track: usize) -> Who {
        self.project.names().unwrap().verdicts[track].who
    }

    /// The share of the actor's tracks that have the person's name.
    fn share_named(&self, actor: usize, person: PersonId) -> f64 {
        let own = self.of_actor(actor);
        own.iter().filter(|&&track| self.who(track) == Who::Person(person)).count() as f64 / own.len() as f64
    }
}
