use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Fixture;
use crate::{Edit, Error, FilmId, PersonId, Project, Synthetic, Who};
use castlist_store::model::Origin;
use castlist_store::scans;

fn random_edit(project: &Project, random: &mut ChaCha8Rng) -> Edit {
    let [one, other] = [(); 2].map(|()| &project.tracks()[random.random_range(0..12)]);
    let [person, into] = [(); 2].map(|()| PersonId(random.random_range(1..5)));
    let (tracks, name) = (vec![one.id, other.id], format!("Name {}", random.random_range(0..5)));
    match random.random_range(0..17) {
        0 => Edit::Reject { tracks, person },
        1 => Edit::Same { tracks },
        2 => Edit::Different { first: one.id, second: other.id },
        3 => Edit::SplitTrack { track: one.id, frame: random.random_range(one.first..=one.last) },
        4 => Edit::SplitGroup { tracks: vec![one.id], rest: tracks },
        5 => Edit::Ignore { tracks },
        6 => Edit::Unignore { tracks },
        7 => Edit::Clear { tracks },
        8 => Edit::Rename { person, name },
        9 => Edit::Merge { from: person, into },
        10 => Edit::RemovePerson { person },
        11 => Edit::Skip { track: one.id },
        12 => Edit::Unreject { tracks, person },
        13 => Edit::MoveFaces { from: person, into },
        _ => Edit::Name { tracks, name },
    }
}

fn state(project: &Project) -> impl PartialEq + std::fmt::Debug + use<> {
    assert_eq!(project.lost_answers(), []);
    let sheets = (
        project.track_sheet().unwrap(),
        project.conflict_sheet().unwrap(),
        project.answer_sheet(false).unwrap(),
    );
    (project.people().to_vec(), sheets)
}

#[test]
fn any_edits_undo_and_redo_exactly_across_restarts() {
    for seed in 0..8 {
        let mut it = Fixture::of(Synthetic { tracks: 30, people: 4, seed, ..Synthetic::default() });
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut states = vec![state(&it.project)];
        for _ in 0..60 {
            if random.random_range(0..6) == 0 {
                states.truncate(states.len() - usize::from(it.project.undo().unwrap().is_some()));
            } else {
                let edits = [(); 2].map(|()| random_edit(&it.project, &mut random));
                if let Ok(Some(_)) = it.project.apply_all(&edits[..random.random_range(1..=2)]) {
                    states.push(state(&it.project));
                }
            }
            assert_eq!(Some(&state(&it.project)), states.last(), "seed {seed}");
            assert_eq!(Some(&state(&it.reopened())), states.last(), "seed {seed}");
        }
        for earlier in states.iter().rev().skip(1) {
            it.project.undo().unwrap().unwrap();
            assert_eq!(&state(&it.reopened()), earlier, "seed {seed}");
        }
        assert_eq!(it.project.undo().unwrap(), None);
        for later in &states[1..] {
            it.project.redo().unwrap().unwrap();
            assert_eq!(&state(&it.project), later, "seed {seed}");
        }
    }
}

#[test]
fn writers_with_stale_snapshots_lose_nothing() {
    let mut it = Fixture::new();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let mut project = it.reopened();
            scope.spawn(move || {
                for track in writer * 5..writer * 5 + 5 {
                    let edit = Edit::Name {
                        tracks: vec![project.tracks()[track].id],
                        name: format!("N{}", track % 5),
                    };
                    project.apply(&edit).unwrap();
                }
            });
        }
    });
    assert!(it.project.refresh().unwrap());
    assert!(!it.project.refresh().unwrap());
    assert_eq!((it.project.people().len(), it.project.answers.placed.len()), (5, 20));
    assert!(it.project.undo_only(1).is_err());
}

