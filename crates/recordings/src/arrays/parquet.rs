//! Parquet files. A list of one length in every row gives the columns `NAME[0]`, `NAME[1]` and so on.

use std::fs::File;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parquet::basic::{LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use realgap_model::Column;

use super::table::{Fault, Table};
use crate::source::check_log_size;
use crate::units;

/// How many rows are decoded at once.
const BATCH: usize = 4096;

/// The columns of one leaf of the schema. `None` once its lists have differed in length.
struct Leaf {
    columns: Option<Vec<Column>>,
    rows: usize,
}

impl Leaf {
    /// An empty list is a row of NaN.
    fn push(&mut self, row: &[f64]) -> Result<(), String> {
        if let Some(columns) = &mut self.columns {
            if columns.is_empty() {
                check_log_size(row.len(), self.rows)?;
                columns.resize(
                    row.len(),
                    std::iter::repeat_n(f64::NAN, if row.is_empty() { 0 } else { self.rows })
                        .collect(),
                );
            }
            let fits = row.is_empty() || row.len() == columns.len();
            let values = row.iter().copied().chain(std::iter::repeat(f64::NAN));
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
            check_log_size(columns.len(), self.rows)?;
            self.columns.take_if(|_| !fits);
        }
        self.rows += 1;
        Ok(())
    }

    /// Adds these rows of a row group.
    fn read<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        about: &ColumnDescriptor,
        rows: Range<usize>,
        number: impl Fn(&T::T) -> f64,
    ) -> Result<(), Fault> {
        let (mut defined, mut repeated, mut values, mut row) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut left, is_list) = (rows.len(), about.max_rep_level() > 0);
        reader.skip_records(rows.start)?;
        while left > 0 {
            let (records, _, levels) = reader.read_records(
                left.min(BATCH),
                Some(&mut defined),
                Some(&mut repeated),
                &mut values,
            )?;
            left =
                left.checked_sub(records).filter(|_| records > 0).ok_or("a column ends early")?;
            let mut numbers = values.drain(..).map(|own| number(&own));
            for level in 0..levels {
                let is_there = defined.get(level).is_none_or(|&own| own == about.max_def_level());
                row.push(if is_there {
                    numbers.next().ok_or("a value is missing")?
                } else {
                    f64::NAN
                });
                if repeated.get(level + 1).is_none_or(|&own| own == 0) {
                    self.push(if is_list && row.len() == 1 && !is_there { &[] } else { &row })?;
                    row.clear();
                }
            }
            defined.clear();
            repeated.clear();
        }
        Ok(())
    }
}

fn heading(about: &ColumnDescriptor) -> String {
    let is_wrapping = |part: &&String| {
        about.max_rep_level() > 0 && ["list", "element", "item"].contains(&&part[..])
    };
    Vec::from_iter(
        about.path().parts().iter().filter(|part| !is_wrapping(part)).map(String::as_str),
    )
    .join(".")
}

/// The columns of numbers whose names are `wanted`, in these rows. A timestamp is in s.
pub fn read(
    path: &Path,
    wanted: &dyn Fn(&str) -> bool,
    rows: Range<usize>,
) -> Result<Table, Fault> {
    // The library panics at some kinds of damage.
    let outcome = catch_unwind(AssertUnwindSafe(|| read_rows(path, wanted, rows)));
    let outcome = outcome.unwrap_or_else(|_| Err("it cannot be decoded".into()));
    Ok(outcome
        .map_err(|cause| format!("the Parquet file is damaged, cut off or too large ({cause})"))?)
}

fn read_rows(
    path: &Path,
    wanted: &dyn Fn(&str) -> bool,
    rows: Range<usize>,
) -> Result<Table, Fault> {
    let (file, mut table) = (SerializedFileReader::new(File::open(path)?)?, Table::default());
    for (index, about) in
        file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
    {
        let (name, mut leaf, mut first) =
            (heading(about), Leaf { columns: Some(Vec::new()), rows: 0 }, 0_usize);
        let ticks = match about.logical_type_ref() {
            Some(LogicalType::Timestamp(own)) => match own.unit {
                TimeUnit::MILLIS => 1_000,
                TimeUnit::MICROS => 1_000_000,
                TimeUnit::NANOS => 1_000_000_000,
            },
            None | Some(LogicalType::Integer(_)) => 1,
            Some(_) => continue,
        };
        // Unsigned numbers are stored in signed ones of the same width.
        let is_unsigned =
            matches!(about.logical_type_ref(), Some(LogicalType::Integer(own)) if !own.is_signed);
        for (group, described) in
            file.metadata().row_groups().iter().enumerate().filter(|_| wanted(&name))
        {
            let count = usize::try_from(described.num_rows())?;
            let own = rows.start.saturating_sub(first)..rows.end.saturating_sub(first).min(count);
            first = first.saturating_add(count);
            if own.is_empty() {
                continue;
            }
            check_log_size(table.columns.len() + 1, leaf.rows.saturating_add(own.len()))?;
            match file.get_row_group(group)?.get_column_reader(index)? {
                ColumnReader::BoolColumnReader(reader) => {
                    leaf.read(reader, about, own, |&x| x.into())
                }
                ColumnReader::Int32ColumnReader(reader) if is_unsigned => {
                    leaf.read(reader, about, own, |&x| x.cast_unsigned().into())
                }
                ColumnReader::Int64ColumnReader(reader) if is_unsigned => {
                    leaf.read(reader, about, own, |&x| x.cast_unsigned() as f64)
                }
                ColumnReader::Int32ColumnReader(reader) => {
                    leaf.read(reader, about, own, |&x| x.into())
                }
                ColumnReader::Int64ColumnReader(reader) => {
                    leaf.read(reader, about, own, |&x| units::seconds(x, ticks))
                }
                ColumnReader::FloatColumnReader(reader) => {
                    leaf.read(reader, about, own, |&x| x.into())
                }
                ColumnReader::DoubleColumnReader(reader) => leaf.read(reader, about, own, |&x| x),
                _ => Ok(()),
            }?;
        }
        let columns = leaf.columns.unwrap_or_default();
        let is_single = columns.len() == 1;
        table.headings.extend(
            (0..columns.len())
                .map(|k| if is_single { name.clone() } else { format!("{name}[{k}]") }),
        );
        table.columns.extend(columns);
    }
    Ok(table)
}
