//! `weir --help`, which lists the commands by who uses them. clap has no headings for subcommands.

use std::fmt::Write;

use clap::Command;

/// Each heading, and the commands under it.
const GROUPS: [(&str, &str); 3] = [
    (
        "For a developer who runs a coding agent or an MCP server (start with init)",
        "init doctor stats run mcp exec cut read session agents statusline hook",
    ),
    (
        "For an operator who runs the sidecar (start with serve)",
        "serve login mode health store metrics selfcheck",
    ),
    ("For both", "demo policy replay completions help"),
];

/// `weir`, with its commands in groups in its help.
pub(crate) fn grouped(weir: Command) -> Command {
    // Building a command adds its `help`.
    let mut built = weir.clone();
    built.build();
    let (header, literal) = (weir.get_styles().get_header(), weir.get_styles().get_literal());
    let width = built.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or_default();

    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for command in names.split(' ').filter_map(|name| built.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}");
    weir.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::{GROUPS, grouped};

    #[test]
    fn each_command_is_in_exactly_one_group() {
        let mut weir = crate::Command::command();
        weir.build();
        let visible = weir.get_subcommands().filter(|command| !command.is_hide_set());
        let mut commands: Vec<_> = visible.map(clap::Command::get_name).collect();
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }

    /// clap does not wrap a template's own text.
    #[test]
    fn the_help_fits_a_narrow_terminal() {
        for line in grouped(crate::Command::command()).render_help().to_string().lines() {
            assert!(line.chars().count() <= 80, "{line}");
        }
    }
}
