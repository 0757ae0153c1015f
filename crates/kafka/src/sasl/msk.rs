//! Amazon MSK's IAM login: a presigned `kafka-cluster:Connect` request, sent as JSON or as a bearer token.

use std::time::{Duration, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::default_provider::region::DefaultRegionChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use url::form_urlencoded;

use super::refused;
use crate::config::Settings;
use crate::error::root_cause;
use crate::{Error, ErrorKind};

const ACTION: &str = "kafka-cluster:Connect";
const USER_AGENT: &str = concat!("retopic/", env!("CARGO_PKG_VERSION"));
const SIGNATURE_LIFETIME: Duration = Duration::from_secs(900);
/// Credentials that expire sooner than this are fetched again.
const EXPIRY_MARGIN: Duration = Duration::from_secs(300);

pub(crate) struct MskIam {
    profile: Option<String>,
    role: Option<Role>,
    kept: Mutex<Option<Credentials>>,
}

struct Role {
    arn: String,
    session_name: String,
    external_id: Option<String>,
    sts_region: Option<String>,
    /// What to assume it with, in place of the usual credentials.
    keys: Option<Credentials>,
}

impl MskIam {
    pub(super) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        let text = |key| settings.text(key).map(str::to_owned);
        let keys = match (text("sasl.aws.role.access.key.id"), text("sasl.aws.role.secret.access.key")) {
            (Some(id), Some(secret)) => {
                Some(Credentials::new(id, secret, text("sasl.aws.role.session.token"), None, "JAAS"))
            }
            (None, None) => None,
            _ => return Err(Error::config("`awsRoleAccessKeyId` and `awsRoleSecretAccessKey` go together")),
        };
        let role = text("sasl.aws.role.arn").map(|arn| Role {
            arn,
            session_name: text("sasl.aws.role.session.name").unwrap_or_else(|| "retopic".into()),
            external_id: text("sasl.aws.role.external.id"),
            sts_region: text("sasl.aws.sts.region"),
            keys,
        });
        Ok(Self { profile: text("sasl.aws.profile"), role, kept: Mutex::default() })
    }

    /// The one message of the AWS_MSK_IAM mechanism.
    pub(super) async fn payload(&self, host: &str) -> Result<String, Error> {
        let region = self.region(host).await?;
        let query = presign(host, &region, self.credentials(&region).await?)?;
        let fixed = [("version", "2020_10_22"), ("host", host), ("user-agent", USER_AGENT)];
        let fields = fixed.into_iter().chain(query.iter().map(|(name, value)| (*name, value.as_str())));
        Ok(Value::Object(fields.map(|(name, value)| (name.to_lowercase(), value.into())).collect::<Map<_, _>>())
            .to_string())
    }

    pub(super) async fn token(&self, host: &str) -> Result<String, Error> {
        let region = self.region(host).await?;
        let service = format!("kafka.{region}.amazonaws.com");
        let signed = presign(&service, &region, self.credentials(&region).await?)?;
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(signed)
            .append_pair("User-Agent", USER_AGENT)
            .finish();
        Ok(BASE64_URL_SAFE_NO_PAD.encode(format!("https://{service}/?{query}")))
    }

    async fn region(&self, host: &str) -> Result<Region, Error> {
        if let Some(region) = region_in(host) {
            return Ok(Region::new(region.to_owned()));
        }
        let chain = self.profile.iter().fold(DefaultRegionChain::builder(), |chain, name| chain.profile_name(name));
        let unknown = || Error::config(format!("the name {host} does not tell the AWS region; set AWS_REGION"));
        chain.build().region().await.ok_or_else(unknown)
    }

    async fn credentials(&self, region: &Region) -> Result<Credentials, Error> {
        let mut kept = self.kept.lock().await;
        let lasts =
            |credentials: &&Credentials| credentials.expiry().is_none_or(|end| SystemTime::now() + EXPIRY_MARGIN < end);
        if let Some(credentials) = kept.as_ref().filter(lasts) {
            return Ok(credentials.clone());
        }
        let fresh = self.provider(region).await.provide_credentials().await.map_err(|error| match error {
            CredentialsError::CredentialsNotLoaded(_) => {
                refused("found no AWS credentials in the environment, a profile, a web identity or the machine's role")
            }
            CredentialsError::ProviderTimedOut(_) => Error::new(ErrorKind::Unreachable, "AWS credentials: timed out"),
            other => refused(format!("AWS credentials: {}", root_cause(&other))),
        })?;
        Ok(kept.insert(fresh).clone())
    }

    async fn provider(&self, region: &Region) -> SharedCredentialsProvider {
        let base = match (self.role.as_ref().and_then(|role| role.keys.clone()), &self.profile) {
            (Some(keys), _) => SharedCredentialsProvider::new(keys),
            // A profile that is named outright wins over keys in the environment, as in AWS's Java library.
            (None, Some(profile)) => {
                let config = ProviderConfig::without_region().with_region(Some(region.clone()));
                let provider = ProfileFileCredentialsProvider::builder().configure(&config).profile_name(profile);
                SharedCredentialsProvider::new(provider.build())
            }
            (None, None) => {
                SharedCredentialsProvider::new(DefaultCredentialsChain::builder().region(region.clone()).build().await)
            }
        };
        let Some(role) = &self.role else { return base };
        let sts_region = role.sts_region.clone().map_or_else(|| region.clone(), Region::new);
        let sdk =
            aws_config::defaults(BehaviorVersion::latest()).region(sts_region).credentials_provider(base).load().await;
        let assume = AssumeRoleProvider::builder(&role.arn).session_name(&role.session_name).configure(&sdk);
        SharedCredentialsProvider::new(
            role.external_id.iter().fold(assume, |assume, id| assume.external_id(id)).build().await,
        )
    }
}

