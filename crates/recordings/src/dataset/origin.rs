//! Where the files of a data set come from.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use realgap_model::{Error, Result};
use ureq::Agent;
use ureq::tls::TlsConfig;

use super::{DataFile, Dataset};

/// The wait before each attempt at a download.
const PAUSES: [Duration; 4] = [
    Duration::ZERO,
    Duration::from_millis(200),
    Duration::from_millis(800),
    Duration::from_secs(3),
];
/// How long a server may stay silent.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long one file may take in all.
const TIME_FOR_A_FILE: Duration = Duration::from_secs(600);
const WRONG_BYTES: &str = "its SHA-256 is not the one in the manifest";

pub enum Origin {
    Folder(PathBuf),
    /// The second base URL, if any, is tried where the first has no such file.
    Server(Agent, String, Option<String>),
}

impl Origin {
    pub fn of(dataset: &Dataset, from: Option<&str>) -> Result<Self> {
        let server = |base: String, other| Ok(Self::Server(agent(&base), base, other));
        match from {
            None => server(format!("{}/{}", dataset.source, dataset.commit), None),
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
                let url = url.trim_end_matches('/');
                server(url.into(), Some(format!("{url}/{}", dataset.name)))
            }
            Some(folder) => {
                let folder = Path::new(folder);
                let found = [folder.join(&dataset.name), folder.into()]
                    .into_iter()
                    .find(|folder| folder.is_dir());
                found
                    .map(Self::Folder)
                    .ok_or_else(|| Error::in_file(folder, "not a folder, nor an http or https URL"))
            }
        }
    }

    /// The bytes of a file, checked against its checksum.
    pub fn get(&self, file: &DataFile) -> Result<Vec<u8>> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(&file.path);
                std::fs::File::open(&path)
                    .and_then(|reader| checked(reader, file))
                    .map_err(|cause| Error::in_file(&path, cause))
            }
            Self::Server(agent, base, other) => {
                let outcome = match (download(agent, base, file), other) {
                    (Err(ureq::Error::StatusCode(404)), Some(other)) => {
                        download(agent, other, file)
                    }
                    (outcome, _) => outcome,
                };
                outcome.map_err(|cause| {
                    Error::Failure(format!("cannot fetch {base}/{}: {cause}; the files already fetched are kept, so try again, or give --from", file.path))
                })
            }
        }
    }
}

fn agent(base: &str) -> Agent {
    #[allow(
        deprecated,
        reason = "ring builds far faster, and the files are public and checksummed"
    )]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .timeout_global(Some(TIME_FOR_A_FILE));
    // A proxy would take this machine's address for its own.
    let is_local = base
        .parse::<ureq::http::Uri>()
        .is_ok_and(|url| matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]")));
    if is_local { config.proxy(None) } else { config }.build().into()
}

/// Tries again after any failure but a refusal that will not change.
fn download(agent: &Agent, base: &str, file: &DataFile) -> Result<Vec<u8>, ureq::Error> {
    let url = format!("{base}/{}", file.path.replace(' ', "%20"));
    let mut outcome = Err(ureq::Error::ConnectionFailed);
    for pause in PAUSES {
        std::thread::sleep(pause);
        outcome = agent
            .get(&url)
            .call()
            .and_then(|reply| Ok(checked(reply.into_body().into_reader(), file)?));
        if matches!(outcome, Ok(_) | Err(ureq::Error::StatusCode(400..=407 | 410))) {
            break;
        }
    }
    outcome
}

fn checked(reader: impl Read, file: &DataFile) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(file.size.saturating_add(1)).read_to_end(&mut bytes)?;
    if file.is(&bytes) { Ok(bytes) } else { Err(std::io::Error::other(WRONG_BYTES)) }
}
