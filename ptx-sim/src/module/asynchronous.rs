//! Decodes the instructions that only the simulator runs.

use ptx_isa::Version;
use ptx_model::decode::{self, Access, Operation, Scope, Space, Statement};
use ptx_model::ops::Update;
use ptx_model::ops::matrix::{Fragment, Shape};

use crate::program::{Asynchronous, Bulk, Destination, Field, Mbarrier, TensorCopy, Wgmma, WmmaTransfer};

/// What a statement that is no [`Operation`] does, if it has a model.
pub(super) fn decode(statement: &Statement) -> Option<Asynchronous> {
    debug_assert!(Operation::of(statement).is_none());
    let mnemonic = &statement.mnemonic;
    let is_hoppers = "sm_90a".parse().is_ok_and(|target| statement.form.targets.contains(target));
    // Of what came later, these two only spell out a default.
    let is_known = statement.form.version <= Version::new(9, 0)
        || mnemonic.has("layout::v0")
        || mnemonic.has("phase_type::primary");
    if !(is_hoppers && is_known) {
        return None;
    }
    let space = Space::of(mnemonic);
    Some(match mnemonic.words[..] {
        ["mbarrier", name, ..] => Asynchronous::Mbarrier(space, mbarrier(statement, name)?),
        ["barrier", "cluster", "arrive", ..] => Asynchronous::ClusterArrive { releases: !mnemonic.has("relaxed") },
        ["barrier", "cluster", "wait", ..] => Asynchronous::ClusterWait,
        ["cp", "async", "commit_group"] => Asynchronous::CommitCopies,
        ["cp", "async", "wait_group" | "wait_all"] => Asynchronous::WaitForCopies,
        ["cp", "async", "mbarrier", ..] => {
            Asynchronous::ArriveAfterCopies { space, increments: !mnemonic.has("noinc") }
        }
        ["cp", "async", "ca" | "cg", ..] => {
            Asynchronous::Copy { source_size: statement.input("src_size"), ignore: statement.input("ignore") }
        }
        ["cp", "async", "bulk", "commit_group"] => Asynchronous::CommitBulk,
        ["cp", "async", "bulk", "wait_group", ..] => Asynchronous::WaitForBulk { only_reads: mnemonic.has("read") },
        ["cp", ..] if mnemonic.has("tensor") => Asynchronous::Tensor(TensorCopy {
            destination: destination(statement, space),
            shared: statement.input("dst").or(statement.input("src"))?,
            map: statement.input("map")?,
            dimensions: statement.inputs.iter().filter(|slot| slot.name == "at").count(),
            im2col: mnemonic.has("im2col") || mnemonic.has("im2col_no_offs"),
            offsets: statement.input("offsets"),
            reduction: mnemonic.reduction(),
        }),
        ["cp", kind, ..] => Asynchronous::Bulk(Bulk {
            destination: destination(statement, space),
            source: if space.is_shared() && mnemonic.has("global") { Space::Global } else { Space::Shared },
            update: if kind == "reduce" {
                Some((keeping_subnormals(decode::update(mnemonic)?), Access::of(mnemonic)?.size))
            } else {
                None
            },
        }),
        ["st", "async", ..] => Asynchronous::Remote(Access::of(mnemonic)?, None),
        ["red", "async", ..] => Asynchronous::Remote(Access::of(mnemonic)?, Some(decode::update(mnemonic)?)),
        ["tensormap", "replace", _, name, ..] => Asynchronous::ReplaceField(space, field(name)?),
        ["tensormap", "cp_fenceproxy", ..] => Asynchronous::CopyMap,
        ["wgmma", "fence", ..] => Asynchronous::FenceWgmma,
        ["wgmma", "commit_group", ..] => Asynchronous::CommitWgmma,
        ["wgmma", "wait_group", ..] => Asynchronous::WaitForWgmma,
        ["wgmma", "mma_async", ..] => Asynchronous::Wgmma(Wgmma {
            shape: decode::shape(mnemonic)?,
            product: decode::product(mnemonic)?,
            a_in_registers: statement.input("a").is_some(),
            sparse: statement.input("sp_meta"),
            scale_d: statement.input("scale_d")?,
            scales: ["scale_a", "scale_b"].map(|name| statement.input(name)),
            transposes: ["trans_a", "trans_b"].map(|name| statement.input(name)),
        }),
        ["wmma", "load" | "store", matrix, ..] => {
            let (Shape { m, n, k }, bits) = (decode::shape(mnemonic)?, mnemonic.types.first()?.bits as usize);
            let fragment = match matrix {
                "a" => Fragment::factor(m, k, bits),
                "b" => Fragment::factor(n, k, bits),
                _ => Fragment::accumulator(m, n, bits),
            };
            let by_rows = mnemonic.has("row") != (matrix == "b");
            Asynchronous::Wmma(WmmaTransfer { space, fragment, by_rows, stride: statement.input("stride") })
        }
        _ => return None,
    })
}

/// The manual says that a bulk reduction of `.f32` flushes them, as `red` does, but the hardware doesn't.
fn keeping_subnormals(mut update: Update) -> Update {
    if let Update::Float(arithmetic) = &mut update {
        arithmetic.modifiers.ftz = false;
    }
    update
}

fn destination(statement: &Statement, space: Space) -> Destination {
    match statement.input("mbar") {
        Some(mbarrier) => Destination::Shared { space, mbarrier, blocks: statement.input("blocks") },
        None => Destination::Global,
    }
}

fn mbarrier(statement: &Statement, name: &str) -> Option<Mbarrier> {
    let mnemonic = &statement.mnemonic;
    let scope = (!mnemonic.has("relaxed")).then(|| Scope::of(mnemonic).unwrap_or(Scope::Block));
    Some(match name {
        "init" => Mbarrier::Init,
        "inval" => Mbarrier::Invalidate,
        "expect_tx" => Mbarrier::ExpectBytes,
        "complete_tx" => Mbarrier::CompleteBytes,
        "arrive" | "arrive_drop" => Mbarrier::Arrive {
            drops: name == "arrive_drop",
            count: statement.input("count"),
            bytes: statement.input("bytes"),
            scope,
        },
        "test_wait" | "try_wait" if statement.outputs.len() == 1 => {
            Mbarrier::Test { by_parity: mnemonic.has("parity"), scope }
        }
        "pending_count" => Mbarrier::PendingCount,
        _ => return None,
    })
}

fn field(name: &str) -> Option<Field> {
    Some(match name {
        "global_address" => Field::Address,
        "rank" => Field::Rank,
        "box_dim" => Field::BoxSize,
        "global_dim" => Field::Size,
        "global_stride" => Field::Stride,
        "element_stride" => Field::ElementStride,
        "elemtype" => Field::ElementType,
        "interleave_layout" => Field::Interleave,
        "swizzle_mode" => Field::Swizzle,
        "fill_mode" => Field::Fill,
        _ => return None,
    })
}
