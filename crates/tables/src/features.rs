//! Feature files: NumPy's .npy, or a table of numbers.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use npyz::half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::error::{Error, Result};
use crate::table::Table;

/// A matrix with one row per face, row after row. Every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    pub values: Vec<f32>,
    pub rows: usize,
    pub columns: usize,
    /// Whether these look like pixels: stored as unsigned bytes, or in a table as whole numbers to 255.
    pub eight_bit: bool,
    /// The shape of one row as stored, such as `[41, 31]` for a stack of pictures.
    pub row_shape: Vec<usize>,
}

/// Reads a `.npy` file of any integer or float type, byte order and memory order, or else a CSV file.
pub fn read_features(path: &Path) -> Result<Features> {
    let features = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "npy" => read_npy(path)?,
        Some(extension) if extension == "npz" => {
            return Err(Error::file(path, "an .npz holds several arrays; save the features with numpy.save"));
        }
        _ => read_csv(path)?,
    };
    if features.values.is_empty() {
        return Err(Error::file(path, "there are no features"));
    }
    for (row, values) in features.values.chunks(features.columns).enumerate() {
        // Without an early exit, the test of a whole row vectorises.
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::file(path, format!("row {row} (from 0) has a value that is NaN or infinite")));
        }
    }
    Ok(features)
}

fn read_npy(path: &Path) -> Result<Features> {
    let file = File::open(path).map_err(Error::read(path))?;
    let file_size = file.metadata().map_err(Error::read(path))?.len();
    let mut reader = BufReader::new(file);
    let header = NpyHeader::from_reader(&mut reader)
        .map_err(|_| Error::file(path, "this is not an array saved by numpy.save"))?;
    let unusable = || Error::file(path, format!("its type {} is not a plain number", header.dtype().descr()));
    let DType::Plain(kind) = header.dtype() else { return Err(unusable()) };
    let size = header.shape().iter().fold(kind.size_field(), |size, &side| size.saturating_mul(side));
    let shape: Vec<usize> = header.shape().iter().map(|&side| side as usize).collect();
    if shape.len() < 2 {
        return Err(Error::file(path, format!("its shape is {shape:?}, but features need rows and columns")));
    }
    let count = (size.min(file_size) / kind.size_field().max(1)) as usize;
    let mut numbers = Numbers { reader, count, big_endian: kind.endianness() == Endianness::Big };
    let values = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool | TypeChar::Uint, 1) => numbers.read(|[byte]| f32::from(byte)),
        (TypeChar::Uint, 2) => numbers.read(|bytes| f32::from(u16::from_le_bytes(bytes))),
        (TypeChar::Uint, 4) => numbers.read(|bytes| u32::from_le_bytes(bytes) as f32),
        (TypeChar::Uint, 8) => numbers.read(|bytes| u64::from_le_bytes(bytes) as f32),
        (TypeChar::Int, 1) => numbers.read(|bytes| f32::from(i8::from_le_bytes(bytes))),
        (TypeChar::Int, 2) => numbers.read(|bytes| f32::from(i16::from_le_bytes(bytes))),
        (TypeChar::Int, 4) => numbers.read(|bytes| i32::from_le_bytes(bytes) as f32),
        (TypeChar::Int, 8) => numbers.read(|bytes| i64::from_le_bytes(bytes) as f32),
        (TypeChar::Float, 2) => numbers.read(|bytes| f16::from_le_bytes(bytes).to_f32()),
        (TypeChar::Float, 4) => numbers.read(f32::from_le_bytes),
        (TypeChar::Float, 8) => numbers.read(|bytes| f64::from_le_bytes(bytes) as f32),
        _ => return Err(unusable()),
    };
    let values = values.map_err(|cause| match cause.kind() {
        std::io::ErrorKind::UnexpectedEof => Error::file(path, format!("too short for its shape {shape:?}")),
        _ => Error::read(path)(cause),
    })?;
    Ok(Features {
        rows: shape[0],
        columns: count / shape[0].max(1),
        eight_bit: kind.type_char() == TypeChar::Uint && kind.size_field() == 1,
        values: if header.order() == Order::Fortran { to_row_major(&values, &shape) } else { values },
        row_shape: shape[1..].to_vec(),
    })
}

struct Numbers {
    reader: BufReader<File>,
    count: usize,
    big_endian: bool,
}

