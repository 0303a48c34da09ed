//! `CUlaunchConfig`.

use ptx_sim::Geometry;

use crate::out::array;
use crate::report;
use crate::state::handle::Handle;
use crate::status::Status;

const COOPERATIVE: u32 = 2;
const CLUSTER: u32 = 4;
/// The attributes that only permit or prefer something: caching, scheduling, priority, overlap and memory domains.
const HINTS: [u32; 10] = [0, 1, 3, 5, 6, 8, 9, 10, 11, 14];

#[repr(C)]
pub(super) struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
    stream: Handle,
    attributes: *const Attribute,
    attribute_count: u32,
}

#[repr(C)]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// How a kernel is to be launched.
pub(super) struct Request {
    pub geometry: Geometry,
    pub stream: Handle,
    pub is_cooperative: bool,
}

impl Request {
    pub fn new(grid: [u32; 3], block: [u32; 3], shared: u32, stream: Handle) -> Self {
        let geometry = Geometry { dynamic_shared: shared as usize, ..Geometry::new(grid, block) };
        Self { geometry, stream, is_cooperative: false }
    }
}

impl Config {
    /// # Safety
    ///
    /// It must have as many attributes as it says.
    pub unsafe fn request(&self) -> Status<Request> {
        let mut request = Request::new(self.grid, self.block, self.shared, self.stream);
        for Attribute { id, value, .. } in unsafe { array(self.attributes, self.attribute_count as usize) }? {
            match *id {
                COOPERATIVE => request.is_cooperative = value[0] != 0,
                CLUSTER => request.geometry.cluster = Some([value[0], value[1], value[2]]).filter(|&it| it != [0; 3]),
                _ if HINTS.contains(id) => {}
                _ => return Err(report::unsupported(format_args!("launch attribute {id}"))),
            }
        }
        Ok(request)
    }
}

/// The points in a box, or `usize::MAX` if they are more.
pub(super) fn volume(sizes: [u32; 3]) -> usize {
    sizes.into_iter().fold(1, |product, size| product.saturating_mul(size as usize))
}
