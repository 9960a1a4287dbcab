//! Shares a gap out among its causes.
//!
//! Errors do not add: mending the timing gains little while a command is wrong. So each cause gets
//! its Shapley value, the mean of what it gains over every order in which causes can be mended.

use realgap_engines::Engine;
use realgap_gap::{Detail, ErrorFigure, Study};
use realgap_model::{Cause, Result, Values};
use realgap_optimise::Memo;
use realgap_results::{Diagnosis, Fitted};

/// Each of the study's error figures for each set of values; NaN where there is no score.
pub fn mean_errors(
    engine: &dyn Engine,
    study: &Study,
    sets: &[Values],
    memo: &Memo,
) -> Result<Vec<Vec<f64>>> {
    let figures = study.figures.len();
    let of_some = |sets: &[Values]| {
        memo.recall(
            &("errors", engine.name(), &study.scenario.name, &study.reference, sets),
            || {
                let setups: Vec<_> = sets.iter().map(|values| study.setup(values)).collect();
                let errors = study.simulate(engine, &setups, Detail::Errors).into_iter().flat_map(
                    |simulated| {
                        let errors = simulated.ok().and_then(|own| study.errors(&own));
                        errors.unwrap_or_else(|| vec![f64::NAN; figures])
                    },
                );
                Ok(errors.collect())
            },
        )
    };
    let errors = sets.chunks(16).map(of_some).collect::<Result<Vec<_>>>()?.concat();
    Ok(errors.chunks(figures).map(Vec::from).collect())
}

/// Each cause's mean gain, given the error with each subset of them mended, a bit for each cause.
fn shapley(errors: &[f64], causes: usize) -> Vec<f64> {
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    let gain = |cause: usize| {
        let without = (0..errors.len()).filter(|subset| subset >> cause & 1 == 0);
        let weighted = without.map(|subset| {
            let mended = subset.count_ones() as usize;
            (errors[subset] - errors[subset | 1 << cause])
                * factorial(mended)
                * factorial(causes - mended - 1)
        });
        weighted.sum::<f64>() / factorial(causes)
    };
    (0..causes).map(gain).collect()
}

/// One diagnosis for each error figure of a study, from the values `before` a fit and what it fitted.
pub fn diagnose(
    engine: &dyn Engine,
    study: &Study,
    before: &Values,
    fitted: &[Fitted],
    memo: &Memo,
) -> Result<Vec<Diagnosis>> {
    let own = [study.parameters(before), engine.parameters()].concat();
    let fitted: Vec<_> = fitted
        .iter()
        .filter(|f| f.after != f.before && own.iter().any(|p| p.name == f.name))
        .collect();
    let mut causes: Vec<Cause> = fitted.iter().map(|fitted| fitted.cause).collect();
    causes.sort_unstable();
    causes.dedup();
    let with_mended = |subset: usize| {
        let is_mended =
            |cause| causes.binary_search(&cause).is_ok_and(|bit| subset >> bit & 1 == 1);
        let mended = fitted.iter().filter(|fitted| is_mended(fitted.cause));
        before
            .clone()
            .into_iter()
            .chain(mended.map(|fitted| (fitted.name.clone(), fitted.after.into())))
            .collect()
    };
    let mut sets: Vec<Values> = (0..1 << causes.len()).map(with_mended).collect();
    let mut finer = sets[sets.len() - 1].clone();
    finer.insert("dt".into(), (study.experiment(&finer).dt / 2.0).into());
    sets.push(finer);
    let errors = mean_errors(engine, study, &sets, memo)?;
    let of_figure = |(index, figure): (usize, &ErrorFigure)| {
        let gap = Some(errors[0][index]).filter(|gap| gap.is_finite())?;
        // A mixture that has no score is taken to gain nothing.
        let mut errors: Vec<_> =
            errors.iter().map(|e| if e[index].is_finite() { e[index] } else { gap }).collect();
        let left = errors.pop()?;
        let mut shares: Vec<_> =
            causes.iter().copied().zip(shapley(&errors, causes.len())).collect();
        if causes.last() != Some(&Cause::Numerics) {
            shares.push((Cause::Numerics, 0.0));
        }
        shares.last_mut()?.1 += errors.last()? - left;
        // The mean of n runs misses the robot's true mean by about the floor × √(n − 1) / n.
        let runs = study.reference.runs as f64;
        let noise = study.floor(index).map(|floor| (floor * (runs - 1.0).sqrt() / runs).min(left));
        let (engine, scenario) = (engine.name().into(), study.scenario.name.clone());
        Some(Diagnosis {
            engine,
            scenario,
            body: figure.name.clone(),
            unit: figure.unit.clone(),
            gap,
            shares,
            noise,
            unexplained: left - noise.unwrap_or(0.0),
        })
    };
    Ok(study.figures.iter().enumerate().filter_map(of_figure).collect())
}

#[cfg(test)]
mod tests {
    use super::shapley;

    #[test]
    fn a_gain_that_needs_two_causes_is_split_between_them() {
        // The first cause gains 3 alone; the other two gain 4, but only together.
        let error = |subset: usize| {
            10.0 - 3.0 * (subset & 1) as f64 - if subset & 6 == 6 { 4.0 } else { 0.0 }
        };
        assert_eq!(shapley(&Vec::from_iter((0..8).map(error)), 3), [3.0, 2.0, 2.0]);
    }
}
