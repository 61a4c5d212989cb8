//! Changing bytes mostly breaks the JSON, so most mutations here change one value instead.
#![no_main]

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use serde_json::{Value, json};

fuzz_target!(|data: &[u8]| syncprobe::fuzzing::record(data));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut dice = Rng::with_seed(seed.into());
    match serde_json::from_slice::<Value>(&data[..size]) {
        Ok(mut record) if dice.u8(..8) > 0 => {
            for _ in 0..dice.u8(1..4) {
                let donor = somewhere(&mut record, &mut dice).clone();
                change(somewhere(&mut record, &mut dice), donor, &mut dice);
            }
            let text = record.to_string().into_bytes();
            let length = text.len().min(max_size);
            data[..length].copy_from_slice(&text[..length]);
            length
        }
        _ => fuzzer_mutate(data, size, max_size),
    }
});

fn somewhere<'a>(value: &'a mut Value, dice: &mut Rng) -> &'a mut Value {
    let members = match &*value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    };
    if members == 0 || dice.u8(..10) == 0 {
        return value;
    }
    let pick = dice.usize(..members);
    match value {
        Value::Array(items) => somewhere(&mut items[pick], dice),
        Value::Object(fields) => somewhere(fields.values_mut().nth(pick).unwrap(), dice),
        leaf => leaf,
    }
}

fn change(value: &mut Value, donor: Value, dice: &mut Rng) {
    const COUNTS: [u64; 6] = [0, 1, 2, u32::MAX as u64, 1 << 63, u64::MAX];
    const RATES: [f64; 6] = [0.0, -1.0, 1e-300, 1e308, 0.5, 1e12];
    const TEXTS: [&str; 9] = [
        "",
        "<script>",
        "a\nb|'\"",
        "é€😀",
        "none",
        "windows",
        "tmpfs",
        "failed",
        "unknown",
    ];
    match value {
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) if number.is_f64() => *value = json!(dice.choice(RATES)),
        Value::Number(_) => *value = json!(dice.choice(COUNTS)),
        Value::String(_) if donor.is_string() && dice.bool() => *value = donor,
        Value::String(_) => *value = json!(dice.choice(TEXTS)),
        Value::Array(items) if !items.is_empty() => match dice.usize(..items.len()) {
            at if dice.bool() => items.truncate(at),
            at => items.insert(at, items[at].clone()),
        },
        Value::Object(fields) => fields.retain(|_, _| dice.u8(..6) > 0),
        _ => *value = donor,
    }
}
