//! Which engine a project uses. It changes only when the user asks.

use std::path::PathBuf;
use std::sync::Arc;

use castlist_vision::{
    Engine, Error as VisionError, FeatureKind, Runtime, Scanner, Settings, has_cached_models,
};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::{Error, Project, Result, store};

const MODELS_VARIABLE: &str = "CASTLIST_MODELS";
const KEY: &str = "engine";

/// What is left out stays as the project has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EngineOptions {
    pub engine: Option<Engine>,
    pub features: Option<FeatureKind>,
    /// The folder of the two models; by default `CASTLIST_MODELS`, or else the last one that was used.
    pub models: Option<PathBuf>,
    pub embedder: Option<PathBuf>,
    pub runtime: Option<Runtime>,
}

/// The engine of the project's last scan.
#[derive(PartialEq, Serialize, Deserialize)]
struct Remembered {
    engine: Engine,
    features: FeatureKind,
    models: Option<PathBuf>,
    embedder: Option<PathBuf>,
}

pub(crate) struct Loaded {
    pub scanner: Arc<Scanner>,
    /// Why the classic engine stands in for the neural one.
    pub fallback: Option<String>,
}

impl EngineOptions {
    /// Whether loading the engine is sure to need no download.
    pub(crate) fn is_at_hand(&self) -> bool {
        self.models.is_some() || std::env::var_os(MODELS_VARIABLE).is_some() || has_cached_models()
    }

    /// Loads the engine for a project, or for one that is yet to be made. `base` has the other settings.
    pub(crate) fn load(&self, db: Option<&Connection>, base: Settings) -> Result<Loaded> {
        let last: Option<Remembered> = db.map(|db| store::setting(db, KEY)).transpose()?.flatten();
        let implied = self.embedder.is_some() || self.features == Some(FeatureKind::Embedding);
        let asked =
            self.engine.filter(|&engine| engine != Engine::Auto).or(implied.then_some(Engine::Neural));
        let kept = last.as_ref().filter(|last| asked.is_none_or(|engine| engine == last.engine));
        let features = self.features.or(self.embedder.as_ref().map(|_| FeatureKind::Embedding));
        // Naming the features anew is also the way back from another embedder to the default one.
        let embedder = kept.filter(|_| features.is_none()).and_then(|last| last.embedder.clone());
        let models = last.as_ref().and_then(|last| last.models.clone()).filter(|folder| folder.is_dir());
        let absolute = |path: &Option<PathBuf>| path.as_ref().and_then(|path| std::path::absolute(path).ok());
        let mut settings = Settings {
            engine: asked.or(kept.map(|last| last.engine)).unwrap_or(Engine::Neural),
            features: features.or(kept.map(|last| last.features)),
            models: absolute(&self.models)
                .or(absolute(&std::env::var_os(MODELS_VARIABLE).map(PathBuf::from)))
                .or(models),
            embedder: absolute(&self.embedder).or(embedder),
            runtime: self.runtime.unwrap_or(Runtime::Auto),
            ..base
        };
        let (scanner, fallback) = match Scanner::new(&settings) {
            Err(error @ VisionError::ModelsUnavailable { .. }) if asked.is_none() && last.is_none() => {
                settings.engine = Engine::Classic;
                (Scanner::new(&settings), Some(error.to_string()))
            }
            scanner => (scanner, None),
        };
        Ok(Loaded { scanner: scanner.map_err(Error::Engine)?.into(), fallback })
    }
}

pub(crate) fn remember(db: &Connection, settings: &Settings) -> Result<()> {
    let unicode = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string().into());
    let (models, embedder) = (unicode(&settings.models), unicode(&settings.embedder));
    let now = Remembered { engine: settings.engine, features: settings.feature_kind(), models, embedder };
    if store::setting(db, KEY)?.as_ref() == Some(&now) { Ok(()) } else { store::set_setting(db, KEY, &now) }
}

impl Project {
    /// The project's own engine, for photographs and drawn boxes. `models` says where its files are now.
    pub(crate) fn scanner(&self, models: Option<PathBuf>) -> Result<Arc<Scanner>> {
        self.films()
            .first()
            .ok_or_else(|| Error::NotFound("the project has no film yet: scan one first".into()))?;
        Ok(EngineOptions { models, ..EngineOptions::default() }
            .load(Some(&self.db()), Settings::default())?
            .scanner)
    }
}
