//! Who holds the lock, what is moving, and what earlier runs left.

use std::time::Duration;

use retopic_model::{LockStatus, MoveStatus, PastRun, RepartitionHold, Size, Status, count, named};

use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Page, Present, Text, Tone, words};

impl Present for Status {
    fn page(&self, detail: Detail) -> Page {
        let (moves_shown, runs_shown) = if detail == Detail::Brief { (20, 5) } else { (usize::MAX, usize::MAX) };
        let mut page = Page::new(format!("Status of cluster {}", self.cluster_id));
        let runs = self.runs.iter().take(runs_shown).map(|run| past_run(run, &self.locks));
        page.section(
            "Runs",
            [Block::table(&[Left("RUN"), Left("COMMAND"), Left("BY"), Right("TOPICS"), Left("RESULT")], runs)],
        );
        let moves = Block::table(
            &[Left("PARTITION"), Left("FROM"), Left("TO"), Right("COPIED"), Left("RUN")],
            self.moves.iter().take(moves_shown).map(running),
        );
        let more = self.moves.len().saturating_sub(moves_shown);
        let more =
            (more > 0).then(|| Block::Paragraph(Tone::Quiet.on(format!("… and {more} more; `--verbose` lists them"))));
        page.section("Moving", [moves].into_iter().chain(more));
        let columns = [Left("TOPIC"), Left("INTO"), Left("SEE")];
        page.section("Held by a repartition", [Block::table(&columns, self.repartitions.iter().map(held))]);

        let open = [
            (!self.throttled_brokers.is_empty())
                .then(|| format!("Throttle rates on {}", named("broker", &self.throttled_brokers))),
            (!self.lowered_min_isr.is_empty())
                .then(|| format!("A lower min.insync.replicas on {}", named("topic", &self.lowered_min_isr))),
            (!self.half_changed.is_empty()).then(|| format!("Mixed factors on {}", named("topic", &self.half_changed))),
        ];
        let is_open = open.iter().any(Option::is_some) || self.moves.iter().any(|each| each.run.is_some());
        page.risks(
            "Open in the journal",
            open.into_iter().flatten().map(|line| Block::Paragraph(Tone::Plain.on(line))),
        );

        page.summary.extend(self.locks.iter().map(lock));
        if self.locks.is_empty() {
            page.summary.push(Tone::Good.on("No run holds the lock."));
        }
        if !self.moves.is_empty() {
            let sum = |pick: fn(&MoveStatus) -> Option<Size>| words::size(self.moves.iter().map(pick).sum());
            let (copied, total) = (sum(|each| each.copied_bytes), sum(|each| each.total_bytes));
            page.summary.push(
                Tone::Plain.on(format!("{} moving: {copied} of {total} copied.", count(self.moves.len(), "partition"))),
            );
        }
        if is_open && !self.locks.iter().any(|lock| lock.alive) {
            page.summary.push(
                Tone::Caution.on("Run the same command again to finish, or `retopic cancel` or `retopic rollback`."),
            );
        }
        page
    }
}

fn lock(lock: &LockStatus) -> Text {
    if !lock.alive {
        return Tone::Caution
            .on(format!("The lock of {} is not being renewed; the next run takes it over.", lock.holder));
    }
    let progress = lock.progress.as_ref().map(|done| {
        let left =
            done.remaining_seconds.map(|left| format!(", about {} left", words::duration(Duration::from_secs(left))));
        format!(
            ": {} of {} topics and {} of {} moves done{}",
            done.topics_done,
            done.topics,
            done.moves_done,
            done.moves,
            left.unwrap_or_default()
        )
    });
    let pausing = if lock.pausing { ", which is winding down" } else { "" };
    Tone::Strong.on(format!("The lock is held by {}{pausing}{}.", lock.holder, progress.unwrap_or_default()))
}

fn running(each: &MoveStatus) -> Vec<Cell> {
    let copied = match each.copied_bytes.zip(each.total_bytes) {
        Some((copied, total)) => {
            Tone::Plain.cell(format!("{copied} of {total}")).with_bar(copied.0 as f64, copied.0 as f64, total.0 as f64)
        }
        None => Tone::Quiet.cell("unknown"),
    };
    let [at, from, to] =
        [each.at.to_string(), words::brokers(&each.from), words::brokers(&each.to)].map(|text| Tone::Plain.cell(text));
    vec![at, from, to, copied, Tone::Plain.cell(each.run.as_deref().unwrap_or("somebody else's"))]
}

fn held(RepartitionHold { source, target }: &RepartitionHold) -> Vec<Cell> {
    let into = if source == target {
        Tone::Caution.cell("itself; writes are denied")
    } else {
        Tone::Plain.cell(target.as_str())
    };
    vec![Tone::Plain.cell(source.as_str()), into, Tone::Quiet.cell(format!("retopic repartition status {source}"))]
}

fn past_run(run: &PastRun, locks: &[LockStatus]) -> Vec<Cell> {
    let result = match run.succeeded {
        Some(true) => Tone::Good.cell("done"),
        Some(false) => Tone::Caution.cell("not complete"),
        None if locks.iter().any(|lock| lock.alive && lock.holder.id == run.info.id) => Tone::Strong.cell("running"),
        None => Tone::Bad.cell("killed"),
    };
    let texts = [run.info.id.as_str(), &run.info.command, &run.info.operator, &run.topics.to_string()]
        .map(|text| Tone::Plain.cell(text));
    texts.into_iter().chain([result]).collect()
}
