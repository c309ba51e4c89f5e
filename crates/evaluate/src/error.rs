//! What can go wrong.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Graph(#[from] castlist_graph::Error),
    #[error(transparent)]
    File(#[from] castlist_tables::Error),
    /// A data set or settings that no experiment can use.
    #[error("{0}")]
    Input(String),
    #[error("cannot draw the plot: {0}")]
    Plot(String),
}
