//! NumPy's `.npy` file: a mark, a version, a header's length, the header, and the values as they lie in memory.
//!
//! The header is a Python dictionary, which other quotes and brackets turn into JSON. The crates that read one parse it
//! with pest's `std` feature, and that would slow the start of every run.

use std::io::{self, Write};

use crate::base::text::NUMPY_MARK as MARK;
use crate::base::{Error, ErrorKind, quote};
use crate::formats::stream::Stream;
use crate::grid::array::{Array, Packer};
use crate::grid::geometry::{AXES, MAX_COORDINATE};
use crate::grid::number::Number;
use crate::grid::window::Window;

/// So many values of a row are converted at a time.
const PIECE: usize = 4096;

#[derive(serde::Deserialize)]
struct Header {
    /// A byte order, a kind and a size in bytes, such as `<i4`. Records have a list.
    descr: serde_json::Value,
    fortran_order: bool,
    shape: Vec<u64>,
}

pub fn is_npy(head: &[u8]) -> bool {
    head.starts_with(MARK)
}

/// Reads bools, integers or whole floats, in either byte order and either order of axes. The last axis is `x`.
pub fn read(mut stream: Stream) -> Result<Array, Error> {
    let (name, packer) = (stream.name.clone(), Packer::new(&stream.name, stream.budget.clone()));
    let refuse = |fact: String| Error::new(ErrorKind::Input, format!("{name} {fact}"));
    let damaged = |fact: String| refuse(fact).with_hint("the file is damaged, or was cut off");
    let (header, start) =
        header(stream.head()).ok_or_else(|| damaged("has no NumPy header that can be read".into()))?;
    let shape = tuple(&header.shape);
    if !(1..=AXES).contains(&header.shape.len()) {
        return Err(refuse(format!("has shape {shape}, and a layer has 1 to {AXES} dimensions")));
    } else if header.shape.iter().any(|side| !(1..=MAX_COORDINATE as u64).contains(side)) {
        return Err(refuse(format!(
            "has shape {shape}, and a grid's side lies between 1 and {MAX_COORDINATE}"
        )));
    }
    let window = Window::new(&[], &header.shape.iter().rev().map(|&side| side as usize).collect::<Vec<_>>())?;
    let descr = header.descr.as_str().unwrap_or("records");
    let (order, code) = descr.split_at_checked(1).unwrap_or_default();
    let mut values = |bytes: u64| {
        let wanted = header.shape.iter().fold(u128::from(bytes), |all, &side| all * u128::from(side));
        let bytes = stream.read_all().map(|all| all.len() - start)?;
        if bytes as u128 == wanted {
            return Ok(());
        }
        Err(damaged(format!(
            "has {bytes} bytes of values, and shape {shape} of {} takes {wanted}",
            quote(descr)
        )))
    };
    let layout = Layout { window, is_fortran: header.fortran_order, is_big_endian: order == ">" };
    macro_rules! by_code {
        ($($code:literal $bytes:literal $decode:expr,)*) => {
            match code {
                $($code if "<>|=".contains(order) => {
                    values($bytes)?;
                    layout.pack::<_, $bytes>(&stream.read_all()?[start..], $decode, packer)
                })*
                _ => Err(refuse(format!("holds {}, and a layer holds whole numbers", quote(descr)))
                    .with_hint("save bools, integers, or floats of up to 64 bits")),
            }
        };
    }
    by_code! {
        "b1" 1 |[byte]| byte != 0,
        "u1" 1 u8::from_le_bytes,
        "i1" 1 i8::from_le_bytes,
        "u2" 2 u16::from_le_bytes,
        "i2" 2 i16::from_le_bytes,
        "u4" 4 u32::from_le_bytes,
        "i4" 4 i32::from_le_bytes,
        "u8" 8 u64::from_le_bytes,
        "i8" 8 i64::from_le_bytes,
        "f2" 2 half,
        "f4" 4 f32::from_le_bytes,
        "f8" 8 f64::from_le_bytes,
    }
}

