use ptx_runtime::{SharedPtr, dynamic_shared, kernel, shared};

#[repr(align(1024))]
struct Page;

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Line(#[allow(dead_code, reason = "it gives the size")] u8);

fn tile<T>() -> SharedPtr<T> {
    shared!(T)
}

#[inline(never)]
fn tile_again() -> u32 {
    tile::<u32>().addr()
}

#[kernel]
pub unsafe fn shared_addresses(statics: *mut [u32; 7], dynamic: *mut [u32; 2]) {
    unsafe {
        let same_size = [tile::<f32>().addr(), tile::<[u8; 32]>().addr(), tile::<Line>().addr()];
        let [a, b, c] = same_size;
        *statics = [tile::<u32>().addr(), a, b, c, tile::<()>().addr(), tile::<u8>().addr(), tile_again()];
        *dynamic = [dynamic_shared::<u8>().addr(), dynamic_shared::<Page>().addr()];
    }
}

/// Checks what [`shared_addresses`] gave, on either machine.
pub fn check_addresses(statics: [u32; 7], dynamic: [u32; 2]) {
    let distinct = |index: usize| statics[..index].iter().all(|other| *other != statics[index]);
    assert!((0..6).all(distinct) && statics[6] == statics[0] && statics[3].is_multiple_of(32), "{statics:?}");
    assert!(dynamic[0] == dynamic[1] && dynamic[1].is_multiple_of(1024), "{dynamic:?}");
}
