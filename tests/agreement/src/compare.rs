//! Puts cases to the macro and to ptxas, and notes where they differ.

use ptx_isa::{Row, Target, Targets};

use crate::Deliberate;
use crate::cases::{Case, Cases, Effort};
use crate::ptxas::{Job, Ptxas};
use crate::report::{Fault, Report};

/// Tries the forms of `rows`, and mutations of them.
pub fn compare(rows: &[&'static Row], effort: &Effort, seed: u64, ptxas: &Ptxas, deliberate: &Deliberate) -> Report {
    let mut cases = Cases::new(effort, seed);
    rows.iter().for_each(|row| cases.add_row(row, |form| ptxas.knows(form.targets, form.version)));
    // A mutation may lead to a form that is newer than this ptxas.
    cases.all.retain(|case| ptxas.knows(case.targets, case.version));
    let mut trial = Trial { ptxas, deliberate, report: Report::default() };

    let (mut accepted, mut refused) = (Vec::new(), Vec::new());
    for case in &cases.all {
        // Explaining an unknown mnemonic takes the macro longer than all else here; the property tests cover that.
        match if case.is_known { lower_somewhere(case, ptxas) } else { Err("no such mnemonic".into()) } {
            Ok((target, ptx)) if Job::emitted(&ptx, target).version > ptxas.newest() => {}
            Ok((target, ptx)) => accepted.push(Accepted { case, target, ptx }),
            Err(message) => refused.push((case, message)),
        }
    }
    trial.report.forms = cases.all.iter().filter(|case| case.change == Case::FORM).count();
    trial.report.mutants = cases.all.len() - trial.report.forms;
    trial.report.accepted = accepted.len();

    let assembled = trial.accepted(accepted);
    trial.as_written(&assembled);
    trial.with_variables(&assembled);
    let forms = assembled.iter().map(|accepted| accepted.case).filter(|case| case.change == Case::FORM);
    trial.targets_and_versions(&forms.collect::<Vec<_>>());
    trial.refused(&refused);
    trial.report
}

/// A case that the macro accepts, and what it emits for a target where it does.
struct Accepted<'a> {
    case: &'a Case,
    target: Target,
    ptx: String,
}

/// What the macro emits for `body`, or its first error.
fn lower(body: &str, target: Option<Target>) -> Result<String, String> {
    let block = ptx_expand::check(body.parse().expect("a statement is Rust tokens"), target);
    block.map(|block| block.to_ptx()).map_err(|mut errors| errors.swap_remove(0).message)
}

/// Forms are lowered for their oldest target and mutants for their newest, since ptxas has a back end for each. A
/// mutation may lead to a form that needs yet another.
fn lower_somewhere(case: &Case, ptxas: &Ptxas) -> Result<(Target, String), String> {
    let body = case.statement.with_registers();
    let lower_for = |target| lower(&body, Some(target)).map(|ptx| (target, ptx));
    let newest = ptxas.known(case.targets).pop().filter(|_| case.change != Case::FORM);
    lower_for(newest.unwrap_or(oldest(case.targets))).or_else(|message| match message.contains("sm_") {
        true => Target::ALL.into_iter().find_map(|target| lower_for(target).ok()).ok_or(message),
        false => Err(message),
    })
}

/// The targets that no other implies. What none of them has, no target has.
fn highest(targets: &[Target]) -> Vec<Target> {
    let is_highest = |&target: &Target| !targets.iter().any(|&other| other != target && other.implies(target));
    targets.iter().copied().filter(is_highest).collect()
}

/// The member of `targets` that the oldest version of PTX knows.
fn oldest(targets: Targets) -> Target {
    targets.iter().min_by_key(|target| target.version()).expect("a form has a target")
}

struct Trial<'a> {
    ptxas: &'a Ptxas,
    deliberate: &'a Deliberate,
    report: Report,
}

