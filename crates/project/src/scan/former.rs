//! The options as the Python binding still fills them in.

use std::path::PathBuf;

use castlist_vision::{Engine, FeatureKind, Layout, Runtime, Settings};

use super::inputs::ScanRequest;

#[derive(Clone)]
pub struct EngineOptions {
    pub engine: Option<Engine>,
    pub features: Option<FeatureKind>,
    pub models: Option<PathBuf>,
    pub embedder: Option<PathBuf>,
    pub runtime: Option<Runtime>,
}

#[derive(Clone)]
pub struct ScanOptions {
    pub engine: EngineOptions,
    pub layout: Option<Layout>,
    pub right: Option<PathBuf>,
    pub boxes: Option<PathBuf>,
    pub samples_per_second: Option<f64>,
    pub min_face: Option<f32>,
    pub stall_seconds: Option<f64>,
    pub portraits: Option<PathBuf>,
    pub rescan: bool,
    pub replaces: Option<String>,
}

impl ScanOptions {
    pub fn request(self, videos: &[PathBuf]) -> ScanRequest {
        let Self { engine, right, boxes, portraits, rescan, replaces, .. } = self;
        let usual = Settings::default();
        let settings = Settings {
            stereo: self.layout,
            engine: engine.engine.unwrap_or(usual.engine),
            features: engine.features,
            models: engine.models,
            embedder: engine.embedder,
            runtime: engine.runtime.unwrap_or(usual.runtime),
            samples_per_second: self.samples_per_second,
            min_face: self.min_face,
            stall_seconds: self.stall_seconds.unwrap_or(usual.stall_seconds),
            ..usual
        };
        ScanRequest { videos: Some(videos.into()), right, boxes, portraits, rescan, replaces, settings }
    }
}
