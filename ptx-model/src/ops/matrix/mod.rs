//! Tensor cores: where a warp keeps the elements of a matrix, and how products are summed and rounded.

mod fragment;
mod fused;
mod mma;
mod product;

pub use fragment::{Fragment, Matrix, Squares};
pub use mma::{Mma, MmaLayout, Shape};
pub use product::{Element, Prepared, Product, Summation};
