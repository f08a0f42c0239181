//! A file's bytes go in, and its text comes out a piece at a time: unpacked, and no longer in UTF-16.
//!
//! The start of the text is read ahead, so that its format can be told before anyone commits to reading it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;

use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::base::remedy::Remedy;
use crate::base::text::{self, ByteOrder};

pub const HEAD_BYTES: usize = 64 << 10;
/// Patterns of any size pack to more than this share of their length, unless they are one thing over and over.
const USUAL_PACKING: u64 = 32;
/// How much more than that a gzip may unpack to, unless a quarter of a stated limit on memory is more still. At
/// worst, this much takes a second to read.
const MAX_SURPLUS_BYTES: u64 = 32 << 20;
/// A few bytes can ask for a tile. So once a gzip has this much surplus, its cells get only so much by default.
const SUSPECT_SURPLUS_BYTES: u64 = 1 << 20;
const SUSPECT_MEMORY_BYTES: u64 = 256 << 20;

pub struct Stream<'a> {
    pub name: String,
    pub(super) budget: Budget,
    pub(super) head: Vec<u8>,
    /// What follows the head, if anything may.
    pub(super) rest: Option<Box<dyn Read + 'a>>,
    pub(super) is_gzip: bool,
}

impl<'a> Stream<'a> {
    pub fn open(reader: impl Read + 'a, name: &str, budget: &Budget) -> Result<Self, Error> {
        let mut stream = Self::start(Box::new(reader), name, budget)?;
        if stream.head.starts_with(&[0x1f, 0x8b]) {
            let packed = Cursor::new(stream.head).chain(stream.rest.unwrap_or_else(|| Box::new(io::empty())));
            let decoder = Some(GzDecoder::new(BufReader::with_capacity(32 << 10, packed.take(u64::MAX))));
            let unpacker = Unpacker { decoder, unpacked: 0, budget: budget.clone(), name: name.into() };
            stream = Self { is_gzip: true, ..Self::start(Box::new(unpacker), name, budget)? };
        }
        if ByteOrder::of_utf16(&stream.head).is_some() {
            let source = text::decode(stream.read_all()?, name);
            stream.head = source.map_err(|fault| Error::of(ErrorKind::Input, fault))?.text.into_bytes();
        }
        while stream.head.starts_with("\u{feff}".as_bytes()) {
            stream.head.drain(..'\u{feff}'.len_utf8());
        }
        Ok(stream)
    }

    fn start(reader: Box<dyn Read + 'a>, name: &str, budget: &Budget) -> Result<Self, Error> {
        let (name, budget) = (name.to_owned(), budget.clone());
        let mut stream = Self { name, budget, head: Vec::new(), rest: Some(reader), is_gzip: false };
        stream.read_more(HEAD_BYTES)?;
        Ok(stream)
    }

    /// The start of the text.
    pub fn head(&self) -> &[u8] {
        &self.head[..self.head.len().min(HEAD_BYTES)]
    }

    /// The whole text. It can still be read as a pattern afterwards.
    pub fn read_all(&mut self) -> Result<&[u8], Error> {
        while self.rest.is_some() {
            self.budget.allows(2 * self.head.len() as u64)?;
            self.read_more(self.head.len().max(HEAD_BYTES))?;
        }
        Ok(&self.head)
    }

    /// Whether the text has more than so many bytes. It reads at most twice that many.
    pub fn is_longer_than(&mut self, bytes: usize) -> Result<bool, Error> {
        while self.rest.is_some() && self.head.len() <= bytes {
            self.read_more(self.head.len().max(HEAD_BYTES))?;
        }
        Ok(self.head.len() > bytes)
    }

    /// Adds `bytes` to the head, or all that is left if that is less.
    pub(super) fn read_more(&mut self, bytes: usize) -> Result<(), Error> {
        let Some(rest) = &mut self.rest else { return Ok(()) };
        self.head.reserve(bytes);
        match rest.take(bytes as u64).read_to_end(&mut self.head) {
            Ok(count) if count < bytes => self.rest = None,
            Ok(_) => {}
            Err(cause) => return Err(self.failure(cause)),
        }
        Ok(())
    }

    fn failure(&self, cause: io::Error) -> Error {
        cause.downcast().unwrap_or_else(|cause| Error::usage(format!("cannot read {}: {cause}", self.name)))
    }
}

/// Unpacks gzip, and stops a small file from unpacking to an endless one.
struct Unpacker<R> {
    /// For the current member, if one is left. The `Take` has no real limit: it counts the packed bytes.
    decoder: Option<GzDecoder<BufReader<io::Take<R>>>>,
    unpacked: u64,
    name: String,
    budget: Budget,
}

impl<R: Read> Unpacker<R> {
    /// As in zlib, what follows a member is padding unless it starts another.
    fn read_members(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = matches!(decoder.get_mut().fill_buf()?, [0x1f] | [0x1f, 0x8b, ..]);
            self.decoder =
                self.decoder.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }

    fn unpack(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let outcome = self.read_members(buffer);
        let failed = |kind, why: String| Error::new(kind, format!("cannot unpack {}: {why}", self.name));
        let count = outcome.map_err(|cause| {
            failed(ErrorKind::Input, cause.to_string()).with_hint("the file is damaged, or was cut off")
        })?;
        self.unpacked += count as u64;
        let Some(decoder) = &self.decoder else { return Ok(count) };
        let packed = u64::MAX - decoder.get_ref().get_ref().limit();
        let surplus = self.unpacked.saturating_sub(USUAL_PACKING * packed);
        let fits = self.budget.allows(surplus);
        fits.map_err(|why| failed(ErrorKind::Limit, why.to_string()).with_remedy(Remedy::RaiseMemory))?;
        if surplus > SUSPECT_SURPLUS_BYTES {
            self.budget.lower_default(SUSPECT_MEMORY_BYTES);
        }
        let most_surplus = MAX_SURPLUS_BYTES.max(self.budget.stated_limit().unwrap_or(0) / 4);
        if surplus > most_surplus {
            let most = USUAL_PACKING * packed + most_surplus;
            let message =
                format!("its first {packed} bytes hold {}, and the maximum is {most}", self.unpacked);
            return Err(failed(ErrorKind::Limit, message).with_remedy(Remedy::Unpack));
        }
        Ok(count)
    }
}

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.unpack(buffer).map_err(io::Error::other)
    }
}
