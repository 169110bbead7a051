//! Routes with `oauth`, and `weir login`.

mod login;
mod requests;
mod site;
