use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(castlist::run(std::env::args_os(), None))
}
