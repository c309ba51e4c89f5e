//! The review page and the local server behind it.
//!
//! The page in `page/` is plain JavaScript, built into the binary. The server only translates: what an answer
//! means, and who is who, is for [`castlist_project`] to say.

mod audit;
mod changes;
mod conflicts;
mod error;
mod exports;
mod guard;
mod lists;
mod overview;
mod page;
mod picture_page;
mod pictures;
mod questions;
mod server;
mod session;
mod shapes;
mod shots;
mod video;

pub use error::Error;
pub use picture_page::picture_page;
pub use server::Server;
