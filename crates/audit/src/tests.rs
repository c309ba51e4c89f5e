//! Audits of a synthetic project, whose truth is known.

use castlist_project::{Edit, Synthetic};

use super::*;

/// Two films whose people are named truly, except that "0" loses a third of their tracks.
fn flawed(folder: &std::path::Path) -> (Project, Vec<usize>) {
    let synthetic = Synthetic { films: 2, tracks: 240, people: 4, ..Synthetic::default() };
    let (mut project, truth) = synthetic.write(&folder.join("p.castlist")).unwrap();
    let ids = |wanted: &dyn Fn(usize) -> bool| {
        (0..truth.len()).filter(|&track| wanted(track)).map(|track| project.tracks()[track].id).collect()
    };
    let named =
        |actor: usize| Edit::Name { tracks: ids(&|track| truth[track] == actor), name: actor.to_string() };
    let lost = Edit::Ignore { tracks: ids(&|track| truth[track] == 0 && track % 3 == 0) };
    let edits = [named(0), named(1), named(2), named(3), lost];
    project.apply_all(&edits).unwrap();
    (project, truth)
}

fn check_all(project: &mut Project, truth: &[usize]) {
    for AuditFrame { film, frame, time, .. } in Audit::of(project).unwrap().frames {
        let names: Vec<_> =
            project.tracks_during(film, frame, frame).map(|track| truth[track].to_string()).collect();
        confirm(project, film, time, &names).unwrap();
    }
}

#[test]
fn an_audit_corrects_screen_time_and_mending_its_frames_hides_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (mut project, truth) = flawed(folder.path());
    let (film, person) = (FilmId(1), project.person_named("0").unwrap().id);
    let own = project.tracks_of(film).filter(|&track| truth[track] == 0);
    let true_seconds: f64 = own.map(|track| project.tracks()[track].seconds()).sum();
    draw(&mut project, 120, Some(film), None).unwrap();
    assert!(Audit::of(&project).unwrap().estimate(film, &[person]).is_none());
    check_all(&mut project, &truth);

    let audit = Audit::of(&project).unwrap();
    let found = audit.estimate(film, &[person]).unwrap();
    assert!(found.measured < found.low && (found.low..found.high).contains(&true_seconds), "{found:?}");
    assert_eq!((found.frames, audit.estimate(FilmId(2), &[person])), (120, None));

    let wrong = audit.frames.iter().filter(|it| it.seen.as_ref() != Some(&it.predicted));
    let tracks = wrong
        .flat_map(|it| project.tracks_during(film, it.frame, it.frame))
        .filter(|&track| truth[track] == 0);
    let mend =
        Edit::Name { tracks: tracks.map(|track| project.tracks()[track].id).collect(), name: "0".into() };
    project.apply(&mend).unwrap();
    let mended = Audit::of(&project).unwrap().estimate(film, &[person]).unwrap();
    assert!(mended.seconds == mended.measured && mended.seconds < true_seconds);
    // A sample that had never shown an error would end below the truth.
    assert!(mended.high > true_seconds, "{mended:?}");

    // Nobody looked for a person who joined the cast later.
    let track = project.tracks()[0].id;
    project.apply(&Edit::Name { tracks: vec![track], name: "Late".into() }).unwrap();
    let late = project.person_named("Late").unwrap().id;
    assert_eq!(Audit::of(&project).unwrap().estimate(film, &[late]), None);
}

#[test]
fn frames_are_drawn_evenly_and_once() {
    let folder = tempfile::tempdir().unwrap();
    let (mut project, _) = flawed(folder.path());
    (0..2).for_each(|_| drop(draw(&mut project, 1000, None, Some(7)).unwrap()));
    let frames = Audit::of(&project).unwrap().frames;
    assert_eq!(frames.len(), 2000);
    let total: f64 = project.films().iter().map(|film| film.end).sum();
    for film in project.films() {
        for half in [0.0..film.end / 2.0, film.end / 2.0..film.end] {
            let count =
                frames.iter().filter(|it| it.film == film.id && half.contains(&it.time)).count() as f64;
            // Three standard deviations.
            assert!((count - 1000.0 * film.end / total).abs() < 60.0, "{count}");
        }
    }
    let is_free = |&frame: &u32| frames.iter().all(|it| it.frame != frame);
    let time = project.frames(FilmId(1)).unwrap().time((0..).find(is_free).unwrap());
    assert!(matches!(confirm(&mut project, FilmId(1), time, &[]), Err(Error::NotFound(_))));
}