impl Trial<'_> {
    fn newest_ptx<'t>(&self, text: &'t str, target: Target) -> Job<'t> {
        Job { text, target, version: self.ptxas.newest() }
    }

    fn note(&mut self, fault: Fault, case: &Case, message: &str) {
        self.report.note(fault, case, message, self.deliberate);
    }

    /// What the macro emits must assemble, in the version of PTX that it asks for. Returns the cases where it does.
    fn accepted<'c>(&mut self, mut all: Vec<Accepted<'c>>) -> Vec<Accepted<'c>> {
        let jobs: Vec<Job<'_>> = all.iter().map(|accepted| Job::emitted(&accepted.ptx, accepted.target)).collect();
        let mut verdicts = self.ptxas.assemble(&jobs).into_iter();
        all.retain(|accepted| {
            let verdict = verdicts.next().expect("each job has a verdict");
            verdict.map_err(|message| self.note(Fault::Accepted, accepted.case, &message)).is_ok()
        });
        all
    }

    /// The macro emits untyped registers and sorted modifiers, which could hide that it takes what is not PTX.
    fn as_written(&mut self, all: &[Accepted<'_>]) {
        let texts: Vec<String> = all.iter().map(|accepted| accepted.case.statement.bare()).collect();
        let jobs: Vec<Job<'_>> = all.iter().zip(&texts).map(|(one, text)| self.newest_ptx(text, one.target)).collect();
        for (accepted, verdict) in all.iter().zip(self.ptxas.parse(&jobs)) {
            verdict.unwrap_or_else(|message| self.note(Fault::Lenient, accepted.case, &message));
        }
    }

    /// Rust variables must do wherever declared registers do.
    fn with_variables(&mut self, all: &[Accepted<'_>]) {
        let mut lowered = Vec::new();
        // A variable has no declared type to mutate: rustc checks it against its slot.
        for one in all.iter().filter(|one| !one.case.changes_register_type()) {
            match lower(&one.case.statement.with_variables(), Some(one.target)) {
                Ok(ptx) => lowered.push((one, ptx)),
                Err(message) => self.note(Fault::Refused, one.case, &format!("with Rust variables: {message}")),
            }
        }
        let jobs: Vec<Job<'_>> = lowered.iter().map(|(one, ptx)| Job::emitted(ptx, one.target)).collect();
        for ((one, _), verdict) in lowered.iter().zip(self.ptxas.parse(&jobs)) {
            if let Err(message) = verdict {
                self.note(Fault::Accepted, one.case, &format!("with Rust variables: {message}"));
            }
        }
    }

    /// What the macro refuses must not assemble, for any target.
    fn refused(&mut self, refusals: &[(&Case, String)]) {
        let texts: Vec<String> = refusals.iter().map(|(case, _)| case.statement.bare()).collect();
        let highest = highest(&self.ptxas.known(Targets::ALL));
        let likeliest = |index: usize| highest.iter().copied().find(|&high| refusals[index].0.targets.contains(high));
        let mut parsed: Vec<(usize, Target)> = Vec::new();
        let mut asked: Vec<(usize, Target)> =
            (0..refusals.len()).map(|index| (index, likeliest(index).expect("a form has a target"))).collect();
        for is_first in [true, false] {
            let jobs: Vec<Job<'_>> =
                asked.iter().map(|&(index, target)| self.newest_ptx(&texts[index], target)).collect();
            for ((index, target), verdict) in std::mem::take(&mut asked).into_iter().zip(self.ptxas.parse(&jobs)) {
                match verdict {
                    Ok(()) if parsed.last().is_some_and(|last| last.0 == index) => {}
                    Ok(()) => parsed.push((index, target)),
                    Err(message) if is_first && message.contains("sm_") => {
                        asked.extend(highest.iter().filter(|&&other| other != target).map(|&other| (index, other)));
                    }
                    Err(_) => {}
                }
            }
        }

        // The back end may still refuse them. Once it has confirmed a deliberate difference, it isn't asked again.
        let mut confirmed = vec![0; self.deliberate.len()];
        parsed.retain(|&(index, _)| {
            let (case, message) = &refusals[index];
            self.deliberate.excuse(&Fault::Refused.line(case, message)).is_none_or(|excuse| {
                confirmed[excuse] += 1;
                confirmed[excuse] <= 20
            })
        });
        let whole: Vec<String> =
            parsed.iter().map(|&(index, _)| refusals[index].0.statement.with_registers()).collect();
        let jobs: Vec<Job<'_>> =
            parsed.iter().zip(&whole).map(|(&(_, target), ptx)| self.newest_ptx(ptx, target)).collect();
        for (&(index, _), verdict) in parsed.iter().zip(self.ptxas.assemble(&jobs)) {
            if verdict.is_ok() {
                self.note(Fault::Refused, refusals[index].0, &refusals[index].1);
            }
        }
    }

    /// A form must parse on just the targets that the table gives it, from just the version that the table gives it.
    fn targets_and_versions(&mut self, forms: &[&Case]) {
        let texts: Vec<String> = forms.iter().map(|case| case.statement.bare()).collect();
        let (mut jobs, known, newest) = (Vec::new(), self.ptxas.known(Targets::ALL), self.ptxas.newest());
        for (case, text) in forms.iter().zip(&texts) {
            jobs.extend(known.iter().map(|&target| {
                let version = case.version.max(target.version());
                Job { text, target, version: if case.targets.contains(target) { version } else { newest } }
            }));
        }
        let verdicts = self.ptxas.parse(&jobs);

        let mut surplus: Vec<(&Case, String, Vec<Target>)> = Vec::new();
        let mut earlier: Vec<(&Case, Job<'_>)> = Vec::new();
        for ((&case, text), verdicts) in forms.iter().zip(&texts).zip(verdicts.chunks(known.len())) {
            let judged = || known.iter().copied().zip(verdicts);
            let mut failures = judged().filter(|(target, verdict)| case.targets.contains(*target) && verdict.is_err());
            if let Some((first, Err(message))) = failures.next() {
                let targets = names([first].into_iter().chain(failures.map(|(target, _)| target)));
                self.note(Fault::NeedsMore, case, &format!("on {targets}, from PTX {}: {message}", case.version));
            }
            let others = judged().filter(|(target, verdict)| !case.targets.contains(*target) && verdict.is_ok());
            let others: Vec<Target> = others.map(|(target, _)| target).collect();
            if !others.is_empty() {
                surplus.push((case, case.statement.with_registers(), others));
            }
            let lacking = Target::ALL.into_iter().rfind(|&target| !case.targets.contains(target));
            if let Some(target) =
                lacking.filter(|&target| lower(&case.statement.with_registers(), Some(target)).is_ok())
            {
                self.note(Fault::NeedsMore, case, &format!("the macro lets it pass on {target}"));
            }
            let target = oldest(case.targets);
            let before = self.ptxas.version_before(case.version).filter(|&version| version >= target.version());
            earlier.extend(before.map(|version| (case, Job { text, target, version })));
        }

        let jobs: Vec<Job<'_>> = surplus.iter().map(|(_, ptx, targets)| self.newest_ptx(ptx, targets[0])).collect();
        for ((case, _, targets), verdict) in surplus.iter().zip(self.ptxas.assemble(&jobs)) {
            if verdict.is_ok() {
                self.note(Fault::NeedsLess, case, &format!("on {}", names(targets.iter().copied())));
            }
        }
        let jobs: Vec<Job<'_>> = earlier.iter().map(|&(_, job)| job).collect();
        for ((case, job), verdict) in earlier.iter().zip(self.ptxas.parse(&jobs)) {
            if verdict.is_ok() {
                self.note(Fault::NeedsLess, case, &format!("in PTX {}", job.version));
            }
        }
    }
}

fn names(targets: impl Iterator<Item = Target>) -> String {
    format!("sm_{}", targets.map(Target::short_name).collect::<Vec<_>>().join(" "))
}
