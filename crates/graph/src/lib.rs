//! Neighbours, graphs, projections, label propagation and the choice of questions.
