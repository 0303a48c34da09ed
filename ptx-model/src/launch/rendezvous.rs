//! Which of a block's threads wait for which, and which can run.

use std::collections::VecDeque;
use std::panic::Location;
use std::rc::Rc;

use ptx_isa::Gather;

use super::position;
use crate::semantics::{Fault, Site};

/// What a thread stops for.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    /// To share a value with the lanes of a mask.
    Warp { mask: u32, value: i128 },
    /// To learn which lanes come here too.
    Active,
    /// To arrive at a barrier, with the predicate that it reduces.
    Barrier { barrier: Barrier, vote: bool },
    /// To let others run.
    Poll { address: usize, saw: i128 },
    /// To end, so that no one waits for it any more.
    Exit,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Barrier {
    pub id: usize,
    /// How many warps take part, unless all do.
    pub warps: Option<usize>,
    /// Whether the thread stays until they have all arrived.
    pub waits: bool,
    /// Whether a warp's lanes must arrive by the same instruction.
    pub aligned: bool,
}

/// What the threads that met have brought.
#[derive(Default)]
pub(crate) struct Gathered {
    /// In a warp, the lanes that came.
    pub lanes: u32,
    /// In a warp, each lane's value.
    pub values: [i128; 32],
    /// At a barrier, how many threads voted false and how many true.
    pub votes: [usize; 2],
}

pub(crate) type Reply = Result<Rc<Gathered>, Fault>;

/// The lanes of a mask, lowest first.
pub(crate) fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}

/// What lanes must have in common in order to meet.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Warp { mask: u32, mnemonic: &'static str },
    Active(&'static Location<'static>),
    Barrier(Barrier, Option<&'static Location<'static>>),
}

/// Lanes of one warp that wait for the rest.
struct Meeting {
    purpose: Purpose,
    gathered: Gathered,
}

struct Warp {
    /// The lanes that exist and haven't run `exit`.
    present: u32,
    meetings: Vec<Meeting>,
}

/// The warps that have arrived at a barrier.
#[derive(Default)]
struct Arrivals {
    expected: Option<usize>,
    warps: Vec<usize>,
    waiting: Vec<usize>,
    votes: [usize; 2],
}

#[derive(Clone, Copy)]
enum State {
    Ready,
    Waiting(Request, Site),
    Returned,
    Exited,
}

pub(super) struct Rendezvous {
    size: [u32; 3],
    states: Vec<State>,
    ready: VecDeque<(usize, Reply)>,
    warps: Vec<Warp>,
    barriers: [Arrivals; 16],
    nothing: Rc<Gathered>,
}

impl Rendezvous {
    pub fn new(size: [u32; 3]) -> Self {
        let threads = size.iter().product::<u32>() as usize;
        let nothing = Rc::<Gathered>::default();
        let warp = |first: usize| Warp { present: u32::MAX >> (first + 32).saturating_sub(threads), meetings: vec![] };
        Self {
            size,
            states: vec![State::Ready; threads],
            ready: (0..threads).map(|rank| (rank, Ok(Rc::clone(&nothing)))).gather().into(),
            warps: (0..threads).step_by(32).map(warp).gather(),
            barriers: Default::default(),
            nothing,
        }
    }

    /// The thread to run next and the reply to its request, until all have ended. A deadlock is a thread's fault.
    pub fn next(&mut self) -> Option<(usize, Reply)> {
        if self.ready.is_empty() {
            self.diverge();
        }
        self.ready.pop_front().or_else(|| self.deadlock().map(|(rank, fault)| (rank, Err(fault))))
    }

    pub fn returned(&mut self, rank: usize) {
        self.states[rank] = State::Returned;
    }

    pub fn fail(&mut self, rank: usize, fault: Fault) {
        self.ready.push_front((rank, Err(fault)));
    }

    pub fn submit(&mut self, rank: usize, request: Request, site: Site) {
        let (warp, lane) = (rank / 32, rank % 32);
        let (purpose, value) = match request {
            Request::Warp { mask, value } => (Purpose::Warp { mask, mnemonic: site.mnemonic }, value),
            Request::Active => (Purpose::Active(site.location), 0),
            Request::Barrier { barrier, vote } => {
                (Purpose::Barrier(barrier, barrier.aligned.then_some(site.location)), vote.into())
            }
            Request::Poll { .. } => return self.wake(rank, Rc::clone(&self.nothing)),
            Request::Exit => {
                self.states[rank] = State::Exited;
                self.warps[warp].present &= !(1 << lane);
                (0..self.warps[warp].meetings.len()).rev().for_each(|index| self.settle_meeting(warp, index));
                return (0..self.barriers.len()).for_each(|id| self.settle_barrier(id));
            }
        };
        self.states[rank] = State::Waiting(request, site);
        let meetings = &mut self.warps[warp].meetings;
        let index = meetings.iter().position(|meeting| meeting.purpose == purpose).unwrap_or_else(|| {
            meetings.push(Meeting { purpose, gathered: Gathered::default() });
            meetings.len() - 1
        });
        meetings[index].gathered.lanes |= 1 << lane;
        meetings[index].gathered.values[lane] = value;
        self.settle_meeting(warp, index);
    }

