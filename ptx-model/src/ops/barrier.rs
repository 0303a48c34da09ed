//! When one of a block's barriers opens. Sets of warps are masks.

/// A warp that comes to a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// Its place in the block.
    pub warp: usize,
    /// How many warps it says take part, unless all do.
    pub expected: Option<usize>,
    /// Whether it stays until the barrier opens.
    pub waits: bool,
    /// With `.red`, how many of its threads vote false and how many true.
    pub votes: Option<[usize; 2]>,
}

/// What is known when a barrier opens.
#[derive(Clone, Copy, Debug)]
pub struct Opened {
    /// The warps that may go on.
    pub waiting: u32,
    /// How many threads have voted false and how many true.
    pub votes: [usize; 2],
}

/// The warps that have come to a barrier since it last opened.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Arrivals {
    /// All of them.
    pub arrived: u32,
    /// Those that are still there.
    pub waiting: u32,
    /// How many warps the first one expected.
    pub expected: usize,
    votes: Option<[usize; 2]>,
}

impl Arrivals {
    /// Counts a warp of a block that has `warps` in all.
    ///
    /// # Errors
    ///
    /// With the reason, if PTX leaves the outcome undefined.
    #[inline]
    pub fn add(&mut self, arrival: Arrival, warps: usize) -> Result<(), String> {
        let (expected, bit) = (arrival.expected.unwrap_or(warps), 1 << arrival.warp);
        if self.arrived == 0 {
            *self = Self { expected, votes: arrival.votes.map(|_| [0; 2]), ..Self::default() };
        }
        if self.expected != expected {
            let (now, before) = (32 * expected, 32 * self.expected);
            return Err(format!("it counts {now} threads, but others came to this barrier for {before}"));
        }
        if self.arrived & bit != 0 {
            return Err("its warp has already arrived at this barrier, which has not opened since".into());
        }
        match (&mut self.votes, arrival.votes) {
            (Some(total), Some(votes)) => *total = [total[0] + votes[0], total[1] + votes[1]],
            (None, None) => {}
            _ => return Err("some warps come to this barrier with `.red`, and others without".into()),
        }
        self.arrived |= bit;
        self.waiting |= if arrival.waits { bit } else { 0 };
        Ok(())
    }

    /// Opens the barrier if its count is reached, or if it lacks only warps that have ended. The rest are `running`.
    #[inline]
    pub fn open(&mut self, running: u32, warps: usize) -> Option<Opened> {
        let lacks_only_ended = running & !self.arrived == 0 && self.expected <= warps;
        (self.arrived != 0 && (self.arrived.count_ones() as usize >= self.expected || lacks_only_ended)).then(|| {
            let Self { waiting, votes, .. } = std::mem::take(self);
            Opened { waiting, votes: votes.unwrap_or_default() }
        })
    }
}
