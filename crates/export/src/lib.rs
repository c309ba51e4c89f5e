//! A project's results in the formats of editors, annotation tools and spreadsheets.
