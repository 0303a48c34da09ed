//! A warp's accesses are made and checked together. These tests draw where each thread goes, and work out the outcome
//! one thread at a time.

use std::ops::Range;

use fastrand::Rng;
use ptx_sim::FaultKind;

use crate::support::{Snippet, WORDS, snippet};

const THREADS: usize = 64;
const BYTES: usize = 4 * WORDS;

/// The offset that each thread accesses, unless it is left out.
struct Pattern {
    size: usize,
    offsets: Vec<Option<usize>>,
}

impl Pattern {
    /// Rows that rise, fall or stand still, and that follow or repeat each other, with gaps in the threads.
    fn draw(random: &mut Rng, size: usize) -> Self {
        let (mut pick, elements) = (|options: &[usize]| options[random.usize(..options.len())], BYTES / size);
        let (width, step) = (pick(&[1, 3, 8, 16, 32, 64]), pick(&[0, 1, 1, 1, 2, elements - 1]));
        let (pitch, odds) = (pick(&[0, 1, width, width, 37]), pick(&[1, 1, 2, 8]));
        let (first, start) = (random.usize(..elements), if random.bool() { 0 } else { random.usize(..THREADS) });
        let threads = start..if random.bool() { THREADS } else { random.usize(start..THREADS) + 1 };
        let offset = |thread: usize| {
            let element = first + thread / width * pitch + thread % width * step;
            (threads.contains(&thread) && random.usize(..odds) == 0).then_some(element % elements * size)
        };
        Self { size, offsets: (0..THREADS).map(offset).collect() }
    }

    fn accesses(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        (0..THREADS).filter_map(|thread| self.offsets[thread].map(|offset| (thread, offset..offset + self.size)))
    }

    /// Whether some byte is accessed by one thread here, and by another there.
    fn collides_with(&self, other: &Self) -> bool {
        self.accesses().any(|(thread, ours)| {
            other
                .accesses()
                .any(|(rival, theirs)| thread != rival && ours.start < theirs.end && theirs.start < ours.end)
        })
    }

    /// A table of the offsets.
    fn table(&self, name: &str) -> String {
        let entries = Vec::from_iter(self.offsets.iter().map(|offset| offset.map_or(-1, |it| it as i64).to_string()));
        format!(".const .s64 {name}[] = {{{}}};", entries.join(", "))
    }
}

/// Leaves in `a` the thread's address from `base` on, and in `p` whether it has one.
fn address(table: &str, base: &str) -> String {
    format!(
        "mov.u64 a, {table}; mad.wide.u32 a, t, 8, a; ld.const.s64 a, [a]; setp.ge.s64 p, a, 0; add.s64 a, a, {base};"
    )
}

/// Each byte of `b` becomes the thread's index plus `number`.
fn mark(number: usize) -> String {
    format!("cvt.u64.u32 b, t; add.u64 b, b, {number}; mul.lo.u64 b, b, 0x0101010101010101;")
}

fn store(size: usize) -> String {
    if size == 16 { "@p st.v2.u64 [a], {b, b};".into() } else { format!("@p st.u{} [a], b;", 8 * size) }
}

#[test]
fn each_thread_loads_its_own_bytes() {
    let mut random = Rng::with_seed(1);
    let data = Vec::from_iter((0..BYTES).map(|_| random.u8(..)));
    for _ in 0..200 {
        let (size, len, is_signed) = (1 << random.usize(..4), random.usize(1..=2), random.bool());
        let pattern = Pattern::draw(&mut random, size * len);
        let bytes = format!("{data:?}").replace('[', "{").replace(']', "}");
        let items = format!("{} .global .align 16 .b8 data[] = {bytes};", pattern.table("offsets"));
        let (vector, target) = if len == 2 { (".v2", "{a, b}") } else { ("", "b") };
        let ty = format!("{}{}", if is_signed { 's' } else { 'u' }, 8 * size);
        let body = format!(
            "mov.u64 b, data; {} mov.u64 b, 7; @p ld.global{vector}.{ty} {target}, [a];
            mad.wide.u32 own, t, 8, out; st.u64 [own], b;",
            address("offsets", "b")
        );
        let mut expected = [7; THREADS];
        for (thread, bytes) in pattern.accesses() {
            let last = &data[bytes.end - size..bytes.end];
            let above = if is_signed && last[size - 1] >= 0x80 { u64::MAX } else { 0 };
            expected[thread] = last.iter().rfold(above, |word, &byte| word << 8 | u64::from(byte));
        }
        let words = Snippet { items: &items, ..snippet(&body) }.sized(1, THREADS as u32).run();
        let loaded = words.chunks(2).take(THREADS).map(|halves| u64::from(halves[0]) | u64::from(halves[1]) << 32);
        assert_eq!(Vec::from_iter(loaded), expected, "{vector}.{ty} at {:?}", pattern.offsets);
    }
}

