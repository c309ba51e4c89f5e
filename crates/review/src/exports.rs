use axum::Router;

use crate::session::Session;

pub fn routes() -> Router<Session> {
    Router::new()
}
