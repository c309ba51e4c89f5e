//! `castlist forget`

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};
use castlist_project::counted;

use crate::options::ProjectArg;
use crate::output::{one_line, say};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Args {
    /// A person: every track of theirs, named by an answer or by inference, their portraits and their answers
    #[arg(long, value_name = "NAME", group = "what")]
    person: Option<String>,
    /// A film, by name or number: its faces and the answers given in it. The video file stays
    #[arg(long, visible_alias = "video", value_name = "VIDEO", group = "what")]
    film: Option<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    project: ProjectArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open()?;
        let (name, gone) = if let Some(name) = &self.person {
            let person = project.person_to_forget(name)?;
            if !self.yes {
                confirm(&person.name, project.tracks_to_forget(person.id)?)?;
            }
            (person.name, project.forget_person(person.id)?)
        } else {
            let film = project.find_film(self.film.as_deref())?.clone();
            if !self.yes {
                confirm(&film.name, project.tracks_of(film.id).len())?;
            }
            (film.name, project.forget_film(film.id)?)
        };
        let counts = [(gone.tracks, "track"), (gone.answers, "answer"), (gone.portraits, "portrait")];
        Ok(say(format!("Forgot {name}: {}.", counts.map(|(count, noun)| counted(count, noun)).join(", ")))?)
    }
}

fn confirm(name: &str, tracks: usize) -> Result<()> {
    let warning = format!("removes {name} ({}) and the undo history for good", counted(tracks, "track"));
    ensure!(std::io::stdin().is_terminal(), "this {warning}: add --yes to go ahead");
    write!(std::io::stderr(), "This {}. Go ahead? [y/N] ", one_line(warning))?;
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply)?;
    ensure!(matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was removed");
    Ok(())
}
