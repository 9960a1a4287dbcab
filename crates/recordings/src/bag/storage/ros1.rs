//! ROS 1 bags of version 2.0. The index at the end says which chunks hold the topics that are wanted.
//!
//! A record is a header and some data, each after its length. A header is a list of `name=value`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};

use super::{Encoding, MAX_RECORD, Sink, Topic, damaged};

const MAGIC: &[u8; 13] = b"#ROSBAG V2.0\n";
const MESSAGE: u8 = 2;
const CHUNK_INFO: u8 = 6;
const CONNECTION: u8 = 7;

/// Reads a length, which may not be above the limit.
fn length(from: &mut impl Read) -> Result<usize, String> {
    let mut bytes = [0; 4];
    from.read_exact(&mut bytes).map_err(damaged)?;
    Some(u32::from_le_bytes(bytes) as usize)
        .filter(|&own| own <= MAX_RECORD)
        .ok_or_else(|| damaged("a record is over 256 MiB"))
}

/// Replaces `bytes` by the next header or data.
fn part(from: &mut impl Read, bytes: &mut Vec<u8>) -> Result<(), String> {
    let length = length(from)?;
    bytes.clear();
    from.take(length as u64).read_to_end(bytes).map_err(damaged)?;
    if bytes.len() < length { Err(damaged("a record ends early")) } else { Ok(()) }
}

fn field<'a>(mut header: &'a [u8], name: &str) -> Result<&'a [u8], String> {
    while let Some((length, rest)) = header.split_first_chunk()
        && let Some((own, rest)) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        if let Some([b'=', value @ ..]) = own.strip_prefix(name.as_bytes()) {
            return Ok(value);
        }
        header = rest;
    }
    Err(damaged(format!("a record has no `{name}`")))
}

fn bytes<const N: usize>(header: &[u8], name: &str) -> Result<[u8; N], String> {
    field(header, name)?.try_into().map_err(damaged)
}

pub fn read(mut file: BufReader<&File>, sink: &mut Sink) -> Result<(), String> {
    let (mut magic, mut header, mut data) = ([0; MAGIC.len()], Vec::new(), Vec::new());
    file.read_exact(&mut magic).map_err(damaged)?;
    if magic != *MAGIC {
        return Err("only bags of version 2.0 are read; migrate it with `rosbag fix`".into());
    }
    part(&mut file, &mut header)?;
    let index = u64::from_le_bytes(bytes(&header, "index_pos")?);
    let records = u64::from(u32::from_le_bytes(bytes(&header, "conn_count")?))
        + u64::from(u32::from_le_bytes(bytes(&header, "chunk_count")?));
    if index == 0 || index > file.get_ref().metadata().map_err(damaged)?.len() {
        return Err(damaged("its index is missing") + "; try `rosbag reindex`");
    }
    file.seek(SeekFrom::Start(index)).map_err(damaged)?;
    let (mut topics, mut chunks) = (HashMap::new(), Vec::new());
    for _ in 0..records {
        part(&mut file, &mut header)?;
        part(&mut file, &mut data)?;
        match bytes(&header, "op")? {
            [CONNECTION] => {
                let [name, kind, text] =
                    [(&header, "topic"), (&data, "type"), (&data, "message_definition")]
                        .map(|(within, name)| field(within, name).map(String::from_utf8_lossy));
                let id: [u8; 4] = bytes(&header, "conn")?;
                topics.extend(
                    sink.open(&name?, &kind?, &text?, Encoding::Ros1).map(|topic| (id, topic)),
                );
            }
            [CHUNK_INFO]
                if data.as_chunks::<8>().0.iter().any(|own| topics.contains_key(&own[..4])) =>
            {
                chunks.push(u64::from_le_bytes(bytes(&header, "chunk_pos")?));
            }
            [CHUNK_INFO] => {}
            _ => return Err(damaged("its index holds something else")),
        }
    }
    // Chunks do not overlap, so a damaged index cannot have one read again and again.
    chunks.sort_unstable();
    chunks.dedup();
    chunks.into_iter().try_for_each(|place| {
        file.seek(SeekFrom::Start(place)).map_err(damaged)?;
        read_chunk(&mut file, &topics, sink)
    })
}

fn read_chunk(
    file: &mut BufReader<&File>,
    topics: &HashMap<[u8; 4], Topic>,
    sink: &mut Sink,
) -> Result<(), String> {
    let (mut header, mut unpacked) = (Vec::new(), Vec::new());
    part(file, &mut header)?;
    let (stored, size) = (length(file)?, length(&mut &bytes::<4>(&header, "size")?[..])?);
    let packed = (&mut *file).take(stored as u64);
    let decoder: Box<dyn Read> = match field(&header, "compression")? {
        b"none" => return read_messages(file, stored, topics, sink),
        b"bz2" => Box::new(bzip2::read::BzDecoder::new(packed)),
        b"lz4" => Box::new(lz4::Decoder::new(packed).map_err(damaged)?),
        _ => return Err(damaged("a chunk has an unknown compression")),
    };
    // One byte more, so that the decoder comes to its checksum.
    decoder.take(size as u64 + 1).read_to_end(&mut unpacked).map_err(damaged)?;
    read_messages(&mut Cursor::new(unpacked), size, topics, sink)
}

/// Reads the records in the next `size` bytes, and skips the data of those that are not wanted.
fn read_messages(
    from: &mut (impl Read + Seek),
    mut size: usize,
    topics: &HashMap<[u8; 4], Topic>,
    sink: &mut Sink,
) -> Result<(), String> {
    let (mut header, mut data) = (Vec::new(), Vec::new());
    while size > 0 {
        part(from, &mut header)?;
        let is_message = bytes(&header, "op")? == [MESSAGE];
        let taken = match topics.get(&bytes::<4>(&header, "conn")?).filter(|_| is_message) {
            Some(topic) => {
                part(from, &mut data)?;
                let time = u64::from_le_bytes(bytes(&header, "time")?);
                let (seconds, nanoseconds) = (i64::from(time as u32), (time >> 32) as i64);
                sink.take(topic, seconds * 1_000_000_000 + nanoseconds, &data)?;
                data.len()
            }
            None => {
                let skipped = length(from)?;
                from.seek_relative(skipped as i64).map_err(damaged)?;
                skipped
            }
        };
        size = size
            .checked_sub(8 + header.len() + taken)
            .ok_or_else(|| damaged("a record overruns its chunk"))?;
    }
    Ok(())
}
