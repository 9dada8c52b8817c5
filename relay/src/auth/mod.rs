//! Who is asking. A principal comes only from a signed token: the host's, or a visitor token of our own.

mod jwks;

use std::net::IpAddr;
use std::sync::Arc;

use hmac::{Hmac, Mac};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::jwks::Jwks;
use crate::{Refusal, clock};

const VISITOR_TOKEN_SECONDS: u64 = 90 * 24 * 3600;
/// Tells our tokens from the host's, so that each is checked against one key only.
const VISITOR_KEY_ID: &str = "chat-overlay-visitor";
const MAX_SUBJECT_BYTES: usize = 256;
/// As seconds this is past the year 33,000, and as milliseconds it is in 2001.
const EXPIRY_IN_MILLISECONDS: f64 = 1e12;

#[derive(Clone, Debug)]
pub struct Identity {
    /// `user:<subject>` or `visitor:<id>`, so that neither kind can pose as the other.
    pub principal: String,
    /// The profiles that it may use beside the public ones.
    pub apps: Vec<String>,
    /// Milliseconds since the Unix epoch.
    pub expires_at: u64,
}

impl Identity {
    pub fn visitor_id(&self) -> Option<&str> {
        self.principal.strip_prefix("visitor:")
    }
}

/// How the host's tokens are checked.
#[derive(Clone, Default)]
pub struct HostTokens {
    pub secret: Option<String>,
    pub jwks: Option<Arc<Jwks>>,
    pub issuer: Option<String>,
    pub audience: Option<String>,
}

#[derive(Deserialize)]
struct Claims {
    #[serde(default)]
    sub: Value,
    exp: f64,
    #[serde(default)]
    apps: Vec<String>,
}

pub struct VisitorTokens {
    key: Vec<u8>,
    signing: EncodingKey,
    checking: DecodingKey,
}

impl VisitorTokens {
    pub fn new(key: Vec<u8>) -> Self {
        let (signing, checking) = (EncodingKey::from_secret(&key), DecodingKey::from_secret(&key));
        Self {
            signing: signing.expect("the key is not empty"),
            checking: checking.expect("the key is not empty"),
            key,
        }
    }

    /// It starts with a keyed hash of the address, so that a budget can cover all who came from there.
    pub fn new_id(&self, address: IpAddr) -> String {
        let mut hash =
            Hmac::<sha2::Sha256>::new_from_slice(&self.key).expect("HMAC takes keys of any length");
        hash.update(format!("network {address}").as_bytes());
        format!("{:.10x}.{}", hash.finalize().into_bytes(), uuid::Uuid::new_v4().simple())
    }

    pub fn identify(&self, token: &str) -> Result<Identity, Refusal> {
        verify(token, &self.checking, &rules(Algorithm::HS256), "visitor")
    }

    pub fn sign(&self, visitor_id: &str) -> String {
        let header = Header { kid: Some(VISITOR_KEY_ID.into()), ..Header::default() };
        let claims = json!({ "sub": visitor_id, "exp": clock::now() / 1000 + VISITOR_TOKEN_SECONDS });
        jsonwebtoken::encode(&header, &claims, &self.signing).expect("HS256 signs any claims")
    }
}

impl HostTokens {
    /// `None` without a secret.
    pub fn sign(&self, subject: &str, apps: &[String], seconds: u64) -> Option<String> {
        let mut claims =
            json!({ "sub": subject, "exp": (clock::now() / 1000).saturating_add(seconds), "apps": apps });
        for (name, value) in [("iss", &self.issuer), ("aud", &self.audience)] {
            if let Some(value) = value {
                claims[name] = value.as_str().into();
            }
        }
        let key = EncodingKey::from_secret(self.secret.as_ref()?.as_bytes()).ok()?;
        jsonwebtoken::encode(&Header::default(), &claims, &key).ok()
    }

    /// Otherwise a reload while the JWKS is down would sign everyone out.
    pub fn keep_keys_of(&mut self, previous: &Self) {
        if self.jwks.as_ref().map(|jwks| &jwks.url) == previous.jwks.as_ref().map(|jwks| &jwks.url) {
            self.jwks.clone_from(&previous.jwks);
        }
    }

