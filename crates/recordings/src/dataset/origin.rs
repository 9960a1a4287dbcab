//! Where the files of a data set come from.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use realgap_model::{Error, Result};
use ureq::Agent;

use super::network::{agent, asked_wait};
use super::{DataFile, Dataset};

/// The wait before each attempt at a download.
const PAUSES: [Duration; 4] = [
    Duration::ZERO,
    Duration::from_millis(200),
    Duration::from_millis(800),
    Duration::from_secs(3),
];
/// The longest that a server may ask to be left alone.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const WRONG_BYTES: &str = "its SHA-256 is not the one in the manifest";

pub enum Origin {
    Folder(PathBuf),
    /// The second base URL, if any, is tried where the first has no such file.
    Server(Client, String, Option<String>),
}

/// Shared by all downloads, so that they all wait when a server asks for it.
pub struct Client {
    agent: Agent,
    not_before: Mutex<Instant>,
}

/// Why an attempt failed.
enum Fault {
    NotFound,
    /// Another attempt would fail too.
    Lasting(String),
    Passing(String),
}

impl Origin {
    pub fn of(dataset: &Dataset, from: Option<&str>) -> Result<Self> {
        let server = |base: String, other| {
            let client = Client { agent: agent(&base)?, not_before: Instant::now().into() };
            Ok(Self::Server(client, base, other))
        };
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
            Self::Server(client, base, other) => {
                let outcome = match (client.download(base, file), other) {
                    (Err(Fault::NotFound), Some(other)) => client.download(other, file),
                    (outcome, _) => outcome,
                };
                outcome.map_err(|fault| {
                    let cause = match fault {
                        Fault::NotFound => "http status: 404".into(),
                        Fault::Lasting(cause) | Fault::Passing(cause) => cause,
                    };
                    Error::Failure(format!("cannot fetch {base}/{}: {cause}; the files already fetched are kept, so try again, or give --from", file.path))
                })
            }
        }
    }
}

impl Client {
    /// Tries again after any failure but a refusal that will not change.
    fn download(&self, base: &str, file: &DataFile) -> Result<Vec<u8>, Fault> {
        let url = format!("{base}/{}", file.path.replace(' ', "%20"));
        let mut outcome = Err(Fault::NotFound);
        for pause in PAUSES {
            let not_before = *self.not_before.lock().expect("an unpoisoned time");
            std::thread::sleep(pause.max(not_before.saturating_duration_since(Instant::now())));
            outcome = self.attempt(&url, file);
            if !matches!(outcome, Err(Fault::Passing(_))) {
                break;
            }
        }
        outcome
    }

    fn attempt(&self, url: &str, file: &DataFile) -> Result<Vec<u8>, Fault> {
        let reply =
            self.agent.get(url).call().map_err(|cause| Fault::Passing(cause.to_string()))?;
        let status = reply.status().as_u16();
        let cause = format!("http status: {status}");
        match (status, asked_wait(&reply)) {
            (200..300, _) => checked(reply.into_body().into_reader(), file)
                .map_err(|own| Fault::Passing(own.to_string())),
            (_, Some(wait)) if wait > LONGEST_WAIT => Err(Fault::Lasting(format!(
                "{cause}, and it asks for a wait of {} s",
                wait.as_secs()
            ))),
            (_, Some(wait)) => {
                let mut not_before = self.not_before.lock().expect("an unpoisoned time");
                *not_before = (Instant::now() + wait).max(*not_before);
                Err(Fault::Passing(cause))
            }
            (404, _) => Err(Fault::NotFound),
            (400..=407 | 410, _) => Err(Fault::Lasting(cause)),
            _ => Err(Fault::Passing(cause)),
        }
    }
}

fn checked(reader: impl Read, file: &DataFile) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(file.size.saturating_add(1)).read_to_end(&mut bytes)?;
    if file.is(&bytes) { Ok(bytes) } else { Err(std::io::Error::other(WRONG_BYTES)) }
}
