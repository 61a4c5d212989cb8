//! How a list of probes fits together: no name twice, and each after those that it needs.

use std::collections::HashMap;

use super::rules::mistake_in;
use crate::configure::error::Error;
use crate::configure::probe::Probe;
use crate::configure::spelling::nearest;

const SHOWN_OF_A_CIRCLE: usize = 8;

/// Probes are given by their place in the list.
pub(crate) struct Order {
    /// For each probe, those that it needs.
    pub(crate) needs: Vec<Vec<usize>>,
    /// The probes of a stage need only those of earlier stages.
    pub(crate) stages: Vec<Vec<usize>>,
}

pub(crate) fn of(probes: &[Probe]) -> Result<Order, Error> {
    let needs = needs(probes)?;
    let mut needed_by = vec![Vec::new(); probes.len()];
    for (number, needed) in needs.iter().enumerate() {
        needed
            .iter()
            .for_each(|&other| needed_by[other].push(number));
    }
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut stage: Vec<usize> = (0..probes.len()).filter(|&n| unmet[n] == 0).collect();
    let mut stages = Vec::new();
    while !stage.is_empty() {
        let mut next = Vec::new();
        for &waiting in stage.iter().flat_map(|&done| &needed_by[done]) {
            unmet[waiting] -= 1;
            if unmet[waiting] == 0 {
                next.push(waiting);
            }
        }
        stages.push(std::mem::replace(&mut stage, next));
    }
    match unmet.iter().position(|&count| count > 0) {
        Some(stuck) => Err(circle(probes, &needs, &unmet, stuck)),
        None => Ok(Order { needs, stages }),
    }
}

fn needs(probes: &[Probe]) -> Result<Vec<Vec<usize>>, Error> {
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
    let find = |probe: &Probe, name: &String| {
        let found = by_key.get(name).or(by_cfg.get(&name.to_lowercase()));
        found
            .copied()
            .ok_or_else(|| unknown_need(probes, probe, name))
    };
    let needs_of = |probe: &Probe| probe.needs.iter().map(|name| find(probe, name)).collect();
    probes.iter().map(needs_of).collect()
}

fn unknown_need(probes: &[Probe], probe: &Probe, name: &str) -> Error {
    let others = probes.iter().map(Probe::key);
    let keys: Vec<String> = others.filter(|key| *key != probe.key()).collect();
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    let why = format!(
        "`{}` needs `{name}`, but no probe has that name or macro",
        probe.key()
    );
    let remedy = match nearest(name, &keys) {
        Some(nearest) => format!("add that probe, or did you mean `{nearest}`?"),
        None => "add that probe".to_owned(),
    };
    mistake_in(probe, &why, &remedy)
}

/// Follows unmet needs from `stuck` until one comes round again.
fn circle(probes: &[Probe], needs: &[Vec<usize>], unmet: &[usize], stuck: usize) -> Error {
    let mut path = Vec::new();
    let mut current = stuck;
    while !path.contains(&current) {
        path.push(current);
        let next = needs[current].iter().find(|&&other| unmet[other] > 0);
        current = *next.expect("a probe that waits has a need that waits");
    }
    let members = path.iter().skip_while(|&&number| number != current);
    let names = members.chain([&current]).take(SHOWN_OF_A_CIRCLE);
    let names: Vec<String> = names.map(|&n| format!("`{}`", probes[n].key())).collect();
    let why = format!(
        "probes need each other in a circle: {}",
        names.join(" needs ")
    );
    mistake_in(&probes[current], &why, "remove one of these from `needs`")
}