impl Numbers {
    /// Converts a block at a time, so that the file is never in memory beside the result.
    fn read<const SIZE: usize>(&mut self, convert: impl Fn([u8; SIZE]) -> f32) -> std::io::Result<Vec<f32>> {
        let mut values = Vec::with_capacity(self.count);
        let mut buffer = vec![[0; SIZE]; self.count.min(1 << 15)];
        while values.len() < self.count {
            let block = &mut buffer[..(self.count - values.len()).min(1 << 15)];
            self.reader.read_exact(block.as_flattened_mut())?;
            if self.big_endian {
                block.iter_mut().for_each(|bytes| bytes.reverse());
            }
            values.extend(block.iter().map(|&bytes| convert(bytes)));
        }
        Ok(values)
    }
}

fn to_row_major(values: &[f32], shape: &[usize]) -> Vec<f32> {
    if values.is_empty() {
        return Vec::new();
    }
    let (mut offsets, mut stride) = (vec![0], shape[0]);
    for &side in &shape[1..] {
        offsets = offsets.iter().flat_map(|offset| (0..side).map(move |at| offset + at * stride)).collect();
        stride *= side;
    }
    (0..shape[0]).flat_map(|row| offsets.iter().map(move |offset| values[row + offset])).collect()
}

fn read_csv(path: &Path) -> Result<Features> {
    let table = Table::read_numbers(path, &[])?;
    // pandas and R write the row's number or name first, under a blank heading.
    let has_index = table.headings().first().is_some_and(|first| first.is_empty() || first == "Unnamed: 0");
    let columns: Vec<_> = table.columns().skip(usize::from(has_index)).collect();
    let mut values = Vec::new();
    for row in table.rows() {
        for &column in &columns {
            values.push(row.number(column)? as f32);
        }
    }
    // Without its index, pandas still writes the columns' numbers as a header.
    let is_header = |first: &[f32]| first.iter().enumerate().all(|(index, &value)| value == index as f32);
    if !has_index && columns.len() > 2 && values.get(..columns.len()).is_some_and(is_header) {
        values.drain(..columns.len());
    }
    let eight_bit = values.iter().all(|&value| f32::from(value as u8) == value);
    let rows = values.len() / columns.len().max(1);
    Ok(Features { values, rows, columns: columns.len(), eight_bit, row_shape: vec![columns.len()] })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MATRIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

    fn read(name: &str, bytes: &[u8]) -> Result<Features> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
        read_features(&folder.path().join(name))
    }

    fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Result<Features> {
        let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        read("a.npy", &[b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat())
    }

    #[test]
    fn every_type_and_order_gives_the_same_matrix() {
        for (kind, data) in [
            ("<f4", MATRIX.map(f32::to_le_bytes).concat()),
            (">f8", MATRIX.map(|value| f64::from(value).to_be_bytes()).concat()),
            ("<f2", MATRIX.map(|value| f16::from_f32(value).to_le_bytes()).concat()),
            ("<i8", MATRIX.map(|value| (value as i64).to_le_bytes()).concat()),
        ] {
            let features = npy(kind, "False", "(2, 3)", &data).unwrap();
            assert_eq!((&features.values[..], features.rows, features.eight_bit), (&MATRIX[..], 2, false));
        }
        let pictures = npy("|u1", "True", "(2, 2, 2)", &[1, 5, 3, 7, 2, 6, 4, 8]).unwrap();
        assert_eq!(pictures.values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
        assert_eq!((pictures.columns, pictures.eight_bit), (4, true));
    }

    #[test]
    fn tables_need_no_header() {
        for text in [
            "1,2,3\n4,5,6",
            "Faces\na;b;c\n1,0;2,0;3,0\n\n4;5;6\n",
            ",0,1,2\n0,1,2,3\n1,4,5,6",
            "0,1,2\n1,2,3\n4,5,6",
        ] {
            let features = read("a.csv", text.as_bytes()).unwrap();
            assert_eq!((&features.values[..], features.columns), (&MATRIX[..], 3), "{text:?}");
        }
    }

    #[test]
    fn faults_name_their_cause() {
        for (result, message) in [
            (npy("<f4", "False", "(2, 1)", &[0.0, f32::NAN].map(f32::to_le_bytes).concat()), "row 1"),
            (npy("<f4", "False", "(2, 3000000000)", &[0; 8]), "too short"),
            (npy("<c8", "False", "(1, 1)", &[0; 8]), "not a plain number"),
            (npy("|u1", "False", "(2,)", &[0; 2]), "rows and columns"),
            (npy("|u1", "True", "(0, 3)", &[]), "no features"),
            (read("a.npy", b"1,2"), "numpy.save"),
            (read("a.csv", b"1,2\n3,nan"), "line 2"),
            (read("a.csv", b"1,2\n3"), "line 2"),
            (read("a.csv", b",2,3\n4,5,6"), "line 1"),
            (read("a.csv", b"NA,NA,0.5\n4,5,6"), "line 1"),
        ] {
            let error = result.unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
