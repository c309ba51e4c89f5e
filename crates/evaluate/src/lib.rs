//! The papers' experiments, as tables and plots.