#[test]
fn a_full_disk_fails_the_edit_and_nothing_else() {
    let mut it = Fixture::new();
    let ada = it.name(0, "Ada");
    let before = it.bytes();
    it.project.db().execute_batch("PRAGMA max_page_count = 1").unwrap();
    let everyone = Edit::Name { tracks: it.ids(&(0..200).collect::<Vec<_>>()), name: "Bob".into() };
    let error = it
        .project
        .apply_all(&[Edit::Rename { person: ada, name: "Eve".into() }, everyone.clone()])
        .unwrap_err();
    assert!(matches!(error, Error::Storage(_)) && error.to_string().contains("full"), "{error}");
    assert_eq!((it.bytes(), &*it.project.person(ada).unwrap().name), (before, "Ada"));

    it.project.db().execute_batch("PRAGMA max_page_count = 100000").unwrap();
    it.apply(everyone);
}

#[test]
fn forgetting_leaves_no_trace_in_the_file_and_keeps_the_others() {
    let mut it = Fixture::of(Synthetic { films: 2, tracks: 200, people: 4, ..Synthetic::default() });
    let (own, others) = (it.of_actor(0), it.of_actor(1));
    let (ada, bob) = (it.name(own[0], "Adelheid"), it.name(others[0], "Bob"));
    it.apply(Edit::Rename { person: ada, name: "Adalberta".into() });
    it.apply(Edit::Different { first: it.ids(&own)[1], second: it.ids(&others)[1] });
    let thumbnail = it.project.thumbnail(&it.project.tracks()[own[0]], 0).unwrap().unwrap();
    let Origin::Scanned(row) = it.project.tracks()[own[1]].id.origin() else { panic!("nothing was drawn") };
    let features = scans::features(&it.project.db(), row).unwrap();
    let features: Vec<u8> = features[..8].iter().flat_map(|value| value.to_le_bytes()).collect();
    let traces = [&b"Adelheid"[..], b"Adalberta", &thumbnail, &features];
    let found = |bytes: Vec<u8>| traces.map(|trace| bytes.windows(trace.len()).any(|window| window == trace));
    assert_eq!(found(it.bytes()), [true; 4]);

    assert_eq!(it.project.forget_person(ada).unwrap().tracks, own.len());
    assert_eq!(found(it.bytes()), [false; 4]);
    assert_eq!(std::fs::read_dir(&it.folder).unwrap().count(), 1);
    assert_eq!(it.project.undo().unwrap(), None);
    assert_eq!(it.project.names().unwrap().role(Who::Person(bob)).unwrap().tracks.len(), others.len());

    let in_second = it.project.tracks_of(FilmId(2)).len();
    it.project.forget_film(FilmId(1)).unwrap();
    assert_eq!((it.reopened().tracks().len(), it.project.lost_answers()), (in_second, &[][..]));
}

/// Every release must read what version 1 wrote.
#[test]
fn facts_keep_their_stored_form() {
    let at = r#"{"film":1,"time":2.5,"rect":{"x":0.5,"y":0.25,"width":0.125,"height":0.25}}"#;
    let claims =
        [r#"{"is":1}"#, r#"{"is_not":1}"#, r#""ignore""#, r#""split""#, r#"{"drawn":3}"#, r#""skipped""#];
    let claims = claims
        .map(String::from)
        .into_iter()
        .chain(["same", "different"].map(|kind| format!(r#"{{"{kind}":{at}}}"#)));
    let answers = claims.map(|claim| format!(r#"{{"answer":{{"at":{at},"claim":{claim}}}}}"#));
    let others = [
        r#"{"person":{"id":1,"name":"Ada","note":"","identifier":"Q1"}}"#,
        r#"{"portrait":{"sample":2,"person":1}}"#,
        r#"{"method":"lgc:k=5"}"#,
        r#"{"merged":{"from":2,"into":1}}"#,
        &format!(r#"{{"suspended":{{"at":{at},"person":1}}}}"#),
    ];
    for stored in answers.chain(others.map(String::from)) {
        let fact: castlist_store::facts::Fact = castlist_store::from_json(&stored).unwrap();
        assert_eq!(castlist_store::to_json(&fact).unwrap(), stored);
    }
}
