//! The baseline. It runs in a Python process, where PyTorch sets up cuDNN's graph as it does for everyone.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context as _, Result};
use ptx_bench_attention::{Mask, Problem};
use ptx_runtime::bf16;

const NEEDS: &str = "the baseline needs a `python3` that has PyTorch with cuDNN";

pub struct Cudnn(Child);

impl Cudnn {
    pub fn start() -> Result<Self> {
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("cudnn.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(Self(python.spawn().context(NEEDS)?))
    }

    /// Hands over Q, K and V, and gives the result. The scale is PyTorch's default.
    pub fn load(&mut self, problem: Problem, size: usize, inputs: &[Vec<bf16>; 3]) -> Result<Vec<bf16>> {
        let Problem { heads, length, mask, .. } = problem;
        let command = format!("load {heads} {length} {size} {}\n", u8::from(mask == Mask::Causal));
        let mut result = vec![bf16::ZERO; inputs[0].len()];
        let request = [command.as_bytes(), bytemuck::cast_slice(&inputs.concat())].concat();
        self.ask(&request, bytemuck::cast_slice_mut(&mut result))?;
        Ok(result)
    }

    /// As [`Gpu::seconds`](crate::gpu::Gpu::seconds), on what was loaded last.
    pub fn seconds(&mut self, launches: usize) -> Result<f64> {
        let mut answer = [0; 8];
        self.ask(format!("time {launches}\n").as_bytes(), &mut answer)?;
        Ok(f64::from_ne_bytes(answer))
    }

    fn ask(&mut self, request: &[u8], answer: &mut [u8]) -> Result<()> {
        self.0.stdin.as_mut().expect("it is piped").write_all(request).context(NEEDS)?;
        self.0.stdout.as_mut().expect("it is piped").read_exact(answer).context(NEEDS)
    }
}

impl Drop for Cudnn {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.0.wait();
    }
}
