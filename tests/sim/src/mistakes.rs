//! Each kind of mistake that the checks find, as a wrong kernel and its right twin.
//!
//! The files in `mistakes/` have a paragraph for each. Its heading gives a name, the blocks and their threads, and a
//! part of the report. As in a diff, a line after `-` is only in the wrong kernel, and one after `+` only in the right
//! one. The report must name the lines that have `>`, and no others. `until` repeats a line until it sets `q`.

use ptx_sim::Geometry;

use crate::{Argument, Case};

const FILES: [&str; 5] = [
    include_str!("../mistakes/races.txt"),
    include_str!("../mistakes/engines.txt"),
    include_str!("../mistakes/mbarriers.txt"),
    include_str!("../mistakes/threads.txt"),
    include_str!("../mistakes/bounds.txt"),
];

/// `own` and `mine` are the thread's words of `out` and of `tile`, and `matrix` describes `tile` to a `wgmma`.
const START: &str = ".version 8.0
.target sm_90a
.address_size 64
.extern .func (.param .b64 p) malloc(.param .b64 n); .extern .func free(.param .b64 p);
.entry k(.param .u64 in_out, .param .u64 in_data, .param .u32 in_tick) CLUSTER {
.reg .b32 t, block, tick, mine, x, y, r<8>; .reg .b64 out, data, own, matrix, a, b; .reg .pred first, p, q;
.shared .align 1024 .b8 tile[4096]; .shared .b64 bar;
ld.param.u64 out, [in_out]; ld.param.u64 data, [in_data]; ld.param.u32 tick, [in_tick];
mov.u32 t, %tid.x; mov.u32 block, %ctaid.x; setp.eq.u32 first, t, 0; mad.lo.u32 x, block, 256, t; mad.wide.u32 own, x, 4, out;
mov.u32 y, tile; mad.lo.u32 mine, t, 4, y; bfe.u32 y, y, 4, 14; cvt.u64.u32 matrix, y;";
/// ptxas would drop a load whose result goes nowhere.
const END: &str = "st.u32 [own], x; }";

/// One paragraph.
pub struct Mistake {
    /// What is wrong, in a few words.
    pub name: &'static str,
    /// A part of the report.
    pub report: &'static str,
    geometry: Geometry,
    body: &'static str,
}

/// All of them.
pub fn all() -> Vec<Mistake> {
    let paragraphs = FILES.iter().flat_map(|file| file.split("\n\n"));
    paragraphs.map(|text| Mistake::parse(text).unwrap_or_else(|| panic!("this has no heading:\n{text}"))).collect()
}

impl Mistake {
    fn parse(text: &'static str) -> Option<Self> {
        let (heading, body) = text.strip_prefix("# ")?.split_once('\n')?;
        let (name, rest) = heading.split_once(", ")?;
        let (sizes, report) = rest.split_once(": ")?;
        let (blocks, threads) = sizes.trim_start_matches("cluster of ").split_once(" x ")?;
        let geometry = Geometry::new([blocks.parse().ok()?, 1, 1], [threads.parse().ok()?, 1, 1]);
        let cluster = sizes.starts_with("cluster").then_some(geometry.grid);
        Some(Self { name, report, geometry: Geometry { cluster, ..geometry }, body })
    }

    /// The lines of one twin, each with its signs.
    fn lines(&self, is_wrong: bool) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.body.lines().filter_map(|line| line.split_once(' '));
        lines.filter(move |(signs, _)| !signs.contains(if is_wrong { '+' } else { '-' }))
    }

    /// The lines of the wrong kernel's PTX that the report must name.
    pub fn blamed_lines(&self) -> Vec<u32> {
        let numbered = (START.lines().count() as u32 + 1..).zip(self.lines(true));
        numbered.filter(|(_, (signs, _))| signs.contains('>')).map(|(number, _)| number).collect()
    }

    /// The launch of one twin. If it `gives_up`, each `until` ends after a while, so that it can't hang a GPU.
    pub fn case(&self, is_wrong: bool, gives_up: bool) -> Case {
        let cluster =
            self.geometry.cluster.map_or(String::new(), |[blocks, ..]| format!(".reqnctapercluster {blocks}"));
        let line = |(_, text): (_, &str)| match text.trim().strip_prefix("until ") {
            Some(look) => format!(
                "{{ .reg .b32 n; mov.u32 n, 0; W: {look} add.u32 n, n, tick; setp.gt.or.u32 q, n, 5000, q; @!q bra W; }}\n"
            ),
            None => format!("{text}\n"),
        };
        let body: String = self.lines(is_wrong).map(line).collect();
        Case {
            name: self.name.into(),
            ptx: format!("{}\n{body}{END}", START.replace("CLUSTER", &cluster)).into(),
            kernel: "k".into(),
            geometry: self.geometry,
            arguments: vec![Argument::zeros(4096), Argument::zeros(4096), Argument::Word(gives_up.into())],
        }
    }
}
