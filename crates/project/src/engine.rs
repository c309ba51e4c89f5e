//! Which engine a project uses. It changes only when the user asks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use castlist_vision::{
    Engine, Error as VisionError, FeatureKind, Scanner, Settings, has_cached_models, quoted,
};
use rusqlite::Connection;

use crate::{Error, Project, Result};
use castlist_store as store;

const MODELS_VARIABLE: &str = "CASTLIST_MODELS";
/// The settings of the project's last scan.
const LAST: &str = "engine";
/// Whether the user asked for the classic engine. Otherwise it only stands in for the neural one.
const CLASSIC_CHOSEN: &str = "classic chosen";

/// Whether the engine's own models can be loaded without a download.
pub fn is_at_hand(asked: &Settings) -> bool {
    asked.models.is_some() || std::env::var_os(MODELS_VARIABLE).is_some() || has_cached_models()
}

/// Fills in what `asked` leaves open of the engine, from the project's `last` scan.
fn completed(asked: &Settings, last: Option<&Settings>) -> Settings {
    let features = asked.features.or(asked.embedder.as_ref().map(|_| FeatureKind::Embedding));
    let engine = match (asked.engine, last) {
        (Engine::Auto, Some(last)) if features != Some(FeatureKind::Embedding) => last.engine,
        (Engine::Auto, _) => Engine::Neural,
        (engine, _) => engine,
    };
    let kept = last.filter(|last| last.engine == engine);
    let absolute = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
    let existing = |path: &Option<PathBuf>| path.clone().filter(|path| path.exists());
    Settings {
        engine,
        features: features.or_else(|| kept?.features),
        // Naming the features anew is also the way back from another embedder to the default one.
        embedder: absolute(&asked.embedder).or_else(|| kept.filter(|_| features.is_none())?.embedder.clone()),
        models: absolute(&asked.models)
            .or(absolute(&std::env::var_os(MODELS_VARIABLE).map(PathBuf::from)))
            .or_else(|| existing(&last?.models)),
        person_detector: absolute(&asked.person_detector).or_else(|| existing(&last?.person_detector)),
        ..asked.clone()
    }
}

/// Loads the engine of a project, or of one that is yet to be made. Also says why, if a new one has to be classic.
pub fn load(db: Option<&Connection>, asked: &Settings) -> Result<(Arc<Scanner>, Option<String>)> {
    let last: Option<Settings> = db.map(|db| store::setting(db, LAST)).transpose()?.flatten();
    let settings = completed(asked, last.as_ref());
    let open =
        last.is_none() && asked.engine == Engine::Auto && settings.features != Some(FeatureKind::Embedding);
    let (scanner, fallback) = match Scanner::new(&settings) {
        Err(why @ VisionError::ModelsUnavailable { .. }) if open => {
            let note = format!("{why}; going on with the classic engine");
            (Scanner::new(&Settings { engine: Engine::Classic, ..settings }), Some(note))
        }
        scanner => (scanner, None),
    };
    Ok((scanner.map_err(Error::Engine)?.into(), fallback))
}

pub fn remember(db: &Connection, asked: &Settings, used: &Settings) -> Result<()> {
    if asked.engine != Engine::Auto {
        store::set_setting(db, CLASSIC_CHOSEN, &(asked.engine == Engine::Classic))?;
    }
    store::set_setting(db, LAST, &used.for_storing())
}

/// For a project that fell back to the classic engine, how to move on. With `retry` it tries for the models first.
pub fn advice(db: &Connection, project: &Path, used: &Settings, retry: bool) -> Result<Option<String>> {
    if used.engine != Engine::Classic || store::setting(db, CLASSIC_CHOSEN)? == Some(true) {
        return Ok(None);
    }
    let neural = Settings { engine: Engine::Neural, features: None, faces_only: true, ..used.clone() };
    let how = match retry && Scanner::new(&neural).is_ok() {
        true => "the models are here now, so",
        false => "with a connection to Hugging Face, or with --models DIR,",
    };
    Ok(Some(format!(
        "this project has the classic engine, which finds and tells apart far fewer faces: {how} \
         `castlist scan --engine neural --project {}` scans its films again and keeps every answer",
        quoted(&project.to_string_lossy())
    )))
}

impl Project {
    /// The project's own engine, for photographs and drawn boxes. `models` says where its files are now.
    pub(crate) fn scanner(&self, models: Option<PathBuf>) -> Result<Arc<Scanner>> {
        self.films()
            .first()
            .ok_or_else(|| Error::NotFound("the project has no film yet: scan one first".into()))?;
        Ok(load(Some(&self.db()), &Settings { models, faces_only: true, ..Settings::default() })?.0)
    }

    /// The best detectors of faces and people, whatever the project's films were scanned with.
    pub fn detectors(&self, models: Option<PathBuf>) -> Result<Arc<Scanner>> {
        let (engine, features) = (Engine::Neural, Some(FeatureKind::Pixels));
        Ok(load(Some(&self.db()), &Settings { engine, features, models, ..Settings::default() })?.0)
    }
}
