//! GPU targets and PTX versions.

use std::fmt;
use std::str::FromStr;

/// A version of the PTX ISA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

impl Version {
    /// The version that the oldest target needs.
    pub const OLDEST: Self = Self::new(6, 3);
    /// The version that the table describes.
    pub const NEWEST: Self = Self::new(9, 5);

    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('.')
            .and_then(|(major, minor)| Some(Self::new(major.parse().ok()?, minor.parse().ok()?)))
            .ok_or_else(|| format!("`{text}` is not a PTX version; write one such as `8.7`"))
    }
}

/// How far a target's features carry over to later GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Reach {
    /// `sm_100`: to all of them.
    Onward,
    /// `sm_100f`: to those of the same major number.
    Family,
    /// `sm_100a`: to none.
    Exact,
}

/// A GPU architecture, such as `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    number: u8,
    reach: Reach,
    version: Version,
}

const fn sm(number: u8, reach: Reach, major: u8, minor: u8) -> Target {
    Target { number, reach, version: Version::new(major, minor) }
}

impl Target {
    /// Every target of PTX 9.5 that CUDA 13 assembles, oldest first.
    pub const ALL: [Self; 26] = [
        sm(75, Reach::Onward, 6, 3),
        sm(80, Reach::Onward, 7, 0),
        sm(86, Reach::Onward, 7, 1),
        sm(87, Reach::Onward, 7, 4),
        sm(88, Reach::Onward, 9, 0),
        sm(89, Reach::Onward, 7, 8),
        sm(90, Reach::Onward, 7, 8),
        sm(90, Reach::Exact, 8, 0),
        sm(100, Reach::Onward, 8, 6),
        sm(100, Reach::Family, 8, 8),
        sm(100, Reach::Exact, 8, 6),
        sm(103, Reach::Onward, 8, 8),
        sm(103, Reach::Family, 8, 8),
        sm(103, Reach::Exact, 8, 8),
        sm(107, Reach::Onward, 9, 4),
        sm(107, Reach::Family, 9, 4),
        sm(107, Reach::Exact, 9, 4),
        sm(110, Reach::Onward, 9, 0),
        sm(110, Reach::Family, 9, 0),
        sm(110, Reach::Exact, 9, 0),
        sm(120, Reach::Onward, 8, 7),
        sm(120, Reach::Family, 8, 8),
        sm(120, Reach::Exact, 8, 7),
        sm(121, Reach::Onward, 8, 8),
        sm(121, Reach::Family, 8, 8),
        sm(121, Reach::Exact, 8, 8),
    ];

    /// The first PTX version that knows this target.
    pub fn version(self) -> Version {
        self.version
    }

    /// Whether this target has every feature of `other`.
    pub fn implies(self, other: Self) -> bool {
        match other.reach {
            Reach::Onward => self.number >= other.number,
            Reach::Family => {
                self.reach != Reach::Onward && self.number / 10 == other.number / 10 && self.number >= other.number
            }
            Reach::Exact => self == other,
        }
    }

    /// The name without `sm_`, as in `cfg(ptx_sm = "90a")`.
    pub fn short_name(self) -> String {
        let suffix = match self.reach {
            Reach::Onward => "",
            Reach::Family => "f",
            Reach::Exact => "a",
        };
        format!("{}{suffix}", self.number)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.short_name())
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.iter().find(|target| text.strip_prefix("sm_") == Some(&target.short_name())).copied().ok_or_else(
            || {
                let known = Self::ALL.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                format!("unknown target `{text}`; the targets are {known}")
            },
        )
    }
}

/// A set of targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Targets(u32);

impl Targets {
    /// Every target.
    pub const ALL: Self = Self((1 << Target::ALL.len()) - 1);

    /// The targets that imply at least one of `lowest`.
    pub fn implying(lowest: &[Target]) -> Self {
        let mut members = 0;
        for (index, target) in Target::ALL.iter().enumerate() {
            members |= u32::from(lowest.iter().any(|&low| target.implies(low))) << index;
        }
        Self(members)
    }

    /// The targets in both sets.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The members, oldest first.
    pub fn iter(self) -> impl Iterator<Item = Target> {
        (0..Target::ALL.len()).filter(move |index| self.0 >> index & 1 == 1).map(|index| Target::ALL[index])
    }

    /// Whether `target` is a member.
    pub fn contains(self, target: Target) -> bool {
        Target::ALL.iter().position(|known| *known == target).is_some_and(|index| self.0 >> index & 1 == 1)
    }

    /// The members that imply no other member.
    pub fn lowest(self) -> Vec<Target> {
        let members: Vec<Target> = self.iter().collect();
        let is_lowest = |target: &Target| !members.iter().any(|other| other != target && target.implies(*other));
        self.iter().filter(is_lowest).collect()
    }
}

/// Reads as in "needs sm_80 or later" and "needs sm_100f or sm_110f".
impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |target: &Target| match target.reach {
            Reach::Onward => format!("{target} or later"),
            Reach::Family | Reach::Exact => target.to_string(),
        };
        f.write_str(&self.lowest().iter().map(name).collect::<Vec<_>>().join(" or "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn having(lowest: &str) -> String {
        let names: Vec<_> = Targets::implying(&[lowest.parse().unwrap()]).iter().map(Target::short_name).collect();
        names.join(" ")
    }

    #[test]
    fn suffixes_limit_how_far_features_carry() {
        assert_eq!(having("sm_90a"), "90a");
        assert_eq!(having("sm_100f"), "100f 100a 103f 103a 107f 107a");
        assert_eq!(having("sm_103f"), "103f 103a 107f 107a");
        assert_eq!(having("sm_120"), "120 120f 120a 121 121f 121a");
    }
}
