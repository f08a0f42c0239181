//! A tree's cells as text: its distinct parts, each after its children, compressed with zlib, in base 64.

use std::io::{BufRead, BufReader, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::cells::take;
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::tree::{Folded, TILE_LEVEL, TOP_LEVEL, Tree, TreeBuilder};

/// The number of parts, and the text.
pub fn pack(tree: &Tree) -> (u64, String) {
    let (mut zlib, mut count, mut record) =
        (ZlibEncoder::new(Vec::new(), Compression::new(2)), 0, Vec::new());
    let written = tree.fold(|part: Folded<u32>| {
        record.clear();
        match part {
            Folded::Tile(squares) => {
                record.extend([TILE_LEVEL as u8, squares.len() as u8]);
                record.extend(squares.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
            }
            Folded::Branch(level, children) => {
                record.push(level as u8);
                record.extend(children.iter().flat_map(|number| number.to_le_bytes()));
            }
        }
        count += 1;
        zlib.write_all(&record).map(|()| count)
    });
    let packed = written.and_then(|_| zlib.finish()).expect("a vector takes every write");
    (count.into(), STANDARD.encode(packed))
}

/// The tree, unless the text is damaged or does not hold exactly so many parts.
pub fn unpack(text: &str, background: i64, count: u64, budget: &Budget) -> Option<Result<Tree, OutOfMemory>> {
    if let Err(shortage) = budget.allows(count.saturating_mul(16)) {
        return Some(Err(shortage));
    }
    let packed = STANDARD.decode(text).ok()?;
    let mut bytes = BufReader::new(ZlibDecoder::new(packed.as_slice()));
    // The level and the part of each number.
    let (mut builder, mut parts) = (TreeBuilder::new(budget), vec![(0, 0)]);
    for _ in 0..count {
        let level = u32::from(u8::from_le_bytes(take(&mut bytes).ok()?));
        let part = if level == TILE_LEVEL {
            let depth = Some(u8::from_le_bytes(take(&mut bytes).ok()?)).filter(|&depth| depth <= 64)?;
            let mut squares = vec![[0; 64]; depth.into()];
            for word in squares.as_flattened_mut() {
                *word = u64::from_le_bytes(take(&mut bytes).ok()?);
            }
            builder.tile(&squares)
        } else {
            let mut children = [0; 4];
            for child in &mut children {
                let number = u32::from_le_bytes(take(&mut bytes).ok()?) as usize;
                *child = parts.get(number).filter(|&&(below, _)| number == 0 || below + 1 == level)?.1;
            }
            builder.branch(level, children)
        };
        match part {
            Ok(part) => parts.push((level, part)),
            Err(shortage) => return Some(Err(shortage)),
        }
    }
    let &(level, root) = parts.last().filter(|(level, _)| (TILE_LEVEL + 1..=TOP_LEVEL).contains(level))?;
    // Reading on to the end tests the checksum.
    bytes.fill_buf().ok()?.is_empty().then_some(())?;
    Some(builder.finish(root, level, background))
        .filter(|tree| tree.as_ref().map_or(true, Tree::is_within_reach))
}
