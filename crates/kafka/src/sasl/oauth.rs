//! OAUTHBEARER (RFC 7628), with a token from a file or from a token endpoint.

use std::path::PathBuf;

use url::Url;

use super::token_endpoint::TokenEndpoint;
use super::{Exchange, refused};
use crate::Error;
use crate::config::{Setting, Settings, read_text};
use crate::error::one_line;

const SEPARATOR: char = '\x01';

pub(crate) struct OAuth {
    source: Source,
    /// Ready for the wire.
    extensions: String,
}

enum Source {
    /// Read again for every login, since something else keeps it fresh.
    File(PathBuf),
    Endpoint(Box<TokenEndpoint>),
}

impl OAuth {
    pub(super) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        let setting = settings.get("sasl.oauthbearer.token.endpoint.url").ok_or_else(|| {
            Error::config("OAUTHBEARER needs `sasl.oauthbearer.token.endpoint.url`: a token endpoint, or `file:PATH`")
        })?;
        let malformed = || setting.error("must start with https://, http:// or file:/");
        let url = Url::parse(&setting.value).map_err(|_| malformed())?;
        let source = match url.scheme() {
            "file" => Source::File(url.to_file_path().map_err(|()| malformed())?),
            "http" | "https" => Source::Endpoint(Box::new(TokenEndpoint::from_settings(url, settings)?)),
            _ => return Err(malformed()),
        };
        let extensions = settings.get("sasl.oauthbearer.extensions").map(extensions).transpose()?;
        Ok(Self { source, extensions: extensions.unwrap_or_default() })
    }

    pub(super) async fn log_in(&self, exchange: &mut Exchange<'_>) -> Result<(), Error> {
        let token = match &self.source {
            Source::File(path) => read_text(path)?.trim().to_owned(),
            Source::Endpoint(endpoint) => endpoint.token().await?,
        };
        present(exchange, &token, &self.extensions).await
    }
}

pub(super) async fn present(exchange: &mut Exchange<'_>, token: &str, extensions: &str) -> Result<(), Error> {
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(refused("the token is empty, or is not one word of ASCII"));
    }
    let objection =
        exchange.send(format!("n,,{SEPARATOR}auth=Bearer {token}{SEPARATOR}{extensions}{SEPARATOR}")).await?;
    if objection.is_empty() {
        return Ok(());
    }
    let objection = one_line(&String::from_utf8_lossy(&objection).replace(token, "<token>"));
    Err(refused(format!("the broker refused the token: {objection}")))
}

/// Reads `name=value,name=value`, where `\,` is a comma in a value.
fn extensions(setting: &Setting) -> Result<String, Error> {
    let mut escaped = false;
    let pairs = setting.value.split(|c| !std::mem::replace(&mut escaped, c == '\\') && c == ',');
    let pairs = pairs.map(|pair| match pair.trim().split_once('=') {
        Some((name, value))
            if !name.is_empty()
                && name != "auth"
                && name.bytes().all(|byte| byte.is_ascii_alphabetic())
                && !value.contains(char::is_control) =>
        {
            Ok(format!("{name}={}{SEPARATOR}", value.replace("\\,", ",")))
        }
        _ => Err(setting.error("has an extension that is not name=value, with a name of letters other than `auth`")),
    });
    pairs.collect()
}
