//! Textures and surfaces, which have no wrappers.

use ptx_runtime::{kernel, ptx, thread};

const WIDTH: u32 = 16;
const HEIGHT: u32 = 8;

host! {
    fn texel(x: u32, y: u32) -> u32 {
        1000 + 100 * y + x
    }

    /// `each(x, y)` for every texel, row by row.
    fn grid<T>(each: impl Fn(u32, u32) -> T) -> Vec<T> {
        (0..WIDTH * HEIGHT).map(|index| each(index % WIDTH, index / WIDTH)).collect()
    }
}

#[inline(always)]
fn position() -> [i32; 2] {
    [(thread::thread_idx_x() % WIDTH) as i32, (thread::thread_idx_x() / WIDTH) as i32]
}

#[kernel]
pub unsafe fn read_texture(texture: u64, out: *mut [u32; 8]) {
    let [x, y] = position();
    let (centre, corner) = ([x as f32 + 0.5, y as f32 + 0.5], [x as f32 + 1.0, y as f32 + 1.0]);
    let (here, left, width, height, gathered): (_, _, _, _, [u32; 4]);
    unsafe {
        ptx! {
            tex.2d.v4.u32.s32 {here, _, _, _}, [texture, {x, y}];
            tex.2d.v4.u32.f32 {left, _, _, _}, [texture, centre], {-1, 0};
            tld4.r.2d.v4.u32.f32 gathered, [texture, corner];
            txq.width.b32 width, [texture];
            txq.height.b32 height, [texture];
        }
        let [a, b, c, d] = gathered;
        *out.add(thread::thread_idx_x() as usize) = [here, left, a, b, c, d, width, height];
    }
}

kernel_case! {
    read_texture gpu_only covers { "" => "tex.2d tld4.r txq.width" }
    |device| {
        let ([texture, _], out) = (device.image(WIDTH as usize, &grid(texel)), device.buffer(&grid(|_, _| [0; 8])));
        launch!(device, read_texture[1, WIDTH * HEIGHT](texture, out.ptr()));
        let expected = grid(|x, y| {
            let (left, right, below) = (x.saturating_sub(1), (x + 1).min(WIDTH - 1), (y + 1).min(HEIGHT - 1));
            let square = [(x, below), (right, below), (right, y), (x, y)].map(|(x, y)| texel(x, y));
            [texel(x, y), texel(left, y), square[0], square[1], square[2], square[3], WIDTH, HEIGHT]
        });
        assert_eq!(out.read(), expected);
    }
}

/// Gives each texel, the one past the end of its row, and the height. Then doubles the texel, and adds 5 to it.
#[kernel]
pub unsafe fn change_surface(surface: u64, out: *mut [u32; 3]) {
    let [x, y] = position();
    let (at, old, outside, height): (_, u32, _, _);
    at = [4 * x, y];
    unsafe {
        ptx! {
            suld.b.2d.b32.trap old, [surface, at];
            suld.b.2d.b32.zero outside, [surface, {const { 4 * WIDTH }, y}];
            suq.height.b32 height, [surface];
        }
        ptx! {
            sust.b.2d.b32.trap [surface, at], (2 * old);
            sured.b.add.2d.u32.trap [surface, at], 5;
        }
        *out.add(thread::thread_idx_x() as usize) = [old, outside, height];
    }
}

kernel_case! {
    change_surface gpu_only covers { "" => "suld.b sust.b sured.b suq.height" }
    |device| {
        let ([_, surface], out) = (device.image(WIDTH as usize, &grid(texel)), device.buffer(&grid(|_, _| [9; 3])));
        launch!(device, change_surface[1, WIDTH * HEIGHT](surface, out.ptr()));
        assert_eq!(out.read(), grid(|x, y| [texel(x, y), 0, HEIGHT]));
        launch!(device, change_surface[1, WIDTH * HEIGHT](surface, out.ptr()));
        assert_eq!(out.read(), grid(|x, y| [2 * texel(x, y) + 5, 0, HEIGHT]));
    }
}
