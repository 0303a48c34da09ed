//! The measurements in `data/cycles.tsv`.

const TABLE: &str = include_str!("../../data/cycles.tsv");

/// What one instruction costs.
pub struct Cycles {
    pub card: &'static str,
    pub latency: &'static str,
    pub throughput: &'static str,
    pub sass: &'static str,
}

/// The cost of a mnemonic, spelled in the instruction table's order, if it has been measured.
pub fn measured(mnemonic: &str) -> Option<Cycles> {
    let card = TABLE.lines().find_map(|line| line.strip_prefix("# card: "))?;
    TABLE.lines().find_map(|line| match line.split('\t').collect::<Vec<_>>()[..] {
        [name, latency, throughput, sass] if name == mnemonic => Some(Cycles { card, latency, throughput, sass }),
        _ => None,
    })
}

#[test]
fn every_measurement_can_be_found() {
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        let words: Vec<&str> = line.split('\t').next().unwrap().split('.').collect();
        assert!(measured(&ptx_isa::lookup(&words).unwrap()[0].mnemonic).is_some(), "{line}");
    }
}
