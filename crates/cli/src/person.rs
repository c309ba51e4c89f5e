//! `castlist person`

use std::path::PathBuf;

use anyhow::Result;
use castlist_project::{Edit, Listed};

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
    /// Set a note or an identifier, which exports keep
    Describe {
        name: String,
        #[arg(long, required_unless_present = "identifier")]
        note: Option<String>,
        /// Such as the actor or a Wikidata id
        #[arg(long)]
        identifier: Option<String>,
    },
    /// Remove a name and its answers; the faces stay, unnamed
    Remove { name: String },
    /// Import a cast list: one name a line, or a table of name, identifier, note
    Import { list: PathBuf },
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open()?;
        let id = |name: &str| project.person_named(name).map(|person| person.id);
        let edit = match self.action {
            Action::Rename { name, new_name } => Edit::Rename { person: id(&name)?, name: new_name },
            Action::Merge { name, into } => Edit::Merge { from: id(&name)?, into: id(&into)? },
            Action::Describe { name, note, identifier } => {
                project.person_named(&name)?.described(note, identifier)
            }
            Action::Remove { name } => Edit::RemovePerson { person: id(&name)? },
            Action::Import { list } => Edit::ImportCast { people: Listed::read_file(&list)? },
        };
        Ok(say_done(project.apply(&edit)?)?)
    }
}
