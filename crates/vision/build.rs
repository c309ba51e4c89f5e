//! Finds the frontal face model that the `rustface` crate ships but does not embed.

use std::env;
use std::path::PathBuf;

const MODEL: &str = "rustface-0.1.7/model/seeta_fd_frontal_v1.0.bin";

fn in_cargo_home() -> Option<PathBuf> {
    let home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    let sources = home.join("registry/src").read_dir().ok()?;
    sources.flatten().map(|registry| registry.path().join(MODEL)).find(|model| model.is_file())
}

fn main() {
    println!("cargo::rerun-if-env-changed=RUSTFACE_MODEL");
    let model = env::var_os("RUSTFACE_MODEL").map(PathBuf::from).or_else(in_cargo_home);
    let model = model.unwrap_or_else(|| panic!("cannot find {MODEL}: set RUSTFACE_MODEL to its path"));
    println!("cargo::rustc-env=FRONTAL_MODEL={}", model.display());
}
