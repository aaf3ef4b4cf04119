//! Which requests are answered. Any site that the user visits can make their browser call this server.

use axum::http::{HeaderMap, Method, StatusCode, header, request::Parts};

const LONGEST_ADDRESS: usize = 16 << 10;
/// Cookies of other local servers arrive too, since they ignore the port.
const LARGEST_HEADERS: usize = 32 << 10;

pub type Refusal = (StatusCode, &'static str);

pub fn check(request: &Parts, port: u16) -> Result<(), Refusal> {
    let headers = &request.headers;
    let require = |holds: bool, status, reason| if holds { Ok(()) } else { Err((status, reason)) };
    // A name that an outsider points at 127.0.0.1 would make this server part of their site.
    let hosts: Vec<_> = headers.get_all(header::HOST).iter().map(|host| host.to_str().unwrap_or_default()).collect();
    let is_for_us = matches!(hosts[..], [host] if is_own(host, port)) && request.uri.authority().is_none();
    require(is_for_us, StatusCode::FORBIDDEN, "This server answers only at the address that it printed.")?;
    require(is_from_own_page(headers, port), StatusCode::FORBIDDEN, "This server answers only its own page.")?;
    require([Method::GET, Method::HEAD].contains(&request.method), StatusCode::METHOD_NOT_ALLOWED, "Use GET.")?;
    let has_body = headers.contains_key(header::TRANSFER_ENCODING)
        || headers.get_all(header::CONTENT_LENGTH).iter().any(|length| length != "0");
    require(!has_body, StatusCode::PAYLOAD_TOO_LARGE, "A request has no body.")?;
    let address = request.uri.path_and_query().map_or(0, |address| address.as_str().len());
    require(address <= LONGEST_ADDRESS, StatusCode::URI_TOO_LONG, "The address is too long.")?;
    let size: usize = headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
    require(size <= LARGEST_HEADERS, StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, "The headers are too large.")
}

fn is_own(authority: &str, port: u16) -> bool {
    let (host, given) = authority.split_once(':').unwrap_or((authority, "80"));
    (host == "127.0.0.1" || host.eq_ignore_ascii_case("localhost")) && given == port.to_string()
}

/// A link from elsewhere may open the page. Nothing from elsewhere may load it.
fn is_from_own_page(headers: &HeaderMap, port: u16) -> bool {
    let is_own_origin = |origin: &str| origin.strip_prefix("http://").is_some_and(|authority| is_own(authority, port));
    let is_from_here = headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none");
    let is_visit = headers.get("sec-fetch-dest").is_some_and(|destination| destination == "document");
    headers.get_all(header::ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_own_origin))
        && (is_from_here || is_visit)
}
