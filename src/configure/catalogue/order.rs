//! How a list of probes fits together: no name twice, and each after those that it waits for.

use std::collections::HashMap;

use super::rules::mistake_in;
use crate::configure::error::Error;
use crate::configure::probe::Probe;
use crate::configure::typed::nearest;

const SHOWN_OF_A_CIRCLE: usize = 8;

/// Probes are given by their place in the list.
pub(crate) struct Order {
    /// For each probe, those that it needs.
    pub(crate) needs: Vec<Vec<usize>>,
    /// For each probe, those that its `unless` names.
    pub(crate) unless: Vec<Vec<usize>>,
    /// The probes of a stage wait only for those of earlier stages. There is at least one.
    pub(crate) stages: Vec<Vec<usize>>,
}

pub(crate) fn of(probes: &[Probe]) -> Result<Order, Error> {
    let [needs, unless] = named_by_each(probes)?;
    let mut waits_for = needs.clone();
    for (number, others) in unless.iter().enumerate() {
        waits_for[number].extend_from_slice(others);
    }
    let mut needed_by = vec![Vec::new(); probes.len()];
    // For each probe, how many of its needs are in no stage yet.
    let mut unmet = Vec::new();
    let mut stage = Vec::new();
    for (number, needed) in waits_for.iter().enumerate() {
        for &other in needed {
            needed_by[other].push(number);
        }
        unmet.push(needed.len());
        if needed.is_empty() {
            stage.push(number);
        }
    }
    let mut stages = Vec::new();
    while stages.is_empty() || !stage.is_empty() {
        let mut next = Vec::new();
        for &done in &stage {
            for &waiting in &needed_by[done] {
                unmet[waiting] -= 1;
                if unmet[waiting] == 0 {
                    next.push(waiting);
                }
            }
        }
        stages.push(std::mem::replace(&mut stage, next));
    }
    match unmet.iter().position(|&count| count > 0) {
        Some(stuck) => Err(circle(probes, &waits_for, &unmet, stuck)),
        None => Ok(Order {
            needs,
            unless,
            stages,
        }),
    }
}

/// The probes that each one's `needs` names, and then those that its `unless` names.
fn named_by_each(probes: &[Probe]) -> Result<[Vec<Vec<usize>>; 2], Error> {
    let (mut by_key, mut by_cfg) = (HashMap::new(), HashMap::new());
    for (number, probe) in probes.iter().enumerate() {
        let (key, c_macro) = (probe.key(), probe.c_macro());
        if by_key.insert(key.clone(), number).is_some() {
            let why = format!("an earlier probe has the name `{key}`");
            let remedy = "remove one, or ask the second as a condition with a name of its own";
            return Err(mistake_in(probe, &why, remedy));
        }
        if by_cfg.insert(c_macro.to_lowercase(), number).is_some() {
            let why = format!("an earlier probe has the macro of `{key}`, which is {c_macro}");
            return Err(mistake_in(probe, &why, "give one its own `id` or `macro`"));
        }
    }
    let mut named = [Vec::new(), Vec::new()];
    for probe in probes {
        for (list, names) in named.iter_mut().zip([&probe.needs, &probe.unless]) {
            let mut numbers = Vec::new();
            for name in names {
                let other = by_key.get(name).or(by_cfg.get(&name.to_lowercase()));
                numbers.push(*other.ok_or_else(|| unknown_need(probes, probe, name))?);
            }
            list.push(numbers);
        }
    }
    Ok(named)
}

fn unknown_need(probes: &[Probe], probe: &Probe, name: &str) -> Error {
    let key = probe.key();
    let mut others = Vec::new();
    for other in probes {
        if other.name != probe.name {
            others.push(other.name.as_str());
        }
    }
    let why = format!("`{key}` depends on `{name}`, but no probe has that name or macro");
    let nearest = nearest(name, &others);
    let remedy = match probes
        .iter()
        .find(|other| Some(other.name.as_str()) == nearest)
    {
        Some(other) => format!("add that probe, or did you mean `{}`?", other.key()),
        None => "add that probe".to_owned(),
    };
    mistake_in(probe, &why, &remedy)
}

/// Follows unmet needs from `stuck` until one comes round again.
fn circle(probes: &[Probe], needs: &[Vec<usize>], unmet: &[usize], stuck: usize) -> Error {
    let next = |number: usize| {
        let waiting = needs[number].iter().find(|&&other| unmet[other] > 0);
        *waiting.expect("a probe that waits has a need that waits")
    };
    let (mut seen, mut first) = (Vec::new(), stuck);
    while !seen.contains(&first) {
        seen.push(first);
        first = next(first);
    }
    let mut why = format!(
        "probes need each other in a circle: `{}`",
        probes[first].key()
    );
    let mut current = first;
    for _ in 0..SHOWN_OF_A_CIRCLE {
        current = next(current);
        why += &format!(" needs `{}`", probes[current].key());
        if current == first {
            break;
        }
    }
    mistake_in(
        &probes[first],
        &why,
        "remove one of these from `needs` or `unless`",
    )
}
