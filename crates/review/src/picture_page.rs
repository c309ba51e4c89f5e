//! The questions as one HTML file of pictures, for those who answer in a spreadsheet.

use base64::prelude::{BASE64_STANDARD, Engine};
use castlist_project::{Ask, Project, Question, moment};
use castlist_vision::Rect;

use crate::error::Result;
use crate::pictures::Scene;
use crate::questions::neighbours;

const FACES_SHOWN: usize = 4;

const HEAD: &str = "<!doctype html><html lang='en'><meta charset='utf-8'>
<meta name='viewport' content='width=device-width, initial-scale=1'>
<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">
<title>Questions</title>
<style>
body { max-width: 1100px; margin: 24px auto; padding: 0 16px; font: 15px/1.45 system-ui, sans-serif; }
section { border-top: 1px solid #ccc; padding-bottom: 16px; break-inside: avoid; }
h2 { font-size: 1.15rem; margin-bottom: 8px; overflow-wrap: anywhere; }
div { display: flex; flex-wrap: wrap; gap: 12px; }
figure { width: 340px; margin: 0; }
img { width: 82px; margin-right: 3px; }
rect { fill: none; stroke: #ffd400; stroke-width: 2px; vector-effect: non-scaling-stroke; }
</style>
<h1>Questions</h1>
<p>The rows are those of the table of questions in a spreadsheet, where the headings are row 1.
Fill in its <b>name</b> column, and give it to <code>castlist label</code>.</p>
";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The track in its frame, above its first `faces` faces.
fn figure(project: &Project, index: usize, faces: usize, caption: &str) -> Result<String> {
    let track = &project.tracks()[index];
    let framed = Scene::of(project, index, None).and_then(|scene| {
        let (shape, rect) = (scene.shape, scene.rect);
        let Rect { y, height, .. } = rect;
        let (image, x, width) = (scene.image()?, rect.x * shape, rect.width * shape);
        Ok(format!("<svg viewBox='0 0 {shape} 1'>{image}<rect x='{x}' y='{y}' width='{width}' height='{height}'/></svg>"))
    });
    // A split track has no still, and its film may be missing.
    let mut html = format!("<figure>{}", framed.unwrap_or_default());
    for face in 0..faces {
        if let Some(jpeg) = project.thumbnail(track, face)? {
            html +=
                &format!("<img alt='A face' src='data:image/jpeg;base64,{}'>", BASE64_STANDARD.encode(jpeg));
        }
    }
    Ok(html + &format!("<figcaption>{}</figcaption></figure>", escaped(caption)))
}

fn section(project: &Project, row: usize, question: &Question) -> Result<String> {
    let asked_about = |index: usize| {
        let track = &project.tracks()[index];
        let time = moment(project.frames(track.film)?.time(track.best_frame()));
        figure(project, index, FACES_SHOWN, &format!("{}, {time}", project.film(track.film)?.name))
    };
    let mut figures = asked_about(question.track)?;
    let title = match question.ask {
        Ask::Who => "Who is this?".into(),
        Ask::Is(person) => format!("Is this {}?", project.person(person)?.name),
        Ask::SameAs(other) => {
            figures += &asked_about(other)?;
            "Same person?".into()
        }
    };
    for neighbour in neighbours(project, question)? {
        let Some(track) = neighbour.track else { continue };
        let person =
            project.names()?.verdicts[track].who.person().map(|id| project.person(id)).transpose()?;
        let name = person.map_or("unnamed", |person| &person.name);
        figures += &figure(project, track, 0, &format!("{}: {name}", neighbour.title))?;
    }
    Ok(format!("<section><h2>Row {row}: {}</h2><div>{figures}</div></section>\n", escaped(&title)))
}

/// The best `count` questions, in the order of [`Project::question_sheet`]. The pictures are inside the file.
pub fn picture_page(project: &Project, count: usize) -> Result<String> {
    let mut html = HEAD.to_owned();
    for (row, question) in (2..).zip(project.questions(count)?) {
        html += &section(project, row, &question)?;
    }
    Ok(html)
}
