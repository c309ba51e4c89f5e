//! Who may talk to the server: only its own page, opened at the address that was printed.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Nothing loads from outside, and no string can become markup or script.
const CONTENT_POLICY: &str = "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; \
                              object-src 'none'; base-uri 'none'; form-action 'none'; \
                              frame-ancestors 'none'; require-trusted-types-for 'script'";

/// The secret that begins every path. A cookie would also go to every other server on this host.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    pub fn random() -> Result<Self, getrandom::Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes)).into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Takes as long wherever the first difference lies.
    fn opens(&self, path: &str) -> bool {
        let given = path.split('/').nth(1).unwrap_or_default();
        let difference = given.bytes().zip(self.0.bytes()).fold(0, |bits, (a, b)| bits | (a ^ b));
        given.len() == self.0.len() && std::hint::black_box(difference) == 0
    }
}

fn refusal(token: &Token, method: &Method, path: &str, headers: &HeaderMap) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // Any port will do, so that the page works through an SSH tunnel.
    let local = host.parse().is_ok_and(|host: Authority| ["127.0.0.1", "localhost"].contains(&host.host()));
    if !local {
        return Some("castlist answers only at 127.0.0.1 and localhost.");
    }
    let own_page = match headers.get(header::ORIGIN) {
        Some(origin) => *origin == format!("http://{host}"),
        None => method.is_safe(),
    };
    if !own_page {
        return Some("castlist answers only its own page.");
    }
    (!token.opens(path))
        .then_some("Open the whole address that castlist review printed. It is new at each start.")
}

pub async fn guard(State(token): State<Token>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&token, request.method(), request.uri().path(), request.headers()) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    for (name, value) in [
        ("content-security-policy", CONTENT_POLICY),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        // Faces must not outlive `castlist forget` in the browser's disk cache.
        ("cache-control", "no-store"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_own_page_with_the_token_is_let_in() {
        let token = Token("secret".into());
        let (here, own) = ("127.0.0.1:8000", Some("http://127.0.0.1:8000"));
        let cases = [
            (Method::GET, "/secret/", here, None, true),
            (Method::POST, "/secret/api/edit", here, own, true),
            (Method::POST, "/secret/api/edit", "localhost:9", Some("http://localhost:9"), true),
            (Method::GET, "/", here, None, false),
            (Method::GET, "/secre/", here, None, false),
            (Method::GET, "/secrets/", here, None, false),
            (Method::GET, "/api/secret/", here, None, false),
            (Method::GET, "/secret/", "example.com:8000", None, false),
            (Method::GET, "/secret/", "localhost.example.com", None, false),
            (Method::GET, "/secret/", "", None, false),
            (Method::GET, "/secret/", here, Some("http://example.com"), false),
            (Method::POST, "/secret/api/edit", here, None, false),
            (Method::POST, "/secret/api/edit", here, Some("null"), false),
            (Method::POST, "/secret/api/edit", here, Some("http://127.0.0.1:8001"), false),
        ];
        for (method, path, host, origin, let_in) in cases {
            let mut headers = HeaderMap::new();
            headers.insert(header::HOST, HeaderValue::from_static(host));
            headers.extend(origin.map(|origin| (header::ORIGIN, HeaderValue::from_static(origin))));
            let refused = refusal(&token, &method, path, &headers);
            assert_eq!(refused.is_none(), let_in, "{method} {path} at {host} from {origin:?}");
        }
    }
}
