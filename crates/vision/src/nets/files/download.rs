//! Fetching a file from the model hub, under the settings that the hub's own client honours.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::{Error, Result};

const HUB: &str = "https://huggingface.co";
const LARGEST_DOWNLOAD: u64 = 64 << 20;
/// The waits between attempts, in seconds, unless the server asks for longer.
const BACK_OFF: [f64; 4] = [0.5, 1.0, 2.0, 4.0];
/// A server that asks for a longer wait is given up.
const LONGEST_WAIT: f64 = 30.0;

/// The file's address, and its bytes.
pub fn from_hub(repository: &str, revision: &str, name: &str) -> Result<(String, Vec<u8>)> {
    let hub = setting(&["HF_ENDPOINT"]).unwrap_or(HUB.into());
    let url =
        |revision: &str| format!("{}/{repository}/resolve/{revision}/{name}", hub.trim_end_matches('/'));
    let unavailable = |why: String| Error::ModelsUnavailable { url: url(revision), why };
    if setting(&["HF_HUB_OFFLINE"])
        .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
    {
        return Err(unavailable("HF_HUB_OFFLINE is set".into()));
    }
    let agent = agent(proxy(&hub).map_err(|why| unavailable(format!("the proxy setting is wrong: {why}")))?);
    let get = |url: String| with_retries(&agent, &url).map(|bytes| (url, bytes));
    match get(url(revision)) {
        // A mirror may hold only the main branch. The hash tells whether that is the same file.
        Err(ureq::Error::StatusCode(403 | 404)) => get(url("main")),
        got => got,
    }
    .map_err(|why| unavailable(why.to_string()))
}

/// The first of these variables that has a value.
fn setting(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.trim().is_empty())
}

/// As curl chooses it. ureq's own choice ignores the scheme, and an exception's subdomains.
fn proxy(hub: &str) -> std::result::Result<Option<Proxy>, ureq::Error> {
    let own =
        if hub.starts_with("http:") { ["http_proxy", "HTTP_PROXY"] } else { ["https_proxy", "HTTPS_PROXY"] };
    let Some(address) = setting(&own).or(setting(&["all_proxy", "ALL_PROXY"])) else { return Ok(None) };
    let given = Proxy::new(address.trim())?;
    let mut proxy = Proxy::builder(given.protocol()).host(given.host()).port(given.port());
    if let Some(username) = given.username() {
        proxy = proxy.username(username).password(given.password().unwrap_or_default());
    }
    let exceptions = setting(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    for exception in exceptions.split([',', ' ']).filter(|exception| !exception.is_empty()) {
        let without_port = exception.split_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host = without_port.map_or(exception, |(host, _)| host).trim_start_matches('.');
        proxy = proxy.no_proxy(host).no_proxy(&format!(".{host}"));
    }
    proxy.build().map(Some)
}

fn agent(proxy: Option<Proxy>) -> Agent {
    #[allow(
        deprecated,
        reason = "the other provider needs CMake to build, and the files are public and hashed"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let patience = Some(Duration::from_secs(15));
    Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .http_status_as_error(false)
        .timeout_resolve(patience)
        .timeout_connect(patience)
        .timeout_per_read(Some(Duration::from_secs(30)))
        .build()
        .new_agent()
}

fn with_retries(agent: &Agent, url: &str) -> std::result::Result<Vec<u8>, ureq::Error> {
    let mut waits = BACK_OFF.into_iter();
    loop {
        let mut asked_wait = 0.0;
        let got = agent.get(url).call().and_then(|mut reply| {
            let header =
                reply.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            asked_wait = header.unwrap_or(0.0);
            if !reply.status().is_success() {
                return Err(ureq::Error::StatusCode(reply.status().as_u16()));
            }
            reply.body_mut().with_config().limit(LARGEST_DOWNLOAD).read_to_vec()
        });
        match (&got, waits.next()) {
            (Err(error), Some(wait)) if may_pass(error) && asked_wait <= LONGEST_WAIT => {
                std::thread::sleep(Duration::from_secs_f64(wait.max(asked_wait)));
            }
            _ => return got,
        }
    }
}

/// A busy server or a broken connection. With no network at all, asking again would only make the user wait.
fn may_pass(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    match error {
        ureq::Error::StatusCode(status) => matches!(status, 408 | 429 | 500..),
        ureq::Error::Io(cause) => {
            [BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof].contains(&cause.kind())
        }
        _ => false,
    }
}
