fn main() -> std::process::ExitCode {
    fencec::main()
}