    fn restrict(&self, rules: &mut Validation) {
        if let Some(issuer) = &self.issuer {
            rules.set_issuer(&[issuer]);
            rules.required_spec_claims.insert("iss".into());
        }
        if let Some(audience) = &self.audience {
            rules.validate_aud = true;
            rules.set_audience(&[audience]);
            rules.required_spec_claims.insert("aud".into());
        }
    }
}

pub async fn identify(token: &str, visitors: &VisitorTokens, host: &HostTokens) -> Result<Identity, Refusal> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| unauthorized("it is not a signed JWT"))?;
    if header.kid.as_deref() == Some(VISITOR_KEY_ID) {
        return visitors.identify(token);
    }
    let key = match (header.alg, &host.secret, &host.jwks) {
        (Algorithm::HS256, Some(secret), _) => {
            DecodingKey::from_secret(secret.as_bytes()).expect("secrets are not empty")
        }
        (Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512, ..) | (_, _, None) => {
            return Err(unauthorized(
                "HS256 needs `secret_env` under [auth], and public-key algorithms need `jwks_url`",
            ));
        }
        (_, _, Some(jwks)) => jwks.key(header.kid.as_deref()).await?,
    };
    let mut rules = rules(header.alg);
    host.restrict(&mut rules);
    verify(token, &key, &rules, "user")
}

/// The network that a visitor first came from.
pub fn visitor_network(principal: &str) -> Option<&str> {
    Some(principal.strip_prefix("visitor:")?.split_once('.')?.0)
}

fn rules(algorithm: Algorithm) -> Validation {
    let mut rules = Validation::new(algorithm);
    // The leeway forgives a host whose clock runs ahead. Expiry is checked in `verify`, with none.
    (rules.validate_nbf, rules.validate_exp, rules.validate_aud) = (true, false, false);
    rules
}

fn verify(token: &str, key: &DecodingKey, rules: &Validation, kind: &str) -> Result<Identity, Refusal> {
    let claims = jsonwebtoken::decode::<Claims>(token, key, rules).map_err(|error| match error.kind() {
        ErrorKind::InvalidSignature => unauthorized("its signature does not match"),
        ErrorKind::InvalidAlgorithm => {
            unauthorized("it is signed with an algorithm that this relay does not take")
        }
        ErrorKind::ImmatureSignature => unauthorized("it is not valid yet"),
        ErrorKind::InvalidIssuer | ErrorKind::InvalidAudience => {
            unauthorized("its `iss` or `aud` is not the expected one")
        }
        ErrorKind::MissingRequiredClaim(claim) => unauthorized(&format!("it lacks the claim `{claim}`")),
        _ => unauthorized("it needs the claims `sub` and a numeric `exp`, and `apps` must be a list"),
    })?;
    let Claims { sub, exp, apps } = claims.claims;
    let subject = match sub {
        Value::String(text)
            if (1..=MAX_SUBJECT_BYTES).contains(&text.len()) && !text.contains(char::is_control) =>
        {
            text
        }
        Value::Number(number) if !number.is_f64() => number.to_string(),
        _ => return Err(unauthorized(&format!("its `sub` must be 1 to {MAX_SUBJECT_BYTES} bytes of text"))),
    };
    if exp >= EXPIRY_IN_MILLISECONDS {
        return Err(unauthorized("its `exp` must be in seconds; in milliseconds it would never expire"));
    }
    let expires_at = (exp * 1000.0) as u64;
    if expires_at <= clock::now() {
        return Err(Refusal::new(401, "TOKEN_EXPIRED", "The token has expired. Get a new one."));
    }
    Ok(Identity { principal: format!("{kind}:{subject}"), apps, expires_at })
}

pub fn unauthorized(cause: &str) -> Refusal {
    Refusal::new(401, "UNAUTHORIZED", format!("The token was refused: {cause}."))
}