/// Brokers are named like `b-1.name.abc123.c2.kafka.eu-west-1.amazonaws.com`.
fn region_in(host: &str) -> Option<&str> {
    let (service, region) = host.trim_end_matches(".cn").strip_suffix(".amazonaws.com")?.rsplit_once('.')?;
    service.rsplit('.').next()?.starts_with("kafka").then_some(region)
}

/// The query parameters of the signed request.
fn presign(host: &str, region: &Region, credentials: Credentials) -> Result<Vec<(&'static str, String)>, Error> {
    let failed = |error: &dyn std::fmt::Display| refused(format!("cannot sign the request: {error}"));
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(SIGNATURE_LIFETIME);
    let identity = credentials.into();
    let parameters = SigningParams::builder().identity(&identity).region(region.as_ref()).name("kafka-cluster");
    let parameters = parameters.time(SystemTime::now()).settings(settings).build().map_err(|error| failed(&error))?;
    let url = format!("https://{host}/?Action={ACTION}");
    let request =
        SignableRequest::new("GET", url, std::iter::empty(), SignableBody::empty()).map_err(|error| failed(&error))?;
    let (instructions, _) = sign(request, &parameters.into()).map_err(|error| failed(&error))?.into_parts();
    let signed = instructions.into_parts().1.into_iter().map(|(name, value)| (name, value.into_owned()));
    Ok([("Action", ACTION.to_owned())].into_iter().chain(signed).collect())
}

#[cfg(test)]
mod tests {
    use super::region_in;

    #[test]
    fn a_brokers_name_tells_its_region() {
        assert_eq!(region_in("b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com"), Some("eu-west-1"));
        assert_eq!(region_in("boot-x.c1.kafka-serverless.cn-north-1.amazonaws.com.cn"), Some("cn-north-1"));
        assert_eq!(region_in("balancer.us-east-1.elb.amazonaws.com"), None);
        assert_eq!(region_in("kafka.example.com"), None);
    }
}
