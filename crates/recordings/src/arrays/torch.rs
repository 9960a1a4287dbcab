//! PyTorch's files: a zip with a pickle that describes each tensor, and a member for each storage.

use std::io::{BufReader, Read, Seek};

use super::pickle::{self, Object};
use super::table::{Element, Fault, Kind, Layout, Table};

/// The largest pickle, in MiB. It holds names and shapes, and no data.
const MAX_PICKLE_MIB: u64 = 16;
/// The most objects that are searched for tensors. That also ends a dict that holds itself.
const MAX_VISITS: usize = 100_000;
/// The longest name of a tensor, in bytes.
const MAX_NAME_LENGTH: usize = 1000;

pub fn read(file: impl Read + Seek) -> Result<Table, Fault> {
    let mut archive = zip::ZipArchive::new(file)
        .map_err(|cause| format!("the zip is damaged or cut off: {cause}"))?;
    let folder = (0..archive.len()).find_map(|index| {
        Some(archive.name_for_index(index)?.ok()?.strip_suffix("data.pkl")?.to_owned())
    });
    let folder = folder.ok_or("a zip that is not a `.pt` or `.npz` file; unpack an archive, and save a spreadsheet as CSV")?;
    let mut member = |name: &str, most: u64| -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        archive.by_name(&format!("{folder}{name}"))?.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let is_big_endian = member("byteorder", 16).is_ok_and(|order| order == b"big");
    let (objects, root) = pickle::parse(&member("data.pkl", MAX_PICKLE_MIB << 20)?)?;

    let (mut table, mut waiting) = (Table::default(), vec![(String::new(), root)]);
    for _ in 0..MAX_VISITS {
        let Some((name, object)) = waiting.pop() else { return Ok(table) };
        match &objects[object] {
            _ if name.len() > MAX_NAME_LENGTH || waiting.len() > MAX_VISITS => break,
            Object::Number(value) => table.constants.extend([(name, *value)]),
            Object::Dict(items) => waiting.extend(items.chunks_exact(2).rev().filter_map(|item| {
                let Object::Text(key) = &objects[item[0]] else { return None };
                let key = &key[..key.floor_char_boundary(MAX_NAME_LENGTH)];
                Some((if name.is_empty() { key.into() } else { format!("{name}.{key}") }, item[1]))
            })),
            Object::Call(callee, arguments) => match (&objects[*callee], &objects[*arguments]) {
                (Object::Global(own), Object::Sequence(arguments))
                    if own.starts_with("_rebuild_parameter") =>
                {
                    waiting.extend(arguments.first().map(|&tensor| (name, tensor)));
                }
                (Object::Global(own), Object::Sequence(arguments))
                    if own.starts_with("_rebuild_tensor") =>
                {
                    let (storage, layout) = tensor(&objects, arguments, is_big_endian)
                        .ok_or_else(|| format!("the tensor `{name}` is damaged, or not of integers or of floats of 32 or 64 bits"))?;
                    let mut stored =
                        BufReader::new(archive.by_name(&format!("{folder}data/{storage}"))?);
                    table.add(&name, &layout, &mut stored)?;
                    // The checksum is tested at the member's end.
                    std::io::BufRead::fill_buf(&mut stored)?;
                }
                _ => {}
            },
            _ => {}
        }
    }
    Err(format!("it holds more than the limit of {MAX_VISITS} objects").into())
}

/// The storage's name and the tensor's layout, from the arguments (storage, offset, shape, strides).
fn tensor<'a>(
    objects: &'a [Object],
    arguments: &[usize],
    is_big_endian: bool,
) -> Option<(&'a str, Layout)> {
    let items =
        |object: usize| if let Object::Sequence(own) = &objects[object] { Some(own) } else { None };
    let count = |object: usize| {
        if let Object::Number(own @ 0.0..) = objects[object] { Some(own as usize) } else { None }
    };
    let counts =
        |object: usize| items(object)?.iter().map(|&own| count(own)).collect::<Option<Vec<_>>>();
    let &[storage, offset, shape, strides, ..] = arguments else { return None };
    let Object::Persistent(storage) = objects[storage] else { return None };
    let &[_, class, key, ..] = &items(storage)?[..] else { return None };
    let (Object::Global(class), Object::Text(key)) = (&objects[class], &objects[key]) else {
        return None;
    };
    let (kind, size) = match class.strip_suffix("Storage")? {
        "Double" => (Kind::Float, 8),
        "Float" => (Kind::Float, 4),
        "Long" => (Kind::Signed, 8),
        "Int" => (Kind::Signed, 4),
        "Short" => (Kind::Signed, 2),
        "Char" => (Kind::Signed, 1),
        "Byte" | "Bool" => (Kind::Unsigned, 1),
        _ => return None,
    };
    let (shape, strides) = (counts(shape)?, counts(strides)?);
    let element = Element { kind, size, is_big_endian };
    (shape.len() == strides.len())
        .then_some((key, Layout { element, offset: count(offset)?, shape, strides }))
}