#[test]
fn each_thread_stores_its_own_bytes_and_no_others() {
    let mut random = Rng::with_seed(2);
    for _ in 0..200 {
        let size = 1 << random.usize(..5);
        let (pattern, mut expected) = (Pattern::draw(&mut random, size), [0; BYTES]);
        pattern.accesses().for_each(|(thread, bytes)| expected[bytes].fill(thread as u8 + 1));
        let body = [address("offsets", "out"), mark(1), store(size)].concat();
        let words = Snippet { items: &pattern.table("offsets"), ..snippet(&body) }.sized(1, THREADS as u32).run();
        let stored = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        assert_eq!(stored, expected, "{size} bytes at {:?}", pattern.offsets);
    }
}

#[test]
fn one_thread_that_strays_is_named() {
    let mut random = Rng::with_seed(3);
    for _ in 0..200 {
        let (size, thread) = (2 << random.usize(..4), random.usize(..THREADS));
        let mut pattern = Pattern::draw(&mut random, size);
        let (offset, kind) = match random.bool() {
            true => (BYTES, FaultKind::Address),
            false => (random.usize(..BYTES / size - 1) * size + random.usize(1..size), FaultKind::Misaligned),
        };
        pattern.offsets[thread] = Some(offset);
        let body = address("offsets", "out") + &store(size);
        let fault = Snippet { items: &pattern.table("offsets"), ..snippet(&body) }.sized(1, THREADS as u32).fault();
        assert_eq!((fault.kind, fault.places[0].thread.thread[0]), (kind, thread as u32), "{:?}", pattern.offsets);
    }
}

#[test]
fn lanes_in_two_allocations_may_load_over_their_addresses() {
    let items = ".global .u64 odd = 11; .global .u64 even = 22;";
    let body = "and.b32 x, t, 1; setp.eq.u32 p, x, 1; mov.u64 a, even; @p mov.u64 a, odd;
        ld.global.u64 a, [a]; st.u32 [own], a;";
    assert_eq!(Snippet { items, ..snippet(body) }.sized(1, 32).run()[..32], [22, 11].repeat(16));
}

#[test]
fn two_instructions_race_just_if_two_threads_meet_at_a_byte_that_one_writes() {
    let (mut random, mut verdicts) = (Rng::with_seed(4), [0; 2]);
    for _ in 0..1000 {
        let mut patterns =
            [1 << random.usize(..4), 1 << random.usize(..4)].map(|size| Pattern::draw(&mut random, size));
        // Threads often come back to their own bytes, which is no race.
        if random.bool() {
            patterns[1] =
                Pattern { size: patterns[0].size.min(patterns[1].size), offsets: patterns[0].offsets.clone() };
        }
        let (sizes, writes) = (patterns.each_ref().map(|pattern| pattern.size), [random.bool(), random.bool()]);
        let (base, is_ordered) = (if random.bool() { "out" } else { "own" }, random.usize(..4) == 0);
        let access = |index: usize, table: &str| {
            let load = format!("@p ld.u{} b, [a];", 8 * sizes[index]);
            address(table, base) + &if writes[index] { mark(1 + THREADS * index) + &store(sizes[index]) } else { load }
        };
        let items = [patterns[0].table("first"), patterns[1].table("second")].concat();
        let body = format!(
            ".shared .align 16 .b8 room[{BYTES}]; cvta.shared.u64 own, room; {} {} {}",
            access(0, "first"),
            if is_ordered { "bar.sync 0;" } else { "" },
            access(1, "second")
        );
        let races = [(0, 0), (1, 1), (0, 1)].into_iter().any(|(a, b)| {
            (a == b || !is_ordered) && (writes[a] || writes[b]) && patterns[a].collides_with(&patterns[b])
        });
        let kernel = Snippet { items: &items, checks: true, ..snippet(&body) }.sized(1, THREADS as u32);
        if races {
            assert!(kernel.try_run().is_err(), "no race is found in\n{}", kernel.text());
            assert_eq!(kernel.fault().kind, FaultKind::Race);
        } else {
            kernel.run();
        }
        verdicts[usize::from(races)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}