    /// Stops waiting for more lanes at an `activemask`: in each warp, at the one that comes first in the source, since
    /// its lanes may yet join those at a later one.
    pub fn diverge(&mut self) {
        for warp in 0..self.warps.len() {
            let meetings = self.warps[warp].meetings.iter().enumerate();
            let first = meetings.filter_map(|(index, meeting)| match meeting.purpose {
                Purpose::Active(location) => Some((location, index)),
                _ => None,
            });
            if let Some((_, index)) = first.min() {
                let meeting = self.warps[warp].meetings.remove(index);
                self.wake_lanes(warp, meeting.gathered);
            }
        }
    }

    fn settle_meeting(&mut self, warp: usize, index: usize) {
        let Warp { present, meetings } = &mut self.warps[warp];
        let mask = if let Purpose::Warp { mask, .. } = meetings[index].purpose { mask } else { u32::MAX };
        if meetings[index].gathered.lanes == mask & *present {
            let Meeting { purpose, gathered } = meetings.remove(index);
            match purpose {
                Purpose::Barrier(barrier, _) => self.arrive(warp, barrier, gathered),
                _ => self.wake_lanes(warp, gathered),
            }
        }
    }

    fn arrive(&mut self, warp: usize, barrier: Barrier, gathered: Gathered) {
        let all = self.warps.len();
        let arrivals = &mut self.barriers[barrier.id];
        let (before, now) = (arrivals.expected.unwrap_or(all), barrier.warps.unwrap_or(all));
        if !arrivals.warps.is_empty() && before != now {
            let fault = format!("it counts {} threads, but others came to this barrier for {}", now * 32, before * 32);
            return self.fail(warp * 32 + gathered.lanes.trailing_zeros() as usize, fault);
        }
        arrivals.expected = barrier.warps;
        arrivals.warps.push(warp);
        for lane in lanes(gathered.lanes) {
            arrivals.votes[gathered.values[lane] as usize] += 1;
        }
        if barrier.waits {
            for lane in lanes(gathered.lanes) {
                arrivals.waiting.push(warp * 32 + lane);
            }
        } else {
            self.wake_lanes(warp, gathered);
        }
        self.settle_barrier(barrier.id);
    }

    fn settle_barrier(&mut self, id: usize) {
        let present = self.warps.iter().filter(|warp| warp.present != 0).count();
        if self.barriers[id].warps.len() >= self.barriers[id].expected.unwrap_or(present) {
            let Arrivals { waiting, votes, .. } = std::mem::take(&mut self.barriers[id]);
            let gathered = Rc::new(Gathered { votes, ..Gathered::default() });
            for rank in waiting {
                self.wake(rank, Rc::clone(&gathered));
            }
        }
    }

    fn wake_lanes(&mut self, warp: usize, gathered: Gathered) {
        let gathered = Rc::new(gathered);
        for lane in lanes(gathered.lanes) {
            self.wake(warp * 32 + lane, Rc::clone(&gathered));
        }
    }

    fn wake(&mut self, rank: usize, gathered: Rc<Gathered>) {
        self.states[rank] = State::Ready;
        self.ready.push_back((rank, Ok(gathered)));
    }

    /// A thread that waits, when none can run, and whom it waits for.
    fn deadlock(&self) -> Option<(usize, Fault)> {
        // An incomplete warp is the likelier cause of an incomplete barrier than the other way round.
        if let Some(warp) = self.warps.iter().position(|warp| !warp.meetings.is_empty()) {
            let Meeting { purpose, gathered } = &self.warps[warp].meetings[0];
            let (mask, what) = match *purpose {
                Purpose::Warp { mask, .. } => (mask, format!("a lane of the mask {mask:#010x} is missing")),
                Purpose::Barrier(Barrier { id, .. }, _) => (u32::MAX, format!("some threads never reach barrier {id}")),
                Purpose::Active(_) => unreachable!("`diverge` has ended these"),
            };
            let absent = lanes(mask & self.warps[warp].present & !gathered.lanes).next()?;
            let rank = warp * 32 + lanes(gathered.lanes).next()?;
            return Some((rank, format!("{what}: {}", self.whereabouts(warp * 32 + absent))));
        }
        let (id, arrivals) = self.barriers.iter().enumerate().find(|(_, arrivals)| !arrivals.waiting.is_empty())?;
        let is_absent =
            |&rank: &usize| !arrivals.warps.contains(&(rank / 32)) && !matches!(self.states[rank], State::Exited);
        let cause = (0..self.states.len()).find(is_absent).map_or_else(
            || format!("it counts {} threads, more than the block has left", arrivals.expected.unwrap_or(0) * 32),
            |absent| self.whereabouts(absent),
        );
        Some((arrivals.waiting[0], format!("some threads never reach barrier {id}: {cause}")))
    }

    fn whereabouts(&self, rank: usize) -> String {
        let thread = format!("thread {:?}", <(_, _, _)>::from(position(rank as u64, self.size)));
        let State::Waiting(request, Site { mnemonic, location }) = self.states[rank] else {
            return format!("{thread} has returned. If the others should go on without it, end it with `exit`");
        };
        let detail = match request {
            Request::Warp { mask, .. } => format!(" with the mask {mask:#010x}"),
            Request::Barrier { barrier, .. } => format!(" for barrier {}", barrier.id),
            _ => String::new(),
        };
        format!("{thread} waits in `{mnemonic}`{detail} at {location}")
    }
}
