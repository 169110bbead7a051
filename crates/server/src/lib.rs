//! Weir's listeners, upstream client and seams.
