//! The clients' side of each mechanism, written as the vendors' guides write it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::{Door, Pki, SECRET, SecureCluster, USER, write};

const SECURITY: &str = "org.apache.kafka.common.security";
const MSK: &str = "software.amazon.msk.auth.iam";
const KERBEROS: &str = "com.sun.security.auth.module.Krb5LoginModule required";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Mechanism {
    Tls,
    ClassicTls,
    MutualJks,
    MutualPkcs12,
    /// Inline, with an encrypted key.
    MutualPem,
    /// With the password from `${env:…}`.
    Plain,
    /// With the login in a JAAS file that KAFKA_OPTS names.
    ScramSha256,
    ScramSha512,
    OAuthClientCredentials,
    OAuthTokenFile,
    KerberosKeytab,
    KerberosTicketCache,
    /// With keys in the environment.
    MskIam,
    MskIamOAuth,
    MskIamProfile,
    /// Not for Java, whose library would call the real STS.
    MskIamRole,
}

impl Mechanism {
    /// Those that need nothing from the process's own environment.
    pub const SELF_CONTAINED: &[Self] = &[
        Self::Tls,
        Self::ClassicTls,
        Self::MutualJks,
        Self::MutualPkcs12,
        Self::MutualPem,
        Self::Plain,
        Self::ScramSha256,
        Self::ScramSha512,
        Self::OAuthClientCredentials,
        Self::OAuthTokenFile,
    ];
    pub const KERBEROS: &[Self] = &[Self::KerberosKeytab, Self::KerberosTicketCache];
    pub const MSK: &[Self] = &[Self::MskIam, Self::MskIamOAuth, Self::MskIamProfile, Self::MskIamRole];
}

/// All that a client needs to connect.
#[derive(Clone, Debug)]
pub struct ClientSetup {
    pub bootstrap: String,
    /// Does not name the bootstrap address, so it can be tried on another [`Door`].
    pub properties: PathBuf,
    pub env: Vec<(String, String)>,
}

impl SecureCluster {
    pub fn client(&self, mechanism: Mechanism) -> Result<ClientSetup> {
        let (door, text) = self.properties(mechanism)?;
        let properties = write(&self.cluster, &format!("{mechanism}.properties"), &text)?;
        let env = self.environment(mechanism)?.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Ok(ClientSetup { bootstrap: self.bootstrap(door), properties, env })
    }

    fn properties(&self, mechanism: Mechanism) -> Result<(Door, String)> {
        let (pki, identity) = (&self.pki, &self.identity);
        let tls = format!("security.protocol=SSL\n{}", trust(pki));
        let key_store =
            |file| format!("{tls}ssl.keystore.location={}\nssl.keystore.password={SECRET}\n", pki.file(file));
        let inline = |file| fs::read_to_string(pki.file(file)).map(|pem| pem.trim().replace('\n', " \\\n"));
        let login = |name, module: &str| format!("{}sasl.jaas.config={module};\n", sasl(pki, name));
        let oauth = |url: &str, options: &str| {
            login("OAUTHBEARER", &format!("{SECURITY}.oauthbearer.OAuthBearerLoginModule required {options}"))
                + &format!("sasl.login.callback.handler.class={SECURITY}.oauthbearer.OAuthBearerLoginCallbackHandler\n")
                + &format!("sasl.oauthbearer.token.endpoint.url={url}\n")
        };
        let kerberos =
            |options: &str| login("GSSAPI", &format!("{KERBEROS} {options}")) + "sasl.kerberos.service.name=kafka\n";
        let iam = |options: &str| {
            login("AWS_MSK_IAM", &format!("{MSK}.IAMLoginModule required {options}"))
                + &format!("sasl.client.callback.handler.class={MSK}.IAMClientCallbackHandler\n")
        };
        Ok(match mechanism {
            Mechanism::Tls => (Door::Tls, tls),
            Mechanism::ClassicTls => (Door::ClassicTls, tls),
            Mechanism::MutualJks => {
                (Door::MutualTls, key_store("client.jks") + &format!("ssl.key.password={SECRET}-k\\u00e9y\n"))
            }
            Mechanism::MutualPkcs12 => (Door::MutualTls, key_store("client.p12") + "ssl.keystore.type=PKCS12\n"),
            Mechanism::MutualPem => {
                let (ca, chain, key) = (inline("ca.pem")?, inline("client.pem")?, inline("client-3des.key")?);
                let text = format!(
                    "security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.certificates={ca}\n\
                     ssl.keystore.type=PEM\nssl.keystore.certificate.chain={chain}\n\
                     ssl.keystore.key={key}\nssl.key.password={SECRET}\n"
                );
                (Door::MutualTls, text)
            }
            Mechanism::Plain => {
                let module =
                    format!("{SECURITY}.plain.PlainLoginModule required username='{USER}' password='${{env:PASS}}'");
                let provider = "config.providers=env\n\
                    config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider\n";
                (Door::Sasl, login("PLAIN", &module) + provider)
            }
            Mechanism::ScramSha256 => (Door::Sasl, sasl(pki, "SCRAM-SHA-256")),
            Mechanism::ScramSha512 => (Door::Sasl, scram(pki, "SCRAM-SHA-512")),
            Mechanism::OAuthClientCredentials => {
                let options = format!(
                    "clientId=\"retopic\" clientSecret=\"{SECRET}\" scope=\"kafka\" \\\n  \
                     ssl.truststore.location=\"{}\" ssl.truststore.password=\"{SECRET}\"",
                    pki.file("trust.jks")
                );
                (Door::Sasl, oauth(&identity.token_url(), &options))
            }
            Mechanism::OAuthTokenFile => (Door::Sasl, oauth(&format!("file:{}", identity.file("token")), "")),
            Mechanism::KerberosKeytab => {
                let keytab = identity.file("alice.keytab");
                let options =
                    format!("useKeyTab=true storeKey=true keyTab=\"{keytab}\" principal=\"alice@RETOPIC.TEST\"");
                (Door::Kerberos, kerberos(&options))
            }
            Mechanism::KerberosTicketCache => (Door::Kerberos, kerberos("useTicketCache=true")),
            Mechanism::MskIam => (Door::Iam, iam("")),
            Mechanism::MskIamOAuth => {
                let text = login("OAUTHBEARER", &format!("{SECURITY}.oauthbearer.OAuthBearerLoginModule required"))
                    + &format!("sasl.login.callback.handler.class={MSK}.IAMOAuthBearerLoginCallbackHandler\n")
                    + &format!("sasl.client.callback.handler.class={MSK}.IAMOAuthBearerLoginCallbackHandler\n");
                (Door::Iam, text)
            }
            Mechanism::MskIamProfile => (Door::Iam, iam("awsProfileName=\"operator\"")),
            Mechanism::MskIamRole => {
                (Door::Iam, iam("awsRoleArn=\"arn:aws:iam::123456789012:role/operator\" awsRoleExternalId=\"agreed\""))
            }
        })
    }

