//! The project as it was last read, or a blank job where there is none.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use clap::ValueEnum;
use serde_json::json;

use super::Command;
use super::page::PagePart;
use super::query::Query;
use super::user_edits::UserEdits;
use crate::analysis::Analysis;
use crate::config::BUNDLE_ROOTS;
use crate::cost::{CostModel, Detail, Report, Settings};
use crate::error::Fatal;
use crate::model::{Kind, ResourceId, secret};
use crate::optimize::{self, Plan, Risk};
use crate::pricing::{Cloud, Market};
use crate::report::html;
use crate::source::paths;
use crate::workspace::Workspace;

/// What the command line said, kept so that the files can be read again.
struct CommandLine {
    workspace: Workspace,
    /// The flags that `cost` shares, as they were typed.
    command: Command,
}

pub struct Session {
    command_line: CommandLine,
    project: Result<Arc<Project>, Fatal>,
}

pub(super) struct Project {
    analysis: Arc<Analysis>,
    as_written: Arc<Priced>,
    /// The `cost` command that gives the figures before any change.
    pub command: Command,
    pub calculator: Option<Calculator>,
    /// What could not be read.
    pub gaps: Vec<String>,
    /// Settings and inputs that will not do what was meant.
    pub warnings: Vec<String>,
    markets: OnceLock<Vec<(ResourceId, Market)>>,
    /// The last pricing at other prices, by the command that gives it.
    repriced: Mutex<Option<(String, Arc<Priced>)>>,
}

/// The project at some prices. Its report and its plan are each worked out once, when first wanted.
pub(super) struct Priced {
    pub model: Model,
    report: OnceLock<Report>,
    report_with_savings: OnceLock<Report>,
    plan: OnceLock<Plan>,
}

pub(super) type Model = CostModel<Arc<Analysis>>;

/// A blank job that stands in for a project.
#[derive(Clone, Copy)]
pub(super) struct Calculator {
    pub cloud: Cloud,
    /// Neither a flag nor the config names the cloud.
    pub is_free: bool,
}

impl Session {
    /// Fails where `cost` would. Once it has started, a failure to read is shown on the page instead.
    pub fn start(workspace: Workspace, command: Command) -> Result<Self, Fatal> {
        let mut command_line = CommandLine { workspace, command };
        let project = Ok(command_line.read(None)?);
        Ok(Self { command_line, project })
    }

    /// The files are read again for a whole page, and for a blank job on another cloud.
    pub(super) fn project_for(&mut self, query: &Query, part: PagePart) -> Result<Arc<Project>, String> {
        let cloud = query.get("cloud").and_then(|name| Cloud::from_str(name, true).ok());
        let calculator = self.project.as_ref().ok().and_then(|project| project.calculator);
        if part == PagePart::Page
            || calculator.is_some_and(|own| own.is_free && own.cloud != cloud.unwrap_or(Cloud::Aws))
        {
            self.command_line.workspace.forget();
            self.project = self.command_line.read(cloud);
        }
        self.project.as_ref().map(Arc::clone).map_err(|Fatal(cause)| cause.clone())
    }
}

impl CommandLine {
    fn read(&mut self, cloud: Option<Cloud>) -> Result<Arc<Project>, Fatal> {
        let analysis = self.workspace.analyse()?;
        let gaps = html::gaps(&analysis);
        let has_work = analysis.inventory.selected().any(|resource| resource.kind != Kind::Policy);
        if has_work || analysis.has_unreadable_input() {
            return self.price(analysis, self.command.clone(), None, gaps);
        }
        let files = analysis.inventory.files.iter().map(|id| analysis.sources.file(*id));
        for root in files.filter(|file| BUNDLE_ROOTS.contains(&paths::file_name(&file.path))) {
            let advice = "check that its `include` matches the files of its resources";
            self.workspace.warn(&format!("{} was read, and declares nothing to price; {advice}", root.name));
        }
        let settings = &analysis.settings;
        let named = settings.cloud.or(settings.config.usage.cloud).or_else(|| {
            let market = self.workspace.list_prices(settings).general_market(None);
            (market.cloud != Cloud::Aws).then_some(market.cloud)
        });
        let calculator = Calculator { cloud: named.or(cloud).unwrap_or(Cloud::Aws), is_free: named.is_none() };
        let spec = blank_job(calculator.cloud);
        let mut alone = self.workspace.clone();
        alone.options.paths = vec![paths::STDIN.into()];
        alone.replace(paths::STDIN.as_ref(), Some(spec.clone().into_bytes()));
        let analysis = alone.analyse()?;
        let command = Command { paths: vec!["-".into()], input: Some(spec), ..self.command.clone() };
        self.price(analysis, command, Some(calculator), gaps)
    }

