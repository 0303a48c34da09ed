//! Asks ptxas about many statements in few runs.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ptx_build::internal::CudaTool;
use ptx_isa::{Target, Targets, Version, marker};
use tempfile::TempDir;

/// How many statements go into one run of the front end. A syntax error or a crash ends a run early.
const PARSED_AT_ONCE: usize = 4000;
/// How many kernels go into one run of the back end. Its errors have no line, so they are found by halving.
const ASSEMBLED_AT_ONCE: usize = 200;
/// The line of a module on which its first statement stands.
const FIRST_LINE: usize = 2;
/// An unknown instruction. The error that it draws shows how far ptxas has read, and keeps it from generating code.
const MARK: &str = "end_of_line";

/// PTX that can stand in a kernel, and the module to put it in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Job<'a> {
    /// The statements.
    pub text: &'a str,
    /// The module's target.
    pub target: Target,
    /// The module's PTX version.
    pub version: Version,
}

impl<'a> Job<'a> {
    /// The macro's output, in the oldest version of PTX that a build would give it.
    pub fn emitted(text: &'a str, target: Target) -> Self {
        let asked = text.lines().filter_map(|line| line.trim().strip_prefix(marker::NEEDS_VERSION)?.split(' ').next());
        let asked = asked.filter_map(|version| version.parse().ok());
        Self { text, target, version: asked.fold(target.version(), Version::max) }
    }

    /// The statements on one line, so that an error's line tells whose it is.
    fn line(&self) -> String {
        self.text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join(" ")
    }
}

/// What ptxas objects to, if anything.
pub type Verdict = Result<(), String>;

/// The installed assembler. Its methods panic if it can't be run.
pub struct Ptxas {
    program: PathBuf,
    folder: TempDir,
    versions: Vec<Version>,
    release: String,
}

impl Ptxas {
    /// Finds ptxas, which must be from CUDA 13.0 or later.
    pub fn find() -> Self {
        let program = CudaTool::Ptxas.find().unwrap();
        let ask = |flag| String::from_utf8(Command::new(&program).arg(flag).output().expect("ptxas runs").stdout);
        let versions: Vec<Version> = ask("--list-version").unwrap().lines().flat_map(str::parse).collect();
        assert!(versions.contains(&Version::new(9, 0)), "{} is older than CUDA 13.0", program.display());
        let banner = ask("--version").unwrap();
        let release = banner.split_once("release ").and_then(|(_, rest)| rest.split(',').next());
        let release = release.expect("ptxas names its release").to_owned();
        Self { program, folder: TempDir::new().expect("a temporary folder is made"), versions, release }
    }

    /// The CUDA release that it is from, such as `13.0`.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// The newest version of PTX that both it and the table know.
    pub fn newest(&self) -> Version {
        self.versions.iter().copied().max().map_or(Version::OLDEST, |newest| newest.min(Version::NEWEST))
    }

    /// The members of `targets` that it knows, oldest first.
    pub fn known(&self, targets: Targets) -> Vec<Target> {
        targets.iter().filter(|target| target.version() <= self.newest()).collect()
    }

    /// Whether it is new enough to judge what needs one of `targets`, and `version`.
    pub fn knows(&self, targets: Targets, version: Version) -> bool {
        version <= self.newest() && !self.known(targets).is_empty()
    }

    /// The last version of PTX before `version`.
    pub fn version_before(&self, version: Version) -> Option<Version> {
        self.versions.iter().copied().filter(|&other| other < version).max()
    }

