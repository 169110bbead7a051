//! `ask`, and the answers that Weir gets unprompted. The test plays the model.

mod answers;
mod failures;
mod model;
mod seams;
mod unprompted;