    fn price(
        &self,
        analysis: Analysis,
        mut command: Command,
        calculator: Option<Calculator>,
        gaps: Vec<String>,
    ) -> Result<Arc<Project>, Fatal> {
        let settings = self.workspace.cost_settings(&analysis)?;
        command.replace("as-of", settings.as_of);
        let is_secret = |(name, value): &&(String, String)| {
            secret::is_secret(name, value) || analysis.sources.is_secret_variable(name)
        };
        command.secret_variables =
            self.workspace.options.vars.iter().filter(is_secret).map(|(name, _)| name.clone()).collect();
        let warnings = html::warnings(&analysis, &settings, self.workspace.warnings());
        let analysis = Arc::new(analysis);
        let (as_written, (markets, repriced)) = (Priced::new(&analysis, settings), Default::default());
        Ok(Arc::new(Project { analysis, as_written, command, calculator, gaps, warnings, markets, repriced }))
    }
}

impl Project {
    pub fn analysis(&self) -> &Arc<Analysis> {
        &self.analysis
    }

    pub fn model(&self) -> &Model {
        &self.as_written.model
    }

    pub fn no_edits(&self) -> UserEdits {
        UserEdits::new(self.model().settings(), &self.command)
    }

    /// The cloud, region and tier of each priced resource.
    pub fn markets(&self) -> &[(ResourceId, Market)] {
        self.markets.get_or_init(|| {
            let inputs = self.model().inputs();
            self.analysis.priced_resources().map(|resource| (resource.id, inputs.market(resource))).collect()
        })
    }

    /// The project priced under edits that change only prices, such as the region or a discount.
    pub fn priced_under(&self, edits: &UserEdits) -> Arc<Priced> {
        if edits.edits.is_empty() {
            return self.as_written.clone();
        }
        let command = edits.command.to_string();
        let mut repriced = self.repriced.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, priced)) = repriced.as_ref().filter(|(last, _)| *last == command) {
            return priced.clone();
        }
        let priced = Priced::new(&self.analysis, edits.settings.clone());
        let last = repriced.replace((command, priced.clone()));
        // Freeing a large project takes long enough to be felt, so the answer does not wait for it.
        std::thread::spawn(move || drop(last));
        priced
    }
}

impl Priced {
    fn new(analysis: &Arc<Analysis>, settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            model: CostModel::new(analysis.clone(), settings),
            report: OnceLock::new(),
            report_with_savings: OnceLock::new(),
            plan: OnceLock::new(),
        })
    }

    pub fn report(&self) -> &Report {
        self.report.get_or_init(|| self.model.report(Detail::Workflows))
    }

    /// With each resource's alternatives, which take longer to price than the resources themselves.
    pub fn report_with_savings(&self) -> &Report {
        self.report_with_savings.get_or_init(|| self.model.report(Detail::OVERVIEW))
    }

    pub fn plan(&self) -> &Plan {
        self.plan.get_or_init(|| optimize::plan(&self.model, Risk::Medium))
    }
}

fn blank_job(cloud: Cloud) -> String {
    let node_type = cloud.example_node_type();
    let cluster = json!({"spark_version": "17.3.x-scala2.13", "node_type_id": node_type, "num_workers": 2});
    let job = json!({
        "name": "new-job",
        "schedule": {"quartz_cron_expression": "0 0 2 * * ?", "timezone_id": "UTC"},
        "tasks": [{"task_key": "main", "notebook_task": {"notebook_path": "/main"}, "new_cluster": cluster}],
    });
    job.to_string()
}