/// The header, and where the values start.
fn header(head: &[u8]) -> Option<(Header, usize)> {
    let (length, start) = match head[MARK.len()..] {
        [1, _, low, high, ..] => (u16::from_le_bytes([low, high]).into(), 10),
        [2 | 3, _, a, b, c, d, ..] => (u32::from_le_bytes([a, b, c, d]) as usize, 12),
        _ => return None,
    };
    let text = String::from_utf8_lossy(head[start..].get(..length)?).replace(char::is_whitespace, "");
    let spellings =
        [("'", "\""), ("(", "["), (")", "]"), (",]", "]"), (",}", "}"), ("True", "true"), ("False", "false")];
    let json = spellings.iter().fold(text, |text, (python, json)| text.replace(python, json));
    Some((serde_json::from_str(&json).ok()?, start + length))
}

/// A float of 16 bits. Its exponent and fraction, put in a wider float's place, need only another bias.
fn half(bytes: [u8; 2]) -> f32 {
    let bits = u32::from(u16::from_le_bytes(bytes));
    let top = if bits & 0x7c00 == 0x7c00 { 0x7f80_0000 } else { 0 };
    f32::from_bits((bits & 0x8000) << 16 | top | (bits & 0x7fff) << 13) * (1u128 << 112) as f32
}

/// How the values lie in a file.
struct Layout {
    window: Window,
    /// Whether `x` changes slowest.
    is_fortran: bool,
    is_big_endian: bool,
}

impl Layout {
    fn pack<T: Number, const BYTES: usize>(
        &self,
        bytes: &[u8],
        decode: impl Fn([u8; BYTES]) -> T,
        mut packer: Packer,
    ) -> Result<Array, Error> {
        let (rect, values, mut piece) = (self.window.rect, bytes.as_chunks::<BYTES>().0, Vec::new());
        let size = rect.size().map(|side| side as usize);
        let strides: [usize; AXES] = std::array::from_fn(|axis| {
            if self.is_fortran { &size[axis + 1..] } else { &size[..axis] }.iter().product()
        });
        let decode = |&(mut value): &[u8; BYTES]| {
            if self.is_big_endian {
                value.reverse();
            }
            decode(value)
        };
        for [_, y, z, w] in rect.rows() {
            for x in (0..size[0]).step_by(PIECE) {
                let cell = [x as i64, y, z, w];
                let first: usize = cell.iter().zip(strides).map(|(&c, stride)| c as usize * stride).sum();
                piece.clear();
                piece.extend(
                    values[first..].iter().step_by(strides[0]).take(PIECE.min(size[0] - x)).map(decode),
                );
                packer.add(cell, &piece)?;
            }
        }
        Ok(packer.finish(self.window))
    }
}

fn tuple(sides: &[u64]) -> String {
    let sides: Vec<String> = sides.iter().map(u64::to_string).collect();
    format!("({}{})", sides.join(", "), if sides.len() == 1 { "," } else { "" })
}

/// Writes a window's values in version 1 of the format, as bools if `T` holds no more, or else as signed integers.
pub fn write<T: Number>(window: Window, values: &[T], out: &mut dyn Write) -> io::Result<()> {
    let (bytes, shape) = (size_of::<T>(), tuple(&window.size().into_iter().rev().collect::<Vec<_>>()));
    let (order, kind) = (if bytes == 1 { '|' } else { '<' }, if T::RANGE == (0..=1) { 'b' } else { 'i' });
    let header = format!("{{'descr': '{order}{kind}{bytes}', 'fortran_order': False, 'shape': {shape}, }}");
    // The values start at a multiple of 64 bytes.
    let padded = (header.len() + 11).next_multiple_of(64) - 11;
    out.write_all(&[MARK, &[1, 0], &(padded as u16 + 1).to_le_bytes()].concat())?;
    writeln!(out, "{header:padded$}")?;
    let mut piece = Vec::new();
    values.chunks(PIECE).try_for_each(|values| {
        piece.clear();
        values.iter().for_each(|value| piece.extend_from_slice(&value.to_i64().to_le_bytes()[..bytes]));
        out.write_all(&piece)
    })
}
