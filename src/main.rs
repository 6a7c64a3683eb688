//! The emscope program.

fn main() -> std::process::ExitCode {
    emscope::main()
}
