//! Finds lanes that go round an aligned barrier.
//!
//! A barrier doesn't wait for lanes that have ended, and a kernel may well end some early. They have skipped the barrier
//! if they have made an access, while the others waited, that those then make too.

use ptx_model::decode::{Operation, Space};

use crate::error::{FaultKind, Outcome, finding};
use crate::program::{Action, Step};
use crate::watch::{Actor, Event};

/// One warp's state.
#[derive(Default)]
pub(super) struct Skipping {
    /// The latest since a barrier.
    access: Option<Actor>,
    /// An access by lanes that then ended, and the arrival of the others.
    suspects: Option<[Actor; 2]>,
}

impl Skipping {
    #[inline]
    pub fn see(&mut self, step: &Step, actor: Actor, event: &Event) -> Outcome {
        match (event, &step.action, self.suspects) {
            (Event::Access(accesses), ..) if accesses.space == Space::Local => {}
            (Event::Access(_), _, Some([ahead, arrival])) if (ahead.step, ahead.frame) == (actor.step, actor.frame) => {
                return finding(
                    FaultKind::Misuse,
                    "some lanes of a warp skip an aligned barrier",
                    [arrival.witness("waits at it"), ahead.witness("goes on without it")],
                    "move the barrier out of the condition",
                );
            }
            (Event::Access(_), ..) => self.access = Some(actor),
            (Event::BarrierArrive(_), Action::Common(Operation::Barrier(barrier), _), _) => {
                let is_apart = |ahead: &Actor| ahead.lanes & actor.lanes == 0 && ahead.frame <= actor.frame;
                let ahead = self.access.take().filter(|ahead| barrier.aligned && is_apart(ahead));
                self.suspects = ahead.map(|ahead| [ahead, actor]).or(self.suspects);
            }
            _ => {}
        }
        Ok(())
    }
}
