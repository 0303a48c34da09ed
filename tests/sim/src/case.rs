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
    /// One such map, by value.
    Map(TensorMap),
    /// A struct of 32-bit fields.
    Words(Vec<u32>),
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
    /// Runs the case's kernel to its end, with the bytes of each argument.
    fn launch(&self, case: &Case, arguments: &[Vec<u8>]) -> Result<()>;
}

impl Case {
    /// The bytes of its outputs, end to end.
    pub fn run(&self, machine: &mut impl Machine) -> Result<Vec<u8>> {
        let mut upload = |argument: &Argument| match argument {
            Argument::Input(bytes) | Argument::Output(bytes) => machine.upload(bytes),
            _ => Ok(0),
        };
        let addresses = self.arguments.iter().map(&mut upload).collect::<Result<Vec<_>>>()?;
        let placed = |map: &TensorMap| TensorMap { address: addresses[map.address as usize], ..map.clone() };
        let mut values = Vec::new();
        for (argument, address) in self.arguments.iter().zip(&addresses) {
            values.push(match argument {
                Argument::Word(word) => u64::from(*word).to_le_bytes().into(),
                Argument::Words(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
                Argument::Input(_) | Argument::Output(_) => address.to_le_bytes().into(),
                Argument::Map(map) => machine.encode(&placed(map))?.into(),
                Argument::Maps(maps) => {
                    let encoded = maps.iter().map(|map| machine.encode(&placed(map))).collect::<Result<Vec<_>>>()?;
                    machine.upload(encoded.as_flattened())?.to_le_bytes().into()
                }
            });
        }
        machine.launch(self, &values)?;
        let mut result = Vec::new();
        for (argument, &address) in self.arguments.iter().zip(&addresses) {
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

    fn launch(&self, case: &Case, arguments: &[Vec<u8>]) -> Result<()> {
        let kernel = self.device.load(&case.ptx)?.kernel(&case.kernel).context("there is no such kernel")?;
        let mut bytes = vec![0; kernel.parameter_bytes()];
        for (parameter, value) in kernel.parameters().iter().zip(arguments) {
            bytes[parameter.offset..][..parameter.size].copy_from_slice(&value[..parameter.size]);
        }
        Ok(kernel.launch(&Launch {
            checks: !self.skips_checks,
            seed: self.seed,
            host_threads: self.host_threads,
            ..Launch::new(case.geometry, &bytes)
        })?)
    }
}
