//! The relay's configuration, from the command line.

use clap::Args;
use toml::{Table, toml};

#[derive(Args)]
pub struct ModelArgs {
    /// A real model in place of the scripted one. PROVIDER is openai-chat, openai, anthropic or gemini
    #[arg(long, value_name = "PROVIDER:MODEL", value_parser = parse_model)]
    model: Option<Model>,
    /// The model's server, if it is not the provider's own
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// The variable that holds the key. By default the provider's usual one, and none with --base-url
    #[arg(long, value_name = "NAME", requires = "model")]
    api_key_env: Option<String>,
}

#[derive(Clone)]
struct Model {
    provider: String,
    name: String,
    usual_key: &'static str,
}

fn parse_model(text: &str) -> Result<Model, String> {
    let (provider, name) = text
        .split_once(':')
        .filter(|(_, name)| !name.is_empty())
        .ok_or("expected PROVIDER:MODEL, such as openai-chat:llama3.2")?;
    let usual_key = match provider {
        "openai" | "openai-chat" => "OPENAI_API_KEY",
        "anthropic" => "ANTHROPIC_API_KEY",
        "gemini" => "GEMINI_API_KEY",
        _ => return Err("the provider must be openai-chat, openai, anthropic or gemini".into()),
    };
    Ok(Model { provider: provider.into(), name: name.into(), usual_key })
}

impl ModelArgs {
    fn provider(&self, script: &str) -> Table {
        let Some(model) = &self.model else {
            return toml! { provider = "scripted" script = script };
        };
        // The usual key is for the provider's own server, and must not follow --base-url to another.
        let key = self.api_key_env.as_deref().or(self.base_url.is_none().then_some(model.usual_key));
        let settings = [
            ("provider", Some(model.provider.as_str())),
            ("model", Some(&model.name)),
            ("base_url", self.base_url.as_deref()),
            ("api_key_env", key),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
    }

    /// `data/relay.toml`, with this model in each profile.
    pub fn relay_config(&self, database: &str) -> String {
        let mut config: Table = include_str!("../data/relay.toml").parse().expect("relay.toml is TOML");
        config.insert("database".into(), database.into());
        for (name, script) in [("default", "data/script.toml"), ("notes", "notes/script.toml")] {
            let profile = config["profiles"][name].as_table_mut().expect("relay.toml has both profiles");
            profile.extend(self.provider(script));
        }
        config.to_string()
    }
}

#[cfg(test)]
mod tests {
    use clap::{Command, FromArgMatches};

    use super::*;

    fn key_variable(args: &str) -> Option<String> {
        let matches = ModelArgs::augment_args(Command::new("demo")).get_matches_from(args.split(' '));
        let provider = ModelArgs::from_arg_matches(&matches).unwrap().provider("script.toml");
        provider.get("api_key_env").map(|name| name.as_str().unwrap().into())
    }

    #[test]
    fn a_key_is_read_only_for_a_named_model_and_goes_to_another_server_only_when_named() {
        assert_eq!(key_variable("demo"), None);
        assert_eq!(key_variable("demo --model anthropic:m").as_deref(), Some("ANTHROPIC_API_KEY"));
        let local = "demo --model openai-chat:m:7b --base-url http://127.0.0.1:1/v1";
        assert_eq!(key_variable(local), None);
        assert_eq!(key_variable(&format!("{local} --api-key-env MINE")).as_deref(), Some("MINE"));
    }
}
