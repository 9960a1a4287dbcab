//! A worker's first answer: its protocol, its version and its settings.

use realgap_model::{Cause, Domain, Parameter, Prior, Value};
use serde::Deserialize;

use super::channel::Channel;

/// The version of the protocol that this realgap speaks.
const PROTOCOL: u32 = 1;

#[derive(Clone)]
pub struct Greeting {
    /// Whether it can hold several worlds.
    pub has_slots: bool,
    pub version: String,
    /// Named with the engine's prefix.
    pub parameters: Vec<Parameter>,
}

#[derive(Deserialize)]
struct Message {
    protocol: u32,
    version: String,
    #[serde(default)]
    settings: Vec<Setting>,
    #[serde(default)]
    slots: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Setting {
    name: String,
    default: Value,
    bounds: Option<[f64; 2]>,
    #[serde(default)]
    whole: bool,
    #[serde(default)]
    choices: Vec<String>,
    #[serde(default)]
    unit: String,
    #[serde(default)]
    help: String,
    /// Marks a setting of the contact law, and is the factor by which a fit may doubt it.
    contact_spread: Option<f64>,
}

impl Greeting {
    pub fn receive(engine: &str, channel: &mut Channel) -> realgap_model::Result<Self> {
        let parsed = Self::parse(engine, channel.ask(b"HELO", &[])?);
        parsed.map_err(|fault| channel.fail(format!("has a bad greeting: {fault}")))
    }

    fn parse(engine: &str, json: &[u8]) -> Result<Self, String> {
        let message: Message = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
        if message.protocol != PROTOCOL {
            return Err(format!(
                "it speaks protocol {}, and realgap speaks {PROTOCOL}",
                message.protocol
            ));
        }
        let parameters = message.settings.into_iter().map(|setting| setting.declare(engine));
        Ok(Self {
            has_slots: message.slots,
            version: message.version,
            parameters: parameters.collect::<Result<_, _>>()?,
        })
    }
}

impl Setting {
    fn declare(self, engine: &str) -> Result<Parameter, String> {
        let Self { name, default, unit, help, contact_spread, .. } = self;
        let domain = match (&default, self.bounds) {
            (Value::Number(_), None) => return Err(format!("the setting `{name}` has no bounds")),
            (Value::Number(_), Some(bounds)) if self.whole => Domain::Whole(bounds),
            (Value::Number(_), Some(bounds)) => Domain::Real(bounds),
            (Value::Switch(_), _) => Domain::Switch,
            (Value::Choice(_), _) => Domain::Choice(self.choices),
        };
        let cause = if contact_spread.is_some() { Cause::Contact } else { Cause::Numerics };
        let (name, prior) = (format!("{engine}.{name}"), contact_spread.map(Prior::LogNormal));
        let parameter = Parameter { name, unit, help, default, domain, cause, prior };
        parameter.check(&parameter.default).map_err(|cause| cause.to_string())?;
        Ok(parameter)
    }
}
