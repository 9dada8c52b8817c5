//! Turns `[mcp.*]` into the settings of MCP servers.

use std::time::Duration;

use wildmatch::WildMatch;

use super::file::{self, Text};
use super::source::Source;
use super::{ConfigError, seconds};
use crate::tools::mcp::{McpSettings, Transport};

pub fn resolve(source: &Source, name: &Text, written: file::Mcp) -> Result<McpSettings, ConfigError> {
    let refuse = |problem: &str| Err(source.error(name.span(), problem));
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if name.get_ref().is_empty() || !name.get_ref().bytes().all(is_plain) {
        return refuse("an MCP server's name is made of letters, digits, dashes and underscores");
    }
    if written.tools.is_empty() {
        return refuse(r#"list the tools that visitors may use, as in tools = ["search", "get_*"]"#);
    }
    let transport = match (&written.url, &written.command) {
        (Some(url), None) if written.args.is_empty() && written.env.is_empty() => Transport::Http {
            url: source.url(url)?,
            token: written.token_env.map(|variable| source.secret(&variable)).transpose()?,
        },
        (None, Some(command)) if written.token_env.is_none() => {
            let folder =
                std::path::absolute(source.path(".")).map_err(|error| source.error(name.span(), error))?;
            let variable = |name: &Text| Ok((name.get_ref().clone(), source.secret(name)?));
            Transport::Child {
                program: if command.contains(std::path::is_separator) {
                    folder.join(command)
                } else {
                    command.into()
                },
                args: written.args,
                variables: written.env.iter().map(variable).collect::<Result<_, _>>()?,
                folder,
            }
        }
        _ => return refuse("give either `url` (with `token_env`) or `command` (with `args` and `env`)"),
    };
    let patterns = |names: Vec<String>| names.iter().map(|name| WildMatch::new(name)).collect();
    Ok(McpSettings {
        name: name.get_ref().clone(),
        transport,
        allowed: patterns(written.tools),
        read_only: written.read_only.map(patterns),
        approval: written.approval.map(|approval| approval == file::Approval::Always),
        timeout: written.timeout_seconds.map_or(Duration::from_secs(30), seconds),
        send_principal: written.send_principal,
        show_output: written.show_output,
    })
}
