//! `castlist undo` and `redo`

use anyhow::{Context, Result};

use crate::options::ProjectArg;
use crate::output::say;

pub fn undo(project: ProjectArg) -> Result<()> {
    let step = project.open_unloaded()?.undo()?.context("there is nothing to undo")?;
    Ok(say(format!("Undone: {}.", step.description))?)
}

pub fn redo(project: ProjectArg) -> Result<()> {
    let step = project.open_unloaded()?.redo()?.context("there is nothing to redo")?;
    Ok(say(format!("Redone: {}.", step.description))?)
}