    /// The verdicts of the front end alone, which is some fifty times quicker than [`Self::assemble`].
    pub fn parse(&self, jobs: &[Job<'_>]) -> Vec<Verdict> {
        by_module(jobs, |mut rest| {
            let mut verdicts = Vec::new();
            let mut at_once = PARSED_AT_ONCE;
            while !rest.is_empty() {
                let read = self.parse_some(&rest[..rest.len().min(at_once)]);
                // Where runs end early, most of a long file would be written for nothing.
                at_once = (read.len() * 4).clamp(100, PARSED_AT_ONCE);
                rest = &rest[read.len()..];
                verdicts.extend(read);
            }
            verdicts
        })
    }

    /// The verdicts on generating machine code, with a kernel for each job.
    pub fn assemble(&self, jobs: &[Job<'_>]) -> Vec<Verdict> {
        by_module(jobs, |jobs| {
            let mut verdicts = self.parse(jobs);
            let parsed = jobs.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_ok());
            let parsed: Vec<Job<'_>> = parsed.map(|(&job, _)| job).collect();
            let mut generated = parsed.chunks(ASSEMBLED_AT_ONCE).flat_map(|chunk| self.generate(chunk));
            for verdict in verdicts.iter_mut().filter(|verdict| verdict.is_ok()) {
                *verdict = generated.next().expect("each job has a verdict");
            }
            verdicts
        })
    }

    /// The verdicts on as many of `jobs` as ptxas reads before it gives up, which is at least one.
    fn parse_some(&self, jobs: &[Job<'_>]) -> Vec<Verdict> {
        let mut body = String::new();
        jobs.iter().for_each(|job| writeln!(body, "{} {MARK};", job.line()).unwrap());
        let log = self.run(&jobs[0], ".entry k() {", &(body + "}\n")).expect_err("the marks are errors");
        let mut verdicts = vec![Ok(()); jobs.len()];
        let mut marked = 0;
        for (index, message) in errors(&log).filter(|&(index, _)| index < jobs.len()) {
            match &mut verdicts[index] {
                _ if message.contains(MARK) => marked = index + 1,
                Err(earlier) => *earlier = format!("{earlier}; {message}"),
                verdict => *verdict = Err(message.to_owned()),
            }
        }
        verdicts.truncate(marked + 1);
        if let Some(stopper @ Ok(())) = verdicts.get_mut(marked) {
            *stopper = Err(log.lines().last().unwrap_or_default().to_owned());
        }
        verdicts
    }

    fn generate(&self, jobs: &[Job<'_>]) -> Vec<Verdict> {
        if jobs.is_empty() {
            return Vec::new();
        }
        let mut body = String::new();
        for (index, job) in jobs.iter().enumerate() {
            writeln!(body, ".entry k{index}() {{ {} ret; }}", job.line()).unwrap();
        }
        let Err(log) = self.run(&jobs[0], "", &body) else {
            return vec![Ok(()); jobs.len()];
        };
        let blamed: BTreeMap<usize, &str> = errors(&log).filter(|&(index, _)| index < jobs.len()).collect();
        if !blamed.is_empty() {
            let others = jobs.iter().enumerate().filter(|(index, _)| !blamed.contains_key(index));
            let mut verdicts = self.generate(&others.map(|(_, &job)| job).collect::<Vec<_>>());
            blamed.into_iter().for_each(|(index, message)| verdicts.insert(index, Err(message.to_owned())));
            verdicts
        } else if jobs.len() == 1 {
            let cause = log.lines().find(|line| line.contains("error") || line.contains("fatal")).unwrap_or(&log);
            vec![Err(cause.split_once(": ").map_or(cause, |(_, message)| message).trim().to_owned())]
        } else {
            jobs.chunks(jobs.len().div_ceil(2)).flat_map(|half| self.generate(half)).collect()
        }
    }

    /// Runs ptxas on a module whose first line ends in `opening`. The error is what it printed.
    fn run(&self, &Job { target, version, .. }: &Job<'_>, opening: &str, body: &str) -> Verdict {
        let module = format!(".version {version} .target {target} .address_size 64 {opening}\n{body}");
        fs::write(self.folder.path().join("module.ptx"), module).expect("the module is written");
        let output = Command::new(&self.program)
            .current_dir(self.folder.path())
            .args(["module.ptx", "--opt-level=0", "--disable-warnings", &format!("--gpu-name={target}")])
            .output()
            .expect("ptxas runs");
        let log = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0) => Ok(()),
            Some(_) => Err(log.into_owned()),
            None => Err(format!("{log}\nptxas crashes")),
        }
    }
}

/// The errors in `log` that name a statement, each with that statement's index.
fn errors(log: &str) -> impl Iterator<Item = (usize, &str)> {
    log.lines().filter_map(|line| {
        let (number, rest) = line.strip_prefix("ptxas module.ptx, line ")?.split_once("; ")?;
        let (level, message) = rest.split_once(": ")?;
        let index = number.parse::<usize>().ok()?.checked_sub(FIRST_LINE)?;
        matches!(level.trim(), "error" | "fatal").then_some((index, message))
    })
}

/// Gives `judge` the different jobs that can share a module, and puts its verdicts in the order of `jobs`.
fn by_module<'a>(jobs: &[Job<'a>], judge: impl Fn(&[Job<'_>]) -> Vec<Verdict>) -> Vec<Verdict> {
    let mut modules: BTreeMap<(Target, Version), Vec<Job<'_>>> = BTreeMap::new();
    let mut places: HashMap<Job<'_>, usize> = HashMap::new();
    let mut place = |job: Job<'a>| {
        let module = modules.entry((job.target, job.version)).or_default();
        *places.entry(job).or_insert_with(|| {
            module.push(job);
            module.len() - 1
        })
    };
    let placed: Vec<usize> = jobs.iter().map(|&job| place(job)).collect();
    let judged: BTreeMap<_, _> = modules.into_iter().map(|(key, module)| (key, judge(&module))).collect();
    jobs.iter().zip(placed).map(|(job, place)| judged[&(job.target, job.version)][place].clone()).collect()
}
