//! The controls of a job or a pipeline: its run time, its schedule, and the compute that it is compared on.

use rust_decimal::Decimal;

use super::cluster::{UTILIZATION, utilization};
use super::form::{Control, Form, Input, options};
use super::number::{NumberRange, minutes, seconds};
use crate::config::quantity::{Amount, Seconds};
use crate::config::usage::{PoolStock, Scaling};
use crate::cost::{Adjustable, Selector};
use crate::model::{ClusterRole, Kind, Resource};
use crate::schedule::Cron;
use crate::whatif::user_edits::UserEdits;

const SCHEDULES: [(&str, &str); 8] = [
    ("", "As it is"),
    ("0 0/15 * * * ?", "Every 15 minutes"),
    ("0 0 * * * ?", "Hourly"),
    ("0 0 0/6 * * ?", "Every 6 hours"),
    ("0 0 2 * * ?", "Daily"),
    ("0 0 2 ? * MON-FRI", "Weekdays"),
    ("0 0 2 ? * MON", "Weekly"),
    ("0 0 2 1 * ?", "Monthly"),
];

pub struct JobControls<'a, 'b> {
    pub form: &'a mut Form<'b>,
    pub edits: &'a mut UserEdits,
    pub resource: &'a Resource,
    pub selector: &'a Selector,
    pub adjustable: &'a Adjustable<'a>,
}

impl JobControls<'_, '_> {
    pub fn add(&mut self) {
        self.form
            .group("Run time", "A spec does not say how long its code takes. Type minutes, or a time such as 1h30m.");
        self.durations();
        if !self.adjustable.clusters.is_empty() {
            self.speed();
        }
        let own: Vec<_> =
            self.adjustable.clusters.iter().filter(|cluster| cluster.role != ClusterRole::AllPurpose).collect();
        utilization(self.form, self.edits, Control::new("busy", UTILIZATION), self.selector, &own);
        self.form.group("Schedule", "");
        // An outside scheduler's cron is not Quartz, and is shared by its other jobs.
        if self.resource.facts.orchestration.is_none() {
            self.schedule();
        }
        let control = Control::new("runs", "Runs a month").hint("Evenly spaced, in place of any schedule.");
        if let Some(runs) =
            self.form.number(control, self.adjustable.runs_per_month.map(|runs| runs.0), NumberRange::AMOUNT)
        {
            self.edits.usage(self.selector, "runs_per_month", Amount(runs));
        }
        self.form.group("Other compute", "");
        if self.resource.kind == Kind::Job && !self.adjustable.clusters.is_empty() {
            self.compared_compute();
        }
        let control = Control::new("serverless", "Serverless DBUs an hour")
            .hint("For each task. A spec does not say this, so take it from a trial run's bill.");
        if let Some(rate) =
            self.form.number(control, self.adjustable.dbus_per_hour.map(|rate| rate.0), NumberRange::AMOUNT)
        {
            self.edits.usage(self.selector, "dbus_per_hour", Amount(rate));
        }
    }

    fn durations(&mut self) {
        for (key, written) in &self.adjustable.durations {
            let control = match key {
                Some(key) => Control::new(format!("minutes.{key}"), format!("Task {key}")),
                None => Control::new("minutes", "Duration"),
            };
            if let Some(given) = self.form.number(control, Some(minutes(*written)), NumberRange::MINUTES) {
                let task = self.selector.task(key.as_deref());
                self.edits.usage(&task, "duration", seconds(given));
            }
        }
    }

    fn speed(&mut self) {
        let control = Control::new("scale", "Scales with cores").hint("Twice the cores take half the time, at best.");
        if let Some(scales) = self.form.switch(control, self.adjustable.scales_with_cores) {
            let scaling = if scales { Scaling::Cores } else { Scaling::Nothing };
            self.edits.usage(self.selector, "scales_with", scaling);
        }
        let control = Control::new("speedup", "Photon speed-up").hint("Assumed when you switch Photon on or off.");
        let written = self.adjustable.photon_speedup.map_or(Decimal::ONE, |speedup| speedup.0);
        if let Some(times) =
            self.form.number(control, Some(written), NumberRange::whole(1, 6, 100, "×").fractional("0.1"))
        {
            self.edits.usage(self.selector, "photon_speedup", Amount(times));
        }
    }

    /// A list of usual schedules, and a box for any other.
    fn schedule(&mut self) {
        let list = Control::new("schedule", "Schedule");
        let given = self.form.read(&list, quartz);
        let mut choices = options(SCHEDULES);
        if let Some(expression) = &given {
            let usual = SCHEDULES.iter().find(|(usual, _)| usual == expression).map(|(_, name)| *name);
            choices.extend(usual.is_none().then(|| (expression.clone(), "As typed".into())));
            self.form.record(&list, "", usual.unwrap_or(expression));
            self.edits.usage(self.selector, "schedule", expression.clone());
        }
        self.form.show(Control { input: Input::Select(choices), value: given.clone().unwrap_or_default(), ..list });
        let written = self.resource.spec.field("schedule.quartz_cron_expression").str().known();
        let placeholder = self.adjustable.schedule.as_deref().or(written).unwrap_or_default().into();
        self.form.show(Control {
            input: Input::Text { placeholder, suggests_nodes: false },
            value: given.unwrap_or_default(),
            ..Control::new("schedule", "Quartz cron")
        });
    }

    fn compared_compute(&mut self) {
        let has_job_cluster = self.adjustable.clusters.iter().any(|cluster| cluster.role != ClusterRole::AllPurpose);
        let label = if has_job_cluster { "Auto-termination" } else { "Pool time-out" };
        let hint = if has_job_cluster {
            "For the all-purpose cluster and the pool in the comparison. With 0 they never stop."
        } else {
            ""
        };
        if let Some(idle) = self.form.number(
            Control::new("idle", label).hint(hint),
            Some(minutes(self.adjustable.idle)),
            NumberRange::MINUTES,
        ) {
            // Databricks reads an auto-termination of 0 as never, while the setting reads it as at once.
            let never_stops = idle.is_zero() && has_job_cluster;
            self.edits.usage(
                self.selector,
                "idle",
                if never_stops { Seconds(Seconds::LONGEST) } else { seconds(idle) },
            );
        }
        let control = Control::new("warm", "The pool keeps VMs ready");
        if let Some(is_warm) = self.form.switch(control, self.adjustable.pool == PoolStock::Warm) {
            let stock = if is_warm { PoolStock::Warm } else { PoolStock::Empty };
            self.edits.usage(self.selector, "pool", stock);
        }
    }
}

fn quartz(text: &str) -> Result<String, String> {
    let expression = text.split_whitespace().collect::<Vec<_>>().join(" ");
    Cron::quartz(&expression).map_err(|error| match &error.suggestion {
        Some(suggestion) => format!("{error}; in Quartz it is {suggestion}"),
        None => error.to_string(),
    })?;
    // Quartz skips some stray characters, which a flag would not.
    let stray = expression.chars().find(|c| !c.is_ascii_alphanumeric() && !" */?,-#".contains(*c));
    stray.map_or(Ok(expression), |c| Err(format!("a schedule has no {c}")))
}
