//! Frames to and from a worker: a four-letter tag, a little-endian u32 length, and that many bytes.

use std::fmt::Display;
use std::io::{self, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command};
use std::time::Duration;

use realgap_model::{Error, Result};

use super::process::Process;
use super::processor_time::ProcessorClock;

pub type Tag = &'static [u8; 4];

pub struct Channel {
    name: String,
    timeout: Duration,
    process: Process,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The frame being sent, and then the payload received.
    buffer: Vec<u8>,
    /// The world that its requests are about, if it holds several.
    slot: u64,
    /// Why the worker is gone, once it is.
    failure: Option<Error>,
}

impl Channel {
    pub fn open(name: &str, command: Command, timeout: Duration) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let (process, input, output) = Process::start(command, timeout).map_err(|cause| {
            Error::Input(format!("cannot start `{program}` for {name}: {cause}"))
        })?;
        let output = BufReader::new(output);
        Ok(Self {
            name: name.into(),
            timeout,
            process,
            input,
            output,
            buffer: Vec::new(),
            slot: 0,
            failure: None,
        })
    }

    pub fn is_healthy(&self) -> bool {
        self.failure.is_none()
    }

    pub fn clock(&self) -> ProcessorClock {
        self.process.clock()
    }

    /// Makes later requests be about the world of this number.
    pub fn select(&mut self, slot: u64) -> Result<()> {
        if std::mem::replace(&mut self.slot, slot) == slot {
            return Ok(());
        }
        self.ask(b"SLOT", &(slot as f64).to_le_bytes()).map(drop)
    }

    /// Sends a request and gives the payload of its answer.
    pub fn ask(&mut self, tag: Tag, payload: &[u8]) -> Result<&[u8]> {
        self.exchange(tag, |frame| frame.extend_from_slice(payload))
    }

    /// Sends numbers, and replaces `answer` with the numbers that come back, whose count must fit.
    pub fn ask_numbers(
        &mut self,
        tag: Tag,
        numbers: impl Iterator<Item = f64>,
        answer: &mut Vec<f64>,
        fits: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let payload = self
            .exchange(tag, |frame| numbers.for_each(|number| frame.extend(number.to_le_bytes())))?;
        let (length, (whole, rest)) = (payload.len(), payload.as_chunks());
        if !rest.is_empty() || !fits(whole.len()) {
            return Err(self.fail(format!(
                "answered {} with {length} bytes, which do not fit the scene",
                tag.escape_ascii()
            )));
        }
        answer.clear();
        answer.extend(whole.iter().map(|&bytes| f64::from_le_bytes(bytes)));
        Ok(())
    }

    /// Ends the worker, and gives the error that says what it did.
    pub fn fail(&mut self, deed: impl Display) -> Error {
        self.end(Some(deed.to_string()))
    }

    fn exchange(&mut self, tag: Tag, fill: impl FnOnce(&mut Vec<u8>)) -> Result<&[u8]> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let Self { process, input, output, buffer, .. } = self;
        buffer.clear();
        buffer.extend(tag.iter().chain(&[0; 4]));
        fill(buffer);
        let length = u32::try_from(buffer.len() - 8)
            .map_err(|_| Error::Unsupported("a scene of over 4 GB".into()))?;
        buffer[4..8].copy_from_slice(&length.to_le_bytes());
        let answer =
            process.watched(|| input.write_all(buffer).and_then(|()| receive(output, buffer)));
        let text = || String::from_utf8_lossy(&self.buffer).into_owned();
        match answer {
            Ok(Answer::Done) => Ok(&self.buffer),
            Ok(Answer::Refused) => Err(Error::Unsupported(text())),
            Ok(Answer::Rubbish) => Err(self.fail(format!(
                "printed {:?} where an answer was due; only frames may go to standard output",
                text()
            ))),
            Err(_) => Err(self.end(None)),
        }
    }

    fn end(&mut self, deed: Option<String>) -> Error {
        let ending = self.process.end();
        let deed = deed.unwrap_or_else(|| match ending.status {
            _ if ending.timed_out => format!(
                "gave no answer in {} s; REALGAP_WORKER_TIMEOUT sets the wait",
                self.timeout.as_secs_f64()
            ),
            Some(status) => format!("stopped ({status})"),
            None => "stopped".into(),
        });
        let mut message = format!("the {} worker {deed}", self.name);
        if !ending.stderr_tail.is_empty() {
            message = format!("{message}. Its standard error ends:\n{}", ending.stderr_tail);
        }
        self.failure.insert(Error::Failure(message)).clone()
    }
}

/// Stays awake for a moment, as a short run of steps takes not much longer than waking a core.
/// Any other thread that is ready gets the core meanwhile.
#[cfg(unix)]
fn linger(output: &BufReader<ChildStdout>) {
    const LINGER: Duration = Duration::from_millis(1);
    let began = std::time::Instant::now();
    while output.buffer().is_empty()
        && rustix::io::ioctl_fionread(output.get_ref()) == Ok(0)
        && began.elapsed() < LINGER
    {
        std::thread::yield_now();
    }
}

enum Answer {
    Done,
    Refused,
    Rubbish,
}

/// Reads a frame into `payload`; or, if what comes is no frame, the start of that.
fn receive(output: &mut BufReader<ChildStdout>, payload: &mut Vec<u8>) -> io::Result<Answer> {
    let (mut tag, mut length) = ([0; 4], [0; 4]);
    payload.clear();
    #[cfg(unix)]
    linger(output);
    output.read_exact(&mut tag)?;
    let answer = match &tag {
        b"DONE" => Answer::Done,
        b"DENY" => Answer::Refused,
        _ => {
            payload.extend(tag.iter().chain(output.buffer()).take(60));
            return Ok(Answer::Rubbish);
        }
    };
    output.read_exact(&mut length)?;
    // Memory grows only with the bytes that really come, whatever length is claimed.
    let length = u64::from(u32::from_le_bytes(length));
    let complete = output.take(length).read_to_end(payload)? as u64 == length;
    if complete { Ok(answer) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
