//! Resolves the URLs in redirects and links.

use http::Uri;
use http::uri::Scheme;
use url::Url;

/// The URL that `reference` names on a page from `base`, without its fragment.
pub fn resolve(reference: &str, base: &Uri) -> Option<Uri> {
    let mut url = Url::parse(&base.to_string()).ok()?.join(reference).ok()?;
    url.set_fragment(None);
    url.as_str().parse().ok().filter(|uri: &Uri| uri.scheme().is_some())
}

pub fn is_https(url: &Uri) -> bool {
    url.scheme() == Some(&Scheme::HTTPS)
}

pub fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if is_https(url) { 443 } else { 80 })
}
