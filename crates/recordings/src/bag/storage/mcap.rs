//! MCAP files, of ROS 1 or of ROS 2.

use std::collections::HashMap;
use std::io::Read;

use mcap::records::Record;
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};

use super::{Encoding, MAX_RECORD, Sink, damaged};

pub fn read(mut file: impl Read, sink: &mut Sink) -> Result<(), String> {
    let broken = |cause: mcap::McapError| damaged(cause) + "; try `mcap recover`";
    let options = LinearReaderOptions::default()
        .with_record_length_limit(MAX_RECORD)
        .with_validate_chunk_crcs(true);
    let mut reader = LinearReader::new_with_options(options);
    let (mut schemas, mut topics) = (HashMap::new(), HashMap::new());
    while let Some(event) = reader.next_event() {
        let (opcode, data) = match event.map_err(broken)? {
            LinearReadEvent::Record { opcode, data } => (opcode, data),
            LinearReadEvent::ReadRequest(wanted) => {
                let read = file.read(reader.insert(wanted.min(1 << 20))).map_err(damaged)?;
                reader.notify_read(read);
                continue;
            }
        };
        if opcode == mcap::records::op::MESSAGE_INDEX {
            continue;
        }
        match mcap::parse_record(opcode, data).map_err(broken)? {
            Record::Schema { header, data } => {
                let text = if header.encoding.ends_with("msg") {
                    String::from_utf8_lossy(&data).into()
                } else {
                    String::new()
                };
                schemas.insert(header.id, (header.name, text));
            }
            Record::Channel(channel) => {
                let encoding = match &channel.message_encoding[..] {
                    "cdr" => Encoding::Cdr,
                    "ros1" => Encoding::Ros1,
                    other => {
                        sink.kinds.insert(channel.topic, format!("in {other}, which is not read"));
                        continue;
                    }
                };
                if let Some((kind, text)) = schemas.get(&channel.schema_id) {
                    topics.insert(channel.id, sink.open(&channel.topic, kind, text, encoding));
                }
            }
            Record::Message { header, data } => {
                if let Some(Some(topic)) = topics.get(&header.channel_id) {
                    sink.take(topic, header.log_time as i64, &data)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
