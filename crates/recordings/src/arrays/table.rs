//! Arrays of numbers as the columns of one table.

use std::collections::BTreeMap;
use std::io::Read;

use realgap_model::Column;

use crate::source::check_log_size;

/// Why a file of arrays cannot be read.
pub type Fault = Box<dyn std::error::Error>;

/// The largest array that is not stored row by row, in MiB. Such an array is held in memory whole.
const MAX_STRIDED_MIB: usize = 1024;

/// How one number is stored.
#[derive(Clone, Copy)]
pub struct Element {
    pub kind: Kind,
    /// In bytes: 1, 2, 4 or 8.
    pub size: usize,
    pub is_big_endian: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Float,
    Signed,
    Unsigned,
}

impl Element {
    /// The number at the start of `stored`.
    #[inline]
    pub fn decode(self, stored: &[u8]) -> f64 {
        if let (Kind::Float, 8, false, Some(bytes)) =
            (self.kind, self.size, self.is_big_endian, stored.first_chunk())
        {
            return f64::from_le_bytes(*bytes);
        }
        let mut bytes = [0; 8];
        bytes[..self.size].copy_from_slice(&stored[..self.size]);
        if self.is_big_endian {
            bytes[..self.size].reverse();
        }
        let (bits, spare) = (u64::from_le_bytes(bytes), 64 - 8 * self.size);
        match (self.kind, self.size) {
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            (Kind::Signed, _) => ((bits << spare) as i64 >> spare) as f64,
            (Kind::Unsigned, _) => bits as f64,
        }
    }
}

/// Where an array's numbers are among the stored ones. Offsets and strides count elements.
pub struct Layout {
    pub element: Element,
    pub offset: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
}

#[derive(Default)]
pub struct Table {
    pub headings: Vec<String>,
    pub columns: Vec<Column>,
    /// The arrays that hold one number.
    pub constants: BTreeMap<String, f64>,
}

impl Table {
    /// How many rows it has, once finished.
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    /// Adds an array whose first axis is time. Its columns are `name[0]`, `name[1]` and so on.
    pub fn add(&mut self, name: &str, layout: &Layout, mut stored: impl Read) -> Result<(), Fault> {
        let Layout { element, offset, shape, strides } = layout;
        let too_large = || format!("the array `{name}` is too large");
        let (rows, row_stride) =
            (shape.first().copied().unwrap_or(1), strides.first().copied().unwrap_or(0));
        let width = shape
            .iter()
            .skip(1)
            .try_fold(1_usize, |all, own| all.checked_mul(*own))
            .ok_or_else(too_large)?;
        check_log_size(self.columns.len().saturating_add(width), rows)?;
        if rows * width == 0 {
            return Ok(());
        }
        // Each column's place within a row, the last axis varying fastest.
        let mut places = vec![*offset];
        for (&length, &stride) in shape.iter().zip(strides).skip(1) {
            let along = |place: usize| {
                (0..length).map(move |k| place.saturating_add(k.saturating_mul(stride)))
            };
            places = places.into_iter().flat_map(along).collect();
        }
        let is_row_by_row =
            (rows == 1 || row_stride == width) && places.iter().copied().eq(0..width);
        let last =
            places.iter().max().unwrap_or(&0).saturating_add(row_stride.saturating_mul(rows - 1));
        let held = if is_row_by_row { width } else { last.saturating_add(1) };
        if held > (MAX_STRIDED_MIB << 20) / element.size {
            return Err(too_large().into());
        }
        let (mut bytes, mut columns) = (Vec::new(), vec![Column::default(); width]);
        for row in 0..rows {
            if row == 0 || is_row_by_row {
                bytes.clear();
                stored.by_ref().take((held * element.size) as u64).read_to_end(&mut bytes)?;
                if bytes.len() < held * element.size {
                    return Err(format!("the array `{name}` is cut off").into());
                }
            }
            let first = if is_row_by_row { 0 } else { row * row_stride };
            for (column, place) in columns.iter_mut().zip(&places) {
                column.push(element.decode(&bytes[(first + place) * element.size..]));
            }
        }
        if rows * width == 1 && !name.is_empty() {
            self.constants.insert(name.into(), columns[0].get(0));
            return Ok(());
        }
        let heading = |k: usize| {
            if width == 1 && !name.is_empty() { name.into() } else { format!("{name}[{k}]") }
        };
        self.headings.extend((0..width).map(heading));
        self.columns.append(&mut columns);
        Ok(())
    }

    /// Keeps the longest arrays, whose first axis must be time. Shorter ones describe the robot.
    pub fn finish(self) -> Result<Self, Fault> {
        let rows =
            self.columns.iter().map(Column::len).max().ok_or("it holds no array of numbers")?;
        let mut table = Self { constants: self.constants, ..Self::default() };
        for (heading, column) in self.headings.into_iter().zip(self.columns) {
            let length = column.len();
            if length == rows {
                table.headings.push(heading);
                table.columns.push(column);
            } else if 2 * length > rows {
                return Err(format!("`{heading}` has {length} rows and another array has {rows}; cut them to one length").into());
            }
        }
        Ok(table)
    }
}
