//! One run: each cluster's paid time, with its tasks beneath it.

use askama::Template;
use rust_decimal::Decimal;

use super::curve::Mark;
use crate::config::quantity::Seconds;
use crate::cost::{Activity, Axis, Lane, Period, TaskSpan, Timeline};

const MOST_ROWS: usize = 80;
const MOST_NAMED: usize = 4;
const MOST_TICKS: i64 = 5;
const TICK_STEPS: [i64; 15] =
    [1, 5, 15, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 4 * 3600, 6 * 3600, 12 * 3600, 24 * 3600];

#[derive(Template)]
#[template(path = "timeline.html", config = "src/report/html/askama.toml")]
pub(super) struct Gantt {
    rows: Vec<Row>,
    left_out: usize,
    ticks: Vec<Mark>,
    /// What is paid for and not used.
    unused: Vec<String>,
}

struct Row {
    is_lane: bool,
    name: String,
    note: String,
    blocks: Vec<Block>,
}

struct Block {
    class: &'static str,
    title: String,
    x: Decimal,
    width: Decimal,
}

/// The seconds that the chart spans.
struct Extent {
    from: i64,
    to: i64,
}

impl Gantt {
    pub fn new(timeline: &Timeline) -> Option<Self> {
        let extent = Extent::of(timeline)?;
        let mut rows = Vec::new();
        for (index, lane) in timeline.lanes.iter().enumerate() {
            rows.push(extent.lane_row(lane));
            rows.extend(
                timeline.tasks.iter().filter(|task| task.lanes.contains(&index)).map(|task| extent.task_row(task)),
            );
        }
        let elsewhere: Vec<&TaskSpan> =
            timeline.tasks.iter().filter(|task| task.lanes.is_empty() && task.start < task.end).collect();
        if !elsewhere.is_empty() {
            rows.push(Row {
                is_lane: true,
                name: "Elsewhere".into(),
                note: "not on this bill".into(),
                blocks: Vec::new(),
            });
            rows.extend(elsewhere.into_iter().map(|task| extent.task_row(task)));
        }
        let left_out = rows.len().saturating_sub(MOST_ROWS);
        rows.truncate(MOST_ROWS);
        let mut unused: Vec<String> = timeline.lanes.iter().filter_map(unused).collect();
        if unused.len() > MOST_NAMED {
            let others = unused.drain(MOST_NAMED - 1..).count();
            unused.push(format!("and more on {others} others"));
        }
        Some(Self { rows, left_out, ticks: extent.ticks(), unused })
    }
}

fn unused(lane: &Lane) -> Option<String> {
    let time = |activity, word: &str| {
        let periods = lane.periods.iter().filter(|period| period.activity == activity);
        let seconds: i64 = periods.map(|period| period.to - period.from).sum();
        (seconds > 0).then(|| format!("{} {word}", Seconds(seconds)))
    };
    let waiting =
        if lane.never_stops { Some("every gap between runs".into()) } else { time(Activity::Waiting, "idle") };
    let parts: Vec<String> = [time(Activity::Starting, "starting"), waiting].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("{} on {}", parts.join(" and "), lane.name))
}

impl Extent {
    fn of(timeline: &Timeline) -> Option<Self> {
        let periods = || timeline.lanes.iter().flat_map(|lane| &lane.periods);
        let from = periods().map(|period| period.from).fold(0, i64::min);
        let to = periods().map(|period| period.to).fold(timeline.seconds, i64::max);
        // Room to show that a cluster stays up.
        let tail = if timeline.lanes.iter().any(|lane| lane.never_stops) { (to - from) / 3 } else { 0 };
        (from < to).then_some(Self { from, to: to + tail })
    }

    fn lane_row(&self, lane: &Lane) -> Row {
        let for_ever = lane
            .periods
            .last()
            .filter(|_| lane.never_stops)
            .map(|last| self.block("idle", "Idle until the next run: it never stops".into(), last.to, self.to));
        let block = |&Period { activity, from, to }: &Period| {
            let (class, name) = match activity {
                Activity::Starting => ("startup", "Starting"),
                Activity::Working => ("vms", "Working"),
                Activity::Waiting => ("idle", "Idle"),
            };
            self.block(class, format!("{name} for {}", Seconds(to - from)), from, to)
        };
        let shape = lane.shape.as_ref().map(|shape| format!(", {shape}")).unwrap_or_default();
        Row {
            is_lane: true,
            name: lane.name.clone(),
            note: format!("{}{shape}", lane.compute.name()),
            blocks: lane.periods.iter().map(block).chain(for_ever).collect(),
        }
    }

    fn task_row(&self, task: &TaskSpan) -> Row {
        let length = Seconds(task.end - task.start);
        let title = format!("From {} to {}", Seconds(task.start), Seconds(task.end));
        Row {
            is_lane: false,
            name: task.key.clone(),
            note: if task.iterations == 1 { length.to_string() } else { format!("{length} for {}", task.iterations) },
            blocks: vec![self.block("task", title, task.start, task.end)],
        }
    }

    fn block(&self, class: &'static str, title: String, from: i64, to: i64) -> Block {
        let x = self.percent(from);
        Block { class, title, x, width: self.percent(to) - x }
    }

    fn percent(&self, time: i64) -> Decimal {
        Axis::tight([(self.to - self.from).into()]).percent((time - self.from).into())
    }

    fn ticks(&self) -> Vec<Mark> {
        const DAY: i64 = 24 * 3600;
        let step = TICK_STEPS.into_iter().find(|step| self.to / step < MOST_TICKS);
        let step = step.unwrap_or((self.to / DAY / MOST_TICKS + 1) * DAY);
        let label = |time| if time == 0 { "0".into() } else { Seconds(time).to_string() };
        (0..=self.to / step).map(|count| Mark { at: self.percent(count * step), label: label(count * step) }).collect()
    }
}
