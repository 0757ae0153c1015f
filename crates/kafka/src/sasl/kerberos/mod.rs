//! SASL's GSSAPI mechanism (RFC 4752), on the system's Kerberos library.

mod gssapi;

use std::ffi::CString;

use gssapi::{Context, Initiator};

use super::{Exchange, refused};
use crate::Error;
use crate::config::{Settings, read_bytes};

/// The first byte of the final exchange offers and picks layers. Kafka leaves protection to TLS.
const NO_SECURITY_LAYER: u8 = 1;

pub(crate) struct Kerberos {
    service: String,
    initiator: Initiator,
}

impl Kerberos {
    pub(super) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        let text = |key| {
            let setting = settings.get(key);
            setting.map(|setting| CString::new(&*setting.value).map_err(|_| setting.error("holds a NUL"))).transpose()
        };
        let mut keytab = None;
        let wanted = settings.flag("sasl.kerberos.use.keytab")? != Some(false);
        if let Some(setting) = settings.get("sasl.kerberos.keytab").filter(|_| wanted) {
            // The library would only say that it found no credentials.
            let path = setting.value.strip_prefix("FILE:").unwrap_or(&setting.value);
            read_bytes(path.as_ref()).map_err(|error| setting.error(format!("cannot be used: {error}")))?;
            keytab = text("sasl.kerberos.keytab")?;
        }
        Ok(Self {
            service: settings.text("sasl.kerberos.service.name").unwrap_or("kafka").to_owned(),
            initiator: Initiator {
                principal: settings.text("sasl.kerberos.principal").map(str::to_owned),
                keytab,
                ticket_cache: text("sasl.kerberos.ticket.cache")?,
            },
        })
    }

    pub(super) async fn log_in(&self, exchange: &mut Exchange<'_>, host: &str) -> Result<(), Error> {
        let (initiator, target) = (self.initiator.clone(), format!("{}@{host}", self.service));
        // The first step talks to the KDC, and blocks.
        let start = tokio::task::spawn_blocking(move || Context::start(&initiator, &target)).await;
        let (mut context, mut token) = start.map_err(|error| refused(error.to_string()))??;
        while !context.is_established() {
            token = context.step(&exchange.send(token).await?)?;
        }
        let offer = context.unwrap(&exchange.send(token).await?)?;
        if offer.first().is_none_or(|layers| layers & NO_SECURITY_LAYER == 0) {
            return Err(refused("the broker insists on a security layer, which Kafka does not use"));
        }
        exchange.send(context.wrap(&[NO_SECURITY_LAYER, 0, 0, 0])?).await.map(drop)
    }
}
