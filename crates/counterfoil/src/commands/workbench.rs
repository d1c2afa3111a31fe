//! What an app or a component on disk is compiled against.

use std::path::{Path, PathBuf};

use client::{FILE_NAME, Inputs, Place, note};
use documents::{App, Document};
use filtrera::{Program, Source};
use model::{Kind, Limits};
use runtime::{Report, Workbench};

use crate::config::{Config, app};

pub struct Bench {
    pub workbench: Workbench,
    pub inputs: Inputs,
    pub warnings: Vec<String>,
    /// The app that was asked for, or that the component is in.
    pub app: Option<App>,
}

fn above(path: &Path, name: &str) -> Option<PathBuf> {
    let start = path.canonicalize().ok()?;
    start.ancestors().find(|folder| folder.join(name).is_file()).map(Path::to_path_buf)
}

impl Bench {
    /// The whole of a configuration.
    pub fn of_file(place: &Place) -> anyhow::Result<Self> {
        let mut inputs = Inputs::lenient();
        let Config { documents, settings, warnings, .. } = Config::load(place, &mut inputs)?;
        let workbench = Workbench::new(&documents, settings.limits, false)?;
        Ok(Self { workbench, inputs, warnings, app: None })
    }

    /// An app or a component, with what the configuration here or above it offers.
    pub fn around(path: &Path, place: &Place) -> anyhow::Result<Self> {
        let (mut inputs, mut warnings) = (Inputs::default(), Vec::new());
        let (mut documents, limits) = match Self::configuration(path, place) {
            Some(place) => Config::load_for_components(&place, &mut inputs)
                .map(|c| (c.documents, c.settings.limits))?,
            None => (Vec::new(), Limits::default()),
        };
        let folder = if path.is_dir() { Some(path.into()) } else { above(path, app::MANIFEST) };
        let app = folder.map(|folder| {
            let app = app::load(&folder, &mut inputs, &mut warnings)?;
            let settings = app::settings(&folder, &app, &mut inputs)?;
            documents.retain(|other| (other.kind, &*other.id) != (Kind::App, &*app.manifest.id));
            documents.push(Document::development_app(&app, "", settings));
            anyhow::Ok(app)
        });
        let app = app.transpose()?;
        Ok(Self { workbench: Workbench::new(&documents, limits, true)?, inputs, warnings, app })
    }

    /// The app's components, or all if there is no app.
    pub fn check(self) -> anyhow::Result<(Self, Report)> {
        let prefix = self.app.as_ref().map(|app| app.manifest.full_id("")).unwrap_or_default();
        let report = self.workbench.check(&prefix).map_err(|faults| self.inputs.explain(faults))?;
        Ok((self, report))
    }

    pub fn configuration(path: &Path, place: &Place) -> Option<Place> {
        let nearest = || above(path, FILE_NAME).map(|folder| folder.join(FILE_NAME));
        let config = Some(place.config.clone()).filter(|file| file.exists()).or_else(nearest)?;
        Some(Place { config, data: place.data.clone() })
    }

    /// A file that no app lists imports its neighbours on disk.
    pub fn compile(&mut self, file: &Path) -> anyhow::Result<Program> {
        let (text, real) = (self.inputs.read(file)?, file.canonicalize()?);
        let id = self.app.as_ref().and_then(|App { manifest, .. }| {
            let mut listed = manifest.components.iter();
            let listed = listed.find(|one| one.paths().iter().any(|path| real.ends_with(path)))?;
            Some(manifest.full_id(&listed.id))
        });
        let id = id.unwrap_or_else(|| real.to_string_lossy().trim_start_matches('/').into());
        let on_disk = |id: &str| {
            let path = format!("/{id}");
            Some(Source::new(id, &Inputs::default().read(path.as_ref()).ok()?).named(&path))
        };
        let source = Source::new(&id, &text).named(&file.to_string_lossy());
        let as_rule = self.workbench.compile_rule(&source).inspect(|_| {
            note!("note: what it reads of `input.arguments` is checked with the rule that uses it");
        });
        let compiled = as_rule.unwrap_or_else(|| self.workbench.compile(source, &on_disk));
        compiled.map_err(|faults| self.inputs.explain(faults))
    }
}
