//! One launch, for either machine.

use std::sync::Arc;

use anyhow::{Context, Result};
use ptx_model_tests::random::Random;
use ptx_sim::{Device, Geometry, Launch, TensorMap};

/// What a kernel is given. Each becomes one parameter.
#[derive(Clone)]
pub enum Argument {
    /// A 32-bit scalar.
    Word(u32),
    /// A buffer with these bytes.
    Input(Arc<[u8]>),
    /// The same, and they are the case's result afterwards.
    Output(Arc<[u8]>),
    /// A buffer of tensor maps. The `address` of each is the index of the argument that is its tensor.
    Maps(Vec<TensorMap>),
}

impl Argument {
    /// An output that starts as zeros.
    pub fn zeros(bytes: usize) -> Self {
        Self::Output(vec![0; bytes].into())
    }
}

/// One launch.
pub struct Case {
    /// What its recording is found by.
    pub name: String,
    /// Its module.
    pub ptx: Arc<str>,
    /// Its entry there.
    pub kernel: String,
    /// Its sizes.
    pub geometry: Geometry,
    /// Those beyond the kernel's parameters are only allocated.
    pub arguments: Vec<Argument>,
}

/// A GPU or the simulator. Its memory is freed when it is dropped.
pub trait Machine {
    /// The address of a copy of `bytes`.
    fn upload(&mut self, bytes: &[u8]) -> Result<u64>;
    /// Copies from the machine.
    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()>;
    /// The bytes of a tensor map.
    fn encode(&self, map: &TensorMap) -> Result<[u8; 128]>;
    /// Runs the case's kernel to its end, with each argument in a word.
    fn launch(&self, case: &Case, arguments: &[u64]) -> Result<()>;
}

impl Case {
    /// The bytes of its outputs, end to end.
    pub fn run(&self, machine: &mut impl Machine) -> Result<Vec<u8>> {
        let mut words = Vec::new();
        for argument in &self.arguments {
            words.push(match argument {
                Argument::Word(word) => (*word).into(),
                Argument::Input(bytes) | Argument::Output(bytes) => machine.upload(bytes)?,
                Argument::Maps(_) => 0,
            });
        }
        for (index, argument) in self.arguments.iter().enumerate() {
            if let Argument::Maps(maps) = argument {
                let encode = |map: &TensorMap| {
                    machine.encode(&TensorMap { address: words[map.address as usize], ..map.clone() })
                };
                let encoded = maps.iter().map(encode).collect::<Result<Vec<_>>>()?;
                words[index] = machine.upload(encoded.as_flattened())?;
            }
        }
        machine.launch(self, &words)?;
        let mut result = Vec::new();
        for (argument, &address) in self.arguments.iter().zip(&words) {
            if let Argument::Output(bytes) = argument {
                let start = result.len();
                result.resize(start + bytes.len(), 0);
                machine.download(address, &mut result[start..])?;
            }
        }
        Ok(result)
    }
}

/// What is recorded of a result.
pub fn digest(bytes: &[u8]) -> String {
    let word = |chunk: &[u8]| chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    format!("{:08x}", bytes.chunks(8).fold(Random::named(""), |digest, chunk| digest.absorb(word(chunk))).next() >> 32)
}

/// The simulator, with some options of a [`Launch`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct Simulator {
    pub device: Device,
    pub skips_checks: bool,
    pub seed: Option<u64>,
    pub host_threads: Option<std::num::NonZero<usize>>,
}

impl Machine for Simulator {
    fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let address = self.device.allocate(bytes.len())?;
        Ok(self.device.write(address, bytes).map(|()| address)?)
    }

    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        Ok(self.device.read(address, bytes)?)
    }

    fn encode(&self, map: &TensorMap) -> Result<[u8; 128]> {
        map.encode().map_err(anyhow::Error::msg)
    }

    fn launch(&self, case: &Case, arguments: &[u64]) -> Result<()> {
        let kernel = self.device.load(&case.ptx)?.kernel(&case.kernel).context("there is no such kernel")?;
        let mut bytes = vec![0; kernel.parameter_bytes()];
        for (parameter, word) in kernel.parameters().iter().zip(arguments) {
            bytes[parameter.offset..][..parameter.size].copy_from_slice(&word.to_le_bytes()[..parameter.size]);
        }
        Ok(kernel.launch(&Launch {
            checks: !self.skips_checks,
            seed: self.seed,
            host_threads: self.host_threads,
            ..Launch::new(case.geometry, &bytes)
        })?)
    }
}
