//! The `.db3` files of ROS 2. They hold their definitions from Iron on.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::{Encoding, Sink, damaged};

pub fn read(path: &Path, sink: &mut Sink) -> Result<(), String> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(path, flags).map_err(damaged)?;
    let texts = |query: &str| {
        let mut statement = database.prepare(query)?;
        let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        rows.collect::<rusqlite::Result<Vec<(i64, String, String)>>>()
    };
    let mut definitions = Vec::new();
    if database.table_exists(None, "message_definitions").map_err(damaged)? {
        let query = "SELECT id, topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'";
        definitions = texts(query).map_err(damaged)?;
    }
    let mut topics = HashMap::new();
    for (id, name, kind) in
        texts("SELECT id, name, type FROM topics WHERE serialization_format = 'cdr'")
            .map_err(damaged)?
    {
        let text = definitions.iter().find(|own| own.1 == kind).map_or("", |own| &own.2);
        topics.extend(sink.open(&name, &kind, text, Encoding::Cdr).map(|topic| (id, topic)));
    }
    let ids = Vec::from_iter(topics.keys().map(i64::to_string)).join(",");
    let query = format!("SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({ids})");
    let mut statement = database.prepare(&query).map_err(damaged)?;
    let mut rows = statement.query([]).map_err(damaged)?;
    while let Some(row) = rows.next().map_err(damaged)? {
        let (id, time) = (row.get(0).map_err(damaged)?, row.get(1).map_err(damaged)?);
        let data = row.get_ref(2).map_err(damaged)?.as_blob().map_err(damaged)?;
        sink.take(topics.get(&id).ok_or_else(|| damaged("a message has no topic"))?, time, data)?;
    }
    Ok(())
}
