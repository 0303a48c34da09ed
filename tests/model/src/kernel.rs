//! Writes a case as a kernel, which has a thread for each row.
//!
//! Its parameters are two buffers, of inputs and of outputs. Each holds its columns one after another.

use std::fmt::Write;

use ptx_isa::{Space, Target};

use crate::case::Content;
use crate::model::FIND_ROW;
use crate::{Case, Column, Row, THREADS};

/// A module with a kernel for each case, named `case0` and so on.
pub fn module<'a>(cases: impl IntoIterator<Item = &'a Case>, target: Target) -> String {
    let header = format!(".version 9.0\n.target {target}\n.address_size 64\n");
    cases.into_iter().enumerate().fold(header, |module, (index, case)| module + &kernel(case, index))
}

fn kernel(case: &Case, index: usize) -> String {
    let mut body = String::new();
    macro_rules! line {
        ($($format:tt)*) => { _ = writeln!(body, "{};", format_args!($($format)*)) };
    }
    line!(".reg .b32 row<3>, rows, flag;\n.reg .b64 column, place");
    FIND_ROW.lines().for_each(|text| line!("{}", text.trim().replace(" r", " row")));
    line!("mov.u32 rows, %nctaid.x;\nmul.lo.u32 rows, rows, {THREADS}");
    for (register, &bits) in case.registers.iter().enumerate() {
        if bits == 1 { line!(".reg .pred r{register}") } else { line!(".reg .b{bits} r{register}") }
    }
    let step = |column| {
        format!("mad.wide.u32 place, row0, {0}, column;\nmad.wide.u32 column, rows, {0}, column", bytes(column))
    };

    line!("ld.param.u64 column, [inputs]");
    for column @ Column { register, bits, content, .. } in &case.inputs {
        line!("{}", step(column));
        match bits {
            1 => line!("ld.global.u8 flag, [place];\nsetp.ne.u32 r{register}, flag, 0"),
            _ => line!("ld.global.b{bits} r{register}, [place]"),
        }
        if let (Content::Cell, Some(cell)) = (content, case.cell) {
            let address = cell.address;
            match cell.space {
                Space::Shared => {
                    line!(".shared .align 16 .b8 cells[{}];\nmov.u64 r{address}, cells", 16 * THREADS);
                    line!("mad.wide.u32 r{address}, row1, 16, r{address}");
                }
                Space::Local => line!(".local .align 16 .b8 cell[16];\nmov.u64 r{address}, cell"),
                _ => line!("mov.u64 r{address}, place"),
            }
        }
    }
    for text in &case.lines {
        // A listing has no commas in its vectors.
        let operands = text.split(", ").map(|operand| match operand.split_once('{') {
            Some((before, vector)) => format!("{before}{{{}", vector.replace(' ', ", ")),
            None => operand.into(),
        });
        line!("{}", operands.collect::<Vec<_>>().join(", "));
    }
    line!("ld.param.u64 column, [outputs]");
    for column @ Column { register, bits, .. } in &case.outputs {
        line!("{}", step(column));
        match bits {
            1 => line!("selp.u32 flag, 1, 0, r{register};\nst.global.u8 [place], flag"),
            _ => line!("st.global.b{bits} [place], r{register}"),
        }
    }
    format!(".entry case{index}(.param .u64 inputs, .param .u64 outputs) {{\n{body}ret;\n}}\n")
}

fn bytes(column: &Column) -> usize {
    column.bits.div_ceil(8) as usize
}

/// The size of a buffer that holds `rows` rows of these columns.
pub fn buffer_size(columns: &[Column], rows: usize) -> usize {
    rows * columns.iter().map(bytes).sum::<usize>()
}

/// The buffer that holds `rows`.
pub fn pack(columns: &[Column], rows: &[Row]) -> Vec<u8> {
    let mut buffer = Vec::with_capacity(buffer_size(columns, rows.len()));
    for (index, column) in columns.iter().enumerate() {
        rows.iter().for_each(|row| buffer.extend_from_slice(&row[index].to_le_bytes()[..bytes(column)]));
    }
    buffer
}

/// The rows in a buffer, end to end.
pub fn unpack(columns: &[Column], mut buffer: &[u8]) -> Vec<u128> {
    let rows = buffer.len() / buffer_size(columns, 1);
    let mut values = vec![0; rows * columns.len()];
    for (index, column) in columns.iter().enumerate() {
        let own = buffer.split_off(..rows * bytes(column)).expect("the buffer holds whole rows");
        for (row, value) in own.chunks(bytes(column)).enumerate() {
            values[row * columns.len() + index] = value.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
        }
    }
    values
}
