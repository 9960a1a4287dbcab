//! The messages of a bag, whatever it is stored in. They are streamed, so images take no memory.

mod mcap;
mod ros1;
mod sqlite;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use realgap_model::{Error, Result};

use super::definition::{Definition, Encoding};
use super::message::Value;
use crate::source::Source;
use crate::{Format, units};

/// The largest record, chunk or message, in bytes.
const MAX_RECORD: usize = 256 << 20;
const ZSTD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const METADATA: &str = "metadata.yaml";

pub struct Topic {
    pub name: String,
    pub definition: Result<Rc<Definition>, String>,
    encoding: Encoding,
}

/// A topic, the time in s at which a message of it was recorded, and that message.
type Visit<'a> = &'a mut dyn FnMut(&Topic, f64, &Value) -> Result<(), String>;

/// What a storage hands its topics and messages to.
struct Sink<'a> {
    wants: &'a dyn Fn(&Topic) -> bool,
    visit: Visit<'a>,
    /// The type of each topic that has been met, or why it cannot be read.
    kinds: BTreeMap<String, String>,
}

impl Sink<'_> {
    /// The topic, if its messages are wanted. `text` is its definition, if the bag has one.
    fn open(&mut self, name: &str, kind: &str, text: &str, encoding: Encoding) -> Option<Topic> {
        let definition = Definition::new(kind, text, encoding);
        self.kinds
            .insert(name.into(), definition.as_ref().map_or_else(String::clone, |_| kind.into()));
        Some(Topic { name: name.into(), definition, encoding }).filter(self.wants)
    }

    /// Takes a message that was recorded at this time, in ns.
    fn take(&mut self, topic: &Topic, nanoseconds: i64, data: &[u8]) -> Result<(), String> {
        let time = units::seconds(nanoseconds, 1_000_000_000);
        let mut read = || {
            let (mut unpacked, mut data) = (Vec::new(), data);
            if topic.encoding == Encoding::Cdr && data.starts_with(&ZSTD) {
                let decoder = zstd::Decoder::with_buffer(data).map_err(damaged)?;
                decoder.take(MAX_RECORD as u64).read_to_end(&mut unpacked).map_err(damaged)?;
                data = &unpacked;
            }
            (self.visit)(
                topic,
                time,
                &Value::decode(topic.definition.as_ref()?, topic.encoding, data)?,
            )
        };
        read().map_err(|cause| format!("{} at {time} s: {cause}", topic.name))
    }
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the bag is damaged or cut off ({cause})")
}

/// The kind of bag that begins with these bytes.
pub fn format_of(magic: &[u8]) -> Option<Format> {
    let kinds = [
        (::mcap::MAGIC, Format::Mcap),
        (b"#ROSBAG V", Format::Bag),
        (b"SQLite format 3\0", Format::Db3),
        (&ZSTD, Format::Mcap),
    ];
    kinds.into_iter().find(|own| magic.starts_with(own.0)).map(|own| own.1)
}

/// Whether a path is the folder of a ROS 2 bag.
pub fn is_folder(path: &Path) -> bool {
    path.join(METADATA).is_file()
}

/// The files of a bag in their order: those that its metadata lists, or else all bags in the folder.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    if is_folder(path) {
        let (place, key) = (path.join(METADATA), "relative_file_paths");
        let text =
            std::fs::read_to_string(&place).map_err(|cause| Error::in_file(&place, cause))?;
        let documents = yaml_rust2::YamlLoader::load_from_str(&text)
            .map_err(|cause| Error::in_file(&place, cause))?;
        let listed = documents
            .iter()
            .filter_map(|own| own["rosbag2_bagfile_information"][key].as_vec())
            .flatten();
        files.extend(
            listed.filter_map(|own| Some(path.join(Path::new(own.as_str()?).file_name()?))),
        );
    } else {
        let entries = std::fs::read_dir(path).map_err(|cause| Error::in_file(path, cause))?;
        let is_bag = |own: &PathBuf| {
            ["bag", "db3", "mcap"].iter().any(|ending| own.extension() == Some(ending.as_ref()))
        };
        files.extend(entries.flatten().map(|own| own.path()).filter(is_bag));
        files.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    }
    if files.is_empty() {
        return Err(Error::in_file(
            path,
            "it is a folder, but neither a bag nor a LeRobot data set; name a file in it",
        ));
    }
    Ok(files)
}

/// Visits each message of the topics that are wanted. Gives the bag's format, and the type of each topic.
pub fn for_each(
    path: &Path,
    wants: &dyn Fn(&Topic) -> bool,
    visit: Visit,
) -> Result<(Format, BTreeMap<String, String>)> {
    let (mut sink, mut format) = (Sink { wants, visit, kinds: BTreeMap::new() }, Format::Mcap);
    for file in files(path)? {
        let source = Source::open(&file)?;
        format =
            read_file(&file, source.reader()?, &mut sink).map_err(|cause| source.fault(cause))?;
    }
    Ok((format, sink.kinds))
}

fn read_file(
    path: &Path,
    mut file: BufReader<&std::fs::File>,
    sink: &mut Sink,
) -> Result<Format, String> {
    let magic = file.fill_buf().map_err(damaged)?;
    match format_of(magic).ok_or("it is not a bag")? {
        _ if magic.starts_with(&ZSTD) => read_packed(file, sink),
        Format::Bag => ros1::read(file, sink).map(|()| Format::Bag),
        Format::Db3 => sqlite::read(path, sink).map(|()| Format::Db3),
        _ => mcap::read(file, sink).map(|()| Format::Mcap),
    }
}

/// Reads a file that was compressed whole. SQLite needs it unpacked on disk.
fn read_packed(file: impl BufRead, sink: &mut Sink) -> Result<Format, String> {
    let mut inner = BufReader::new(zstd::Decoder::with_buffer(file).map_err(damaged)?);
    match format_of(inner.fill_buf().map_err(damaged)?) {
        Some(Format::Mcap) => mcap::read(inner, sink).map(|()| Format::Mcap),
        Some(Format::Db3) => {
            let failed = |cause| format!("it cannot be unpacked into a temporary file: {cause}");
            let mut copy = tempfile::NamedTempFile::new().map_err(failed)?;
            std::io::copy(&mut inner.take(crate::source::MAX_FILE_GIB << 30), &mut copy)
                .map_err(failed)?;
            sqlite::read(copy.path(), sink).map(|()| Format::Db3)
        }
        _ => Err("it is compressed, and no ROS 2 bag; unpack it with `zstd -d`".into()),
    }
}
