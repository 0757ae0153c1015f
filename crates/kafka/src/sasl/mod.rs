//! Logs in on a fresh connection.

mod exchange;
mod kerberos;
mod msk;
mod oauth;
mod scram;
mod token_endpoint;

use std::time::{Duration, SystemTime};

use exchange::Exchange;
pub(crate) use exchange::demand_for_login;
use kerberos::Kerberos;
use msk::MskIam;
use oauth::OAuth;
use scram::{Hash, Scram};

use crate::config::{Settings, shown};
use crate::net::Connection;
use crate::{Error, ErrorKind};

const LOGIN_HANDLER: &str = "sasl.login.callback.handler.class";
const MSK_OAUTH_HANDLER: &str = "IAMOAuthBearerLoginCallbackHandler";

/// Settings that name Java code, with the classes whose work is built in here.
const KNOWN_CLASSES: &[(&str, &[&str])] = &[
    (LOGIN_HANDLER, &["OAuthBearerLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler", MSK_OAUTH_HANDLER]),
    (
        "sasl.client.callback.handler.class",
        &[
            "IAMClientCallbackHandler",
            "OAuthBearerSaslClientCallbackHandler",
            "SaslClientCallbackHandler",
            MSK_OAUTH_HANDLER,
        ],
    ),
    (
        "sasl.oauthbearer.jwt.retriever.class",
        &["ClientCredentialsJwtRetriever", "DefaultJwtRetriever", "FileJwtRetriever"],
    ),
];

pub(crate) enum Login {
    Plain(Credentials),
    Scram(Scram),
    OAuth(OAuth),
    Kerberos(Kerberos),
    MskIam(MskIam),
    /// The same signature, carried as a bearer token.
    MskOAuth(MskIam),
}

pub(crate) struct Credentials {
    user: String,
    password: String,
}

#[derive(Clone, Copy)]
enum Mechanism {
    Plain,
    Scram(Hash),
    OAuth,
    Kerberos,
    MskIam,
}

impl Login {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        for (key, known) in KNOWN_CLASSES {
            if let Some(class) = settings.get(key).filter(|class| !known.contains(&class.class_name())) {
                let (named, known) = (shown(&class.value), known.join(", "));
                return Err(class.error(format!("names the Java class `{named}`; retopic has only {known}")));
            }
        }
        let signs_for_msk = settings.get(LOGIN_HANDLER).is_some_and(|class| class.class_name() == MSK_OAUTH_HANDLER);
        Ok(match mechanism(settings)? {
            Mechanism::Plain => Self::Plain(Credentials::from_settings(settings)?),
            Mechanism::Scram(hash) => Self::Scram(Scram::from_settings(hash, settings)?),
            Mechanism::Kerberos => Self::Kerberos(Kerberos::from_settings(settings)?),
            Mechanism::OAuth if !signs_for_msk => Self::OAuth(OAuth::from_settings(settings)?),
            Mechanism::OAuth => Self::MskOAuth(MskIam::from_settings(settings)?),
            Mechanism::MskIam => Self::MskIam(MskIam::from_settings(settings)?),
        })
    }

    pub(crate) fn mechanism(&self) -> &'static str {
        match self {
            Self::Plain(_) => "PLAIN",
            Self::Scram(scram) => scram.mechanism(),
            Self::OAuth(_) | Self::MskOAuth(_) => "OAUTHBEARER",
            Self::Kerberos(_) => "GSSAPI",
            Self::MskIam(_) => "AWS_MSK_IAM",
        }
    }

    /// Returns when to log in again, if the broker limits the session.
    pub(crate) async fn perform(
        &self,
        connection: &Connection,
        patience: Duration,
    ) -> Result<Option<SystemTime>, Error> {
        let host = &connection.address.host;
        let steps = async {
            let mut exchange = Exchange::start(connection, self.mechanism(), patience).await?;
            match self {
                Self::Plain(Credentials { user, password }) => {
                    drop(exchange.send(format!("\0{user}\0{password}")).await?)
                }
                Self::Scram(scram) => scram.log_in(&mut exchange).await?,
                Self::OAuth(oauth) => oauth.log_in(&mut exchange).await?,
                Self::Kerberos(kerberos) => kerberos.log_in(&mut exchange, host).await?,
                Self::MskIam(iam) => drop(exchange.send(iam.payload(host).await?).await?),
                Self::MskOAuth(iam) => oauth::present(&mut exchange, &iam.token(host).await?, "").await?,
            }
            Ok(exchange.renew_at())
        };
        // Bounds the calls to a KDC, a token endpoint or AWS too.
        let limit = patience * 3;
        let late = |_| Err(Error::new(ErrorKind::Unreachable, format!("the login did not finish within {limit:?}")));
        let result = tokio::time::timeout(limit, steps).await.unwrap_or_else(late);
        result.map_err(|error| error.at(format_args!("SASL {}", self.mechanism())))
    }
}

fn mechanism(settings: &Settings) -> Result<Mechanism, Error> {
    match (settings.get("sasl.mechanism"), settings.get("sasl.username")) {
        (Some(mechanism), _) => mechanism.one_of(&[
            ("PLAIN", Mechanism::Plain),
            ("SCRAM-SHA-256", Mechanism::Scram(Hash::Sha256)),
            ("SCRAM-SHA-512", Mechanism::Scram(Hash::Sha512)),
            ("OAUTHBEARER", Mechanism::OAuth),
            ("GSSAPI", Mechanism::Kerberos),
            ("AWS_MSK_IAM", Mechanism::MskIam),
        ]),
        (None, Some(user)) => Err(user.error("needs `sasl.mechanism`: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")),
        // Kafka's default.
        (None, None) => Ok(Mechanism::Kerberos),
    }
}

impl Credentials {
    fn from_settings(settings: &Settings) -> Result<Self, Error> {
        let needed = |key, option| {
            let missing =
                || Error::config(format!("SASL needs a {option}: put it in `sasl.jaas.config` or set `{key}`"));
            settings.text(key).map(str::to_owned).ok_or_else(missing)
        };
        Ok(Self { user: needed("sasl.username", "username")?, password: needed("sasl.password", "password")? })
    }
}

fn refused(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::Authentication, why)
}
