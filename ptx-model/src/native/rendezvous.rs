//! Which of a block's threads wait for which, and which can run.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::panic::Location;
use std::rc::Rc;

use fastrand::Rng;

use crate::decode::{Barrier, BarrierKind};
use crate::geometry::{position, volume};
use crate::ops::{Arrival, Arrivals, Lanes, lanes};

/// An instruction in the user's source. Sites are ordered as they come there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    pub location: &'static Location<'static>,
    /// Its line in the listing.
    pub line: usize,
    pub mnemonic: &'static str,
}

/// What a thread stops for.
pub(super) enum Request {
    /// To share its inputs with the lanes of a mask.
    Warp { mask: u32, inputs: Box<[u64]> },
    /// To learn which lanes come here too.
    Active,
    /// To arrive at a barrier, with the predicate that it may reduce.
    Barrier { barrier: Barrier, id: usize, warps: Option<usize>, vote: u64 },
    /// To let others run.
    Poll(Poll),
    /// To end, so that no one waits for it any more.
    Exit,
}

/// A look at memory that may be part of a wait.
#[derive(Clone, Copy)]
pub(super) struct Poll {
    pub address: usize,
    pub saw: u64,
    /// How many loads it stands for.
    pub loads: usize,
    /// Those of the `ptx!` block, which last as long as the thread waits for its reply.
    pub registers: *const [u128],
    /// An address near the top of the thread's stack.
    pub frame: usize,
}

/// What the threads that met have brought.
#[derive(Default)]
pub(super) struct Gathered {
    /// In a warp, the lanes that came.
    pub lanes: u32,
    /// In a warp, each input of each lane.
    pub inputs: Vec<Lanes>,
    /// In a warp, each output of each lane.
    pub results: OnceCell<Result<Vec<Lanes>, String>>,
    /// At a barrier, how many threads voted false and how many true.
    pub votes: [usize; 2],
}

pub(super) type Reply = Result<Rc<Gathered>, String>;

/// What lanes must have in common in order to meet.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Warp { mask: u32, mnemonic: &'static str, inputs: usize },
    Active(Site),
    Barrier { barrier: Barrier, id: usize, warps: Option<usize>, site: Option<Site> },
}

/// Lanes of one warp that wait for the rest.
struct Meeting {
    purpose: Purpose,
    gathered: Gathered,
}

struct Warp {
    /// The lanes that exist and haven't ended.
    present: u32,
    meetings: Vec<Meeting>,
}

pub(super) struct Rendezvous {
    size: [u32; 3],
    /// What each thread last waited for.
    waits: Vec<Option<(Purpose, Site)>>,
    ready: VecDeque<(usize, Reply)>,
    warps: Vec<Warp>,
    barriers: [Arrivals; 16],
    nothing: Rc<Gathered>,
}

impl Rendezvous {
    pub fn new(size: [u32; 3]) -> Self {
        let threads = volume(size) as usize;
        let nothing = Rc::<Gathered>::default();
        let warp = |first: usize| Warp { present: u32::MAX >> (first + 32).saturating_sub(threads), meetings: vec![] };
        Self {
            size,
            waits: vec![None; threads],
            ready: (0..threads).map(|rank| (rank, Ok(Rc::clone(&nothing)))).collect(),
            warps: (0..threads).step_by(32).map(warp).collect::<Vec<_>>(),
            barriers: Default::default(),
            nothing,
        }
    }

    /// The thread to run next and the reply to its request, until all have ended. A deadlock is a thread's fault.
    pub fn next(&mut self, random: Option<&mut Rng>) -> Option<(usize, Reply)> {
        if self.ready.is_empty() {
            self.stop_waiting_for_active_lanes();
        }
        if let (Some(random), Some((_, Ok(_)))) = (random, self.ready.front()) {
            self.ready.swap(0, random.usize(..self.ready.len()));
        }
        self.ready.pop_front().or_else(|| self.deadlock().map(|(rank, fault)| (rank, Err(fault))))
    }

    /// Goes on without a thread that has returned or run `exit`.
    pub fn end(&mut self, rank: usize) {
        let warp = rank / 32;
        self.warps[warp].present &= !(1 << (rank % 32));
        (0..self.warps[warp].meetings.len()).rev().for_each(|index| self.close_if_complete(warp, index));
        if self.warps[warp].present == 0 {
            (0..self.barriers.len()).for_each(|id| self.open_if_complete(id));
        }
    }

    pub fn fail(&mut self, rank: usize, fault: String) {
        self.ready.push_front((rank, Err(fault)));
    }

    pub fn submit(&mut self, rank: usize, request: &Request, site: Site) {
        let (warp, lane) = (rank / 32, rank % 32);
        let (purpose, inputs): (_, &[u64]) = match *request {
            Request::Warp { mask, ref inputs } => {
                (Purpose::Warp { mask, mnemonic: site.mnemonic, inputs: inputs.len() }, inputs)
            }
            Request::Active => (Purpose::Active(site), &[]),
            Request::Barrier { barrier, id, warps, ref vote } => (
                Purpose::Barrier { barrier, id, warps, site: barrier.aligned.then_some(site) },
                std::slice::from_ref(vote),
            ),
            Request::Poll(_) => return self.ready.push_back((rank, Ok(Rc::clone(&self.nothing)))),
            Request::Exit => return self.end(rank),
        };
        self.waits[rank] = Some((purpose, site));
        let meetings = &mut self.warps[warp].meetings;
        let index = meetings.iter().position(|meeting| meeting.purpose == purpose).unwrap_or_else(|| {
            meetings.push(Meeting {
                purpose,
                gathered: Gathered { inputs: vec![[0; 32]; inputs.len()], ..Gathered::default() },
            });
            meetings.len() - 1
        });
        let gathered = &mut meetings[index].gathered;
        gathered.lanes |= 1 << lane;
        gathered.inputs.iter_mut().zip(inputs).for_each(|(all, own)| all[lane] = *own);
        self.close_if_complete(warp, index);
    }

