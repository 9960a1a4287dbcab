//! Remembers each costly step of some work, so that a killed one replays to where it was.

use std::collections::HashMap;

use std::sync::Mutex;

use realgap_model::Result;
use realgap_model::checksum::fingerprint;
use serde::Serialize;

use crate::Journal;

/// Results by the fingerprint of their inputs.
pub struct Memo {
    /// Where they are saved.
    pub journal: Journal,
    known: Mutex<HashMap<String, Vec<f64>>>,
}

impl Memo {
    /// One that knows all that the journal holds.
    pub fn new(mut journal: Journal) -> Result<Self> {
        // Numbers are kept as bits, since JSON has no NaN.
        let entries = journal.entries::<(String, Vec<u64>)>()?;
        let known =
            entries.map(|(key, bits)| (key, bits.into_iter().map(f64::from_bits).collect()));
        let known = Mutex::new(known.collect());
        Ok(Self { known, journal })
    }

    /// The result of `work`, which must depend on `inputs` alone.
    pub fn recall(
        &self,
        inputs: &impl Serialize,
        work: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let key = fingerprint(inputs);
        if let Some(known) = self.known.lock().expect("no holder panics").get(&key) {
            return Ok(known.clone());
        }
        let result = work()?;
        self.journal.append(&(&key, Vec::from_iter(result.iter().map(|x| x.to_bits()))))?;
        self.known.lock().expect("no holder panics").insert(key, result.clone());
        Ok(result)
    }
}
