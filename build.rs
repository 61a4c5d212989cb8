//! Runs the built-in C probes for the target, as any other crate's build script would.

#[allow(dead_code, unused_imports)]
#[path = "src/configure/mod.rs"]
mod configure;
#[path = "src/configure/own_build.rs"]
mod own_build;

fn main() -> Result<(), configure::Error> {
    let build = own_build::probes();
    let config = build.run().map_err(own_build::retry_for_the_host)?;
    config.emit_cfgs();
    config.emit_libs();
    own_build::write_capabilities(&config)
}
