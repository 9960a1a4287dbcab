//! The one error type, sorted by what the user can do about it.

use std::fmt::Display;
use std::path::Path;

/// Why some work could not be done. The message gives the place, the cause and, if known, a fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The user's arguments or files are wrong.
    #[error("{0}")]
    Input(String),
    /// An engine cannot represent the named feature of a scene.
    #[error("{0}")]
    Unsupported(String),
    /// Anything else: a full disk, a lost connection, a crashed worker.
    #[error("{0}")]
    Failure(String),
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Bad input somewhere in a file.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// Bad input on a line of a file, counted from 1.
    pub fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::Input(format!("{}:{line}: {cause}", path.display()))
    }

    /// A file or folder that could not be written.
    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::Failure(format!("cannot write {}: {cause}", path.display()))
    }

    /// A name that is not among the `known` ones of its `kind`, with the nearest that is.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::Input(match nearest_name(name, known) {
            Some(nearest) => format!("unknown {kind} `{name}`; did you mean `{nearest}`?"),
            None => format!("unknown {kind} `{name}`; there are none"),
        })
    }

    /// The same error, with `place` before its message.
    pub fn within(self, place: impl Display) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{place}: {cause}")),
            Self::Unsupported(cause) => Self::Unsupported(format!("{place}: {cause}")),
            Self::Failure(cause) => Self::Failure(format!("{place}: {cause}")),
        }
    }
}

/// Refuses input for which `condition` does not hold.
pub fn require(condition: bool, otherwise: impl Into<String>) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Input(otherwise.into())) }
}

/// The one of `known` most like `name`. A dotted name also matches by its last part.
pub fn nearest_name<S: AsRef<str>>(
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    let name = name.to_lowercase();
    let likeness = |candidate: &str| {
        let whole = candidate.to_lowercase();
        let last = whole.rsplit('.').next().unwrap_or_default();
        let like = |text| strsim::normalized_damerau_levenshtein(&name, text);
        like(&whole).max(0.9 * like(last))
    };
    known
        .into_iter()
        .min_by(|a, b| likeness(b.as_ref()).total_cmp(&likeness(a.as_ref())))
        .map(|nearest| nearest.as_ref().to_owned())
}
