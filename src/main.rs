fn main() -> std::process::ExitCode {
    hotset::run()
}
