//! A sheet's cells as text: its tiles in reading order, compressed with zlib, in base 64.
//!
//! Empty tiles and squares are left out, so equal sheets give equal text and a sparse world stays small.

use std::io::{self, BufRead, BufReader, Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use crate::grid::geometry::{Point, reading_order};
use crate::grid::sheet::Sheet;

/// The number of squares, and the text.
pub fn pack(sheet: &Sheet) -> (u64, String) {
    let (mut zlib, mut count) =
        (ZlibEncoder::new(EncoderStringWriter::new(&STANDARD), Compression::new(2)), 0);
    let mut record = Vec::new();
    for (corner, squares) in sheet.tiles() {
        let Some(highest) = squares.iter().rposition(|square| *square != [0; 64]) else { continue };
        record.clear();
        record.extend(corner.iter().flat_map(|&c| (c as i32).to_le_bytes()));
        record.push(highest as u8 + 1);
        record.extend(squares[..=highest].as_flattened().iter().flat_map(|word| word.to_le_bytes()));
        zlib.write_all(&record).expect("a string takes every write");
        count += highest as u64 + 1;
    }
    (count, zlib.finish().expect("a string takes every write").into_inner())
}

/// The sheet, unless the text is damaged or does not hold exactly so many squares.
pub fn unpack(text: &str, background: i64, mut squares: u64) -> Option<Sheet> {
    let packed = STANDARD.decode(text).ok()?;
    let mut bytes = BufReader::new(ZlibDecoder::new(packed.as_slice()));
    let (mut sheet, mut last) = (Sheet::new(background), None);
    while squares > 0 {
        let mut corner = Point::default();
        for coordinate in &mut corner {
            *coordinate = i32::from_le_bytes(take(&mut bytes).ok()?).into();
        }
        let [depth] = take(&mut bytes).ok()?;
        let place = Some(reading_order(corner));
        if (corner[0] | corner[1]) & 63 != 0 || !(1..=64).contains(&depth) || place <= last {
            return None;
        }
        (last, squares) = (place, squares.checked_sub(depth.into())?);
        for square in sheet.tile_mut(corner, depth.into()) {
            let rows: [u8; 512] = take(&mut bytes).ok()?;
            square
                .iter_mut()
                .zip(rows.as_chunks().0)
                .for_each(|(word, row)| *word = u64::from_le_bytes(*row));
        }
    }
    // Reading on to the end tests the checksum.
    bytes.fill_buf().ok()?.is_empty().then_some(sheet)
}

pub fn take<const N: usize>(bytes: &mut impl Read) -> io::Result<[u8; N]> {
    let mut taken = [0; N];
    bytes.read_exact(&mut taken).map(|()| taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_cells_and_wide_values_come_back_and_damage_is_noticed() {
        let mut sheet = Sheet::new(3);
        sheet.set([-2_000_000_000, 2_000_000_000, -1, 7], i64::MIN);
        sheet.set([63, 64, 0, 0], 2);
        let (squares, text) = pack(&sheet);
        assert_eq!((squares, unpack(&text, 3, squares)), (65, Some(sheet.clone())));
        assert_eq!([1, 64, 66].map(|squares| unpack(&text, 3, squares)), [None, None, None]);
        for at in 0..text.len() {
            let damaged = format!("{}/{}", &text[..at], &text[at + 1..]);
            assert!(unpack(&damaged, 3, squares).is_none_or(|read| read == sheet), "{at}");
        }
    }
}
