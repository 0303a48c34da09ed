//! Matrices, and their layouts in the registers of a warp.

use crate::ops::bits::{Int, Lanes};

/// The bits of a matrix's elements, row by row.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// The length of a row.
    pub columns: usize,
    /// The elements.
    pub elements: Vec<u64>,
}

impl Matrix {
    /// The matrix with `element(row, column)` in each place.
    #[inline]
    pub fn from_fn(rows: usize, columns: usize, mut element: impl FnMut(usize, usize) -> u64) -> Self {
        let mut elements = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            for column in 0..columns {
                elements.push(element(row, column));
            }
        }
        Self { columns, elements }
    }

    /// One element.
    #[inline]
    pub fn at(&self, row: usize, column: usize) -> u64 {
        self.elements[row * self.columns + column]
    }

    /// Its rows as columns.
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.elements.len() / self.columns, |row, column| self.at(column, row))
    }
}

/// How a warp holds a matrix.
///
/// The matrix is cut into tiles of eight rows, which are counted down and then across. In each tile, four lanes share
/// a row, and each has a run of adjacent elements. A lane packs its runs into its registers, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment {
    /// The matrix's rows.
    pub rows: usize,
    /// Its columns.
    pub columns: usize,
    /// The width of an element.
    pub bits: usize,
    run: usize,
}

impl Fragment {
    /// A, whose rows run along k, or the transpose of B. A run fills a register.
    pub fn factor(rows: usize, columns: usize, bits: usize) -> Self {
        Self { rows, columns, bits, run: (32 / bits).max(1) }
    }

    /// C or D.
    pub fn accumulator(rows: usize, columns: usize, bits: usize) -> Self {
        Self { rows, columns, bits, run: 2 }
    }

    fn per_register(&self) -> usize {
        (32 / self.bits).max(1)
    }

    /// How many registers each lane needs.
    pub fn registers(&self) -> usize {
        self.rows * self.columns / 32 / self.per_register()
    }

    /// Calls `visit` with each element's register, lane and shift, and with its index in the matrix.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(usize, usize, usize, usize)) {
        let (per_register, tiles_down) = (self.per_register(), self.rows / 8);
        for index in 0..self.rows * self.columns / 32 {
            let tile = index / self.run;
            let corner = tile % tiles_down * 8 * self.columns + tile / tiles_down * 4 * self.run + index % self.run;
            let (register, shift) = (index / per_register, index % per_register * self.bits);
            for lane in 0..32 {
                visit(register, lane, shift, corner + lane / 4 * self.columns + lane % 4 * self.run);
            }
        }
    }

    /// The matrix that `registers` hold.
    pub fn gather(&self, registers: &[Lanes]) -> Matrix {
        let (mut elements, ty) = (vec![0; self.rows * self.columns], Int::unsigned(self.bits as u32));
        self.for_each(|register, lane, shift, index| elements[index] = ty.cut(registers[register][lane] >> shift));
        Matrix { columns: self.columns, elements }
    }

    /// The registers that hold `matrix`.
    pub fn scatter(&self, matrix: &Matrix) -> Vec<Lanes> {
        let mut registers = vec![[0; 32]; self.registers()];
        self.for_each(|register, lane, shift, index| registers[register][lane] |= matrix.elements[index] << shift);
        registers
    }
}

/// What `ldmatrix` and `stmatrix` move: squares of eight rows of 16 bytes, one in each register.
///
/// Each of the first lanes gives the address of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Squares {
    /// How many there are.
    pub count: usize,
    /// `.trans`.
    pub transposed: bool,
}

impl Squares {
    /// `movmatrix`: the register that holds the transpose of a square.
    pub fn transpose(register: &Lanes) -> Lanes {
        std::array::from_fn(|lane| {
            let half = |row: usize| register[row * 4 + lane / 8] >> (lane / 4 % 2 * 16) & 0xffff;
            half(lane % 4 * 2) | half(lane % 4 * 2 + 1) << 16
        })
    }

    /// The register for a square whose words lie in memory in the order of `words`, or the other way round.
    pub fn arrange(self, words: Lanes) -> Lanes {
        if self.transposed { Self::transpose(&words) } else { words }
    }
}
