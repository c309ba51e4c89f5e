//! The review page and its local server.
