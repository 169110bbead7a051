//! Routes with `oauth`, and `weir login`.

mod login;
mod proxy;
mod requests;
mod site;
