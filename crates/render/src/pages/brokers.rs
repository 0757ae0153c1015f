//! The load of each broker, for plans and audits.

use retopic_model::{BrokerLoad, Load};

use crate::Column::{Left, Right};
use crate::{Cell, Table, Tone, words};

pub(super) fn table(loads: &[BrokerLoad]) -> Table {
    let measures: [fn(&Load) -> Option<u64>; 3] =
        [|load| Some(load.replicas as u64), |load| Some(load.leaders as u64), |load| load.bytes.map(|bytes| bytes.0)];
    let fullest = measures.map(|measure| {
        loads.iter().flat_map(|each| [&each.before, &each.after]).filter_map(measure).max().unwrap_or(0)
    });
    // What stays the same is only played down beside what changes.
    let changes = loads.iter().any(|broker| broker.before != broker.after);
    let cell = |before: String, after: String| {
        if changes { words::change(Some(before), Some(after)) } else { Tone::Plain.cell(after) }
    };
    let rows = loads.iter().map(|broker| {
        let (before, after) = (&broker.before, &broker.after);
        let texts = [
            cell(before.replicas.to_string(), after.replicas.to_string()),
            cell(before.leaders.to_string(), after.leaders.to_string()),
            match before.bytes.zip(after.bytes) {
                _ if changes && fullest[2] == 0 => Cell::default(),
                Some((before, after)) => cell(before.to_string(), after.to_string()),
                None => Tone::Quiet.cell("unknown"),
            },
        ];
        let cells = itertools::izip!(texts, measures, fullest).map(|(cell, measure, full)| {
            match measure(before).zip(measure(after)) {
                Some((before, after)) if full > 0 => cell.with_bar(before as f64, after as f64, full as f64),
                _ => cell,
            }
        });
        let id =
            if broker.live { Tone::Plain.cell(broker.id) } else { Tone::Bad.cell(format!("{} (down)", broker.id)) };
        [id, Tone::Plain.cell(broker.rack.as_deref().unwrap_or_default())].into_iter().chain(cells).collect()
    });
    let columns = vec![Left("BROKER"), Left("RACK"), Right("REPLICAS"), Right("LEADERS"), Right("SIZE")];
    Table { columns, rows: rows.collect() }
}
