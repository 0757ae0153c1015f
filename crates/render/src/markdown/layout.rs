//! Shares a comment's size among the parts of a page, so that no long part pushes out another.

use retopic_model::count;

/// GitHub takes 65,536 characters. This counts bytes, and leaves room for a line that a pipeline adds.
const LIMIT: usize = 65_000;
/// No row of a table is shorter than 5 bytes.
pub(super) const MOST_ITEMS: usize = LIMIT / 5;
/// No titled part is shorter than 20 bytes.
pub(super) const MOST_PARTS: usize = LIMIT / 20;
/// Enough for the line that says what was left out.
const NOTICE: usize = 100;
/// Among very many parts, it is better to show the first few than a scrap of each.
const SMALLEST_SHARE: usize = 4000;

pub(super) struct Part {
    pub head: String,
    pub items: Vec<Item>,
    pub tail: &'static str,
}

/// Shown whole or not at all.
pub(super) struct Item {
    pub text: String,
    /// As a table's row does, with no blank line before it.
    pub continues: bool,
}

impl Item {
    pub(super) fn block(text: String) -> Self {
        Self { text: text + "\n", continues: false }
    }

    fn size(&self) -> usize {
        self.text.len() + usize::from(!self.continues)
    }
}

impl Part {
    fn frame(&self) -> usize {
        self.head.len() + self.tail.len() + NOTICE
    }

    fn size(&self) -> usize {
        self.frame() + self.items.iter().map(Item::size).sum::<usize>()
    }

    /// Returns whether every item found room.
    fn write(&self, out: &mut String, room: usize) -> bool {
        let (mut room, mut shown) = (room - self.frame(), 0);
        out.push_str(&self.head);
        for item in &self.items {
            let Some(left) = room.checked_sub(item.size()) else { break };
            if shown > 0 && !item.continues {
                out.push('\n');
            }
            out.push_str(&item.text);
            (room, shown) = (left, shown + 1);
        }
        out.push('\n');
        if shown < self.items.len() {
            out.push_str(&left_out(&format!("{} more", self.items.len() - shown)));
        }
        out.push_str(self.tail);
        shown == self.items.len()
    }
}

/// Takes parts in falling order of importance, and how many were `skipped` already. Returns the text, and which ranks
/// it holds whole.
pub(super) fn fit<const N: usize>(ranks: [Vec<Part>; N], mut skipped: usize) -> (String, [bool; N]) {
    let (mut out, mut are_whole) = (String::new(), [true; N]);
    for (index, parts) in ranks.iter().enumerate() {
        let wanted_later: usize = ranks[index + 1..].iter().flatten().map(Part::size).sum();
        let free = LIMIT - NOTICE - out.len();
        let end = LIMIT - NOTICE - wanted_later.min(free / 3);
        let share = fair_share(parts, end - out.len()).max(SMALLEST_SHARE);
        for part in parts {
            let room = share.min(end - out.len());
            let has_place = room >= part.size().min(part.frame() + SMALLEST_SHARE / 2);
            skipped += usize::from(!has_place);
            are_whole[index] &= has_place && part.write(&mut out, room);
        }
    }
    if skipped > 0 {
        out.push_str(&left_out(&count(skipped, "more section")));
    }
    (format!("{}\n", out.trim_end()), are_whole)
}

/// The most that each part may take, when what the small ones leave goes to the large ones.
fn fair_share(parts: &[Part], mut room: usize) -> usize {
    let mut sizes: Vec<_> = parts.iter().map(Part::size).collect();
    sizes.sort_unstable();
    for (served, size) in sizes.iter().enumerate() {
        let even = room / (sizes.len() - served);
        if *size > even {
            return even;
        }
        room -= size;
    }
    usize::MAX
}

fn left_out(what: &str) -> String {
    format!("… and {what}, which the `html` and `json` formats list.\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(name: &str, parts: usize, items: usize, width: usize) -> Vec<Part> {
        let part = |number| Part {
            head: format!("<{name} {number}>\n\n"),
            items: (0..items).map(|_| Item::block("x".repeat(width))).collect(),
            tail: "</>\n\n",
        };
        (0..parts).map(part).collect()
    }

    #[test]
    fn every_mix_of_sizes_fits_and_keeps_the_start_of_each_rank() {
        let shapes = [(1, 0, 0), (1, 5, 50), (3, 2000, 70), (2, 3, 70_000), (3000, 2, 10), (40, 40, 900)];
        for (verdict, risks, details) in itertools::iproduct!(shapes, shapes, shapes) {
            let ranks = [("verdict", verdict), ("risk", risks), ("detail", details)];
            let (text, are_whole) =
                fit(ranks.map(|(name, (number, items, width))| parts(name, number, items, width)), 0);
            assert!(text.len() <= LIMIT, "{} bytes for {ranks:?}", text.len());
            assert!(ranks.iter().all(|(name, _)| text.contains(&format!("<{name} 0>"))), "{ranks:?}");
            assert_eq!(are_whole.contains(&false), text.contains("… and"), "{ranks:?}");
        }
    }

    #[test]
    fn a_long_part_takes_what_a_short_one_leaves() {
        let details = parts("long", 1, 5000, 98).into_iter().chain(parts("short", 1, 10, 9)).collect();
        let (text, _) = fit([Vec::new(), Vec::new(), details], 0);
        assert_eq!(text.lines().filter(|line| line.len() == 9 && line.starts_with('x')).count(), 10);
        assert!(text.len() > LIMIT - 500);
    }
}
