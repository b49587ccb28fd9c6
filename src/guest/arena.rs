//! The module's allocator. Small blocks come from a fixed region while it lasts, and all others
//! from the standard allocator.
//!
//! An everyday request fits into the region, so it never grows the instance's memory, and a block
//! costs it a few instructions. A large request wastes at most the region.

#![allow(unsafe_code, reason = "an allocator hands out addresses")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr;

const REGION_SIZE: usize = 384 << 10;
/// The alignment of every block, and the step between the small sizes.
const GRAIN: usize = 16;
/// Above this, sizes are powers of two.
const LARGEST_SMALL: usize = 512;
const LARGEST_BLOCK: usize = 32 << 10;
const SMALL_CLASSES: usize = LARGEST_SMALL / GRAIN;
const CLASSES: usize = SMALL_CLASSES + (LARGEST_BLOCK / LARGEST_SMALL).ilog2() as usize;

#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ARENA: Arena = Arena::new();

// SAFETY: the module has one thread.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
unsafe impl Sync for Arena {}

#[repr(C, align(16))]
struct Arena {
    region: UnsafeCell<MaybeUninit<[u8; REGION_SIZE]>>,
    used: Cell<usize>,
    /// The latest freed block of each size class, which holds the address of the one before.
    freed: [Cell<*mut u8>; CLASSES],
}

/// The size class of a block, and that class's size.
#[inline]
fn class_of(size: usize) -> (usize, usize) {
    if size <= LARGEST_SMALL {
        let class = size.saturating_sub(1) / GRAIN;
        return (class, (class + 1) * GRAIN);
    }
    let doublings = ((size - 1) / LARGEST_SMALL).ilog2() as usize;
    (SMALL_CLASSES + doublings, (2 * LARGEST_SMALL) << doublings)
}

impl Arena {
    const fn new() -> Self {
        Self {
            region: UnsafeCell::new(MaybeUninit::uninit()),
            used: Cell::new(0),
            freed: [const { Cell::new(ptr::null_mut()) }; CLASSES],
        }
    }

    #[inline]
    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.region.get().addr()) < REGION_SIZE
    }

    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let (class, size) = class_of(layout.size());
        let freed = self.freed.get(class).filter(|_| layout.align() <= GRAIN)?;
        let block = freed.get();
        if !block.is_null() {
            // SAFETY: `dealloc` has written an address there.
            freed.set(unsafe { block.cast::<*mut u8>().read() });
            return Some(block);
        }
        let start = self.used.get();
        self.used
            .set(Some(start + size).filter(|&end| end <= REGION_SIZE)?);
        Some(self.region.get().cast::<u8>().wrapping_add(start))
    }
}

// SAFETY: a block of the region is aligned, as large as its class, and either in use or in that
// class's list of freed blocks. Any other block is `System`'s from start to end.
unsafe impl GlobalAlloc for Arena {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        self.take(layout)
            .unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.freed.get(class_of(layout.size()).0) {
            // SAFETY: the block is no longer in use, and has room for an address.
            Some(freed) if self.holds(block) => unsafe {
                block.cast::<*mut u8>().write(freed.replace(block));
            },
            // SAFETY: it came from `System`.
            _ => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !self.holds(block) {
            // SAFETY: it came from `System`.
            return unsafe { System.realloc(block, layout, size) };
        }
        if class_of(size).0 == class_of(layout.size()).0 {
            return block;
        }
        // SAFETY: the caller promises that the new layout is valid. The two blocks are distinct,
        // and each has room for what is copied.
        unsafe {
            let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                ptr::copy_nonoverlapping(block, new, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            new
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_bytes_in_the_region_and_beyond_it() {
        let arena = Box::new(Arena::new());
        let mut random = fastrand::Rng::with_seed(1);
        let mut blocks: Vec<(*mut u8, Layout, u8)> = Vec::new();
        let mut places = [0, 0];
        for _ in 0..20_000 {
            let most = 1 << random.u32(1..=16);
            let size = random.usize(1..=most);
            // SAFETY: each block is used within its layout, and freed once.
            unsafe {
                let (block, layout) = if blocks.len() > random.usize(..400) {
                    let (block, layout, byte) = blocks.swap_remove(random.usize(..blocks.len()));
                    let holds_byte =
                        |block, size| std::slice::from_raw_parts(block, size) == vec![byte; size];
                    assert!(holds_byte(block, layout.size()));
                    if random.bool() {
                        arena.dealloc(block, layout);
                        continue;
                    }
                    let block = arena.realloc(block, layout, size);
                    assert!(holds_byte(block, size.min(layout.size())));
                    (
                        block,
                        Layout::from_size_align(size, layout.align()).unwrap(),
                    )
                } else {
                    let layout = Layout::from_size_align(size, 1 << random.u32(..=6)).unwrap();
                    (arena.alloc(layout), layout)
                };
                assert_eq!(block.addr() % layout.align(), 0);
                let byte = random.u8(..);
                block.write_bytes(byte, size);
                blocks.push((block, layout, byte));
                places[usize::from(arena.holds(block))] += 1;
            }
        }
        assert!(places.iter().all(|&count| count > 1000), "{places:?}");
    }
}
