//! What a project takes in: cast lists, tables of labels and other projects. Each import is one edit.
