//! Certificates, keys and stores, made with `openssl` and `keytool` as an operator would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{SECRET, USER, clients, write};
use crate::{Cluster, Listener, SecurityProtocol, cache, java};

/// One command a line. `SECRET` stands for the password.
const RECIPE: &str = "
openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=ca -days 9999
openssl req -x509 -newkey rsa:2048 -nodes -keyout impostor-ca.key -out impostor-ca.pem -subj /CN=ca -days 9999
openssl x509 -in ca.pem -outform der -out ca.der
openssl pkcs12 -export -nokeys -in ca.pem -out trust-openssl.p12 -passout pass:SECRET
keytool -importcert -noprompt -file ca.pem -keystore trust.jks -storetype JKS -storepass SECRET
keytool -importcert -noprompt -file ca.pem -keystore trust.p12 -storetype PKCS12 -storepass SECRET

openssl req -newkey rsa:2048 -nodes -keyout broker.key -out broker.csr -subj /CN=localhost
openssl x509 -req -in broker.csr -CA ca.pem -CAkey ca.key -set_serial 1 -days 9999 -extfile broker.ext -out broker.pem
openssl pkcs12 -export -in broker.pem -inkey broker.key -out broker.p12 -passout pass:SECRET
openssl x509 -req -in broker.csr -CA ca.pem -CAkey ca.key -set_serial 2 -days 9999 -out classic.pem
openssl pkcs12 -export -in classic.pem -inkey broker.key -out classic.p12 -passout pass:SECRET
openssl req -x509 -key broker.key -out lone.pem -subj /CN=localhost -addext subjectAltName=DNS:other.test -days 9999
openssl pkcs12 -export -in lone.pem -inkey broker.key -out lone.p12 -passout pass:SECRET
keytool -genkeypair -keyalg EC -dname CN=localhost -startdate -2y -validity 1 -keystore expired.p12 -storepass SECRET

openssl req -newkey rsa:2048 -nodes -keyout client.key -out client.csr -subj /CN=alice
openssl x509 -req -in client.csr -CA ca.pem -CAkey ca.key -set_serial 3 -days 9999 -out client.pem
openssl pkcs8 -topk8 -in client.key -v2 aes-256-cbc -out client-aes.key -passout pass:SECRET
openssl pkcs8 -topk8 -in client.key -v1 PBE-SHA1-3DES -out client-3des.key -passout pass:SECRET
openssl rsa -traditional -in client.key -out client-pkcs1.key
openssl rsa -traditional -in client.key -aes256 -out client-old.key -passout pass:SECRET
openssl pkcs12 -export -in client.pem -inkey client.key -certfile ca.pem -name c -out client.p12 -passout pass:SECRET
openssl pkcs12 -export -legacy -in client.pem -inkey client.key -out client-legacy.p12 -passout pass:SECRET
keytool -importkeystore -srckeystore client.p12 -srcstorepass SECRET -srcalias c -destkeystore client.jks \
    -deststoretype JKS -deststorepass SECRET -destkeypass SECRET-kéy

openssl req -newkey rsa:2048 -nodes -keyout team-ca.key -out team-ca.csr -subj /CN=team-ca
openssl x509 -req -in team-ca.csr -CA ca.pem -CAkey ca.key -set_serial 4 -days 9999 -extfile ca.ext -out team-ca.pem
openssl ecparam -genkey -name prime256v1 -out team.key
openssl req -new -key team.key -out team.csr -subj /CN=team
openssl x509 -req -in team.csr -CA team-ca.pem -CAkey team-ca.key -set_serial 5 -days 9999 -out team.pem
";

/// A folder of stores, all with the password [`SECRET`]. The recipe above lists its files.
#[derive(Clone, Debug)]
pub struct Pki(PathBuf);

impl Pki {
    pub fn new() -> Result<Self> {
        cache::folder("pki", (RECIPE, SECRET), follow_recipe).map(Self)
    }

    pub fn file(&self, name: &str) -> String {
        self.0.join(name).display().to_string()
    }

    /// A SASL_SSL listener for [`Self::scram_client`].
    pub fn scram_listener(&self, name: &str) -> Listener {
        let module = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
        self.listener(name, SecurityProtocol::SaslSsl, "broker.p12")
            .setting("sasl.enabled.mechanisms", "SCRAM-SHA-512")
            .setting("scram-sha-512.sasl.jaas.config", module)
    }

    /// Creates [`USER`] on the cluster, and writes their `client.properties`.
    pub fn scram_client(&self, cluster: &Cluster) -> Result<PathBuf> {
        cluster.oracle().create_scram_user(USER, SECRET)?;
        write(cluster, "scram.properties", &clients::scram(self, "SCRAM-SHA-512"))
    }

    pub(super) fn listener(&self, name: &str, protocol: SecurityProtocol, key_store: &str) -> Listener {
        Listener::new(name, protocol)
            .setting("ssl.keystore.location", self.file(key_store))
            .setting("ssl.keystore.type", "PKCS12")
            .setting("ssl.keystore.password", SECRET)
    }
}

fn follow_recipe(folder: &Path) -> Result<()> {
    fs::write(folder.join("broker.ext"), "subjectAltName=DNS:localhost,IP:127.0.0.1\n")?;
    fs::write(folder.join("ca.ext"), "basicConstraints=critical,CA:true\nkeyUsage=keyCertSign\n")?;
    for line in RECIPE.replace("SECRET", SECRET).lines() {
        let mut words = line.split_whitespace();
        let Some(program) = words.next() else { continue };
        java::run(Command::new(program).args(words).current_dir(folder).env("LC_ALL", "C.UTF-8"))
            .context("the secure listeners need OpenSSL 3 and the JDK's keytool on PATH")?;
    }
    Ok(())
}
