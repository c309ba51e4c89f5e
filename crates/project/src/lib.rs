//! The project file: films, answers, undo and names.
