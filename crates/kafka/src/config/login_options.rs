//! Files the options of a JAAS login module among the other settings, so that each has one name from here on.

use std::path::Path;

use itertools::Itertools;

use super::jaas::{self, LoginModule};
use super::settings::Layer;
use super::{ConfigSources, Setting, Settings, read_text, shown};
use crate::Error;

const JAAS_FILE_OPTION: &str = "-Djava.security.auth.login.config=";

const MODULES: &[&str] =
    &["IAMLoginModule", "Krb5LoginModule", "OAuthBearerLoginModule", "PlainLoginModule", "ScramLoginModule"];

/// Each option with its key. Keys that are not in [`super::keys::USED`] can be set only this way.
const OPTIONS: &[(&str, &str)] = &[
    ("username", "sasl.username"),
    ("password", "sasl.password"),
    ("tokenauth", "sasl.scram.tokenauth"),
    ("clientId", "sasl.oauthbearer.client.credentials.client.id"),
    ("clientSecret", "sasl.oauthbearer.client.credentials.client.secret"),
    ("scope", "sasl.oauthbearer.scope"),
    ("ssl.truststore.location", "https.ca.location"),
    ("ssl.truststore.password", "https.ca.password"),
    ("ssl.truststore.certificates", "https.ca.pem"),
    // Strimzi's names.
    ("oauth.client.id", "sasl.oauthbearer.client.credentials.client.id"),
    ("oauth.client.secret", "sasl.oauthbearer.client.credentials.client.secret"),
    ("oauth.scope", "sasl.oauthbearer.scope"),
    ("oauth.token.endpoint.uri", "sasl.oauthbearer.token.endpoint.url"),
    ("oauth.ssl.truststore.location", "https.ca.location"),
    ("oauth.ssl.truststore.password", "https.ca.password"),
    ("oauth.ssl.truststore.certificates", "https.ca.pem"),
    ("keyTab", "sasl.kerberos.keytab"),
    ("principal", "sasl.kerberos.principal"),
    ("serviceName", "sasl.kerberos.service.name"),
    ("ticketCache", "sasl.kerberos.ticket.cache"),
    ("useKeyTab", "sasl.kerberos.use.keytab"),
    ("awsProfileName", "sasl.aws.profile"),
    ("awsRoleArn", "sasl.aws.role.arn"),
    ("awsRoleAccessKeyId", "sasl.aws.role.access.key.id"),
    ("awsRoleSecretAccessKey", "sasl.aws.role.secret.access.key"),
    ("awsRoleSessionToken", "sasl.aws.role.session.token"),
    ("awsRoleExternalId", "sasl.aws.role.external.id"),
    ("awsRoleSessionName", "sasl.aws.role.session.name"),
    ("awsStsRegion", "sasl.aws.sts.region"),
];

const HARMLESS: &[&str] = &[
    "awsDebugCreds",
    "awsMaxBackOffTimeMs",
    "awsMaxRetries",
    "client",
    "debug",
    "doNotPrompt",
    "isInitiator",
    "oauth.ssl.truststore.type",
    "refreshKrb5Config",
    "renewTGT",
    "renewTicket",
    "ssl.protocol",
    "ssl.truststore.type",
    "storeKey",
    "useTicketCache",
];

pub(super) fn expand(settings: &mut Settings, sources: &ConfigSources) -> Result<(), Error> {
    let Some((module, origin)) = find_module(settings, sources)? else { return Ok(()) };
    if !MODULES.iter().any(|known| module.class.rsplit('.').next() == Some(known)) {
        let (class, known) = (shown(&module.class), MODULES.join(", "));
        return Err(origin.error(format!("names the Java class `{class}`; retopic has only {known}")));
    }
    let mut extensions = Vec::new();
    // As in Java, the last of two equal names wins.
    for (name, value) in module.options.into_iter().rev() {
        if let Some((_, key)) = OPTIONS.iter().find(|(option, _)| option.eq_ignore_ascii_case(&name)) {
            settings.offer(key, Setting { name, value, ..origin.clone() });
        } else if let Some(extension) = name.strip_prefix("extension_") {
            extensions.push(format!("{extension}={value}"));
        // Files that serve a broker too list its users as `user_NAME`.
        } else if !name.starts_with("user_") && !HARMLESS.iter().any(|option| option.eq_ignore_ascii_case(&name)) {
            let nearest = retopic_model::nearest(&name, OPTIONS.iter().map(|(option, _)| *option));
            let advice = nearest.map(|option| format!("; did you mean `{option}`?")).unwrap_or_default();
            return Err(origin.error(format!("has the option `{}`, which retopic does not know{advice}", shown(&name))));
        }
    }
    let value = extensions.iter().map(|extension| extension.replace(',', "\\,")).join(",");
    if !value.is_empty() {
        settings.offer("sasl.oauthbearer.extensions", Setting { value, ..origin });
    }
    Ok(())
}

/// `sasl.jaas.config`, or else the JAAS file that Kafka's scripts would pass to Java.
fn find_module(settings: &Settings, sources: &ConfigSources) -> Result<Option<(LoginModule, Setting)>, Error> {
    if let Some(setting) = settings.get("sasl.jaas.config") {
        let module = jaas::parse_module(&setting.value).map_err(|why| setting.error(why))?;
        return Ok(Some((module, setting.clone())));
    }
    let options = sources.variable("KAFKA_OPTS").unwrap_or_default().split_whitespace();
    let Some(path) = options.filter_map(|option| option.strip_prefix(JAAS_FILE_OPTION)).next_back() else {
        return Ok(None);
    };
    let origin =
        Setting { value: String::new(), name: path.into(), place: "KAFKA_OPTS".into(), layer: Layer::JaasFile };
    let text = read_text(Path::new(path)).map_err(|error| error.at(&origin.place))?;
    Ok(Some((jaas::parse_file(&text).map_err(|why| origin.error(why))?, origin)))
}
