//! NumPy's NPY files, and NPZ archives of them. Arrays of objects or of text are skipped unread.

use std::io::{BufRead, BufReader, Read, Seek};

use npyz::{DType, Endianness, NpyHeader, TypeChar};

use super::table::{Element, Fault, Kind, Layout, Table};

pub fn read(mut file: impl BufRead + Seek) -> Result<Table, Fault> {
    let mut table = Table::default();
    if !file.fill_buf()?.starts_with(b"PK") {
        return add(&mut table, "", file).map(|()| table);
    }
    let mut archive = zip::ZipArchive::new(file)
        .map_err(|cause| format!("the zip is damaged or cut off: {cause}"))?;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let name = member.name()?.into_owned();
        if let Some(name) = name.strip_suffix(".npy") {
            let mut member = BufReader::new(member);
            add(&mut table, name, &mut member).map_err(|cause| format!("`{name}`: {cause}"))?;
            // The checksum is tested at the member's end.
            member.fill_buf()?;
        }
    }
    Ok(table)
}

fn add(table: &mut Table, name: &str, mut stored: impl Read) -> Result<(), Fault> {
    let header = NpyHeader::from_reader(&mut stored)?;
    let DType::Plain(plain) = header.dtype() else { return Ok(()) };
    let size = plain.size_field() as usize;
    let kind = match (plain.type_char(), size) {
        (TypeChar::Float, 4 | 8) => Kind::Float,
        (TypeChar::Float, _) => return Err("only floats of 32 or 64 bits are read".into()),
        (TypeChar::Int, 1..=8) => Kind::Signed,
        (TypeChar::Uint | TypeChar::Bool, 1..=8) => Kind::Unsigned,
        _ => return Ok(()),
    };
    let element = Element { kind, size, is_big_endian: plain.endianness() == Endianness::Big };
    let [shape, strides] =
        [header.shape(), header.strides()].map(|own| own.iter().map(|&n| n as usize).collect());
    table.add(name, &Layout { element, offset: 0, shape, strides }, stored)
}
