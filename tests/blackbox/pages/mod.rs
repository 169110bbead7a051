//! Pages and continuations: which budget a result gets, what is shown, and how the rest is read.

mod allowance;
mod budgets;
mod contents;
mod exemptions;
mod paging;
mod queries;
mod seams;
mod tokens;
