//! Imports into synthetic projects.

use std::path::Path;

use castlist_project::{Conflict, Edit, Error, Project, Spot, Synthetic};
use castlist_tables::Time;
use tempfile::TempDir;

use crate::cast_list::details;
use crate::{CastList, LabelTable, OtherProject, Said};

/// 200 tracks of 6 people, and each track's true person. Every such project has the same film.
fn synthetic() -> (TempDir, Project, Vec<usize>) {
    let folder = tempfile::tempdir().unwrap();
    let made =
        Synthetic { tracks: 200, people: 6, ..Synthetic::default() }.write(&folder.path().join("p.castlist"));
    let (project, truth) = made.unwrap();
    (folder, project, truth)
}

fn empty() -> (TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::open_or_create(folder.path().join("p.castlist")).unwrap();
    (folder, project)
}

fn spot(project: &Project, track: usize) -> Spot {
    let track = &project.tracks()[track];
    let point = Some(track.rect_at(track.best_frame()).centre());
    Spot { video: None, time: Time::Seconds(track.start.midpoint(track.end)), point }
}

fn say(project: &mut Project, track: usize, said: Said) {
    LabelTable::one(spot(project, track), said).apply(project, false).unwrap().step.unwrap();
}

fn name_of(project: &Project, track: usize) -> Option<&str> {
    project.names().unwrap().verdicts[track].who.person().map(|id| project.person(id).unwrap().name.as_str())
}

fn import(project: &mut Project, file: &str, text: &str) -> Vec<String> {
    CastList::parse(Path::new(file), text.as_bytes()).unwrap().apply(project).unwrap().notes
}

/// Everyone as `name key=value ...`.
fn cast(project: &Project) -> Vec<String> {
    let line = |person| details(person).map(|(key, value)| format!(" {key}={value}")).collect::<String>();
    project.people().iter().map(|person| person.name.clone() + &line(person)).collect()
}

#[test]
fn a_cast_list_has_the_users_own_headings_or_none() {
    for (text, expected) in [
        ("Full name,Wikidata ID\nAda Lovelace,Q7259", "Ada Lovelace identifier=Q7259"),
        ("Ada Lovelace,Q7259", "Ada Lovelace identifier=Q7259"),
        ("1\tAda\tQ7259\tlead", "Ada identifier=Q7259 note=lead"),
        ("Cast list\n\nActor's name;CharacterName;Age\nBo;Ada;36", "Ada identifier=Bo Age=36"),
        ("Last name,First name,Gender\nLovelace,Ada,f", "Ada Lovelace Gender=f"),
        ("Name,Surname\nAda,Lovelace", "Ada Lovelace"),
        ("Name,First name\nAda Lovelace,Ada", "Ada Lovelace First name=Ada"),
        ("Role,Played by,Comments\nAda,Bo,tall", "Ada identifier=Bo note=tall"),
        ("Actor,Role\nAda,lead\nBo,lead", "Ada Role=lead"),
        ("No.,Cast member,IMDb\n1,Ada,nm1", "Ada identifier=nm1 No.=1"),
        (",Musician name,Instrument\n0,Ada,harp", "Ada Instrument=harp"),
        ("Figur;Darsteller\nAda;Bo", "Ada identifier=Bo"),
        ("Laulaja,Ikä\nAda,36\nBo,40", "Ada Ikä=36"),
        ("Singer,Gender,Age\nAda,f,36", "Ada Age=36 Gender=f"),
        ("Ada,actor,guest,family", "Ada identifier=actor note=guest column 4=family"),
        ("Guest,Q1\nBo,Q2", "Guest identifier=Q1"),
        ("sep=,\nOur film,\n,\nQ1,Ada\nQ2,Bo &amp; Co", "Ada identifier=Q1"),
        ("Ada\nBo,Q2", "Ada"),
        ("Ada\nSpeaker\nPerson 1", "Ada"),
    ] {
        let (_folder, mut project) = empty();
        import(&mut project, "cast.csv", text);
        assert_eq!(cast(&project)[0], expected, "{text:?}");
    }
    for text in ["Age,Gender\n36,f", "Name,Role\n,lead\n,lead\n,guest", "Name,Age\nTotal,104"] {
        assert!(CastList::parse(Path::new("cast.csv"), text.as_bytes()).is_err(), "{text:?}");
    }
}

#[test]
fn namesakes_stay_apart_and_repeated_rows_are_one_person() {
    let (_folder, mut project) = empty();
    let list = "name,id,role\nJo,Q1,cook\nJO,Q2,\nJo,Q1,guard\nAda,,lead\nada,,\nSam,,cook\nSam,,guard";
    assert!(import(&mut project, "cast.csv", list)[0].contains("2 people are called Jo"));
    let expected = ["Jo (Q1) identifier=Q1 role=cook; guard", "Jo (Q2) identifier=Q2", "Ada role=lead"];
    assert_eq!(cast(&project), [&expected[..], &["Sam (cook) role=cook", "Sam (guard) role=guard"]].concat());
    let again = CastList::parse(Path::new("cast.csv"), list.as_bytes()).unwrap().apply(&mut project);
    assert_eq!(again.unwrap().step, None);
}

