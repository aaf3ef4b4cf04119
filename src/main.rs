use std::process::ExitCode;

fn main() -> ExitCode {
    bricklint::run(std::env::args_os())
}