    fn environment(&self, mechanism: Mechanism) -> Result<Vec<(&'static str, String)>> {
        Ok(match mechanism {
            Mechanism::Plain => vec![("PASS", SECRET.into())],
            Mechanism::ScramSha256 => {
                let file =
                    write(&self.cluster, "client.jaas", &format!("KafkaClient {{\n  {}\n}};\n", scram_module("\n")))?;
                vec![("KAFKA_OPTS", format!("-Djava.security.auth.login.config={}", file.display()))]
            }
            Mechanism::KerberosKeytab => self.kerberos_environment("no.tickets"),
            Mechanism::KerberosTicketCache => self.kerberos_environment("bob.tickets"),
            Mechanism::MskIam | Mechanism::MskIamOAuth => self.aws_environment("OPERATOR")?,
            Mechanism::MskIamProfile | Mechanism::MskIamRole => self.aws_environment("VISITOR")?,
            _ => Vec::new(),
        })
    }

    fn kerberos_environment(&self, cache: &str) -> Vec<(&'static str, String)> {
        vec![
            ("KRB5_CONFIG", self.identity.file("krb5.conf")),
            ("KRB5CCNAME", format!("FILE:{}", self.identity.file(cache))),
        ]
    }

    /// Overrides all that could lead to the caller's own account or to AWS. The key VISITOR may only assume a role.
    fn aws_environment(&self, key: &str) -> Result<Vec<(&'static str, String)>> {
        let profiles = format!("[operator]\naws_access_key_id=OPERATOR\naws_secret_access_key={SECRET}\n");
        Ok(vec![
            ("AWS_ACCESS_KEY_ID", key.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
            ("AWS_SESSION_TOKEN", format!("{SECRET}/session+token=")),
            ("AWS_REGION", "eu-west-1".into()),
            ("AWS_PROFILE", "default".into()),
            ("AWS_SHARED_CREDENTIALS_FILE", write(&self.cluster, "aws-credentials", &profiles)?.display().to_string()),
            ("AWS_CONFIG_FILE", write(&self.cluster, "aws-config", "[default]\n")?.display().to_string()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            ("AWS_ENDPOINT_URL", self.identity.sts_url()),
            ("AWS_ENDPOINT_URL_STS", self.identity.sts_url()),
            ("HTTPS_PROXY", self.identity.dead_end_url()),
            ("NO_PROXY", "127.0.0.1".into()),
        ])
    }
}

fn trust(pki: &Pki) -> String {
    format!("ssl.truststore.location={}\nssl.truststore.password={SECRET}\n", pki.file("trust.jks"))
}

fn sasl(pki: &Pki, mechanism: &str) -> String {
    format!("security.protocol=SASL_SSL\n{}sasl.mechanism={mechanism}\n", trust(pki))
}

fn scram_module(line_end: &str) -> String {
    format!(
        "{SECURITY}.scram.ScramLoginModule required {line_end}  username=\"{USER}\" {line_end}  password=\"{SECRET}\";"
    )
}

pub(super) fn scram(pki: &Pki, mechanism: &str) -> String {
    format!("{}sasl.jaas.config={}\n", sasl(pki, mechanism), scram_module("\\\n"))
}
