//! What the compilers to machine code share: writing instructions, and the pages that hold them.

use memmap2::{Mmap, MmapMut};

/// Gives an instruction to the `assembler` of an encoder.
macro_rules! emit {
    ($encoder:expr, $id:expr $(, $operand:expr)*) => {{
        let operands = [$(*$operand.as_operand()),*];
        $encoder.assembler.emit_n($id as u32, &operands.each_ref())
    }};
}
pub(super) use emit;

/// Writes the code to pages that cannot be executed, which then become executable and read-only.
/// `None` if the system refuses.
pub fn executable(code: &[u8]) -> Option<Mmap> {
    let mut pages = MmapMut::map_anon(code.len()).ok()?;
    pages.copy_from_slice(code);
    let pages = pages.make_exec().ok()?;
    #[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
    super::native::clear_cache(&pages)?;
    Some(pages)
}
