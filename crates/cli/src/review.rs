//! `castlist review`: the page for naming and checking the cast.

use castlist_review::Server;

use crate::options::ProjectArg;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    /// The port to listen on, at 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let server = Server::bind(self.project.open()?, self.port)?;
        let url = server.url();
        println!("{url}");
        eprintln!("Open this address to review the cast. Answers are saved as you give them; Ctrl-C stops.");
        if !self.no_open && has_desktop() {
            // The address is printed, so a browser that does not start is no failure.
            std::thread::spawn(move || webbrowser::open(&url));
        }
        Ok(server.run()?)
    }
}

/// Without a desktop, a text browser would take over the terminal.
fn has_desktop() -> bool {
    cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
}
