//! Vector clocks, as trees that share their branches. A join takes time only where two clocks differ, so a chain of
//! blocks that each know all before them takes linear memory.

use std::rc::Rc;

use smallvec::SmallVec;

const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;

/// What some lanes of an agent have done, up to a time.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Stamp {
    pub agent: u32,
    pub lanes: u32,
    pub time: u32,
}

type Times = SmallVec<[(u32, u32); 4]>;
type Link = Option<Rc<Node>>;

#[derive(Clone)]
enum Node {
    /// One agent's times and lanes. No lane is in two of them.
    Leaf(Times),
    Branch([Link; WIDTH]),
}

#[derive(Clone, Default)]
pub(super) struct Clock {
    root: Link,
    /// The branches on the way to a leaf.
    height: u32,
}

/// The same tree, with one more level.
fn above(child: Link) -> Link {
    let mut children = [const { None }; WIDTH];
    children[0] = Some(child?);
    Some(Rc::new(Node::Branch(children)))
}

/// The lanes that are known up to `time` at least.
fn known_in(times: &[(u32, u32)], time: u32) -> u32 {
    times.iter().filter(|known| known.0 >= time).fold(0, |all, known| all | known.1)
}

/// Drops from the earlier times of a leaf the lanes that a later one has.
fn tidy(times: &mut Times) {
    let mut seen = 0;
    times.sort_unstable_by_key(|&(time, _)| std::cmp::Reverse(time));
    times.retain_mut(|(_, lanes)| {
        (*lanes, seen) = (*lanes & !seen, seen | *lanes);
        *lanes != 0
    });
}

fn is_same(a: &Link, b: &Link) -> bool {
    a.as_ref().map(Rc::as_ptr) == b.as_ref().map(Rc::as_ptr)
}

/// It gives one of the two itself if that has all of the other.
fn join(a: &Link, b: &Link) -> Link {
    let (Some(left), Some(right), false) = (a, b, is_same(a, b)) else { return a.clone().or_else(|| b.clone()) };
    let joined = match (&**left, &**right) {
        (Node::Leaf(left), Node::Leaf(right)) => {
            let covers =
                |x: &[(u32, u32)], y: &[(u32, u32)]| y.iter().all(|&(time, lanes)| lanes & !known_in(x, time) == 0);
            if let Some(whole) = [(a, left, right), (b, right, left)].into_iter().find(|(_, x, y)| covers(x, y)) {
                return whole.0.clone();
            }
            let mut times: Times = left.iter().chain(right).copied().collect();
            tidy(&mut times);
            Node::Leaf(times)
        }
        (Node::Branch(left), Node::Branch(right)) => {
            let children: [Link; WIDTH] = std::array::from_fn(|index| join(&left[index], &right[index]));
            let is_all = |own: &[Link; WIDTH]| own.iter().zip(&children).all(|(own, child)| is_same(own, child));
            if let Some(whole) = [(a, left), (b, right)].into_iter().find(|(_, own)| is_all(own)) {
                return whole.0.clone();
            }
            Node::Branch(children)
        }
        _ => unreachable!("both trees have one height"),
    };
    Some(Rc::new(joined))
}

impl Clock {
    /// Learns a stamp. It copies the way to its leaf, as far as other clocks share that.
    pub fn add(&mut self, Stamp { agent, lanes, time }: Stamp) {
        while u64::from(agent) >> (BITS * self.height) != 0 {
            (self.root, self.height) = (above(self.root.take()), self.height + 1);
        }
        let (mut link, mut level) = (&mut self.root, self.height);
        loop {
            let empty =
                || Rc::new(if level == 0 { Node::Leaf(Times::new()) } else { Node::Branch(Default::default()) });
            match Rc::make_mut(link.get_or_insert_with(empty)) {
                Node::Leaf(times) => {
                    times.retain(|&mut (earlier, theirs)| earlier > time || theirs & !lanes != 0);
                    times.push((time, lanes));
                    return tidy(times);
                }
                Node::Branch(children) => {
                    level -= 1;
                    link = &mut children[(agent >> (BITS * level)) as usize % WIDTH];
                }
            }
        }
    }

    pub fn joined(&self, other: &Self) -> Self {
        let height = self.height.max(other.height);
        let [a, b] =
            [self, other].map(|clock| (clock.height..height).fold(clock.root.clone(), |child, _| above(child)));
        Self { root: join(&a, &b), height }
    }

    pub fn is(&self, other: &Self) -> bool {
        is_same(&self.root, &other.root)
    }

    /// The lanes of `agent` whose doings up to `time` are known.
    pub fn known(&self, agent: u32, time: u32) -> u32 {
        let (mut link, mut level) = (&self.root, self.height);
        if u64::from(agent) >> (BITS * level) != 0 {
            return 0;
        }
        loop {
            match link.as_deref() {
                None => return 0,
                Some(Node::Leaf(times)) => return known_in(times, time),
                Some(Node::Branch(children)) => {
                    level -= 1;
                    link = &children[(agent >> (BITS * level)) as usize % WIDTH];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_knows_what_a_list_of_its_stamps_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let agents = [0, 1, 7, 8, 100, 5000, u32::MAX];
        let mut all = vec![(Clock::default(), Vec::new())];
        for _ in 0..300 {
            let stamp = Stamp {
                agent: agents[random.usize(..7)],
                lanes: random.u32(..) & random.u32(..),
                time: random.u32(1..6),
            };
            let [(a, first), (b, second)] = [(); 2].map(|()| &all[random.usize(..all.len())]);
            let (mut clock, stamps) = (a.joined(b), [&first[..], second, &[stamp]].concat());
            clock.add(stamp);
            for (agent, time) in agents.into_iter().flat_map(|agent| (1..7).map(move |time| (agent, time))) {
                let listed = stamps.iter().filter(|stamp| stamp.agent == agent && stamp.time >= time);
                assert_eq!(clock.known(agent, time), listed.fold(0, |lanes, stamp| lanes | stamp.lanes));
            }
            all.push((clock, stamps));
        }
    }
}
