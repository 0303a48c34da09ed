//! Special registers.

use crate::geometry::{Geometry, position, volume};

/// The special registers that have an x, a y and a z. Each is named after its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SpecialVector {
    Tid,
    Ntid,
    Ctaid,
    Nctaid,
    Clusterid,
    Nclusterid,
    ClusterCtaid,
    ClusterNctaid,
}

/// A special register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Special {
    /// One of x, y and z, by its index.
    Component(SpecialVector, usize),
    Lane,
    /// The lanes that are below the thread's own, that are its own, and that are above it.
    LaneMask {
        below: bool,
        own: bool,
        above: bool,
    },
    Warp,
    ClusterRank,
    ClusterBlocks,
    IsExplicitCluster,
    DynamicShared,
    /// A clock, shifted right by this many bits.
    Time(u32),
    /// One that is the same in every launch.
    Fixed(u32),
}

impl Special {
    /// Whether the lanes of a warp may read different values.
    pub fn varies_by_lane(self) -> bool {
        matches!(self, Self::Component(SpecialVector::Tid, _) | Self::Lane | Self::LaneMask { .. })
    }

    /// Whether threads that have the same place in their clusters may read different values.
    pub fn varies_by_cluster(self) -> bool {
        matches!(self, Self::Component(SpecialVector::Ctaid | SpecialVector::Clusterid, _) | Self::Time(_))
    }

    /// Its value in the thread that has place `rank` in the block `block`.
    ///
    /// Time passes only when it is read, so that runs repeat and timed waits end soon.
    #[inline]
    pub fn read(self, geometry: &Geometry, block: [u32; 3], rank: usize, clock: &mut u64) -> u64 {
        let cluster = geometry.cluster_size();
        let own_lane = 1_u32 << (rank % 32);
        u64::from(match self {
            Self::Component(vector, axis) => match vector {
                SpecialVector::Tid => position(rank as u64, geometry.block)[axis],
                SpecialVector::Ntid => geometry.block[axis],
                SpecialVector::Ctaid => block[axis],
                SpecialVector::Nctaid => geometry.grid[axis],
                SpecialVector::Clusterid => block[axis] / cluster[axis],
                SpecialVector::Nclusterid => geometry.grid[axis] / cluster[axis],
                SpecialVector::ClusterCtaid => block[axis] % cluster[axis],
                SpecialVector::ClusterNctaid => cluster[axis],
            },
            Self::Lane => rank as u32 % 32,
            Self::LaneMask { below, own, above } => {
                let lower = own_lane - 1;
                (u32::from(below) * lower) | (u32::from(own) * own_lane) | (u32::from(above) * !(lower | own_lane))
            }
            Self::Warp => rank as u32 / 32,
            Self::ClusterRank => (0..3).rev().fold(0, |rank, axis| rank * cluster[axis] + block[axis] % cluster[axis]),
            Self::ClusterBlocks => volume(cluster) as u32,
            Self::IsExplicitCluster => geometry.cluster.is_some().into(),
            Self::DynamicShared => geometry.dynamic_shared as u32,
            Self::Time(shift) => {
                *clock += 1000;
                return *clock >> shift;
            }
            Self::Fixed(value) => value,
        })
    }
}
