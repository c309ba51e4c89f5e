//! An audit: random frames in which the user says who is there, and the error bars that they give screen time.
