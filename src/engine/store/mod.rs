//! How cells are kept: a field is a few planes of bits, laid out by a space that all of a world's fields share.

pub mod atlas;
pub mod depth;
pub mod dirty;
pub mod field;
pub mod layout;
pub mod space;
