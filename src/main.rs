fn main() -> std::process::ExitCode {
    timberline::app::main()
}
