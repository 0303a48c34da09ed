//! Runs a case on the model.

use std::cell::RefCell;

use ptx_isa::Space;
use ptx_model::{Block, Geometry};

use crate::case::Content;
use crate::inputs::ones;
use crate::{BLOCK, Case, Row, THREADS};

/// Leaves the thread's row in `r0`, and its place in the block in `r1`. Kernels start with the same lines.
pub(crate) const FIND_ROW: &str = "\
    mov.u32 r1, %tid.z
    mov.u32 r2, %ntid.y
    mov.u32 r0, %tid.y
    mad.lo.u32 r1, r1, r2, r0
    mov.u32 r2, %ntid.x
    mov.u32 r0, %tid.x
    mad.lo.u32 r1, r1, r2, r0
    mov.u32 r0, %ctaid.x
    mad.lo.u32 r0, r0, 256, r1";

/// A case, ready to run.
pub struct Model<'a> {
    case: &'a Case,
    block: Block,
}

impl<'a> Model<'a> {
    /// Decodes `case`.
    ///
    /// # Panics
    ///
    /// If it has no model.
    pub fn new(case: &'a Case) -> Self {
        let block = Block::new(case.lines.join("\n").leak(), case.registers.len());
        assert_eq!(block.unmodelled(), None, "`{}` has no model", case.name());
        Self { case, block }
    }

    /// The outputs of each row, end to end. If the case needs a launch, the rows must fill whole blocks.
    pub fn run(&self, rows: &[Row]) -> Vec<u128> {
        let width = self.case.outputs.len();
        let outputs = RefCell::new(vec![0; rows.len() * width]);
        let run_row = |index: usize| {
            let registers = self.run_row(&rows[index]);
            for (output, column) in outputs.borrow_mut()[index * width..].iter_mut().zip(&self.case.outputs) {
                *output = registers[column.register] & ones(column.bits);
            }
        };
        if self.case.needs_launch {
            static ROW: Block = Block::new(FIND_ROW, 3);
            let blocks = rows.len() / THREADS;
            ptx_model::launch(Geometry::new([blocks as u32, 1, 1], BLOCK), None, &|| {
                let mut index = [0];
                // SAFETY: it touches no memory.
                unsafe { ROW.run(&mut index) };
                run_row(index[0] as usize);
            });
        } else {
            (0..rows.len()).for_each(run_row);
        }
        outputs.into_inner()
    }

    fn run_row(&self, row: &[u128]) -> [u128; 24] {
        #[repr(align(16))]
        struct Aligned(u128);
        let (mut registers, mut memory) = ([0; 24], Aligned(0));
        for (column, &value) in self.case.inputs.iter().zip(row) {
            registers[column.register] = value;
            if column.content == Content::Cell {
                memory.0 = value;
            }
        }
        if let Some(cell) = self.case.cell {
            registers[cell.address] = match cell.space {
                Space::Shared => ptx_model::shared(0, 16, 16).into(),
                _ => (&raw mut memory.0).expose_provenance() as u128,
            };
        }
        // SAFETY: a case touches no memory but its cell.
        unsafe { self.block.run(&mut registers[..self.case.registers.len()]) };
        registers
    }
}
