//! Tables and feature files as users save them, and files written whole.