#[test]
fn a_corrected_list_corrects_itself_and_keeps_what_was_typed() {
    let (_folder, mut project, _) = synthetic();
    import(&mut project, "cast.csv", "name,id,age,note\nAda Lovlace,,63,\nBo,Q9,40,a\nCy,,,\nDi,,,\nEd,Q5,,");
    say(&mut project, 0, Said::Is("Ada Lovlace".into()));
    say(&mut project, 9, Said::Is("Di".into()));
    let [bo, ed] = ["Bo", "Ed"].map(|name| project.person_named(name).unwrap().id);
    project.apply(&Edit::SetDetails { person: bo, details: vec![("Note".into(), "mine".into())] }).unwrap();
    project.apply(&Edit::Rename { person: ed, name: "Edward".into() }).unwrap();
    let before = cast(&project);

    let notes = import(&mut project, "cast.csv", "name,id,Age,note\nAda Lovelace,,36,\nBo,Q2,,b\nEd,Q5,,");
    assert_eq!(
        cast(&project),
        ["Ada Lovelace age=36", "Bo identifier=Q2 note=mine", "Di", "Edward identifier=Q5"]
    );
    assert_eq!(name_of(&project, 0), Some("Ada Lovelace"));
    assert!(notes.iter().any(|note| note.contains("note stays \"mine\"")), "{notes:?}");
    project.undo().unwrap();
    assert_eq!(cast(&project), before);

    // Another list takes nothing away, and its row numbers or actors rename nobody.
    import(&mut project, "other.csv", "name,id\nBO,\nZed,Q5");
    assert_eq!(cast(&project), [before, vec!["Zed identifier=Q5".into()]].concat());
}

#[test]
fn a_table_of_labels_is_applied_whole_or_not_at_all() {
    let (_folder, mut project, _) = synthetic();
    let row = |track, name: &str| {
        let Spot { time: Time::Seconds(time), point: Some((x, y)), .. } = spot(&project, track) else {
            panic!()
        };
        format!("{time},{x},{y},{name}\n")
    };
    let table = |rows: String| {
        LabelTable::parse(Path::new("l.csv"), format!("time,x,y,name\n{rows}").as_bytes()).unwrap()
    };
    let (missed, twice) = (table(row(0, "Ada") + "1,0.99,0.99,Bo"), table(row(0, "Ada") + &row(0, "Bo")));
    let refusal = missed.apply(&mut project, false);
    assert!(matches!(refusal, Err(Error::NoFace(why)) if why.starts_with("l.csv, line 3")));
    assert!(
        matches!(twice.apply(&mut project, true), Err(Error::Contradiction(why)) if why.contains("line 2"))
    );
    let typo = LabelTable::one(spot(&project, 0), Said::IsNot("Typo".into()));
    assert!(matches!(typo.apply(&mut project, false), Err(Error::NotFound(_))));
    assert!(project.people().is_empty() && project.next_undo().unwrap().is_none());

    let done = missed.apply(&mut project, true).unwrap();
    assert_eq!((done.applied, done.notes.len()), (1, 1));
    assert_eq!(missed.apply(&mut project, true).unwrap().step, None);
}

#[test]
fn a_colleagues_answers_join_ours_and_replace_none() {
    let ((_a, mut ours, truth), (_b, mut theirs, _)) = (synthetic(), synthetic());
    let of =
        |actor: usize, nth: usize| (0..truth.len()).filter(|&track| truth[track] == actor).nth(nth).unwrap();
    let (ada, bo, cy, di) = (of(0, 0), of(1, 0), of(2, 0), of(3, 0));
    say(&mut ours, ada, Said::Is("Ada".into()));
    say(&mut ours, cy, Said::Ignore);
    let pair = spot(&ours, of(3, 1));
    say(&mut ours, di, Said::Same(pair.clone()));
    for (track, name) in [(ada, "Eve"), (bo, "Bo"), (cy, "Cy")] {
        say(&mut theirs, track, Said::Is(name.into()));
    }
    say(&mut theirs, di, Said::Different(pair));
    say(&mut theirs, 199, Said::Split);
    let (before, file) = (ours.answer_sheet(false).unwrap(), std::fs::read(theirs.path()).unwrap());

    let other = OtherProject::open(theirs.path()).unwrap();
    other.apply(&mut ours, None).unwrap().step.unwrap();
    assert_eq!(
        [ada, of(0, 1), bo, cy].map(|track| name_of(&ours, track)),
        [Some("Ada"), Some("Ada"), Some("Bo"), None]
    );
    assert_eq!((ours.tracks().len(), ours.portrait_samples().len()), (201, 0));
    let disputed = |project: &Project| {
        project.conflicts().unwrap().iter().filter(|it| matches!(it, Conflict::Disputed { .. })).count()
    };
    assert_eq!(disputed(&ours), 3);
    assert_eq!(other.apply(&mut ours, None).unwrap().step, None);
    assert_eq!(std::fs::read(theirs.path()).unwrap(), file);

    say(&mut ours, cy, Said::Is("Cy".into()));
    assert_eq!(disputed(&ours), 2);
    (0..2).for_each(|_| drop(ours.undo().unwrap()));
    assert_eq!((ours.answer_sheet(false).unwrap(), cast(&ours)), (before, vec!["Ada".into()]));
}

#[test]
fn people_of_two_projects_are_matched_by_name_and_identifier() {
    let ((_a, mut ours), (_b, mut theirs)) = (empty(), empty());
    import(&mut ours, "a.csv", "name,id,Role\nAda Lovelace,Q1,lead\nJo,Q2,\nBo,,");
    import(&mut theirs, "b.csv", "name,id,role,age\nAda,Q1,guest,36\nJo,Q3,,\nBO,Q4,cook,");
    let notes = OtherProject::open(theirs.path()).unwrap().apply(&mut ours, None).unwrap().notes;
    let expected =
        ["Ada Lovelace identifier=Q1 Role=lead age=36", "Jo identifier=Q2", "Bo identifier=Q4 Role=cook"];
    assert_eq!(cast(&ours), [&expected[..], &["Jo (Q3) identifier=Q3"]].concat());
    assert_eq!(notes.len(), 2, "{notes:?}");
    assert_eq!(OtherProject::open(theirs.path()).unwrap().apply(&mut ours, None).unwrap().step, None);
}
