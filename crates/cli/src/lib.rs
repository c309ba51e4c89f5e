//! The `castlist` command, shared by the binary and the Python package's script.

mod audit;
mod cast;
mod evaluate;
mod export;
mod faces;
mod feature_files;
mod find;
mod forget;
mod import;
mod label;
mod lists;
mod method;
mod options;
mod output;
mod person;
mod propagate;
mod review;
mod scan;
mod suggest;
mod synthetic;
mod undo;

use std::ffi::OsString;
use std::io::{self, ErrorKind::BrokenPipe};

use clap::{Parser, Subcommand};

/// Tells who is on screen, when and where.
#[derive(Parser)]
#[command(name = "castlist", bin_name = "castlist", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find and follow the faces in films
    Scan(Box<scan::Args>),
    /// Open a page to name the cast, check it and export it
    Review(review::Args),
    /// Name faces, from a table or one at a time
    Label(label::Args),
    /// List the faces whose names would help most
    Suggest(suggest::Args),
    /// Print the cast with screen time
    Cast(cast::Args),
    /// List the appearances that match a photograph
    Find(find::Args),
    /// Write the results for a spreadsheet, an editor or an annotation tool, or as a report or video
    Export(export::Args),
    /// List shots with their people and scale
    Shots(export::ShotArgs),
    /// Rename, merge, describe or import people
    Person(person::Args),
    /// Bring in another project's people, and its answers for the films that both have
    Import(import::Args),
    /// Draw random frames to check, and print screen time with its error bars
    Audit(audit::Args),
    /// Say that two faces are one person, even in one frame
    Same(faces::PairArgs),
    /// Say that two faces are different people
    Different(faces::PairArgs),
    /// Split a track where it jumps to someone else
    Split(faces::SplitArgs),
    /// Name the rows of your own feature files or graph, by any method
    Propagate(Box<propagate::Propagate>),
    /// Print or set how the project names its tracks
    Method(method::Args),
    /// Run the papers' experiments on your own data, to tables and plots
    Evaluate(Box<evaluate::Evaluate>),
    /// Take back the last edit
    Undo(options::ProjectArg),
    /// Make an undone edit again
    Redo(options::ProjectArg),
    /// List the edits, newest first
    History(lists::Args),
    /// List the answers, or those that meet no face
    Answers(lists::AnswerArgs),
    /// List the answers that cannot all be true
    Conflicts(lists::ConflictArgs),
    /// List the project's films
    Films(lists::Args),
    /// List the portraits, or remove one
    Portraits(lists::PortraitArgs),
    /// Remove a person's or a film's face data for good
    Forget(forget::Args),
    /// Make a project of made-up tracks
    #[command(hide = true)]
    Synthetic(synthetic::Args),
}

impl Command {
    fn run(self, connect: Option<Connect>) -> anyhow::Result<()> {
        match self {
            Self::Scan(args) => args.run(connect),
            Self::Find(args) => args.run(),
            Self::Label(args) => args.run(),
            Self::Suggest(args) => args.run(),
            Self::Cast(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Shots(args) => args.run(),
            Self::Person(args) => args.run(),
            Self::Import(args) => args.run(),
            Self::Audit(args) => args.run(),
            Self::Same(args) => args.run(true),
            Self::Different(args) => args.run(false),
            Self::Split(args) => args.run(),
            Self::Propagate(args) => args.run(),
            Self::Method(args) => args.run(),
            Self::Evaluate(args) => args.run(),
            Self::Undo(project) => undo::undo(project),
            Self::Redo(project) => undo::redo(project),
            Self::History(args) => args.history(),
            Self::Answers(args) => args.run(),
            Self::Conflicts(args) => args.run(),
            Self::Films(args) => args.films(),
            Self::Portraits(args) => args.run(),
            Self::Forget(args) => args.run(),
            Self::Synthetic(args) => args.run(),
            Self::Review(args) => args.run(),
        }
    }
}

/// Makes the cluster at an address. Only the Python package can.
pub type Connect = fn(String) -> Box<dyn castlist_scan::ComputeCluster>;

/// A failure whose cause has been printed already.
#[derive(Debug, thiserror::Error)]
#[error("see above")]
struct Reported;

/// Runs one command line, the program's name first, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>, connect: Option<Connect>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let _clean_up = castlist_export::CleanUp::install(matches!(cli.command, Command::Review(_)));
    match cli.command.run(connect) {
        Ok(()) => 0,
        Err(error) if error.is::<Reported>() => 1,
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == BrokenPipe) => 0,
        Err(error) => {
            output::remark(format_args!("{error:#}"));
            1
        }
    }
}
