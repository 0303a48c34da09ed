//! A case for each form of `mma`, `wmma.mma` and `wgmma.mma_async` that the table has for sm_90a.
//!
//! Each has four blocks of four warps, and each block has inputs of another spread. What a form leaves open, such as
//! its swizzle, its transposes and its selector, is drawn by its name.

use std::fmt::Write;

use ptx_isa::{Form, Operand, Shape, Type};
use ptx_model_tests::random::Random;
use ptx_sim::Geometry;

use crate::samples::{SECTION, remembered, sections};
use crate::{Argument, Case};

/// Points each of `pa`, `pb`, `pc` and `pe` at the thread's own inputs, and `sa` and the like at its block's.
const START: &str = ".version 9.0\n.target sm_90a\n.address_size 64
.extern .shared .align 1024 .b8 tiles[];
.entry k(.param .u64 in_a, .param .u64 in_b, .param .u64 in_c, .param .u64 in_e, .param .u64 out) {
.reg .b32 t, block, row, tile, x<4>; .reg .b64 sa, sb, sc, se, pa, pb, pc, pe, pd, wide; .reg .pred p;
mov.u32 t, %tid.x; mov.u32 block, %ctaid.x; mad.lo.u32 row, block, 128, t; mov.u32 tile, tiles; ld.param.u64 pd, [out];
";

/// The forms of `mma`, `wmma` or `wgmma` that multiply.
pub fn forms(opcode: &str) -> Vec<Form> {
    let (target, newest) = ("sm_90a".parse().unwrap(), "9.0".parse().unwrap());
    let rows = ptx_isa::entries(opcode)
        .iter()
        .filter(|entry| opcode == "mma" || entry.names[0].contains(".mma"))
        .flat_map(|entry| entry.rows());
    let mut forms: Vec<Form> = rows.flat_map(|row| row.mnemonics().flat_map(|words| row.forms(&words))).collect();
    forms.retain(|form| form.targets.contains(target) && form.version <= newest && form.mnemonic.contains(".aligned"));
    forms
}

/// The name of a form's case.
pub fn name(form: &Form) -> String {
    let source = if form.operands[1].name == "a_desc" { "/shared" } else { "" };
    form.mnemonic.replace(".sync.aligned", "").replace(".mma_async", "") + source
}

/// The case of one of [`forms`].
pub fn case(form: &Form) -> Case {
    let (name, words) = (name(form), Vec::from_iter(form.mnemonic.split('.')));
    let types: Vec<&str> = words.iter().copied().filter(|word| Type::named(word).is_some()).collect();
    let [d, a, b, c] = match types[..] {
        [d, c] => [d, "f16", "f16", c],
        [d, a, b] => [d, a, b, d],
        _ => types.try_into().unwrap(),
    };
    let mut kernel = Kernel { text: START.into(), random: Random::named(&name), transposes: [false; 2] };
    for input in ["a", "b", "c", "e"] {
        kernel.add(format!("ld.param.u64 s{input}, [in_{input}]; mad.wide.u32 s{input}, block, {SECTION}, s{input};"));
        kernel.add(format!("mad.wide.u32 p{input}, t, 512, s{input};"));
    }
    let bytes = if words[0] == "wmma" {
        kernel.wmma(form, &words, [d, a, b, c])
    } else {
        kernel.mma(form, words[0] == "wgmma")
    };
    let nibbles: &[u8] = match a {
        "tf32" => &[4, 14],
        _ if words[..2] == ["mma", "sp"] => &[1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14],
        _ => &[4, 8, 9, 12, 13, 14],
    };
    let metadata = remembered(format!("{nibbles:?}"), |random| {
        (0..4 * SECTION).map(|_| random.pick(nibbles) << 4 | random.pick(nibbles)).collect()
    });
    let inputs = [sections("a", a), sections("b", b), sections("c", c), metadata].map(Argument::Input);
    Case {
        name,
        ptx: (kernel.text + "}").into(),
        kernel: "k".into(),
        geometry: Geometry {
            dynamic_shared: if words[0] == "wgmma" { 44 << 10 } else { 0 },
            ..Geometry::new([4, 1, 1], [128, 1, 1])
        },
        arguments: inputs.into_iter().chain([Argument::zeros(bytes)]).collect(),
    }
}

struct Kernel {
    text: String,
    random: Random,
    transposes: [bool; 2],
}

impl Kernel {
    fn add(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    /// Declares the registers of a vector, and gives its text, its length and their width.
    fn declare(&mut self, operand: &Operand) -> (String, usize, usize) {
        let Shape::Vector { slot, len, bare, .. } = &operand.shape else { unreachable!() };
        self.add(format!(".reg .b{} {}<{len}>;", slot.ty.bits, operand.name));
        let names = (0..*len).map(|index| format!("{}{index}", operand.name)).collect::<Vec<_>>().join(", ");
        (if *bare { names } else { format!("{{{names}}}") }, *len, slot.ty.bits as usize)
    }

    /// The payload of an `.f64` NaN is not modelled.
    fn clear_nans(&mut self, len: usize, bits: usize) {
        for index in (0..len).filter(|_| bits == 64) {
            self.add(format!("testp.notanumber.f64 p, d{index}; selp.b64 d{index}, -1, d{index}, p;"));
        }
    }

    /// It gives the bytes of the output.
    fn mma(&mut self, form: &Form, is_async: bool) -> usize {
        let has = |name| form.operands.iter().any(|operand| operand.name == name);
        self.transposes = ["trans_a", "trans_b"].map(|name| has(name) && self.random.below(2) == 1);
        let operands: Vec<String> = form.operands.iter().map(|operand| self.operand(operand, is_async)).collect();
        let instruction = format!("{} {};", form.mnemonic, operands.join(", "));
        if is_async {
            self.add("fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned;");
            self.add(instruction + "\nwgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
        } else {
            self.add(instruction);
        }
        let Shape::Vector { slot, len, .. } = &form.operands[0].shape else { unreachable!() };
        let (bits, size) = (slot.ty.bits as usize, slot.ty.bits as usize / 8);
        self.clear_nans(*len, bits);
        self.add(format!("mad.wide.u32 pd, row, {}, pd;", len * size));
        (0..*len).for_each(|index| self.add(format!("st.global.b{bits} [pd+{}], d{index};", index * size)));
        512 * len * size
    }

    fn operand(&mut self, operand: &Operand, is_async: bool) -> String {
        match (operand.name, &operand.shape) {
            ("d", _) if !is_async => self.declare(operand).0,
            (name, Shape::Vector { .. }) => {
                let (text, len, bits) = self.declare(operand);
                let from =
                    [("d", "c"), ("sp_meta", "e")].iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1);
                (0..len).for_each(|index| {
                    self.add(format!("ld.global.b{bits} {name}{index}, [p{from}+{}];", index * bits / 8))
                });
                text
            }
            ("a_desc", _) => self.descriptor("a", 0, 10 << 10),
            ("b_desc", _) => self.descriptor("b", 10 << 10, 34 << 10),
            ("trans_a", _) => u8::from(self.transposes[0]).to_string(),
            ("trans_b", _) => u8::from(self.transposes[1]).to_string(),
            ("scale_d", _) => self.random.below(8).min(1).to_string(),
            (_, Shape::Scalar(slot)) => {
                let legal: Vec<i128> = (-1..4).filter(|&value| slot.values.as_ref().unwrap().contains(value)).collect();
                self.random.pick(&legal).to_string()
            }
            _ => unreachable!(),
        }
    }

    /// Copies `bytes` of a matrix's inputs to shared memory at `start`, and describes a part of them.
    fn descriptor(&mut self, matrix: &str, start: u64, bytes: usize) -> String {
        self.add(format!(
            "{{ .reg .b32 at, to; shl.b32 at, t, 4;
            NEXT: mad.wide.u32 wide, at, 1, s{matrix}; ld.global.v4.b32 {{x0, x1, x2, x3}}, [wide];
            add.u32 to, tile, at; st.shared.v4.b32 [to+{start}], {{x0, x1, x2, x3}};
            add.u32 at, at, 2048; setp.lt.u32 p, at, {bytes}; @p bra NEXT; }}"
        ));
        let (mode, is_transposed) = (self.random.below(4) as usize, self.transposes[usize::from(matrix == "b")]);
        let span = [16, 128, 64, 32][mode];
        let [leading, stride] = if is_transposed && mode != 0 {
            [32 * span, 8 * span]
        } else {
            [8 * span, if is_transposed { 512 } else { 1024 }]
        };
        // A start may be advanced within its span, or by whole rows if the base offset says so.
        let within = if span == 128 && !is_transposed { 64 * u64::from(self.random.below(2)) } else { 0 };
        let rows = if span == 128 && self.random.below(4) == 0 { u64::from(self.random.below(8)) } else { 0 };
        let fields = (mode as u64) << 62
            | rows << 49
            | stride >> 4 << 32
            | leading >> 4 << 16
            | (start + 128 * rows + within) >> 4;
        let name = format!("{matrix}_desc");
        self.add(format!(".reg .b64 {name}; bfe.u32 x0, tile, 4, 14; mad.wide.u32 {name}, x0, 1, {fields:#x};"));
        name
    }

    /// Fragments are opaque, so this loads and stores whole matrices. It gives the bytes of the output.
    fn wmma(&mut self, form: &Form, words: &[&str], [d, a, b, c]: [&str; 4]) -> usize {
        let shape = words.iter().find(|word| word.starts_with('m') && word.contains('k')).unwrap();
        let mut layouts: Vec<&str> = words.iter().copied().filter(|word| matches!(*word, "row" | "col")).collect();
        layouts.extend([(); 2].map(|()| *self.random.pick(&["row", "col"])));
        let vectors: Vec<_> = form.operands.iter().map(|operand| self.declare(operand)).collect();
        self.add("shr.u32 x0, t, 5; shr.u32 x1, row, 5; mad.wide.u32 pd, x1, 8192, pd;");
        for (index, (matrix, ty)) in [("a", a), ("b", b), ("c", c)].into_iter().enumerate() {
            let stride = if Type::named(ty).unwrap().bits < 8 { ", 256" } else { *self.random.pick(&["", ", 64"]) };
            self.add(format!("mad.wide.u32 wide, x0, 8192, s{matrix};"));
            self.add(format!(
                "wmma.load.{matrix}.sync.aligned.{}.{shape}.global.{ty} {}, [wide]{stride};",
                layouts[index],
                vectors[index + 1].0
            ));
        }
        self.add(format!(
            "{} {};",
            form.mnemonic,
            vectors.iter().map(|vector| vector.0.as_str()).collect::<Vec<_>>().join(", ")
        ));
        self.clear_nans(vectors[0].1, vectors[0].2);
        self.add(format!("wmma.store.d.sync.aligned.{}.{shape}.{d} [pd], {}, 48;", layouts[3], vectors[0].0));
        16 * 8192
    }
}
