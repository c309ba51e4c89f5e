//! The `castlist` command, shared by the binary and the Python package's script.

pub mod options;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

/// Tells who is on screen, when and where.
#[derive(Parser)]
#[command(name = "castlist", bin_name = "castlist", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}

/// Runs one command line, the program's name first, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    match cli.command.run() {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("castlist: {error:#}");
            1
        }
    }
}
