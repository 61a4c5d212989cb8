//! `syncprobe completions` and `syncprobe manual`, both drawn from the one clap definition.

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Cli;
use crate::support::failure::{Exit, Failure, Result};
use crate::support::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that will load them
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "syncprobe", &mut script);
    output::print_document(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}

/// One page for the whole program, with a section for each command.
pub(super) fn manual() -> Result<Exit> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let mut page = Vec::new();
    write_page(&program, &mut page)
        .map_err(|error| Failure::broken("cannot write the manual").why(error))?;
    output::print_document(&String::from_utf8_lossy(&page))?;
    Ok(Exit::Done)
}

fn write_page(program: &Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    let man = Man::new(program.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_options_section(page)?;
    write_commands(program, page)?;
    let mut statuses = Roff::new();
    statuses.control("SH", ["EXIT STATUS"]).control("nf", []);
    for line in super::EXIT_STATUS.lines().skip(1) {
        statuses.text([roman(line)]);
    }
    statuses.control("fi", []).to_writer(page)
}

fn write_commands(parent: &Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    for command in parent.get_subcommands().filter(|c| !c.is_hide_set()) {
        let title = command.get_bin_name().unwrap_or_default().to_uppercase();
        Roff::new()
            .control("SH", [title.as_str()])
            .to_writer(page)?;
        let man = Man::new(command.clone());
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        // Each command is one section here, so its own headings become paragraph breaks.
        for line in sections.split_inclusive(|&byte| byte == b'\n') {
            page.extend(if line.starts_with(b".SH") {
                b".PP\n"
            } else {
                line
            });
        }
        write_commands(command, page)?;
    }
    Ok(())
}
