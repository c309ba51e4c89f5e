//! The page's files, built into the binary.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "api.js" "audit.js" "base.css" "boxes.js" "conflicts.js" "describe.js" "dialog.js" "dom.js" "downloads.js" "export.js"
    "film.css" "film.js" "format.js" "grid.js" "icon.svg" "keys.js" "main.js" "missing.js" "name-field.js"
    "overlays.css" "people.js" "person.js" "pictures.js" "player.js" "questions.js" "shots.js" "store.js" "stream.js"
    "timeline.js" "toast.js" "track.js" "views.css"
};

pub async fn index() -> Html<&'static str> {
    Html(include_str!("../page/index.html"))
}

pub async fn file(Path(name): Path<String>) -> Response {
    let Some((_, text)) = FILES.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    ([(header::CONTENT_TYPE, kind)], *text).into_response()
}
