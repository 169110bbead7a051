//! Reads URLs, and resolves those in redirects and links.

use http::Uri;
use http::uri::{Authority, Scheme};
use oxiri::IriRef;

/// The URL that `reference` names on a page from `base`, without its fragment. Nothing is
/// respelled, as the `url` crate would, because a signed link covers its exact bytes.
pub fn resolve(reference: &str, base: &Uri) -> Option<Uri> {
    let reference = IriRef::parse_unchecked(reference.split('#').next()?);
    let url = IriRef::parse_unchecked(base.to_string()).resolve_unchecked(&reference);
    url.parse().ok().filter(|uri: &Uri| uri.scheme().is_some())
}

/// Whether `text` is `host` or `host:port`. `Authority` also takes a user, a `*` and a bad port.
pub fn is_host(text: &str) -> bool {
    text.parse::<Authority>().is_ok_and(|authority| {
        let has_valid_port = authority.host() == text || authority.port().is_some();
        !authority.host().is_empty() && has_valid_port && !text.contains(['@', '*', ','])
    })
}

pub fn is_https(url: &Uri) -> bool {
    url.scheme() == Some(&Scheme::HTTPS)
}

pub fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if is_https(url) { 443 } else { 80 })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reference_is_resolved_and_not_respelled() {
        let base = "http://127.1:80/a/b?q".parse().unwrap();
        for (reference, url) in [
            ("../c?name*=UTF-8''x#top", "http://127.1:80/c?name*=UTF-8''x"),
            ("?page=2", "http://127.1:80/a/b?page=2"),
            ("//Host/items{?page}", "http://Host/items{?page}"),
        ] {
            assert_eq!(super::resolve(reference, &base).unwrap().to_string(), url);
        }
    }
}
