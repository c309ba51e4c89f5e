//! Listening on loopback, and the table of routes.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use castlist_project::Project;

use crate::error::{Error, Result};
use crate::guard::{Token, guard};
use crate::session::Session;
use crate::{audit, changes, conflicts, exports, lists, overview, page, pictures, shots, video};

/// Enough to select every track of a million-track archive.
const MAX_REQUEST_BYTES: usize = 32 << 20;

/// A server that has its port and token, and is ready to run.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    token: Token,
    project: Project,
}

impl Server {
    /// Listens on 127.0.0.1. Port 0 takes any free port.
    pub fn bind(project: Project, port: u16) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| Error::Listen { port, cause })?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener, token: Token::random()?, project })
    }

    /// The address to open, token included.
    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.token.as_str())
    }

    /// Serves until Ctrl-C. Every answer is on disk by then.
    pub fn run(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async {
            let session = Session::new(self.project);
            // The names are ready by the time the browser has started.
            tokio::spawn(overview::state(axum::extract::State(session.clone())));
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
            tokio::select! {
                served = axum::serve(listener, routes(session, self.token)) => served,
                stopped = tokio::signal::ctrl_c() => stopped,
            }
        });
        runtime.shutdown_background();
        Ok(result?)
    }
}

fn routes(session: Session, token: Token) -> Router {
    let inside = Router::new()
        .route("/page/{name}", get(page::file))
        .route("/api/state", get(overview::state))
        .route("/api/revision", get(overview::revision))
        .route("/api/person", get(lists::person_named))
        .route("/api/groups", get(lists::groups))
        .route("/api/tracks/{kind}/{id}", get(lists::tracks))
        .route("/api/track/{id}", get(lists::track))
        .route("/api/film/{id}", get(lists::film))
        .route("/api/film/{id}/file", get(video::locate).post(changes::relocate))
        .route("/api/film/{id}/paths", get(lists::paths))
        .route("/api/conflicts", get(conflicts::list))
        .route("/api/shots", post(shots::search))
        .route("/api/audit", get(audit::progress))
        .route("/api/audit/draw", post(audit::draw))
        .route("/api/audit/check", post(audit::check))
        .route("/api/edit", post(changes::edit))
        .route("/api/cast", post(changes::import_cast))
        .route("/api/undo", post(changes::undo))
        .route("/api/redo", post(changes::redo))
        .route("/face/{track}/{face}", get(pictures::face))
        .route("/close-up/{track}/{time}", get(pictures::close_up))
        .route("/still/{track}", get(pictures::still))
        .route("/film/{id}/frame", get(pictures::frame))
        .route("/film/{id}/file", get(video::file))
        .route("/film/{id}/stream", get(video::stream))
        .merge(exports::routes());
    let home = format!("/{}/", token.as_str());
    let to_home = Redirect::temporary(&home);
    Router::new()
        .nest(&home, inside.route("/", get(page::index)))
        .route(home.trim_end_matches('/'), get(|| async { to_home }))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(from_fn_with_state(token, guard))
        .with_state(session)
}
