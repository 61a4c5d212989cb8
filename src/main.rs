//! The `syncprobe` program.

fn main() -> std::process::ExitCode {
    syncprobe::cli_main()
}
