//! Runs a few lines of PTX as a kernel.

use ptx_sim::{Device, Fault, Geometry, Launch, LaunchError};

pub const HEADER: &str = ".version 8.0 .target sm_90a .address_size 64\n";
/// The words of the buffer that `out` points to.
pub const WORDS: usize = 256;

/// A kernel whose `body` has the registers `t`, `block`, `out` and `own`, which points to the word `t`, and others to spare.
#[derive(Clone, Copy)]
pub struct Snippet<'a> {
    /// What stands before the kernel.
    pub items: &'a str,
    pub body: &'a str,
    pub geometry: Geometry,
    pub checks: bool,
    pub seed: Option<u64>,
}

/// `body`, in two blocks of 64 threads, with no checks.
pub fn snippet(body: &str) -> Snippet<'_> {
    Snippet { items: "", body, geometry: Geometry::new([2, 1, 1], [64, 1, 1]), checks: false, seed: None }
}

impl Snippet<'_> {
    pub fn sized(self, blocks: u32, threads: u32) -> Self {
        Self { geometry: Geometry { grid: [blocks, 1, 1], block: [threads, 1, 1], ..self.geometry }, ..self }
    }

    pub fn text(&self) -> String {
        format!(
            "{HEADER}{}\n.entry k(.param .u64 in_out) {{ .reg .b32 t, block, x, y, r<8>; .reg .b64 out, own, a, b; .reg .pred p, q; \
            .shared .align 16 .b8 tile[256]; .shared .b64 bar; mov.u32 t, %tid.x; mov.u32 block, %ctaid.x; \
            ld.param.u64 out, [in_out]; mad.wide.u32 own, t, 4, out;\n{}\n}}",
            self.items, self.body
        )
    }

    /// The buffer, and what is printed.
    pub fn try_run(&self) -> Result<(Vec<u32>, String), LaunchError> {
        let (device, printed) = (Device::new(), std::sync::Mutex::new(Vec::new()));
        let kernel = device.load(&self.text()).unwrap().kernel("k").unwrap();
        let (out, mut bytes) = (device.allocate(4 * WORDS).unwrap(), [0; 4 * WORDS]);
        let (parameters, print) = (out.to_le_bytes(), |text: &[u8]| printed.lock().unwrap().extend(text));
        let (checks, seed, host_threads) = (self.checks, self.seed, 3.try_into().ok());
        kernel.launch(&Launch {
            checks,
            seed,
            host_threads,
            print: &print,
            ..Launch::new(self.geometry, &parameters)
        })?;
        device.read(out, &mut bytes).unwrap();
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        Ok((words, String::from_utf8(printed.into_inner().unwrap()).unwrap()))
    }

    #[track_caller]
    pub fn run(&self) -> Vec<u32> {
        self.try_run().unwrap_or_else(|error| panic!("{error}")).0
    }

    #[track_caller]
    pub fn fault(&self) -> Fault {
        match self.try_run() {
            Err(LaunchError::Fault(fault)) => fault,
            Err(error) => panic!("it should fault, but is refused: {error}"),
            Ok(_) => panic!("it should fault"),
        }
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}
