//! Downloads: through the user's proxy, with the system's certificates, and as patiently as a server asks.

use std::sync::Arc;
use std::time::Duration;

use realgap_model::{Error, Result};
use ureq::http::Response;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

/// How long a server may stay silent.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long one file may take in all.
const TIME_FOR_A_FILE: Duration = Duration::from_secs(600);

/// The first of these variables that is set, in lower case or in upper, with its name.
fn variable(names: &[&str]) -> Option<(String, String)> {
    let spellings = names.iter().flat_map(|own| [own.to_string(), own.to_uppercase()]);
    spellings
        .filter_map(|name| {
            Some((std::env::var_os(&name)?.to_string_lossy().trim().to_owned(), name))
        })
        .find(|own| !own.0.is_empty())
}

/// The proxy for a URL. One that is set and cannot be used is an error, and never a reason to go direct.
fn proxy(url: &str) -> Result<Option<Proxy>> {
    let own_first = if url.starts_with("https:") {
        ["https_proxy", "all_proxy", "http_proxy"]
    } else {
        ["http_proxy", "all_proxy", "https_proxy"]
    };
    let Some((address, name)) = variable(&own_first) else { return Ok(None) };
    // The address may hold a password, so the message leaves it out.
    let unusable = |_| {
        Error::Input(format!(
            "{name} is not the address of a proxy, such as http://host:3128 or socks5h://host:1080"
        ))
    };
    let given = Proxy::new(&address).map_err(unusable)?;
    let mut builder = Proxy::builder(given.protocol())
        .host(given.host())
        .port(given.port())
        .resolve_target(given.resolve_target());
    if let Some(user) = given.username() {
        builder = builder.username(user).password(given.password().unwrap_or_default());
    }
    let exceptions = variable(&["no_proxy"]).unwrap_or_default().0;
    exceptions
        .split(',')
        .map(str::trim)
        .fold(builder, |builder, host| builder.no_proxy(host))
        .build()
        .map(Some)
        .map_err(unusable)
}

/// An agent for the URLs under `base`. It gives every reply, whatever its status.
pub fn agent(base: &str) -> Result<Agent> {
    let system = rustls_native_certs::load_native_certs().certs;
    let certificates = system.iter().map(|own| Certificate::from_der(own).to_owned());
    #[allow(
        deprecated,
        reason = "ring builds far faster, and the files are public and checksummed"
    )]
    let tls = TlsConfig::builder()
        .root_certs(if system.is_empty() { RootCerts::WebPki } else { certificates.into() })
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy(base)?)
        .http_status_as_error(false)
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .timeout_global(Some(TIME_FOR_A_FILE));
    Ok(config.build().into())
}

/// How long a reply's `Retry-After`, which is a number of seconds or a date, asks to wait.
pub fn asked_wait(reply: &Response<Body>) -> Option<Duration> {
    let text = reply.headers().get("retry-after")?.to_str().ok()?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let until = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        until.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}
