"""A short stereo film with known answers, for `./run demo` and the end-to-end tests."""
