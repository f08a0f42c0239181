//! A [`Stream`] goes in and a [`Pattern`] comes out. The text is never held whole.

mod facts;
mod lines;
mod macrocell;
mod mcell;
mod pen;
mod picture;
mod rle;

use super::{Format, Pattern};
use crate::base::error::{Error, ErrorKind};
use crate::formats::sniff;
use crate::formats::stream::Stream;
use lines::Lines;

pub fn read(stream: Stream, format: Format) -> Result<Pattern, Error> {
    let mut pattern = Pattern { name: stream.name.clone(), ..Pattern::default() };
    let mut lines = Lines::new(stream);
    if !lines.next_filled()? {
        return Err(Error::new(ErrorKind::Input, format!("{} is empty", pattern.name))
            .with_hint("a pattern with no cells is written `x = 0, y = 0`, with `!` on the next line"));
    }
    let first = String::from_utf8_lossy(lines.text());
    if let Some((kind, hint)) = sniff::recognise(&first, "pattern").filter(|_| !first.starts_with(['#', '!']))
    {
        return Err(lines
            .error(lines.text(), format!("{} is {kind}, not a pattern", pattern.name))
            .with_hint(hint));
    }
    match format {
        Format::Rle => rle::read(&mut lines, &mut pattern)?,
        Format::Plaintext => picture::read_plaintext(&mut lines, &mut pattern)?,
        Format::Life => picture::read_life(&mut lines, &mut pattern)?,
        Format::Macrocell => macrocell::read(&mut lines, &mut pattern)?,
        Format::MCell => mcell::read(&mut lines, &mut pattern)?,
    }
    lines.finish()?;
    Ok(pattern)
}
