//! Says what a failed handshake most likely means.

use std::io;

use rustls::{AlertDescription as Alert, CertificateError as Certificate, Error as Tls};

use crate::error::one_line;
use crate::{Error, ErrorKind};

/// `None` if TLS itself is not the cause. Under TLS 1.3 a refused client certificate shows only on the first read.
pub(crate) fn explain(cause: &io::Error) -> Option<Error> {
    let refused = |why: String| Error::new(ErrorKind::Authentication, format!("TLS: {why}"));
    Some(match cause.get_ref()?.downcast_ref::<Tls>()? {
        Tls::InvalidCertificate(flaw) => refused(certificate(flaw)),
        Tls::AlertReceived(
            alert @ (Alert::BadCertificate
            | Alert::CertificateRequired
            | Alert::CertificateUnknown
            | Alert::CertificateExpired
            | Alert::UnknownCA),
        ) => refused(format!(
            "the broker wants a valid client certificate from a CA that it trusts ({alert:?}); \
             check `ssl.keystore.location`"
        )),
        other @ (Tls::AlertReceived(Alert::HandshakeFailure | Alert::ProtocolVersion) | Tls::PeerIncompatible(_)) => {
            refused(format!(
                "{other}; the broker may want a client certificate, or share no version or cipher suite with us"
            ))
        }
        other => Error::new(ErrorKind::Unreachable, format!("TLS: {other}; does this port speak TLS?")),
    })
}

fn certificate(flaw: &Certificate) -> String {
    const ADVICE: &str = "connect by a name that it lists, or set `ssl.endpoint.identification.algorithm` to nothing";
    match flaw {
        Certificate::UnknownIssuer | Certificate::BadSignature => {
            "the broker's certificate is from an unknown CA; put that CA in `ssl.truststore.location`".into()
        }
        Certificate::Expired | Certificate::ExpiredContext { .. } => "the broker's certificate has expired".into(),
        Certificate::NotValidYet | Certificate::NotValidYetContext { .. } => {
            "the broker's certificate is not valid yet; check this machine's clock".into()
        }
        Certificate::NotValidForNameContext { expected, presented } => {
            let (host, names) = (expected.to_str(), one_line(&presented.join(", ")));
            format!("the broker's certificate is not for {host} but for [{names}]; {ADVICE}")
        }
        Certificate::NotValidForName => format!("the broker's certificate is not for this host; {ADVICE}"),
        other => format!("the broker's certificate cannot be accepted: {other}"),
    }
}