    /// Ends the wait at an `activemask`: in each warp, at the one that comes first in the source, since its lanes may
    /// yet join those at a later one.
    pub fn stop_waiting_for_active_lanes(&mut self) {
        for warp in 0..self.warps.len() {
            let meetings = self.warps[warp].meetings.iter().enumerate();
            let first = meetings.filter_map(|(index, meeting)| match meeting.purpose {
                Purpose::Active(site) => Some((site, index)),
                _ => None,
            });
            if let Some((_, index)) = first.min() {
                let gathered = self.warps[warp].meetings.remove(index).gathered;
                self.wake(warp, gathered.lanes, &Rc::new(gathered));
            }
        }
    }

    fn close_if_complete(&mut self, warp: usize, index: usize) {
        let Warp { present, meetings } = &mut self.warps[warp];
        let mask = if let Purpose::Warp { mask, .. } = meetings[index].purpose { mask } else { u32::MAX };
        if meetings[index].gathered.lanes != mask & *present {
            return;
        }
        let Meeting { purpose, gathered } = meetings.remove(index);
        let Purpose::Barrier { barrier, id, warps, .. } = purpose else {
            return self.wake(warp, gathered.lanes, &Rc::new(gathered));
        };
        let votes = gathered.inputs[0].iter().sum::<u64>() as usize;
        let votes = barrier.votes().then_some([gathered.lanes.count_ones() as usize - votes, votes]);
        let arrival = Arrival { warp, expected: warps, waits: barrier.kind != BarrierKind::Arrive, votes };
        if let Err(fault) = self.barriers[id].add(arrival, self.warps.len()) {
            return self.fail(warp * 32 + gathered.lanes.trailing_zeros() as usize, fault);
        }
        if !arrival.waits {
            self.wake(warp, gathered.lanes, &Rc::new(gathered));
        }
        self.open_if_complete(id);
    }

    fn running_warps(&self) -> u32 {
        self.warps.iter().rev().fold(0, |mask, warp| mask << 1 | u32::from(warp.present != 0))
    }

    fn open_if_complete(&mut self, id: usize) {
        let running = self.running_warps();
        if let Some(opened) = self.barriers[id].open(running, self.warps.len()) {
            let gathered = Rc::new(Gathered { votes: opened.votes, ..Gathered::default() });
            lanes(opened.waiting).for_each(|warp| self.wake(warp, self.warps[warp].present, &gathered));
        }
    }

    fn wake(&mut self, warp: usize, mask: u32, gathered: &Rc<Gathered>) {
        for lane in lanes(mask) {
            self.ready.push_back((warp * 32 + lane, Ok(Rc::clone(gathered))));
        }
    }

    /// A thread that waits, when none can run, and whom it waits for.
    fn deadlock(&self) -> Option<(usize, String)> {
        let first_in = |warp: usize, mask: u32| warp * 32 + (mask & self.warps[warp].present).trailing_zeros() as usize;
        // An incomplete warp is the likelier cause of an incomplete barrier than the other way round.
        if let Some(warp) = self.warps.iter().position(|warp| !warp.meetings.is_empty()) {
            let Meeting { purpose, gathered } = &self.warps[warp].meetings[0];
            let (mask, what) = match *purpose {
                Purpose::Warp { mask, .. } => (mask, format!("a lane of the mask {mask:#010x} is missing")),
                Purpose::Barrier { id, .. } => (u32::MAX, format!("some threads never reach barrier {id}")),
                Purpose::Active(_) => unreachable!("no one waits at an `activemask` when none can run"),
            };
            let absent = self.whereabouts(first_in(warp, mask & !gathered.lanes))?;
            return Some((first_in(warp, gathered.lanes), format!("{what}: {absent}")));
        }
        let (id, arrivals) = self.barriers.iter().enumerate().find(|(_, arrivals)| arrivals.waiting != 0)?;
        let cause = match lanes(self.running_warps() & !arrivals.arrived).next() {
            Some(absent) => self.whereabouts(first_in(absent, u32::MAX))?,
            None => format!("it counts {} threads, more than the block has", arrivals.expected * 32),
        };
        let rank = first_in(arrivals.waiting.trailing_zeros() as usize, u32::MAX);
        Some((rank, format!("some threads never reach barrier {id}: {cause}")))
    }

    fn whereabouts(&self, rank: usize) -> Option<String> {
        let (purpose, Site { mnemonic, location, .. }) = self.waits[rank]?;
        let detail = match purpose {
            Purpose::Warp { mask, .. } => format!(" with the mask {mask:#010x}"),
            Purpose::Barrier { id, .. } => format!(" for barrier {id}"),
            Purpose::Active(_) => String::new(),
        };
        let thread = <(_, _, _)>::from(position(rank as u64, self.size));
        Some(format!("thread {thread:?} waits in `{mnemonic}`{detail} at {location}"))
    }
}
