//! A permutation of an array's bytes that spreads a column over the banks of local memory.
//!
//! It is no part of a subscript, so the checker and the interpreter never see it. Lowering applies it to flat offsets.

use base::{Diagnostic, Result};

use super::{Space, Variable};

/// The chunks within each aligned run of `bytes` change places: the number of a chunk is XORed with that of its
/// line of 128 bytes. These are the modes of NVIDIA's matrix units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    /// 32, 64 or 128.
    pub bytes: u32,
}

impl Swizzle {
    /// The bytes that stay together.
    pub const CHUNK: usize = 16;
    /// How far the number of a line lies above that of a chunk, in bits.
    pub const SHIFT: u32 = 3;
    /// Matrix units swizzle addresses and not offsets, so an array starts at a multiple of this.
    pub const ALIGNMENT: usize = 1024;

    /// The bits of a byte's offset that may change.
    pub fn mask(self) -> usize {
        self.bytes as usize - Self::CHUNK
    }

    /// The pattern repeats after this many bytes.
    pub fn period(self) -> usize {
        (self.bytes as usize) << Self::SHIFT
    }

    /// Where the byte at this offset lies.
    pub fn moved(self, offset: u64) -> u64 {
        offset ^ (offset >> Self::SHIFT & self.mask() as u64)
    }
}

impl Variable {
    /// Refuses a swizzle that later steps have left on an array which cannot have one.
    pub fn check_swizzle(&self) -> Result<()> {
        let need = match &self.dtype {
            _ if self.swizzle().is_none() => return Ok(()),
            _ if self.space() != Space::Local || self.table().is_some() => "it must be in local memory",
            Some(dtype) if !Swizzle::CHUNK.is_multiple_of(dtype.bytes()) => {
                "its elements must take 1, 2, 4, 8 or 16 bytes"
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error(self.span, format!("`{}` is swizzled, so {need}", self.name))
            .hint("`ls.swizzle` with a width of 0 takes the swizzle off"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_change_places_within_their_run() {
        for bytes in [32, 64, 128] {
            let (swizzle, run) = (Swizzle { bytes }, u64::from(bytes));
            for offset in 0..4096 {
                let moved = swizzle.moved(offset);
                assert_eq!(
                    (swizzle.moved(moved), moved / run, moved % 16),
                    (offset, offset / run, offset % 16)
                );
            }
            let column = (0..8).fold(0, |seen, row| seen | 1 << (swizzle.moved(row * run) % 128 / 16));
            assert_eq!(column, 0xff, "eight rows of {bytes} bytes start in different banks");
        }
    }
}
