//! `castlist person`

use std::path::PathBuf;

use anyhow::Result;
use castlist_import::CastList;
use castlist_project::Edit;

use crate::label::remark_first;
use crate::options::ProjectArg;
use crate::output::say_done;

#[derive(clap::Args)]
#[command(mut_arg("project", |arg| arg.global(true)))]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    project: ProjectArg,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Change a name
    Rename { name: String, new_name: String },
    /// Make two people one
    Merge { name: String, into: String },
    /// Set a note, an identifier or attributes, which exports keep
    Describe {
        name: String,
        #[arg(long, required_unless_present_any = ["identifier", "attribute"])]
        note: Option<String>,
        /// Such as the actor or a Wikidata id
        #[arg(long)]
        identifier: Option<String>,
        /// Such as role=lead; role= removes it. May be repeated
        #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
        attribute: Vec<(String, String)>,
    },
    /// Remove a name and its answers; the faces stay, unnamed
    Remove { name: String },
    /// Import a cast list: one name a line, or a CSV or .xlsx table, whose other columns become attributes
    Import { list: PathBuf },
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("write KEY=VALUE, as in role=lead")
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open_answered()?;
        let id = |name: &str| project.person_named(name).map(|person| person.id);
        let edit = match self.action {
            Action::Rename { name, new_name } => Edit::Rename { person: id(&name)?, name: new_name },
            Action::Merge { name, into } => Edit::Merge { from: id(&name)?, into: id(&into)? },
            Action::Describe { name, note, identifier, mut attribute } => {
                attribute.extend(note.map(|note| ("note".into(), note)));
                attribute.extend(identifier.map(|identifier| ("identifier".into(), identifier)));
                Edit::SetDetails { person: id(&name)?, details: attribute }
            }
            Action::Remove { name } => Edit::RemovePerson { person: id(&name)? },
            Action::Import { list } => {
                let imported = CastList::read(&list)?.apply(&mut project)?;
                remark_first(&imported.notes);
                return Ok(say_done(imported.step)?);
            }
        };
        Ok(say_done(project.apply(&edit)?)?)
    }
}
