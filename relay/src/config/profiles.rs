//! Turns `[profiles.*]` into profiles that are ready to serve.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use chat_proto::{Wire, v1};
use wildmatch::WildMatch;

use super::file::{self, Text};
use super::source::Source;
use super::{ConfigError, read_text, seconds};
use crate::provider::{self, FileKind, Merged, ProviderKind, ProviderSettings};
use crate::{Profile, declaration};

type Written = BTreeMap<Text, file::Profile>;

pub fn resolve(source: &Source, mut written: Written) -> Result<BTreeMap<String, Profile>, ConfigError> {
    if written.is_empty() {
        let scripted = file::Profile { provider: Some(ProviderKind::Scripted), ..Default::default() };
        written.insert(Text::new(0..0, "default".into()), scripted);
    }
    let mut profiles = BTreeMap::new();
    for (name, own) in &written {
        let profile = inherit(source, own.clone(), &written)?;
        match profile.provider {
            Some(kind) => drop(profiles.insert(name.get_ref().clone(), build(source, name, kind, profile)?)),
            None if written.values().any(|other| other.extends.as_ref() == Some(name)) => {}
            None => {
                let fix = r#"add provider = "openai-chat", "openai", "anthropic", "gemini" or "scripted""#;
                return Err(source.error(name.span(), format!("this profile has no provider; {fix}")));
            }
        }
    }
    Ok(profiles)
}

fn inherit(
    source: &Source,
    mut profile: file::Profile,
    written: &Written,
) -> Result<file::Profile, ConfigError> {
    let mut depth = 0;
    while let Some(base) = profile.extends.take() {
        depth += 1;
        let found = written
            .get(&base)
            .ok_or_else(|| source.error(base.span(), format!("there is no profile {base} to extend")))?;
        if depth > written.len() {
            return Err(source
                .error(base.span(), "these profiles extend each other in a circle; remove one `extends`"));
        }
        profile = profile.inherit(found);
    }
    Ok(profile)
}

fn build(
    source: &Source,
    name: &Text,
    kind: ProviderKind,
    written: file::Profile,
) -> Result<Profile, ConfigError> {
    if let Some(url) = &written.base_url {
        source.url(url)?;
    }
    let provider = provider::connect(ProviderSettings {
        kind,
        model: written.model.unwrap_or_default(),
        base_url: written.base_url.map(Text::into_inner),
        api_key: written.api_key_env.as_ref().map(|variable| source.secret(variable)).transpose()?,
        script: written.script.map(|script| source.path(script.get_ref())),
        max_output_tokens: written.max_output_tokens.map(NonZeroU32::get),
        context_tokens: written.context_tokens.map(NonZeroU32::get),
        reasoning: written.reasoning,
        first_token_timeout: written
            .first_token_timeout_seconds
            .map_or(provider::DEFAULT_FIRST_TOKEN_TIMEOUT, seconds),
        silence_timeout: written.silence_timeout_seconds.map_or(provider::DEFAULT_SILENCE_TIMEOUT, seconds),
    });
    let provider = provider.map_err(|error| source.error(name.span(), format!("profile {name}: {error}")))?;
    let defaults = Profile::new(Arc::new(Merged(provider)));
    let manifest =
        |path: Text| read_manifest(source, path.get_ref()).map_err(|cause| source.error(path.span(), cause));
    Ok(Profile {
        system_prompt: written.system_prompt.unwrap_or_default(),
        max_steps: written.max_steps.map_or(defaults.max_steps, NonZeroU32::get),
        public: written.public.unwrap_or(name.get_ref() == "default"),
        tool_patterns: written
            .tools
            .map(|patterns| patterns.iter().map(|pattern| WildMatch::new(pattern)).collect()),
        widgets: written.widgets.map(manifest).transpose()?,
        commands: written.commands.unwrap_or_default(),
        suggestions: written.suggestions.unwrap_or_default(),
        welcome: written.welcome.unwrap_or_default(),
        // Any model may be behind Chat Completions, and many of them read only text.
        attachments: written.attachments.unwrap_or_else(|| match kind {
            ProviderKind::OpenAiChat => vec![FileKind::Text],
            _ => FileKind::ALL.into(),
        }),
        grace: written.tool_grace_seconds.map_or(defaults.grace, seconds),
        max_billed_tokens: (kind != ProviderKind::Scripted)
            .then(|| written.context_tokens.map_or(provider::DEFAULT_CONTEXT_TOKENS, NonZeroU32::get)),
        ..defaults
    })
}

fn read_manifest(source: &Source, path: &str) -> Result<Vec<v1::WidgetDeclaration>, String> {
    let text = read_text(&source.path(path))?;
    let unusable = |cause: String| {
        format!("{path} is not a widget manifest ({cause}); write it with `chat-overlay generate`")
    };
    let json = chat_proto::json::parse(&text).map_err(|error| unusable(error.to_string()))?;
    let manifest = v1::WidgetManifest::from_json(json).map_err(|error| unusable(error.message()))?;
    if manifest.format != 1 {
        return Err(unusable(format!("its format is {}, and this relay reads 1", manifest.format)));
    }
    declaration::check_widgets(&manifest.widgets).map_err(|cause| format!("{path}: {cause}"))?;
    Ok(manifest.widgets)
}
