//! The messages of an MCAP file, streamed so that a bag full of images needs little memory.

use std::collections::HashMap;
use std::io::Read;

use mcap::records::Record;
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use realgap_model::Result;

use crate::source::Source;
use crate::units;

/// The largest record, in bytes.
const MAX_RECORD: usize = 256 << 20;

/// A message in CDR encoding.
pub struct Message<'a> {
    pub topic: &'a str,
    /// Its type, such as `nav_msgs/msg/Odometry`.
    pub kind: &'a str,
    /// When it was recorded, in s.
    pub log_time: f64,
    pub data: &'a [u8],
}

/// Visits each message, and gives a visitor's error its place.
pub fn for_each(
    source: &Source,
    mut visit: impl FnMut(Message) -> Result<(), String>,
) -> Result<()> {
    let damaged = |cause: mcap::McapError| {
        source.fault(format!("the bag is damaged or cut off ({cause}); try `mcap recover`"))
    };
    let options = LinearReaderOptions::default()
        .with_record_length_limit(MAX_RECORD)
        .with_validate_chunk_crcs(true);
    let (mut file, mut reader) = (source.reader()?, LinearReader::new_with_options(options));
    let (mut kinds, mut channels) = (HashMap::new(), HashMap::new());
    while let Some(event) = reader.next_event() {
        match event.map_err(damaged)? {
            LinearReadEvent::ReadRequest(wanted) => {
                let read = file
                    .read(reader.insert(wanted.min(1 << 20)))
                    .map_err(|cause| source.fault(cause))?;
                reader.notify_read(read);
            }
            LinearReadEvent::Record { opcode, data } => {
                match mcap::parse_record(opcode, data).map_err(damaged)? {
                    Record::Schema { header, .. } => {
                        kinds.insert(header.id, header.name);
                    }
                    Record::Channel(channel) if channel.message_encoding == "cdr" => {
                        channels.insert(channel.id, (channel.topic, channel.schema_id));
                    }
                    Record::Message { header, data } => {
                        if let Some((topic, schema)) = channels.get(&header.channel_id)
                            && let Some(kind) = kinds.get(schema)
                        {
                            let log_time = units::seconds(header.log_time as i64, 1_000_000_000);
                            visit(Message { topic, kind, log_time, data: &data }).map_err(
                                |cause| source.fault(format!("{topic} at {log_time} s: {cause}")),
                            )?;
                        }
                    }
                    _ => {}
                }
            }
        }
    }
    Ok(())
}
