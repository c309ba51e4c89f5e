use super::Fixture;
use crate::{Edit, FilmId, Project, Synthetic, Who};

fn archive() -> Fixture {
    Fixture::of(Synthetic { films: 4, tracks: 10_000, people: 60, named: 5, ..Synthetic::default() })
}

fn cache_rows(project: &Project) -> Vec<(String, Vec<u8>)> {
    let db = project.db();
    let mut query = db.prepare("SELECT key, value FROM cache WHERE key LIKE '%/%'").unwrap();
    query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

/// How many records with `word` in their name `work` writes.
fn written(project: &Project, word: &str, work: impl FnOnce()) -> usize {
    let before = cache_rows(project);
    work();
    cache_rows(project).iter().filter(|row| row.0.contains(word) && !before.contains(row)).count()
}

#[test]
fn a_command_that_loads_one_film_gives_the_cast_and_questions_of_the_whole() {
    let mut it = archive();
    it.project.names().unwrap();
    let mut lean = Project::open_unloaded(it.project.path()).unwrap();
    lean.load_questions(1).unwrap();
    assert_eq!(lean.tracks().len(), 2500);
    let asked = lean.tracks()[lean.questions(1).unwrap()[0].track].id;
    assert_eq!(asked, it.project.tracks()[it.project.questions(1).unwrap()[0].track].id);

    lean.apply(&Edit::Name { tracks: vec![asked], name: "New".into() }).unwrap();
    assert!(written(&it.project, "Decisions", || drop(lean.cast().unwrap())) <= 1);
    it.project.refresh().unwrap();
    let [lean, whole] = [&lean, &it.project].map(|project| project.cast().unwrap());
    assert_eq!(lean.roles.len() + lean.left_out, whole.roles.len());
    assert!((lean.named_seconds / whole.named_seconds - 1.0).abs() < 1e-6);
    assert!((lean.face_seconds / whole.face_seconds - 1.0).abs() < 1e-6);
    for (lean, whole) in lean.roles.iter().zip(&whole.roles).take(40) {
        assert_eq!(
            (lean.0, lean.1.tracks, lean.1.films, lean.2),
            (whole.0, whole.1.tracks, whole.1.films, whole.2)
        );
        assert!((lean.1.seconds - whole.1.seconds).abs() < 1e-6);
    }
    assert_eq!(whole.roles.iter().filter(|role| role.0.is_some() && role.1.tracks > 100).count(), 6);
}

#[test]
fn a_split_indexes_one_film_again_and_changes_few_names() {
    let mut it = archive();
    let people = |project: &Project| {
        Vec::from_iter(project.names().unwrap().verdicts.iter().map(|it| it.who.person()))
    };
    let (before, track) = (people(&it.project), it.project.tracks()[7000].clone());
    it.project.apply(&Edit::SplitTrack { track: track.id, frame: track.first + 5 }).unwrap();
    assert_eq!(written(&it.project, "Faces", || drop(people(&it.project))), 1);
    it.project.undo().unwrap();
    assert!(people(&it.reopened()).iter().zip(&before).filter(|(a, b)| a != b).count() <= 20);
}

#[test]
fn kept_names_that_are_damaged_or_overtaken_are_worked_out_again() {
    let mut it = archive();
    let verdicts = it.project.names().unwrap().verdicts.clone();
    let mut other = it.reopened();
    other.apply(&Edit::Ignore { tracks: vec![other.tracks()[0].id] }).unwrap();
    assert_eq!(other.names().unwrap().verdicts[0].who, Who::Ignored);
    it.project.undo().unwrap();
    assert_eq!(it.project.names().unwrap().verdicts, verdicts);
    it.project.db().execute("UPDATE cache SET value = x'ff' WHERE key LIKE '%Decisions(3)'", []).unwrap();
    assert_eq!(it.reopened().names().unwrap().verdicts, verdicts);
}

#[test]
fn forgotten_faces_do_not_come_back_with_the_names_of_an_earlier_snapshot() {
    let mut it = archive();
    let earlier = it.reopened();
    earlier.names().unwrap();
    let late = it.reopened();
    it.project.forget_film(FilmId(4)).unwrap();
    let _ = (earlier.questions(1), late.names());
    assert!(cache_rows(&it.project).is_empty());
}

#[test]
fn a_slower_method_has_its_names_kept_in_a_smaller_project() {
    let mut it = Fixture::of(Synthetic { tracks: 1000, people: 20, named: 3, ..Synthetic::default() });
    it.project.set_method(&"lgc".parse().unwrap()).unwrap();
    assert_eq!(written(&it.project, "method", || assert!(it.project.names().is_ok())), 1);
    let again = it.reopened();
    assert_eq!(again.names().unwrap().verdicts, it.project.names().unwrap().verdicts);
    assert!(again.face_graphs.lock().unwrap().is_empty());
}
