//! The arguments of a kernel, as the command line gives them.

use std::fs::{File, OpenOptions};
use std::io::Read;
use std::path::{Path, PathBuf};

use ptx_sim::{Device, Kernel};

use crate::shell::Result;

pub const HELP: &str = "\
An argument is one of:
  7u32, -1i64, 1.5f32, true  a scalar, as a Rust literal with its suffix
  in:FILE                    a pointer to a buffer with the file's bytes
  out:FILE:BYTES             a pointer to that many zero bytes, which are written to the file afterwards
  inout:FILE                 both";

#[derive(Clone)]
pub enum Argument {
    Scalar(Vec<u8>),
    /// With no size, it starts as the file's bytes.
    Buffer {
        file: PathBuf,
        size: Option<usize>,
        is_written: bool,
    },
}

impl Argument {
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let buffer = |file: &str, size, is_written| match file {
            "" => Err("the file's name is missing".into()),
            _ => Ok(Self::Buffer { file: file.into(), size, is_written }),
        };
        match text.split_once(':') {
            Some(("in", file)) => buffer(file, None, false),
            Some(("inout", file)) => buffer(file, None, true),
            Some(("out", rest)) => match rest.rsplit_once(':').map(|(file, size)| (file, size.parse())) {
                Some((file, Ok(size))) => buffer(file, Some(size), true),
                _ => Err("expected `out:FILE:BYTES`".into()),
            },
            _ => scalar(text.trim()).map(Self::Scalar),
        }
    }

    fn size(&self) -> usize {
        if let Self::Scalar(bytes) = self { bytes.len() } else { size_of::<u64>() }
    }
}

fn scalar(text: &str) -> std::result::Result<Vec<u8>, String> {
    use litrs::Literal;
    let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let unknown = || {
        "expected a literal with its suffix, such as `7u32`, or `in:FILE`, `out:FILE:BYTES` or `inout:FILE`".to_owned()
    };
    let (digits, suffix) = match Literal::parse(unsigned).map_err(|_| unknown())? {
        Literal::Bool(truth) if sign.is_empty() => return Ok(vec![truth.value().into()]),
        Literal::Integer(integer) => {
            (integer.value::<u128>().ok_or("it is too large")?.to_string(), integer.suffix().to_owned())
        }
        Literal::Float(float) => (float.number_part().replace('_', ""), float.suffix().to_owned()),
        _ => return Err(unknown()),
    };
    let (number, wrong) = (format!("{sign}{digits}"), || format!("it is no `{suffix}`"));
    macro_rules! bytes {
        ($($name:literal $ty:ty),*) => {
            match suffix.as_str() {
                "f32" => number.parse().ok().filter(|value: &f32| value.is_finite()).map(|value| value.to_le_bytes().into()),
                "f64" => number.parse().ok().filter(|value: &f64| value.is_finite()).map(|value| value.to_le_bytes().into()),
                $($name => number.parse().ok().map(|value: $ty| value.to_le_bytes().into()),)*
                _ => return Err(unknown()),
            }
        };
    }
    bytes!("u8" u8, "u16" u16, "u32" u32, "u64" u64, "u128" u128, "usize" u64, "i8" i8, "i16" i16, "i32" i32, "i64" i64, "i128" i128, "isize" i64)
        .ok_or_else(wrong)
}

/// A buffer that is written to a file after the launch.
pub struct Output<'a> {
    file: &'a Path,
    address: u64,
    size: usize,
}

impl Output<'_> {
    pub fn write(&self, device: &Device) -> Result {
        let mut bytes = vec![0; self.size];
        device.read(self.address, &mut bytes)?;
        std::fs::write(self.file, bytes)
            .map_err(|cause| format!("can't write `{}`: {cause}", self.file.display()).into())
    }
}

/// The most bytes in all the buffers of one run.
const MOST_BUFFERS: u64 = 4 << 30;

/// Allocates and fills the buffers, and gives the bytes of the kernel's parameters.
pub fn pass<'a>(device: &Device, kernel: &Kernel, arguments: &'a [Argument]) -> Result<(Vec<u8>, Vec<Output<'a>>)> {
    let (name, parameters) = (kernel.name(), kernel.parameters());
    if arguments.len() != parameters.len() {
        return Err(format!(
            "`{name}` has {} parameters, but {} arguments are given",
            parameters.len(),
            arguments.len()
        )
        .into());
    }
    let (mut bytes, mut outputs, mut room) = (vec![0; kernel.parameter_bytes()], Vec::new(), MOST_BUFFERS);
    for (index, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
        if argument.size() != parameter.size {
            let (given, wanted) = (argument.size(), parameter.size);
            return Err(format!(
                "argument {} has {given} bytes, but the parameter `{}` has {wanted}",
                index + 1,
                parameter.name
            )
            .into());
        }
        let value = match argument {
            Argument::Scalar(value) => value.clone(),
            Argument::Buffer { file, size, is_written } => {
                let contents = if size.is_some() { Vec::new() } else { read_at_most(file, room)? };
                let size = size.unwrap_or(contents.len());
                room = room
                    .checked_sub(size as u64)
                    .ok_or(format!("the buffers may have at most {} GiB in all", MOST_BUFFERS >> 30))?;
                let address = device.allocate(size)?;
                device.write(address, &contents)?;
                if *is_written {
                    check_writable(file, &outputs)?;
                    outputs.push(Output { file, address, size });
                }
                address.to_le_bytes().into()
            }
        };
        bytes[parameter.offset..][..parameter.size].copy_from_slice(&value);
    }
    Ok((bytes, outputs))
}

/// Finds out before the launch, and without touching the file, what would stop it from being written.
fn check_writable(file: &Path, others: &[Output]) -> Result {
    let absolute = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let is_special = file.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let opened = match file.try_exists() {
        Ok(true) if is_special => return Ok(()),
        Ok(true) => OpenOptions::new().write(true).open(file),
        Ok(false) => tempfile::tempfile_in(folder),
        Err(cause) => Err(cause),
    };
    opened.map_err(|cause| format!("can't write `{}`: {cause}", file.display()))?;
    match others.iter().any(|other| absolute(other.file) == absolute(file)) {
        true => Err(format!("two buffers would be written to `{}`", file.display()).into()),
        false => Ok(()),
    }
}

/// The bytes of a file, unless it has more than `most`.
pub fn read_at_most(path: &Path, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let size = File::open(path).and_then(|file| match file.metadata()?.len() {
        size if size > most => Ok(size),
        _ => file.take(most + 1).read_to_end(&mut bytes).map(|size| size as u64),
    });
    match size.map_err(|cause| format!("can't read `{}`: {cause}", path.display()))? {
        size if size > most => {
            Err(format!("`{}` is too large: there is room for at most {} MiB", path.display(), most >> 20).into())
        }
        _ => Ok(bytes),
    }
}
