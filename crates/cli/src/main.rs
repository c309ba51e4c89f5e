use std::process::ExitCode;

fn main() -> ExitCode {
    // Only this stops ONNX Runtime's reports to Microsoft: the switch in its API comes too late.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    ExitCode::from(castlist::run(std::env::args_os(), None))
}
