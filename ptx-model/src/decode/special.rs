//! The names of special registers.

use crate::ops::{Special, SpecialVector};

/// The special register `name`, if it has a model. `word` picks the component of a vector whose name has none.
pub fn special(name: &str, word: usize) -> Option<Special> {
    let (name, axis) = match name.split_once('.') {
        Some((name, axis)) => (name, ["x", "y", "z", "w"].iter().position(|&known| known == axis)?),
        None => (name, word),
    };
    let component = |vector| if axis < 3 { Special::Component(vector, axis) } else { Special::Fixed(0) };
    let mask = |below, own, above| Special::LaneMask { below, own, above };
    Some(match name {
        "%tid" => component(SpecialVector::Tid),
        "%ntid" => component(SpecialVector::Ntid),
        "%ctaid" => component(SpecialVector::Ctaid),
        "%nctaid" => component(SpecialVector::Nctaid),
        "%clusterid" => component(SpecialVector::Clusterid),
        "%nclusterid" => component(SpecialVector::Nclusterid),
        "%cluster_ctaid" => component(SpecialVector::ClusterCtaid),
        "%cluster_nctaid" => component(SpecialVector::ClusterNctaid),
        "%laneid" => Special::Lane,
        "%lanemask_eq" => mask(false, true, false),
        "%lanemask_lt" => mask(true, false, false),
        "%lanemask_le" => mask(true, true, false),
        "%lanemask_gt" => mask(false, false, true),
        "%lanemask_ge" => mask(false, true, true),
        "%warpid" => Special::Warp,
        "%nwarpid" => Special::Fixed(64),
        "%smid" | "%current_graph_exec" => Special::Fixed(0),
        "%nsmid" | "%gridid" => Special::Fixed(1),
        "%cluster_ctarank" => Special::ClusterRank,
        "%cluster_nctarank" => Special::ClusterBlocks,
        "%is_explicit_cluster" => Special::IsExplicitCluster,
        "%dynamic_smem_size" => Special::DynamicShared,
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => Special::Time(0),
        "%clock_hi" | "%globaltimer_hi" => Special::Time(32),
        _ => return None,
    })
}
